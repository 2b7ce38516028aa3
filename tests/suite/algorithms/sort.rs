use std::fmt::Debug;

use fastrand::Rng;
use sokko::{ErrorKind, Result, algorithms::*, prelude::*};

use super::{room, view};
use crate::space;

/// Random bits in the shapes that real keys have.
const SHAPES: [fn(&mut Rng, u64) -> u64; 8] = [
    |rng, _| rng.u64(..),
    |rng, _| rng.u64(..) >> rng.u32(..64),
    |rng, _| rng.u64(..5) * 0x0101_0000_0100_0001,
    |rng, _| 0xfff0 + rng.u64(..300),
    |_, _| 77,
    |_, i| i * 3,
    |_, i| !(i / 2),
    // An outlier that no sample sees, among keys that tie in their highest bits.
    |rng, i| if i == 1001 { u64::MAX } else { rng.u64(..9) << 40 | rng.u64(..1 << 12) },
];

/// Lengths within a tile, of several, and on the CPU past one bucket.
fn on_each_shape(check: impl Fn(&Space, Vec<u64>) -> Result<()>) -> Result<()> {
    let space = space();
    let is_simulated =
        space.to_string().starts_with("hip") || std::env::var_os("SOKKO_COMPILE_FOR").is_some();
    let longest = if is_simulated {
        11_111
    } else if cfg!(debug_assertions) {
        70_001
    } else {
        1_500_001
    };
    let mut rng = Rng::with_seed(3);
    for (number, shape) in SHAPES.into_iter().enumerate() {
        for length in [number, 256 + number, longest] {
            check(&space, (0..length as u64).map(|i| shape(&mut rng, i)).collect())?;
        }
    }
    Ok(())
}

fn assert_sorts<K: Element + RadixKey, By: Ord + Debug>(
    space: &Space,
    mut keys: Vec<K>,
    order: impl Into<RadixOrder>,
    by: impl Fn(&K) -> By,
    identity: impl Fn(&K) -> u128,
) -> Result<()> {
    let mut sorted = view(space, &keys);
    sort(space, &mut sorted, order)?;
    keys.sort_by_key(by);
    assert!(
        sorted.to_vec()?.iter().map(&identity).eq(keys.iter().map(&identity)),
        "{} keys",
        keys.len()
    );
    Ok(())
}

#[test]
fn integers_in_either_direction_and_by_some_bits() -> Result<()> {
    on_each_shape(|space, bits| {
        let narrow = Vec::from_iter(bits.iter().map(|bits| (bits ^ bits >> 32) as i32));
        assert_sorts(space, narrow.clone(), Ascending, |key| *key, |key| *key as u128)?;
        assert_sorts(
            space,
            narrow,
            Descending.bits(3..20),
            |key| !(key >> 3 & 0x1_ffff),
            |key| *key as u128,
        )?;
        assert_sorts(
            space,
            bits.clone(),
            Ascending.bits(7..64),
            |key| key >> 7,
            |key| *key as u128,
        )?;
        assert_sorts(space, bits, Descending.bits(9..9), |_| 0, |key| *key as u128)
    })
}

#[test]
fn floats_in_their_total_order_and_structs_by_field() -> Result<()> {
    #[derive(Clone, Copy, Element, RadixKey)]
    struct Hit {
        layer: i8,
        energy: f64,
        #[radix_key(skip)]
        id: u32,
    }

    on_each_shape(|space, bits| {
        let hits = bits.into_iter().zip(0..).map(|(bits, id)| Hit {
            layer: (bits % 3) as i8 - 1,
            energy: f64::from_bits(bits),
            id,
        });
        let by = |hit: &Hit| {
            let bits = hit.energy.to_bits().cast_signed();
            (hit.layer, if bits < 0 { bits ^ i64::MAX } else { bits })
        };
        assert_sorts(space, hits.collect(), Ascending, by, |hit| hit.id.into())
    })
}

