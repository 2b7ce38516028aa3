//! Draws the book's pictures from what kernels give, and holds the book to them.

use layout::{
    backends::svg::SVGWriter,
    gv::{DotParser, GraphBuilder},
};
use sokko::prelude::*;

use crate::space;

const CELL: usize = 44;
const HEIGHT: usize = 28;

fn text(x: usize, y: usize, anchor: &str, words: impl std::fmt::Display) -> String {
    format!("<text x='{x}' y='{}' text-anchor='{anchor}'>{words}</text>\n", y + 19)
}

fn colour(hue: usize) -> String {
    format!("hsl({hue} 65% 78%)")
}

fn cell(x: usize, y: usize, hue: usize, label: impl std::fmt::Display) -> String {
    let rectangle = format!(
        "<rect x='{x}' y='{y}' width='{CELL}' height='{HEIGHT}' fill='{}' stroke='white'/>",
        colour(hue)
    );
    rectangle + &text(x + CELL / 2, y, "middle", label)
}

fn assert_picture(name: &str, [width, height]: [usize; 2], shapes: &str) {
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n"
    );
    assert_svg(name, svg);
}

fn assert_svg(name: &str, svg: String) {
    insta::with_settings!({ snapshot_path => "../../book/src/pictures", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_binary_snapshot!(name, svg.into_bytes());
    });
}

#[test]
fn arrangements() {
    const SHOWN: [usize; 12] = [0, 1, 2, 3, 4, 30, 31, 32, 33, 34, 62, 63];

    let space = space();
    let mut holders = View::<[u32; 2], 2>::zeros(&space, "holders", [1, 3 * 192]).unwrap();
    parallel_for!(space, teams(0..1).of::<64>(), rows(&mut holders), |(team, _), mut holders| {
        let tile: Tile<(), 64, 3> = team.tile(|_| ());
        tile.holders().store(&mut holders, 0);
        tile.arranged::<Striped>().holders().store(&mut holders, 192);
        tile.arranged::<WarpStriped>().holders().store(&mut holders, 2 * 192);
    })
    .unwrap();

    // A gap stands for the threads that are left out.
    let x_of = |column: usize| {
        110 + CELL * column + 20 * [5, 10].iter().filter(|&&gap| column >= gap).count()
    };
    let mut shapes = text(100, 4, "end", "thread");
    shapes.extend(
        SHOWN
            .iter()
            .enumerate()
            .map(|(column, thread)| text(x_of(column) + CELL / 2, 4, "middle", thread)),
    );
    let (holders, names) = (holders.to_vec().unwrap(), ["Blocked", "Striped", "WarpStriped"]);
    for (number, (holders, name)) in holders.chunks(192).zip(names).enumerate() {
        let top = 36 + number * (3 * HEIGHT + 16);
        shapes += &text(100, top + HEIGHT, "end", name);
        for (position, &[thread, item]) in holders.iter().enumerate() {
            let column = SHOWN.iter().position(|&shown| shown == thread as usize);
            shapes.extend(column.map(|column| {
                cell(x_of(column), top + HEIGHT * item as usize, position * 3 / 2, position)
            }));
        }
    }
    assert_picture("arrangements.svg", [690, 336], &shapes);
}

#[test]
fn rank() {
    let (space, keys) = (space(), [14_u32, 5, 8, 3, 13, 6, 9, 0, 7, 10, 1, 12]);
    let mut ranks = View::<u32, 2>::zeros(&space, "ranks", [1, 12]).unwrap();
    parallel_for!(space, teams(0..1).of::<4>(), rows(&mut ranks), |(team, _), mut ranks| {
        let keys: Tile<u32, 4, 3> = team.tile(|position| keys[position]);
        BlockRadixRank::<2>::ascending()
            .rank(&keys, BitField::new(0, 2))
            .tile()
            .store(&mut ranks, 0);
    })
    .unwrap();

    let rows = [(4, "key"), (32, "bits 0..2"), (60, "rank"), (170, "scattered")];
    let mut shapes: String = rows.map(|(y, name)| text(80, y, "end", name)).concat();
    for (position, (key, rank)) in keys.into_iter().zip(ranks.to_vec().unwrap()).enumerate() {
        let ([from, to], digit) =
            ([position, rank as usize].map(|place| 90 + CELL * place), key % 4);
        let hue = 20 + 85 * digit as usize;
        shapes += &[
            cell(from, 4, hue, key),
            cell(from, 32, hue, digit),
            cell(from, 60, hue, rank),
            cell(to, 170, hue, key),
        ]
        .concat();
        shapes += &format!(
            "<path d='M{} 88 L{} 170' stroke='{}' stroke-width='3'/>\n",
            from + CELL / 2,
            to + CELL / 2,
            colour(hue)
        );
    }
    assert_picture("rank.svg", [630, 204], &shapes);
}

/// The graph of guide/graphs.md.
#[test]
fn fusion() -> sokko::Result<()> {
    let graph = Graph::new(&space());
    let [mut x, mut y, mut z] =
        ["x", "y", "z"].map(|label| graph.buffer::<f64, 1>(label, [8]).unwrap());
    let mut total = graph.buffer("total", [])?;
    parallel_for!("count", graph, 0..8, each(&mut x), |i, x| *x = i as f64)?;
    parallel_for!("square", graph, 0..8, each(&mut y), |i, y| *y = x[i] * x[i])?;
    parallel_reduce!("sum", graph, 0..8, Sum => &mut total, |i| y[i])?;
    parallel_for!("reverse", graph, 0..8, each(&mut z), |i, z| *z = x[7 - i])?;

    let recorded = graph.diagram();
    for (name, diagram) in [("recorded.svg", &recorded), ("fused.svg", graph.build()?.diagram())] {
        let (mut builder, mut writer) = (GraphBuilder::new(), SVGWriter::new());
        builder.visit_graph(&DotParser::new(&diagram.to_dot()).process().unwrap());
        builder.get().do_it(false, false, false, &mut writer);
        let background = "<rect width='100%' height='100%' fill='white'/><defs>";
        assert_svg(name, writer.finalize().replacen("<defs>", background, 1));
    }
    Ok(())
}
