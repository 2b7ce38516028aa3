use sokko::prelude::*;

fn keeps_the_host_side_across_a_device_write(mut dual: DualView<f64, 1>) -> sokko::Result<f64> {
    let host = dual.view_host()?;
    dual.view_device_mut()?.fill(1.0)?;
    Ok(host[0])
}

fn writes_both_sides(mut dual: DualView<f64, 1>) -> sokko::Result<()> {
    let (mut host, mut device) = (dual.view_host_mut()?, dual.view_device_mut()?);
    host.fill(1.0);
    device.fill(2.0)
}

fn reads_a_write_only_side(mut dual: DualView<f64, 1>) -> sokko::Result<f64> {
    Ok(dual.view_host_write_only()?[0])
}

fn indexes_device_memory(view: View<f64, 1>) -> f64 {
    view[0]
}

fn main() {}
