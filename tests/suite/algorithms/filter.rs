use sokko::{Result, algorithms::*, prelude::*};

use super::{front, on_random_items, room, view};
use crate::{space, tabulated};

#[test]
fn filters_keep_the_order() -> Result<()> {
    on_random_items(4, |space, numbers, _| {
        let pairs: Vec<_> = numbers.iter().copied().zip(0_u16..).collect();
        let (items, mut out, mut rest) =
            (view(space, &pairs), room(space, pairs.len()), room(space, pairs.len()));
        for limit in [0, 1, 4] {
            let is_low = function!(|(number, _): (u32, u16)| number < limit);
            let (low, high): (Vec<_>, Vec<_>) = pairs.iter().partition(|pair| is_low.apply(**pair));

            let count = filter(space, &mut out, &items, is_low)?;
            assert_eq!(front(&out, &count)?, low);

            out.fill((9, 9))?;
            let count = partition(space, &mut out, &mut rest, &items, is_low)?;
            assert_eq!(
                (front(&out, &count)?, rest.subview(..high.len())?.to_vec()?),
                (low.clone(), high)
            );

            let mut own = view(space, &pairs);
            assert_eq!(retain(space, &mut own, is_low)?.value()?, low.len());
            assert_eq!(own.to_vec()?, [&low[..], &pairs[low.len()..]].concat());
        }

        let (mut distinct, mut out) = (numbers.to_vec(), room(space, numbers.len()));
        distinct.dedup();
        let count = dedup(space, &mut out, &view(space, numbers))?;
        assert_eq!(front(&out, &count)?, distinct);
        Ok(())
    })
}

#[test]
fn values_of_128_bytes_are_selected_whole() -> Result<()> {
    let (space, length) = (space(), 5000);
    let wide = |i: usize| std::array::from_fn::<_, 16, _>(|part| (i * 16 + part) as u64);
    let (items, flags) = (
        tabulated(&space, "items", [length], |[i]| wide(i)),
        tabulated(&space, "flags", [length], |[i]| i % 7 == 3),
    );
    let mut out = room(&space, length);
    let count = select(&space, &mut out, &items, &flags)?;
    assert_eq!(front(&out, &count)?, Vec::from_iter((3..length).step_by(7).map(wide)));
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 10 GiB"]
fn gpu_filters_more_than_2_to_the_32_items() -> Result<()> {
    let space = space();
    for length in [(1 << 31) + 77, (1 << 32) + 777] {
        let (mut items, mut out) = (room::<u8>(&space, length), room(&space, length));
        parallel_for!(space, 0..length, each(&mut items), |i, item| *item = (i % 251) as u8)?;
        let first = function!(|item: u8| item > 0);
        let count = filter(&space, &mut out, &items, first)?.value()?;
        assert_eq!(count, length - length.div_ceil(251));
        assert!(parallel_reduce!(space, 0..count, All, |i| out[i] == (i % 250) as u8 + 1)?);
    }
    Ok(())
}

#[test]
fn algorithms_chain_in_a_graph() -> Result<()> {
    let space = space();
    let graph = Graph::new(&space);
    let mut items = graph.buffer::<u32, 1>("items", [6])?;
    let (mut totals, mut counts) = (graph.buffer("totals", [2])?, graph.buffer("counts", [2])?);
    let halves = Segments::new(view(&space, &[0, 3, 6]))?;

    let kept = retain(&graph, &mut items, function!(|item: u32| item % 2 == 1))?;
    reduce_segments(&graph, &mut totals, &items, &halves, Sum)?;
    histogram(&graph, &mut counts, &items, 0..10)?;
    drop(halves);

    let mut graph = graph.build()?;
    for (input, expected) in
        [([2, 3, 4, 5, 7, 6], (3, [15, 18], [1, 5])), ([1; 6], (6, [3, 3], [6, 0]))]
    {
        deep_copy(graph.view_mut(&items)?, &view(&space, &input))?;
        graph.run()?;
        assert_eq!(graph.view(&kept)?.value()?, expected.0);
        assert_eq!(graph.view(&totals)?.to_vec()?, expected.1);
        assert_eq!(graph.view(&counts)?.to_vec()?, expected.2);
    }
    Ok(())
}
