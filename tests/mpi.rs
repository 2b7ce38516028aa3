//! Runs under the real `mpirun`, on the space that `SOKKO_SPACE` names.

mod built;

use std::{array, env, path::Path, process::Command};

use sokko::{
    ErrorKind, Result,
    mpi::{Communicator, Grid},
    prelude::*,
};

fn on_ranks(count: usize, program: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("mpirun");
    // Open MPI's settings: containers run as root, and have few cores.
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("MPIEXEC_TIMEOUT", "200"),
    ]);
    let output =
        command.args(["-n", &count.to_string()]).arg(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn heat_has_the_same_field_on_any_number_of_ranks() {
    let checksum = |count, example| {
        let output = on_ranks(count, &built::example(example), &["--size", "37", "--steps", "45"]);
        output.lines().find(|line| line.starts_with("checksum = ")).unwrap().to_owned()
    };
    let alone = checksum(1, "heat");
    for count in [1, 2, 4] {
        assert_eq!(checksum(count, "heat_mpi"), alone);
    }
}

#[test]
fn every_call_works_on_views_of_any_layout() {
    for count in [1, 3, 4] {
        let output = on_ranks(
            count,
            &env::current_exe().unwrap(),
            &["--ignored", "--exact", "child_communicates"],
        );
        assert_eq!(output.matches("1 passed").count(), count, "{output}");
    }
}

fn tabulated<const R: usize>(
    space: &Space,
    layout: impl Into<Layout<R>>,
    value: impl FnMut([usize; R]) -> u64,
) -> Result<View<u64, R>> {
    let mut host = HostView::zeros("numbers", layout)?;
    host.fill_with(value);
    host.to_space(space)
}

#[test]
#[ignore = "runs under mpirun"]
fn child_communicates() -> Result<()> {
    let world = Communicator::world()?;
    let space = world.space()?;
    // The stand-in has two GPUs.
    if space.description().contains("stand-in") {
        assert_eq!(space.to_string(), format!("hip:{}", world.rank() % 2));
    }
    // MPI goes on for as long as any communicator does, and on this thread alone.
    let again = || Communicator::of(&mpi::topology::SimpleCommunicator::world());
    let elsewhere = std::thread::spawn(move || again().err().map(|error| error.kind()));
    assert_eq!(elsewhere.join().unwrap(), Some(ErrorKind::Unavailable));
    let world = (again()?, world).0;

    passes_around_a_ring(&world, &space)?;
    takes_part_in_collectives(&world, &space)?;
    exchanges_halos(&world, &space, [true, false, true])
}

fn passes_around_a_ring(world: &Communicator, space: &Space) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
    // Too long for MPI to buffer, and still being written when the call comes.
    let mut own = View::<u64, 2>::zeros(space, "own", Layout::column_major([300, 200]))?;
    let mut other = View::<u64, 2>::zeros(space, "other", [300, 400])?;
    parallel_for!(space, own.extents(), each(&mut own), |[i, j], cell| *cell =
        (rank + 10 * i + 10_000 * j) as u64)?;
    let receiving = world.start_receive(other.subview_mut((.., step(.., 2)))?, previous, 5)?;
    world.send(&own, next, 5)?;
    while !receiving.is_ready()? {}
    receiving.wait()?;
    assert_eq!(other.subview((7, 6..8))?.to_vec()?, [previous as u64 + 30_070, 0]);

    let mut landing = tabulated(space, [3], |_| 9)?;
    for (length, outcome) in [(2, Err(ErrorKind::Shape)), (4, Err(ErrorKind::Shape)), (3, Ok(()))] {
        assert_eq!(landing.to_vec()?, [9; 3]);
        let sent = tabulated(space, [length], |[i]| i as u64)?;
        let sending = world.start_send(&sent, next, 0)?;
        let received = world.receive(&mut landing, previous, 0).map_err(|error| error.kind());
        sending.wait()?;
        assert_eq!(received, outcome);
    }
    assert_eq!(landing.to_vec()?, [0, 1, 2]);
    assert_eq!(world.send(&landing, size, 0).unwrap_err().kind(), ErrorKind::OutOfBounds);
    assert_eq!(
        world.send(HostRef::over("flags", &[(1, true)], [1])?, 0, 0).unwrap_err().kind(),
        ErrorKind::Shape
    );
    Ok(())
}

fn takes_part_in_collectives(world: &Communicator, space: &Space) -> Result<()> {
    let (rank, size) = (world.rank() as u64, world.size());
    let last = size as u64 - 1;
    let mut table = tabulated(space, [2, 3], |[i, j]| 100 * rank + (3 * i + j) as u64)?;
    world.broadcast(table.subview_mut((.., 0))?, size - 1)?;
    world.all_reduce(table.subview_mut((.., 1))?, Min)?;
    world.start_all_reduce(table.subview_mut((.., 2))?, Sum)?.wait()?;
    let total = |own: u64| 50 * last * (last + 1) + own * (last + 1);
    assert_eq!(table.to_vec()?, [100 * last, 1, total(2), 100 * last + 3, 4, total(5)]);
    assert_eq!(world.all_reduce_value(rank as f32, Max)?, last as f32);

    let source = tabulated(space, Layout::column_major([size, 2]), |[to, j]| {
        100 * rank + (10 * to + j) as u64
    })?;
    let mut target = View::zeros(space, "target", [size, 2])?;
    world.all_to_all(&mut target, &source)?;
    assert_eq!(
        target.to_vec()?,
        Vec::from_iter((0..=last).flat_map(|from| [0, 1].map(|j| 100 * from + 10 * rank + j)))
    );
    assert_eq!(
        world.all_to_all(target.subview_mut((.., ..1))?, &source).unwrap_err().kind(),
        ErrorKind::Shape
    );
    Ok(())
}

fn exchanges_halos(world: &Communicator, space: &Space, periodic: [bool; 3]) -> Result<()> {
    const EXTENTS: [usize; 3] = [7, 9, 4];
    const WIDTH: usize = 2;

    let grid = Grid::new(world, periodic)?;
    let block = grid.block(world.rank(), EXTENTS);
    let padded = block.each_ref().map(|own| own.len() + 2 * WIDTH);
    // Zero beyond an edge that does not wrap.
    let global = |cell: [usize; 3]| {
        let place: [_; 3] = array::from_fn(|axis| {
            let shifted = block[axis].start + cell[axis] + EXTENTS[axis] - WIDTH;
            (periodic[axis] || shifted / EXTENTS[axis] == 1).then_some(shifted % EXTENTS[axis])
        });
        place
            .into_iter()
            .try_fold(1, |number, index| Some(10 * number + index? as u64))
            .unwrap_or(0)
    };
    let is_own =
        |cell: [usize; 3]| (0..3).all(|axis| (WIDTH..padded[axis] - WIDTH).contains(&cell[axis]));
    let mut field = tabulated(space, padded, |cell| if is_own(cell) { global(cell) } else { 0 })?;
    grid.exchange(&mut field, WIDTH)?;
    assert_eq!(field.to_vec()?, tabulated(space, padded, global)?.to_vec()?);
    assert_eq!(grid.exchange(&mut field, 9).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}
