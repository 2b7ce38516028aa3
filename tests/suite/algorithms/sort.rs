use std::fmt::Debug;

use fastrand::Rng;
use sokko::{ErrorKind, Result, algorithms::*, prelude::*};

use super::{room, view};
use crate::space;

/// Random bits in the shapes that real keys have.
const SHAPES: [fn(&mut Rng, u64) -> u64; 10] = [
    |rng, _| rng.u64(..),
    |rng, _| rng.u64(..) >> rng.u32(..64),
    |rng, _| rng.u64(..5) * 0x0101_0000_0100_0001,
    |rng, _| 0xfff0 + rng.u64(..300),
    |_, _| 77,
    |_, i| i * 3,
    |_, i| !(i / 2),
    // Many ties, and ties in all bits but the last few.
    |rng, _| rng.u64(..3000).wrapping_mul(0x9e37_79b9_7f4a_7c15),
    |rng, i| (i / 3).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ rng.u64(..4),
    // An outlier that no sample sees, among keys that tie in their highest bits.
    |rng, i| if i == 1001 { u64::MAX } else { rng.u64(..9) << 40 | rng.u64(..1 << 12) },
];

/// Where each key, or each kernel, takes long.
fn is_simulated(space: &Space) -> bool {
    space.to_string().starts_with("hip") || std::env::var_os("SOKKO_COMPILE_FOR").is_some()
}

/// Lengths within a tile, of several, and of as many levels as the space has time for.
fn on_each_shape(check: impl Fn(&Space, Vec<u64>) -> Result<()>) -> Result<()> {
    on_each_shape_up_to(if is_simulated(&space()) { 9001 } else { many() }, check)
}

/// Enough for one level of a GPU's sort, or for two.
fn many() -> usize {
    if is_simulated(&space()) || cfg!(debug_assertions) { 70_001 } else { 1_500_001 }
}

