//! The basic operations beside Kokkos's, on sizes, elements and shapes that nothing was tuned on.

use sokko::{Result, prelude::*};

use crate::{
    algorithms::tabulated,
    case::{Built, Case, case, random_bits},
    survey::Member,
};

/// A power of two, and the last prime before it.
const SIZES: [(u32, usize); 4] = [(0, 1), (10, 1021), (20, 1_048_573), (25, 33_554_393)];
const MOST_BYTES: (u32, usize) = (30, 1_073_741_789);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Map,
    Sum,
    Scan,
    Copy,
    Fill,
}

/// Where the items of the input and the output start in their views, and how far apart they are.
#[derive(Clone, Copy)]
struct Cut([usize; 2], usize);

const DENSE: Cut = Cut([0, 0], 1);

#[derive(Clone, Copy)]
enum Way {
    Direct(Cut),
    Graph,
    Dual,
}

#[derive(Clone, Copy, Element)]
struct Triple {
    first: u32,
    second: u32,
    third: u32,
}

/// Small enough that 2³⁰ of them add up within 32 bits.
#[kernel]
fn number_at(position: usize) -> u32 {
    random_bits(position) as u32 % 4
}

#[kernel]
fn weight(position: usize) -> u64 {
    position as u64 % 1021 + 1
}

