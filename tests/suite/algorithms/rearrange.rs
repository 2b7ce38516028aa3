use sokko::{
    Result,
    algorithms::{self, *},
    prelude::*,
};

use super::{on_random_items, room, view};

#[test]
fn items_change_one_by_one() -> Result<()> {
    on_random_items(100, |space, numbers, _| {
        let (mut items, length, shift) = (view(space, numbers), numbers.len(), (50, 2.0));
        let (mut signed, mut out) = (room(space, length), room(space, length));
        map(
            space,
            &mut signed,
            &items,
            function!(|number: u32| f64::from(number as i32 - shift.0) * shift.1),
        )?;
        let expected =
            Vec::from_iter(numbers.iter().map(|number| 2.0 * f64::from(*number) - 100.0));
        assert_eq!(signed.to_vec()?, expected);

        differences(space, &mut out, &signed)?;
        let before = [&[0.0], &expected[..]].concat();
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter(before.array_windows().map(|[left, right]| right - left))
        );

        zip_map(
            space,
            &mut out,
            &signed,
            &items,
            function!(|left: f64, right: u32| left - 2.0 * f64::from(right)),
        )?;
        assert_eq!(out.to_vec()?, vec![-100.0; length]);

        replace(space, &mut items, function!(|number| number > 9), 9)?;
        assert_eq!(items.to_vec()?, Vec::from_iter(numbers.iter().map(|number| 9.min(*number))));
        Ok(())
    })
}

#[test]
fn items_move() -> Result<()> {
    on_random_items(u32::MAX, |space, numbers, rng| {
        let (mut items, mut expected, length) =
            (view(space, numbers), numbers.to_vec(), numbers.len());
        for distance in [0, rng.usize(..=length), length] {
            rotate_left(space, &mut items, distance)?;
            expected.rotate_left(distance);
            reverse(space, &mut items)?;
            expected.reverse();
            let [from, to] = [(); 2].map(|()| rng.usize(..=distance));
            copy_within(space, &mut items, from..from + length - distance, to)?;
            expected.copy_within(from..from + length - distance, to);
            assert_eq!(items.to_vec()?, expected);
        }

        let mut order = Vec::from_iter(0..length);
        rng.shuffle(&mut order);
        let (indices, mut out) = (view(space, &order), room(space, length));
        gather(space, &mut out, &view(space, numbers), &indices)?;
        assert_eq!(out.to_vec()?, Vec::from_iter(order.iter().map(|index| numbers[*index])));
        algorithms::scatter_to(space, &mut items, &out, &indices)?;
        assert_eq!(items.to_vec()?, numbers);
        Ok(())
    })
}
