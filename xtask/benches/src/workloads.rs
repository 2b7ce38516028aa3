//! sokko's side of each row, through the safe interface with its default settings.

use sokko::{Result, prelude::*};

use crate::case::{Built, Case, case, random_bits};

const SMALL: usize = 1 << 14;
const SQUARE_SIDE: usize = 8192;
pub const LAUNCHES: u32 = 200;

fn large(space: &Space) -> usize {
    if space.is_gpu() { 1 << 28 } else { 1 << 26 }
}

fn cube_side(space: &Space) -> usize {
    if space.is_gpu() { 512 } else { 384 }
}

#[kernel]
pub fn random_real(position: usize, seed: usize) -> f64 {
    (random_bits(position + (seed << 32)) >> 11) as f64 / (1_u64 << 53) as f64
}

pub fn random<const R: usize>(
    space: &Space,
    extents: [usize; R],
    seed: usize,
) -> Result<View<f64, R>> {
    let mut view = View::zeros(space, "random", extents)?;
    parallel_for!(space, extents, each(&mut view), |index, element| {
        let mut position = 0;
        for axis in 0..R {
            position = position * extents[axis] + index[axis];
        }
        *element = random_real(position, seed);
    })?;
    Ok(view)
}

pub fn is_near(value: f64, expected: f64) -> bool {
    (value / expected - 1.0).abs() < 1e-9
}

fn copied<const R: usize>(space: &Space, source: View<f64, R>, layout: Layout<R>) -> Built {
    let (bytes, target) = (16 * source.len(), View::zeros(space, "target", layout)?);
    case(
        space,
        (target, source),
        |space, (target, source)| deep_copy(target, &*source).and_then(|()| space.fence()),
        |space, (target, source)| {
            parallel_reduce!(space, source.extents(), All, |index| target[index] == source[index])
        },
    )
    .moving(bytes)
}

/// Sets the rate that the floors are worked out from.
pub fn copy(space: &Space) -> Built {
    copied(space, random(space, [large(space)], 0)?, [large(space)].into())
}

pub fn transpose(space: &Space) -> Built {
    copied(space, random(space, [SQUARE_SIDE; 2], 0)?, Layout::column_major([SQUARE_SIDE; 2]))
}

pub fn triad(space: &Space) -> Built {
    let n = large(space);
    case(
        space,
        (random(space, [n], 0)?, random(space, [n], 1)?, random(space, [n], 2)?),
        |space, (a, b, c)| {
            parallel_for!("triad", space, 0..b.len(), each(a), |i, a| *a = b[i] + 0.4 * c[i])?;
            space.fence()
        },
        |space, (a, ..)| {
            parallel_reduce!(space, 0..a.len(), All, |i| a[i]
                == random_real(i, 1) + 0.4 * random_real(i, 2))
        },
    )
    .moving(24 * n)
}

type Vector = View<f64, 1>;

fn dot(space: &Space, n: usize) -> Result<Case<(Vector, Vector, f64)>> {
    Ok(case(
        space,
        (random(space, [n], 0)?, random(space, [n], 1)?, 0.0),
        |space, (x, y, total)| {
            parallel_reduce!("dot", space, 0..x.len(), Sum, |i| x[i] * y[i]).map(|sum| *total = sum)
        },
        |_, (x, _, total)| {
            Ok(is_near(*total, (0..x.len()).map(|i| random_real(i, 0) * random_real(i, 1)).sum()))
        },
    ))
}

pub fn dot_large(space: &Space) -> Built {
    dot(space, large(space))?.moving(16 * large(space))
}

pub fn dot_small(space: &Space) -> Built {
    Ok(Box::new(dot(space, SMALL)?))
}

pub fn launch(space: &Space) -> Built {
    let case = case(
        space,
        (random(space, [SMALL], 0)?, View::<f64, 1>::zeros(space, "y", [SMALL])?, 0),
        |space, (x, y, launches)| {
            for _ in 0..LAUNCHES {
                parallel_for!("axpy", space, 0..SMALL, each(&mut *y), |i, y| *y += 0.5 * x[i])?;
            }
            *launches += LAUNCHES;
            space.fence()
        },
        |_, (_, y, launches)| {
            Ok(y.to_vec()?
                .iter()
                .enumerate()
                .all(|(i, y)| is_near(*y, f64::from(*launches) * 0.5 * random_real(i, 0))))
        },
    );
    Ok(Box::new(Case { operations: LAUNCHES, ..case }))
}

pub fn stencil(space: &Space) -> Built {
    let side = cube_side(space);
    case(
        space,
        (random(space, [side; 3], 0)?, random(space, [side; 3], 1)?),
        |space, (u, out)| {
            parallel_for!(
                "stencil",
                space,
                u.extents().map(|side| 1..side - 1),
                each(out),
                |[i, j, k], out| {
                    *out = u[[i - 1, j, k]]
                        + u[[i + 1, j, k]]
                        + u[[i, j - 1, k]]
                        + u[[i, j + 1, k]]
                        + u[[i, j, k - 1]]
                        + u[[i, j, k + 1]]
                        - 6.0 * u[[i, j, k]];
                }
            )?;
            space.fence()
        },
        |space, (_, out)| {
            parallel_reduce!(space, out.extents().map(|side| 1..side - 1), All, |[i, j, k]| {
                let side = out.extent(0);
                let (centre, mut sum) = ((i * side + j) * side + k, 0.0);
                for step in [side * side, side, 1] {
                    sum = sum + random_real(centre - step, 0) + random_real(centre + step, 0);
                }
                out[[i, j, k]] == sum - 6.0 * random_real(centre, 0)
            })
        },
    )
    .moving(16 * side.pow(3))
}