#[test]
fn values_of_any_size_keep_their_order() -> Result<()> {
    on_each_shape(|space, bits| {
        let keys = Vec::from_iter(bits.iter().map(|bits| (bits ^ bits >> 48) as u16));
        let mut expected = Vec::from_iter(0..keys.len());
        expected.sort_by_key(|index| !keys[*index]);

        let mut indices = room(space, keys.len());
        argsort(space, &mut indices, &view(space, &keys), Descending)?;
        assert!(indices.to_vec()? == expected);

        let wide = |index: usize| [u64::from(keys[index]), index as u64, !0];
        let mut items = view(space, &Vec::from_iter((0..keys.len()).map(wide)));
        sort_by_key(space, &mut items, function!(|item: [u64; 3]| item[0] as u16), Descending)?;
        assert!(items.to_vec()?.into_iter().eq(expected.into_iter().map(wide)));
        Ok(())
    })
}

/// Each split takes off only one of these keys.
#[test]
fn wide_keys_of_one_bit_each_leave_the_stack_room() -> Result<()> {
    let space = space();
    if space.is_gpu() || std::env::var_os("SOKKO_COMPILE_FOR").is_some() {
        return Ok(());
    }
    let mut keys = vec![[0_u64; 64]; 1000];
    (0..4096)
        .step_by(14)
        .zip(&mut keys)
        .for_each(|(bit, key)| key[bit / 64] = 1 << (63 - bit % 64));
    assert_sorts(
        &space,
        keys,
        Ascending,
        |key| *key,
        |key| key.iter().fold(0, |hash, word| hash.rotate_left(1) ^ u128::from(*word)),
    )
}

#[test]
fn a_graph_sorts_two_columns_of_a_matrix() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let mut table = graph.buffer::<u8, 2>("table", [4, 2])?;
    let (keys, values) = table.view_mut().split_at(1, 1)?;
    sort_pairs(&graph, keys.into_subview((.., 0))?, values.into_subview((.., 0))?, Ascending)?;
    let mut graph = graph.build()?;
    for (given, expected) in
        [([5, 0, 2, 1, 5, 2, 1, 3], [1, 3, 2, 1, 5, 0, 5, 2]), ([9; 8], [9; 8])]
    {
        deep_copy(graph.view_mut(&table)?, HostRef::over("given", &given, [4, 2])?)?;
        graph.run()?;
        assert_eq!(graph.view(&table)?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_sort_that_is_refused_changes_nothing() -> Result<()> {
    let space = space();
    let (mut keys, mut values) = (view(&space, &[2_u8, 1]), view(&space, &[7_u8]));
    let error = sort(&space, &mut keys, Ascending.bits(4..9)).unwrap_err();
    assert_eq!(error.message(), "a key of 8 bits has no bits 4..9");
    assert_eq!(
        sort_pairs(&space, &mut keys, &mut values, Ascending).unwrap_err().kind(),
        ErrorKind::Shape
    );
    assert_eq!(keys.to_vec()?, [2, 1]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 30 GiB"]
fn gpu_sorts_around_2_to_the_32_pairs() -> Result<()> {
    #[kernel]
    fn check_byte(key: u16) -> u8 {
        (key ^ key >> 7) as u8
    }

    let space = space();
    for length in [(1 << 32) - 1, (1 << 32) + 1] {
        let (mut keys, mut values) = (room::<u16>(&space, length), room::<u8>(&space, length));
        let total = parallel_reduce!(
            space,
            0..length,
            each(&mut keys),
            each(&mut values),
            Sum,
            |i, key, value| {
                *key = (i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16;
                *value = check_byte(*key);
                u64::from(*key)
            }
        )?;
        sort_pairs(&space, &mut keys, &mut values, Ascending)?;
        let found = parallel_reduce!(space, 0..length, (Sum, All), |i| (
            u64::from(keys[i]),
            values[i] == check_byte(keys[i])
        ))?;
        assert!(found == (total, true) && is_sorted(&space, &keys, Ascending)?.value()?);
    }
    Ok(())
}