/// A module for each type of item, with the type in which it is summed and the ways to and from that.
macro_rules! items {
    ($($name:ident: $item:ty as $sum:ty, $widened:expr, $narrowed:expr;)*) => {$(
        mod $name {
            use super::*;

            enum Data {
                Direct(Cut, [View<$item, 1>; 2]),
                Dual([DualView<$item, 1>; 2]),
                Graph(ExecutableGraph<'static>, View<$item, 1>, View<$sum, 0>),
            }

            /// A sum is returned, unless it has a view to go to.
            fn operate(
                space: &Space,
                operation: Operation,
                (x, mut y): (ViewRef<'_, $item, 1>, ViewMut<'_, $item, 1>),
                sum: Option<&mut View<$sum, 0>>,
            ) -> Result<Option<$sum>> {
                let (all, widened, narrowed) = (0..x.len(), $widened, $narrowed);
                match (operation, sum) {
                    (Operation::Map, _) => parallel_for!(space, all, each(y), |i, y| {
                        *y = narrowed.apply(widened.apply(x[i]) + 1 as $sum);
                    }),
                    (Operation::Sum, None) => {
                        return parallel_reduce!(space, all, Sum, |i| widened.apply(x[i])).map(Some);
                    }
                    (Operation::Sum, Some(sum)) => parallel_reduce!(space, all, Sum => sum, |i| widened.apply(x[i])),
                    (Operation::Scan, _) => parallel_scan!(space, all, each(y), Sum,
                        |i| widened.apply(x[i]),
                        |_, y, prefix| *y = narrowed.apply(prefix.inclusive),
                    ).map(drop),
                    (Operation::Copy, _) => deep_copy(y, x),
                    (Operation::Fill, _) => y.fill(narrowed.apply(3 as $sum)),
                }.map(|()| None)
            }

            fn data(space: &Space, operation: Operation, way: Way, length: usize) -> Result<Data> {
                let Cut(starts, stride) = if let Way::Direct(cut) = way { cut } else { DENSE };
                let narrowed = $narrowed;
                let item_at = function!(|i: usize| narrowed.apply(number_at(i) as $sum));
                let x = tabulated(space, starts[0] + length * stride, item_at)?;
                let y = View::zeros(space, "y", [starts[1] + length * stride])?;
                Ok(match way {
                    Way::Direct(cut) => Data::Direct(cut, [x, y]),
                    Way::Dual => Data::Dual([
                        DualView::from_slice(space, "x", &x.to_vec()?)?,
                        DualView::zeros(space, "y", [length])?,
                    ]),
                    Way::Graph => {
                        let graph = Graph::new(space);
                        let (x, mut y, mut sum) = (graph.bind(x)?, graph.bind(y)?, graph.buffer("sum", [])?);
                        operate(&graph, operation, (x.view(), y.view_mut()), Some(&mut sum))?;
                        Data::Graph(graph.build()?, y, sum)
                    }
                })
            }

            fn run(space: &Space, (data, operation, sum): &mut (Data, Operation, Option<$sum>)) -> Result<()> {
                *sum = match data {
                    &mut Data::Direct(Cut([from, to], stride), [ref x, ref mut y]) => {
                        let views = (x.subview(step(from.., stride))?, y.subview_mut(step(to.., stride))?);
                        operate(space, *operation, views, None)?
                    }
                    Data::Dual([x, y]) => operate(space, *operation, (x.view_device()?, y.view_device_mut()?), None)?,
                    Data::Graph(graph, _, sum) => {
                        graph.run()?;
                        matches!(operation, Operation::Sum).then(|| graph.view(sum)?.value()).transpose()?
                    }
                };
                if sum.is_some() { Ok(()) } else { space.fence() }
            }

            fn checksum((data, _, sum): &(Data, Operation, Option<$sum>)) -> Result<Option<u64>> {
                let y = match data {
                    &Data::Direct(Cut([_, to], stride), [_, ref y]) => y.subview(step(to.., stride))?,
                    Data::Dual([_, y]) => y.view_device()?,
                    Data::Graph(graph, y, _) => graph.view(y)?,
                };
                let (y, widened) = (y.to_host()?, $widened);
                let weighed = parallel_reduce!(Space::threads(), 0..y.len(), Sum, |i| {
                    widened.apply(y[i]) as u64 * weight(i)
                })?;
                Ok(Some(weighed + sum.unwrap_or_default() as u64))
            }

            pub fn build(space: &Space, operation: Operation, way: Way, length: usize) -> Built {
                let data = (data(space, operation, way, length)?, operation, None);
                Ok(Box::new(Case { checksum, ..case(space, data, run, |_, _| Ok(true)) }))
            }
        }
    )*};
}

items! {
    reals: f64 as f64, function!(|item: f64| item), function!(|sum: f64| sum);
    words: u32 as u32, function!(|item: u32| item), function!(|sum: u32| sum);
    bytes: u8 as u32, function!(|item: u8| u32::from(item)), function!(|sum: u32| sum as u8);
    triples: Triple as u32,
        function!(|item: Triple| item.first ^ item.second ^ item.third),
        function!(|sum: u32| Triple { first: sum, second: sum, third: sum });
}

/// A map that uses its index, a sum, or a copy that changes the layout.
fn matrix(space: &Space, operation: Operation, extents: [usize; 2]) -> Built {
    let mut x = View::<f64, 2>::zeros(space, "x", extents)?;
    parallel_for!(space, extents, each(&mut x), |[i, j], x| {
        *x = f64::from(number_at(i * extents[1] + j));
    })?;
    let layout = match operation {
        Operation::Copy => Layout::column_major(extents),
        _ => Layout::row_major(extents),
    };
    let case = case(
        space,
        (operation, x, View::<f64, 2>::zeros(space, "y", layout)?, 0.0),
        |space, (operation, x, y, sum)| {
            match operation {
                Operation::Sum => {
                    return parallel_reduce!(space, x.extents(), Sum, |index| x[index])
                        .map(|total| *sum = total);
                }
                Operation::Copy => deep_copy(y, &*x),
                _ => parallel_for!(space, x.extents(), each(y), |[i, j], y| {
                    *y = x[[i, j]] + f64::from((i + j) as i32 & 3);
                }),
            }?;
            space.fence()
        },
        |_, _| Ok(true),
    );
    Ok(Box::new(Case {
        checksum: |(_, _, y, sum): &(_, _, View<f64, 2>, f64)| {
            let cells = y.to_vec()?.into_iter().enumerate();
            Ok(Some(*sum as u64 + cells.map(|(i, y)| y as u64 * weight(i)).sum::<u64>()))
        },
        ..case
    }))
}

/// The peer's checksum is each one's check.
pub fn members() -> Vec<Member> {
    use Operation::*;
    type Build = fn(&Space, Operation, Way, usize) -> Built;

    let direct = Way::Direct(DENSE);
    let kinds: [(&str, Build, Way); _] = [
        ("f64", reals::build, direct),
        ("graph", reals::build, Way::Graph),
        ("dual", reals::build, Way::Dual),
        ("strided", reals::build, Way::Direct(Cut([0, 0], 3))),
        ("misaligned", words::build, Way::Direct(Cut([1, 3], 1))),
        ("u8", bytes::build, direct),
        ("struct", triples::build, direct),
        ("thin", |space, operation, _, n| matrix(space, operation, [n.div_ceil(3), 3]), direct),
        ("flat", |space, operation, _, n| matrix(space, operation, [3, n.div_ceil(3)]), direct),
    ];
    let mut members = Vec::<Member>::new();
    for operation in [Map, Sum, Scan, Copy, Fill] {
        for (kind, build, way) in kinds {
            if matches!((kind, operation), ("thin" | "flat", Scan | Fill)) {
                continue;
            }
            for (log, length) in SIZES.into_iter().chain((kind == "u8").then_some(MOST_BYTES)) {
                let id = format!("wide/{operation:?}-{kind}/{log}").to_lowercase();
                members.push((id, Box::new(move |space| build(space, operation, way, length))));
            }
        }
    }
    members
}
