//! Expressions, patterns and control flow mean in a kernel what they mean in Rust.

#![allow(clippy::all, unused_assignments, reason = "odd code is the point")]

use sokko::prelude::*;

use crate::{agrees_with_rust, space};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Mixed {
    flag: bool,
    wide: u128,
    short: i16,
    pair: (u8, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Meters(f32, ());

#[derive(Clone, Copy, Value)]
struct Cached {
    value: Option<u32>,
    hits: usize,
}

const LIMIT: usize = 5;
const PRIMES: [u16; 10] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];
const ORIGIN: Mixed =
    Mixed { flag: true, wide: u128::MAX - 1, short: -7, pair: (200, f64::NEG_INFINITY) };
const FALLBACK: Option<(u8, Option<i64>)> = Some((3, Some(i64::MIN)));

#[test]
fn types_are_inferred_backwards() {
    agrees_with_rust!(4, |i| {
        let mut total = 0;
        let big = 3_000_000_000;
        total += big * i as u64;
        let (third, small) = (1.0 / 3.0, -128);
        let narrow: f32 = third * 7.0;
        (total, narrow, small + i as i8)
    });
}

#[test]
fn a_literal_takes_its_type_from_its_cast() {
    agrees_with_rust!(2, |i| {
        let plain = 300;
        (3_000_000_000 as u64 + i as u64, -1 as i8, !0 as u16, 0.1 as f32, plain as u8, b'a' as i32)
    });
}

#[test]
fn operands_are_evaluated_in_rusts_order() {
    agrees_with_rust!(4, |i| {
        let mut x = i;
        let sum = x + {
            x += 10;
            x
        };
        x += {
            x *= 2;
            1
        };
        let (mut cells, mut at) = ([0; 3], 0);
        cells[at] = {
            at = 2;
            5
        };
        let copy = cells;
        cells[0] = x;
        (sum, cells, copy)
    });
}

#[test]
fn loops_of_every_kind() {
    agrees_with_rust!(12, |i| {
        let mut trace = 0_u64;
        for byte in 250..=u8::MAX {
            trace += u64::from(byte);
        }
        for n in (-5..i as i32).step_by(3).rev() {
            trace = trace.wrapping_mul(31).wrapping_add(n as u64);
        }
        for n in (i8::MIN..=i8::MAX).rev().step_by(100 + 20 * i) {
            trace = trace.wrapping_mul(31).wrapping_add(n as u64);
        }
        for (a, b) in [(1, 2), (3, i as u64)] {
            trace ^= a << b;
        }
        'rows: for row in 0..i {
            let mut column = 0;
            while column < 9 {
                column += 1;
                if column == row {
                    continue 'rows;
                } else if row + column > 14 {
                    break 'rows;
                }
                trace = trace.rotate_left(1);
            }
        }
        let mut left = Some(i);
        while let Some(n) = left {
            left = n.checked_sub(4);
            trace ^= n as u64;
        }
        let mut power = 1;
        let found = loop {
            if power > i {
                break power;
            }
            power *= 2;
        };
        let class = 'class: {
            if i < 3 {
                break 'class 0;
            }
            1
        };
        (trace, found, class)
    });
}

#[test]
fn what_nvrtc_miscompiles_when_it_is_written_plainly() {
    agrees_with_rust!(6, |i| {
        let (start, mut rounds) = (u64::MAX - 1000 * i as u64, [0; 3]);
        for step in 0..i as u64 + 2 {
            if start.wrapping_add(step) < start {
                break;
            }
            rounds[0] += 1;
        }
        for step in 0..i as u32 + 2 {
            let Some(_) = (start as u32).checked_add(step) else { break };
            rounds[1] += 1;
        }
        for position in i..=2 * i {
            let Some(offset) = position.checked_sub(i) else { break };
            rounds[2] += offset;
        }
        let lowest = i16::MIN + i as i16;
        (
            rounds,
            0_i16.wrapping_sub(lowest) as i64,
            lowest.wrapping_mul(-1) as i32,
            lowest.wrapping_div(-1) as i32,
            (!lowest).wrapping_add(1) as f32,
        )
    });
}

#[test]
fn patterns_of_every_kind() {
    agrees_with_rust!(16, |i| {
        let by_range = match i as i32 - 3 {
            i32::MIN..-1 => 0,
            -1 | 0 => 1,
            n @ 1..=4 if n % 2 == 0 => n,
            ..10 => 3,
            _ => 4,
        };
        let by_shape = match (i % 3, (i % 2 == 0).then_some(i), [i, 1, 2, LIMIT]) {
            (0, Some(n), _) | (1, None, [n, ..]) => n,
            (_, Some(LIMIT..), [.., LIMIT]) => 100,
            (.., [_, one, ..]) => one,
        };
        let by_float = match i as f32 * 0.5 {
            0.0 => 1,
            0.5..2.5 => 2,
            _ => 3,
        };
        let Mixed { short, pair: (byte, _), .. } = ORIGIN;
        let chained = if let Some(half) = i.checked_div(2)
            && half > 2
            && let (0, rest) = (half % 2, half / 2)
        {
            rest
        } else {
            0
        };
        (by_range, by_shape, by_float, short, byte, chained, matches!(i, 2 | 7..9))
    });
}