fn on_each_shape_up_to(
    longest: usize,
    check: impl Fn(&Space, Vec<u64>) -> Result<()>,
) -> Result<()> {
    let space = space();
    let mut rng = Rng::with_seed(3);
    for (number, shape) in SHAPES.into_iter().enumerate() {
        for length in [number, 256 + number, 4090 + number, longest] {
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

#[test]
fn plain_floats_and_their_top_k() -> Result<()> {
    on_each_shape_up_to(many(), |space, bits| {
        let mut keys = Vec::from_iter(bits.into_iter().map(f64::from_bits));
        let (mut sorted, mut first) = (view(space, &keys), room(space, keys.len() / 7));
        top_k(space, &mut first, &sorted, Descending)?;
        sort(space, &mut sorted, Descending)?;
        keys.sort_by(|left, right| right.total_cmp(left));
        for (found, length) in [(sorted, keys.len()), (first, keys.len() / 7)] {
            assert!(
                found
                    .to_vec()?
                    .into_iter()
                    .map(f64::to_bits)
                    .eq(keys[..length].iter().map(|key| key.to_bits()))
            );
        }
        Ok(())
    })
}

#[test]
fn the_cpus_vectors_stay_within_keys_of_any_length() -> Result<()> {
    fn check<K: Element + RadixKey + Ord>(mut keys: Vec<K>, is_descending: bool) -> Result<()> {
        let (space, inner) = (Space::serial(), 17..keys.len() - 17);
        let mut sorted = view(&space, &keys);
        let order: RadixOrder = if is_descending { Descending.into() } else { Ascending.into() };
        sort(&space, sorted.subview_mut(inner.clone())?, order)?;
        keys[inner]
            .sort_by(|left, right| if is_descending { right.cmp(left) } else { left.cmp(right) });
        assert!(sorted.to_vec()? == keys, "{} keys", keys.len());
        Ok(())
    }

    let mut rng = Rng::with_seed(9);
    for length in 34..700 {
        // Some repeat, and some are the values that pad a vector.
        let key = |_| match rng.u8(..40) {
            0 => i64::MAX,
            1 => i64::MIN,
            _ => rng.i64(..) >> (length % 3 * 9),
        };
        let keys = Vec::from_iter((0..length).map(key));
        check(keys.iter().map(|key| (key >> 32) as i32).collect(), length % 2 == 0)?;
        check(keys, length % 2 == 0)?;
    }
    Ok(())
}

#[test]
fn many_narrow_keys() -> Result<()> {
    on_each_shape_up_to(many(), |space, bits| {
        let keys = Vec::from_iter(bits.into_iter().map(|bits| (bits ^ bits >> 48) as u16));
        let bytes = keys.iter().map(|key| (key ^ key >> 8) as i8).collect();
        assert_sorts(space, bytes, Descending, |key| !key, |key| *key as u128)?;
        if is_simulated(space) && keys.len() < many() {
            return Ok(());
        }
        assert_sorts(space, keys, Ascending, |key| *key, |key| *key as u128)
    })
}

#[test]
fn plain_keys_that_need_two_levels() -> Result<()> {
    let mut rng = Rng::with_seed(5);
    let keys = (0..1_200_000).map(|_| f64::from_bits(rng.u64(..1 << 62)));
    assert_sorts(
        &space(),
        keys.collect(),
        Descending,
        |key| !key.to_bits(),
        |key| key.to_bits().into(),
    )
}

#[test]
fn bins_and_the_indices_of_the_top_k() -> Result<()> {
    on_each_shape_up_to(many(), |space, bits| {
        let keys = Vec::from_iter(bits.iter().map(|bits| (bits ^ bits >> 32) as u32));
        let (given, mut order) = (view(space, &keys), Vec::from_iter(0..keys.len()));

        let (mut indices, mut offsets) = (room(space, keys.len()), room(space, 901));
        bin_sort(space, &mut indices, &mut offsets, &given, function!(|key: u32| key % 1000))?;
        let bin = |index: &usize| (keys[*index] % 1000).min(900);
        order.sort_by_key(bin);
        assert!(indices.to_vec()? == order);
        assert!(
            offsets
                .to_vec()?
                .into_iter()
                .eq((0..=900).map(|end| order.partition_point(|index| bin(index) < end)))
        );

        let mut first = room(space, keys.len().min(100));
        arg_top_k(space, &mut first, &given, Ascending)?;
        order.sort_by_key(|index| (keys[*index], *index));
        assert_eq!(first.to_vec()?, order[..first.len()]);
        Ok(())
    })
}

#[test]
fn segments_of_any_lengths_are_sorted_apart() -> Result<()> {
    on_each_shape_up_to(many(), |space, keys| {
        // Some keys lie before the first segment and after the last.
        let (mut rng, end) = (Rng::with_seed(keys.len() as u64), keys.len() * 99 / 100);
        let mut offsets = vec![end.min(3)];
        while let Some(last) = offsets.last().copied().filter(|last| *last < end) {
            let (count, longest) = [(500, 3), (20, 300), (1, 9000), (1, end / 2)][rng.usize(..4)];
            offsets.extend((0..count).scan(last, |offset, _| {
                *offset = end.min(*offset + rng.usize(..=longest));
                Some(*offset)
            }));
        }
        let segments = Segments::new(view(space, &offsets))?;
        let mut order = Vec::from_iter(0..keys.len() as u32);
        let (mut sorted, mut origins) = (view(space, &keys), view(space, &order));
        sort_segment_pairs(space, &mut sorted, &mut origins, &segments, Descending)?;
        offsets
            .windows(2)
            .for_each(|ends| order[ends[0]..ends[1]].sort_by_key(|index| !keys[*index as usize]));
        assert!(origins.to_vec()? == order);
        assert!(sorted.to_vec()?.into_iter().eq(order.iter().map(|index| keys[*index as usize])));
        if is_simulated(space) {
            return Ok(());
        }

        let mut narrow = Vec::from_iter(keys.iter().map(|key| (key ^ key >> 32) as u32));
        let mut sorted = view(space, &narrow);
        sort_segments(space, &mut sorted, &segments, Ascending)?;
        offsets.windows(2).for_each(|ends| narrow[ends[0]..ends[1]].sort_unstable());
        assert!(sorted.to_vec()? == narrow);
        Ok(())
    })
}

/// Long enough for the second level to be counted with the first.
#[test]
#[ignore = "too long for the stand-in"]
fn gpu_previews_plain_keys() -> Result<()> {
    let (space, mut rng) = (space(), Rng::with_seed(4));
    for shape in SHAPES {
        // Even in the top bits, whatever the shape of the rest.
        let keys =
            (0..9_000_001).map(|i| (rng.u32(..) << 22 | shape(&mut rng, i) as u32 >> 10) as i32);
        assert_sorts(&space, keys.collect(), Ascending, |key| *key, |key| *key as u128)?;
    }
    Ok(())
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
