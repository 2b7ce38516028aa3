use sokko::{Result, algorithms::*, prelude::*};

use super::{on_random_items, room, view};

/// By the high half. The low half shows the order of ties.
fn numbered(items: &[u32]) -> Vec<u32> {
    items.iter().zip(0..).map(|(item, number)| item << 16 | number).collect()
}

#[test]
fn merges_and_sorts_are_stable() -> Result<()> {
    let precedes = function!(|left: u32, right: u32| left >> 16 < right >> 16);
    on_random_items(3000, |space, items, rng| {
        let (mut items, middle) = (numbered(items), rng.usize(..=items.len()));
        let mut sorted = view(space, &items);
        sort_by(space, &mut sorted, precedes)?;

        items[..middle].sort_unstable();
        items[middle..].sort_unstable();
        let mut merged = room(space, items.len());
        merge(
            space,
            &mut merged,
            &view(space, &items[..middle]),
            &view(space, &items[middle..]),
            precedes,
        )?;
        items.sort_unstable();
        assert!(sorted.to_vec()? == items && merged.to_vec()? == items);
        Ok(())
    })
}

#[test]
fn a_comparison_that_is_no_order_loses_no_item() -> Result<()> {
    on_random_items(3000, |space, items, _| {
        let mut items = numbered(items);
        let given = view(space, &items);
        items.sort_unstable();
        // It lies always, often or hardly ever.
        for honesty in [0, 3, 4095] {
            let lying = function!(|left: u32, right: u32| {
                let noise = (left ^ right.rotate_left(9)).wrapping_mul(0x9e37_79b9);
                if (noise >> 8) & honesty == 0 { noise >> 31 == 1 } else { left < right }
            });
            let (mut sorted, mut merged) = (given.to_space(space)?, room(space, items.len()));
            sort_by(space, &mut sorted, lying)?;
            merge(
                space,
                &mut merged,
                given.subview(..items.len() / 3)?,
                given.subview(items.len() / 3..)?,
                lying,
            )?;
            for mut found in [sorted.to_vec()?, merged.to_vec()?] {
                found.sort_unstable();
                assert!(found == items);
            }
        }
        Ok(())
    })
}

#[test]
fn wide_items_sort_by_a_comparison_in_a_graph() -> Result<()> {
    on_random_items(50, |space, items, _| {
        let mut rows = Vec::from_iter(
            items.iter().zip(0..).map(|(item, number)| [*item, number, 0, 0, 0, 0, 0, 0, !number]),
        );
        let graph = Graph::new(space);
        let mut handle = graph.bind(view(space, &rows))?;
        sort_by(
            &graph,
            &mut handle,
            function!(|left: [u32; 9], right: [u32; 9]| left[0] > right[0]),
        )?;
        let mut graph = graph.build()?;
        graph.run().and_then(|()| graph.run())?;
        rows.sort_by_key(|row| !row[0]);
        assert!(graph.view(&handle)?.to_vec()? == rows);
        Ok(())
    })
}