#[test]
fn references_reach_their_places() {
    agrees_with_rust!(6, |i| {
        let (mut pair, mut maybe, mut value) = ((1, [i, 2]), Some(i), ORIGIN);
        let (first, [second, _]) = &mut pair;
        *first += *second;
        if let Some(ref mut inner) = maybe {
            *inner *= 3;
        }
        let chosen = if i % 2 == 0 { &mut value.short } else { &mut 0 };
        *chosen -= 1;
        let promoted = if i > 2 { &40 } else { &LIMIT };
        let twice = &&pair;
        let &(copied, _) = *twice;
        (twice.1[1] + promoted + copied, maybe.take().unwrap(), maybe.is_none(), value)
    });
}

#[test]
fn references_into_a_static_stay_apart() {
    static HEIGHTS: [i32; 4] = [1, 9, 3, 2];
    agrees_with_rust!(4, |i| {
        let mut best = &HEIGHTS[0];
        for k in 1..=i {
            let candidate = &HEIGHTS[k];
            if *candidate > *best {
                best = candidate;
            }
        }
        *best
    });
}

#[test]
fn generic_code_updates_in_its_own_order() {
    #[kernel]
    fn next(counter: &mut usize) -> usize {
        *counter += 1;
        *counter
    }

    #[kernel]
    fn generic<T: Number>(mut cells: [T; 3], values: [T; 3]) -> [T; 3] {
        let mut k = 0;
        cells[next(&mut k)] += values[next(&mut k)];
        cells
    }

    agrees_with_rust!(1, |i| {
        let (mut plain, mut borrowed, values, mut k) =
            ([i; 3], [i; 5], [1, 20, 300, 4000, 50_000], 0);
        plain[next(&mut k)] += values[next(&mut k)];
        borrowed[next(&mut k)] += &values[next(&mut k)];
        (generic([i; 3], [1, 20, 300]), plain, borrowed)
    });
}

#[test]
fn structs_tuples_and_arrays_are_values() {
    agrees_with_rust!(5, |i| {
        let mut changed = Mixed { short: i as i16, pair: (1, i as f64), ..ORIGIN };
        let before = changed;
        changed.wide >>= 64 + i;
        let mut grid = [[i as u8; 3]; 2];
        grid[1].swap(0, 2);
        grid[i % 2][i % 3] = 9;
        let (mut a, mut b);
        (a, b) = (i, grid.len());
        [a, b, _] = [b, a, 0];
        let equal =
            (grid[0] == [1, 1, 1], (a, b) != (2, 3), Some(i) == Some(2), i.checked_sub(1) == None);
        (before, changed, grid, Meters(i as f32, ()), a, b, equal)
    });
}

#[test]
fn constants_have_the_hosts_bits() {
    agrees_with_rust!(10, |i| {
        let floats = (
            std::f64::consts::PI.to_bits(),
            f32::MIN_POSITIVE / 4.0,
            5e-324,
            (-0.0_f64).to_bits(),
            f32::NAN.to_bits(),
            1e300,
        );
        let nested = if let Some((byte, Some(long))) = FALLBACK { (byte, long) } else { (0, 0) };
        (PRIMES[i], floats, nested, i128::MIN, u64::MAX, const { LIMIT * 2 })
    });
}

#[test]
fn floats_are_not_fused() {
    agrees_with_rust!(64, |i| {
        let x = 1.0 + i as f64 / 3.0;
        (x * x - 0.1 * x, x.mul_add(x, -0.1 * x), x as f32 * 0.7 + 0.3)
    });
}

#[test]
fn values_are_captured_as_a_closure_would() {
    struct Settings {
        scale: f64,
        mixed: Mixed,
        _name: String,
    }
    let settings = Settings { scale: 2.5, mixed: ORIGIN, _name: String::new() };
    let (cached, missing) = (Cached { value: Some(4), hits: 2 }, None::<(u8, f64)>);
    let (table, borrowed, untyped) = ([[1_i8, 2, 3], [4, 5, 6]], &ORIGIN, 0.5);
    let scale = &settings.scale;

    agrees_with_rust!(3, |i| {
        let narrow: f32 = untyped;
        let from_option =
            cached.value.unwrap_or(0) as usize + cached.hits + usize::from(missing.is_some());
        let whole = (cached, borrowed);
        (
            settings.scale * *scale + scale,
            settings.mixed.pair,
            from_option + whole.0.hits,
            table[1][i],
            whole.1.wide,
            narrow,
        )
    });
}

#[test]
fn a_kernel_may_return_early() {
    let space = space();
    let (x, mut y) =
        (View::from_slice(&space, "x", &[10, 20]).unwrap(), View::zeros(&space, "y", [4]).unwrap());
    parallel_for!(space, 0..4, each(&mut y), |i, y| {
        let Some(before) = i.checked_sub(1) else { return };
        if i > 2 {
            return;
        }
        *y = x[before] + x[i - 1];
    })
    .unwrap();
    assert_eq!(y.to_vec().unwrap(), [0, 20, 40, 0]);
}

#[test]
fn names_that_cpp_reserves_or_cannot_spell() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct View {
        class: u8,
        größe: u16,
        r#type: u32,
    }
    agrees_with_rust!(2, |i| {
        let (int, context, λ, __x, r#fn, t1) = (i, 2, 3, 4, 5, 6);
        View { class: int as u8 + context, größe: λ + __x, r#type: r#fn + t1 }
    });
}

#[test]
fn nests_almost_to_the_limit() {
    macro_rules! doubled {
        ([] $($terms:tt)*) => { #[kernel] fn sum(x: usize) -> usize { x $($terms)* } };
        ([$_:tt $($rest:tt)*] $($terms:tt)*) => { doubled!([$($rest)*] $($terms)* $($terms)*); };
    }
    // 15 terms, doubled three times.
    doubled!([. . .] + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12 + 13 + 14 + 15);
    agrees_with_rust!(3, |i| sum(i));
}
