use sokko::prelude::*;

fn binds_one_view_twice(space: &Space, mut x: View<f64, 1>) -> sokko::Result<()> {
    let graph = Graph::new(space);
    let _handles = (graph.bind(&mut x)?, graph.bind(&x)?);
    graph.build()?.run()
}

fn reads_what_it_writes(graph: &Graph<'_>, mut x: View<f64, 1>) -> sokko::Result<()> {
    parallel_for!(graph, 1..4, each(&mut x), |i, own| *own = x[i - 1])
}

fn lends_a_handle_twice(graph: &Graph<'_>, mut x: View<f64, 1>) -> sokko::Result<sokko::Node> {
    graph.on_host("both", (&mut x, &x), |_| {})
}

fn drops_a_borrowed_view(space: &Space, x: View<f64, 1>) -> sokko::Result<()> {
    let graph = Graph::new(space);
    graph.bind(&x)?;
    drop(x);
    graph.build()?.run()
}

fn looks_during_a_replay(mut graph: ExecutableGraph<'_>, x: View<f64, 0>) -> sokko::Result<f64> {
    let view = graph.view(&x)?;
    graph.run()?;
    view.value()
}

fn keeps_what_a_callback_was_lent(graph: &Graph<'_>, x: View<f64, 1>) -> sokko::Result<sokko::Node> {
    let mut kept = Vec::new();
    graph.on_host("keep", &x, move |x| kept.push(x))
}

fn main() {}
