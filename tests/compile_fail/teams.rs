use sokko::prelude::*;

fn nests_a_collective(space: Space) {
    let _ = parallel_for!(space, teams(0..4), |(team, _)| {
        team.for_each(0..8, |j| team.for_each(0..j, |_| {}));
    });
}

fn reads_across_members(space: Space) {
    let _ = parallel_for!(space, teams(0..4), scratch::<u8, 1>([8]), |(team, _), mut line| {
        team.update(&mut line, |[j], cell| *cell = line[7 - j]);
    });
}

fn writes_from_every_member(space: Space) {
    let _ = parallel_for!(space, teams(0..4), scratch::<u8, 1>([8]), |(team, _), mut line| {
        team.for_each(0..8, |j| line[j / 2] = 1);
    });
}

fn main() {}
