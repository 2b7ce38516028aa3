use std::{fs, io::Write, sync::Arc};

use ndarray::{Array, s};
use npyz::WriterBuilder;
use sokko::{
    ErrorKind, Result,
    interop::{NativeKernel, npy},
    prelude::*,
};

use crate::{space, tabulated};

#[test]
fn ndarray_shares_its_elements_both_ways() -> Result<()> {
    let mut array = Array::from_shape_fn((4, 6), |(i, j)| 10 * i + j);
    let part = HostRef::from_ndarray("part", array.slice(s![1..;2, ..3]).reversed_axes())?;
    assert_eq!(part.to_space(&space())?.to_vec()?, [10, 30, 11, 31, 12, 32]);
    assert!(std::ptr::eq(&part.as_ndarray()[[2, 1]], &array[[3, 2]]));
    assert!(HostRef::from_ndarray("none", array.slice(s![2..2, ..;-1]))?.as_ndarray().is_empty());

    for refused in [array.slice(s![..;-1, ..]), array.row(0).broadcast((2, 6)).unwrap()] {
        assert_eq!(HostRef::from_ndarray("refused", refused).unwrap_err().kind(), ErrorKind::Shape);
    }
    let mut column = HostMut::from_ndarray("column", array.column_mut(5))?;
    column.fill(7);
    column.as_ndarray_mut()[3] = 8;
    assert_eq!(array.column(5).to_vec(), [7, 7, 7, 8]);
    Ok(())
}

#[test]
fn npy_files_of_any_order_load_and_bad_ones_say_why() -> Result<()> {
    let (space, folder) = (space(), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.npy");
    let options = npyz::WriteOptions::new()
        .dtype(npyz::DType::Plain(">i4".parse().unwrap()))
        .order(npyz::Order::Fortran);
    let mut writer =
        options.shape(&[2, 3]).writer(fs::File::create(&path).unwrap()).begin_nd().unwrap();
    writer.extend([1, 4, 2, 5, 3, 6_i32]).and_then(|()| writer.finish()).unwrap();

    assert_eq!(npy::load::<i32, 2>(&path)?.to_vec()?, [1, 2, 3, 4, 5, 6]);
    let loaded = npy::load_dyn::<i32>(&space, &path)?.into_view::<2>()?;
    npy::save(&path, loaded.subview((.., 1..))?)?;
    assert_eq!(
        (npy::header(&path)?.extents, npy::load::<i32, 2>(&path)?.to_vec()?),
        (vec![2, 2], vec![2, 3, 5, 6])
    );

    let assert_says = |error: sokko::Error, cause: &str| {
        assert!(
            error.kind() == ErrorKind::File
                && error.message().contains("a.npy")
                && error.message().contains(cause),
            "{error}"
        );
    };
    assert_says(npy::load::<f32, 2>(&path).unwrap_err(), "holds the type i4, and not f4");
    assert_says(npy::load::<i32, 1>(&path).unwrap_err(), "has the shape [2, 2], and not 1 axes");
    let whole = fs::read(&path).unwrap();
    for (bytes, cause) in [
        (&whole[..whole.len() - 1], "cut off"),
        (&whole[..20], "cut off"),
        (b"1, 2, 3, 4, 5, 6", "no .npy file"),
    ] {
        fs::File::create(&path).and_then(|mut file| file.write_all(bytes)).unwrap();
        assert_says(npy::load::<i32, 2>(&path).unwrap_err(), cause);
    }
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.npy");
    npy::save(&path, HostRef::over("old", &[true], [])?)?;

    // A limit on the size of files stands for a full disk.
    let script =
        r#"trap "" XFSZ; ulimit -f 1; exec "$0" --exact interop::child_saves_too_much --ignored"#;
    let mut child = std::process::Command::new("sh");
    let output = child
        .args(["-c", script])
        .arg(std::env::current_exe().unwrap())
        .current_dir(&folder)
        .env_remove("SOKKO_COMPILE_FOR")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    assert!(npy::load::<bool, 0>(&path)?[[]] && fs::read_dir(&folder).unwrap().count() == 1);
    Ok(())
}

#[test]
#[ignore = "runs in a process of its own"]
fn child_saves_too_much() {
    let error =
        npy::save("old.npy", &HostView::<u8, 1>::zeros("new", [100_000]).unwrap()).unwrap_err();
    assert!(error.message().starts_with("writing old.npy: File too large"), "{error}");
}

const SCALE: &str = r#"
extern "C" __global__ void scale(float* y, short factor, const float* x, unsigned long long length) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length) y[i] = factor * x[i];
}"#;