pub fn reduce_3d(space: &Space) -> Built {
    let side = cube_side(space);
    case(
        space,
        (random(space, [side; 3], 0)?, 0.0),
        |space, (u, total)| {
            parallel_reduce!("sum", space, u.extents(), Sum, |[i, j, k]| u[[i, j, k]])
                .map(|sum| *total = sum)
        },
        |_, (u, total)| Ok(is_near(*total, (0..u.len()).map(|i| random_real(i, 0)).sum())),
    )
    .moving(8 * side.pow(3))
}

pub fn scan(space: &Space) -> Built {
    let n = large(space);
    let mut input = View::<u32, 1>::zeros(space, "input", [n])?;
    parallel_for!(space, 0..n, each(&mut input), |i, count| *count = (random_bits(i) % 16) as u32)?;
    case(
        space,
        (input, View::<u32, 1>::zeros(space, "output", [n])?),
        |space, (input, output)| {
            parallel_scan!(
                "scan",
                space,
                0..input.len(),
                each(output),
                Sum,
                |i| input[i],
                |_, output, prefix| *output = prefix.inclusive
            )?;
            space.fence()
        },
        |space, (input, output)| {
            parallel_reduce!(space, 0..input.len(), All, |i| output[i]
                == input[i] + if i > 0 { output[i - 1] } else { 0 })
        },
    )
    .moving(8 * n)
}

/// Syncs 256 MiB after the host has written one part in `PARTS`.
pub fn dual<const PARTS: usize>(space: &Space) -> Built {
    const LENGTH: usize = 1 << 25;
    let case = case(
        space,
        (DualView::<f64, 1>::zeros(space, "dual", [LENGTH])?, 0.0),
        |space, (dual, _)| dual.sync_device().and_then(|()| space.fence()),
        |space, (dual, value)| {
            let device = dual.view_device()?;
            parallel_reduce!(space, 0..LENGTH, All, |i| device[i]
                == if i < LENGTH / PARTS { *value } else { 0.0 })
        },
    );
    let prepare = |(dual, value): &mut (DualView<f64, 1>, f64)| {
        *value += 1.0;
        dual.subview_mut(..LENGTH / PARTS)?.view_host_mut()?.fill_with(|_| *value);
        Ok(())
    };
    Ok(Box::new(Case { prepare, ..case }))
}

pub fn team_matvec(space: &Space) -> Built {
    const N: usize = SQUARE_SIDE;
    case(
        space,
        (random(space, [N, N], 0)?, random(space, [N], 1)?, random(space, [N], 2)?),
        |space, (a, x, y)| {
            parallel_for!("matvec", space, teams(0..N), each(y), |(team, i), y| *y =
                team.reduce(0..N, Sum, |j| a[[i, j]] * x[j]))?;
            space.fence()
        },
        |_, (.., y)| {
            let expected = |i| (0..N).map(|j| random_real(i * N + j, 0) * random_real(j, 1)).sum();
            Ok(y.to_vec()?.into_iter().enumerate().all(|(i, y)| is_near(y, expected(i))))
        },
    )
    .moving(8 * N * N)
}

pub fn team_matmul(space: &Space) -> Built {
    const TILE: usize = 32;
    let n = if space.is_gpu() { 2048 } else { 512 };
    Ok(Box::new(case(
        space,
        (random(space, [n, n], 0)?, random(space, [n, n], 1)?, random(space, [n, n], 2)?),
        |space, (a, b, c)| {
            let [n, _] = a.extents();
            let tile = || scratch::<f64, 2>([TILE, TILE]);
            parallel_for!(
                "matmul",
                space,
                teams([n / TILE; 2]),
                tiles(c, [TILE; 2]),
                tile(),
                tile(),
                tile(),
                |(team, [down, across]), mut c, mut left, mut right, mut sums| {
                    for start in (0..n).step_by(TILE) {
                        team.update(&mut left, |[i, k], left| {
                            *left = a[[down * TILE + i, start + k]]
                        });
                        team.update(&mut right, |[k, j], right| {
                            *right = b[[start + k, across * TILE + j]]
                        });
                        team.update(&mut sums, |[i, j], total| {
                            let mut sum = *total;
                            for k in 0..TILE {
                                sum = left[[i, k]].mul_add(right[[k, j]], sum);
                            }
                            *total = sum;
                        });
                    }
                    team.update(&mut c, |index, c| *c = sums[index]);
                },
            )?;
            space.fence()
        },
        |space, (a, b, c)| {
            parallel_reduce!(space, c.extents(), All, |[i, j]| {
                let mut sum = 0.0;
                for k in 0..a.extent(1) {
                    sum = a[[i, k]].mul_add(b[[k, j]], sum);
                }
                c[[i, j]] == sum
            })
        },
    )))
}
