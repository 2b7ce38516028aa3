use sokko::prelude::*;

#[derive(Clone, Copy, Value)]
struct Unkeyed(u32);

fn reads_another_threads_items(space: Space) {
    let _ = parallel_for!(space, teams(0..1).of::<64>(), |(team, _)| {
        let tile: Tile<usize, 64, 2> = team.tile(|position| position);
        tile.map(|_, _| tile.get(0));
    });
}

fn has_another_size_than_its_team(space: Space) {
    let _ = parallel_for!(space, teams(0..1).of::<64>(), |(team, _)| {
        team.tile::<usize, 128, 2, Blocked>(|position| position);
    });
}

fn ranks_what_is_no_key(space: Space) {
    let _ = parallel_for!(space, teams(0..1).of::<64>(), |(team, _)| {
        let tile: Tile<_, 64, 2> = team.tile(|_| Unkeyed(0));
        BlockRadixRank::<4>::ascending().rank(&tile, BitField::new(0, 4));
    });
}

fn main() {}