#[test]
fn native_kernels_and_raw_pointers_are_ordered_with_other_streams() -> Result<()> {
    let space = space();
    if !space.is_gpu() {
        assert_eq!(
            NativeKernel::compile(&space, SCALE, "scale").unwrap_err().kind(),
            ErrorKind::SpaceMismatch
        );
        return Ok(());
    }
    let (other, x) = (space.new_stream()?, tabulated(&space, "x", [1000], |_| 0.0_f32));
    let mut y = View::<f32, 1>::zeros(&other, "y", [1000])?;
    // SAFETY: nothing is queued.
    let address = unsafe { space.enqueue("address", &x, |_, x| x) }?;
    let owner = Arc::new(x);
    // SAFETY: the owner has these elements, and is not used.
    let mut x =
        unsafe { View::from_raw(&space, "adopted", address.cast_mut(), [1000], owner.clone()) }?;

    parallel_for!(other, 0..1000, each(&mut x), |i, x| *x = i as f32)?;
    let kernel = NativeKernel::compile(&space, SCALE, "scale")?;
    // SAFETY: the arguments are those of `scale`, and both views have this length.
    unsafe { kernel.launch([8], [128], (&mut y, -3_i16, &x, 1000_usize)) }?;
    drop(x);
    assert_eq!((y.to_vec()?[999], Arc::strong_count(&owner)), (-2997.0, 1));

    let host = View::<f32, 1>::zeros(&Space::serial(), "host", [1])?;
    // SAFETY: it is refused.
    let refused = unsafe { kernel.launch([1], [1], (&mut y, 0_i16, &host, 1_usize)) };
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::SpaceMismatch);
    let wrong = NativeKernel::compile(
        &space,
        "extern \"C\" __global__ void wrong() { misspelt; }",
        "wrong",
    )
    .unwrap_err();
    assert!(wrong.kind() == ErrorKind::Compile && wrong.message().contains("misspelt"), "{wrong}");
    Ok(())
}

#[test]
fn cudarc_uses_views_on_any_of_its_streams() -> Result<()> {
    let space = space();
    if !space.to_string().starts_with("cuda") {
        assert_eq!(space.cuda_stream().unwrap_err().kind(), ErrorKind::SpaceMismatch);
        return Ok(());
    }
    let (stream, length) = (space.cuda_stream()?, 1 << 22);
    let context = || cudarc::driver::CudaContext::new(stream.context().ordinal()).unwrap();
    let (other, default) = (context().new_stream().unwrap(), context().default_stream());
    let mut x = View::from_cuda_slice(
        &space,
        "x",
        other.clone_htod(&vec![5_usize; length]).unwrap(),
        [length],
    )?;
    let mut y = View::<usize, 1>::zeros(&space, "y", [length])?;
    for (round, theirs) in [(1, other), (2, default), (3, stream.clone())] {
        for _ in 0..50 {
            parallel_for!(space, 0..length, each(&mut x), |i, x| *x += i)?;
        }
        space.with_cudarc("copy", (&x, &mut y), |(x, mut y)| {
            theirs.memcpy_dtod(&x, &mut y).unwrap()
        })?;
        assert!(parallel_reduce!(space, 0..length, All, |i| y[i] == 50 * round * i + 5)?);
    }
    assert_eq!(
        space.with_cudarc("gaps", &y.subview(step(.., 2))?, |_| ()).unwrap_err().kind(),
        ErrorKind::Shape
    );

    drop((space, x, y));
    assert_eq!(stream.clone_dtoh(&stream.clone_htod(&[7_u8]).unwrap()).unwrap(), [7]);
    Ok(())
}

#[test]
fn the_stride_of_an_axis_with_one_index_does_not_reach_ndarray() {
    let layout = Layout::strided([1, 4], [usize::MAX, 1]);
    let row = HostRef::over("row", &[1, 2, 3, 4], layout).unwrap();
    assert_eq!(row.as_ndarray().sum(), 10);
}
