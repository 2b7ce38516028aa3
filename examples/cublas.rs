//! Multiplies two matrices with cuBLAS, between kernels of sokko's, with no copy and no wait.

use anyhow::Result;
use cudarc::{
    cublas::{CudaBlas, Gemm, GemmConfig, sys::cublasOperation_t::CUBLAS_OP_N},
    driver::CudaContext,
};
use sokko::prelude::*;

const SIDE: usize = 512;

fn main() -> Result<()> {
    // Opening a space first gives a plain error where there is no GPU.
    println!("cuda:0: {}", Space::cuda(0)?.description());
    let stream = CudaContext::new(0)?.new_stream()?;
    let (space, layout) = (Space::on_cuda_stream(&stream)?, Layout::column_major([SIDE; 2]));
    let blas = CudaBlas::new(space.cuda_stream()?)?;

    // One matrix is cudarc's, and the others are sokko's.
    let a =
        View::from_cuda_slice(&space, "a", stream.clone_htod(&vec![0.5; SIDE * SIDE])?, layout)?;
    let (mut b, mut c) =
        (View::<f64, 2>::zeros(&space, "b", layout)?, View::<f64, 2>::zeros(&space, "c", layout)?);
    parallel_for!(space, [SIDE; 2], each(&mut b), |[i, j], b| *b = (i + 3 * j) as f64)?;

    let side = SIDE as i32;
    let product = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: side,
        n: side,
        k: side,
        alpha: 1.0,
        lda: side,
        ldb: side,
        beta: 0.0,
        ldc: side,
    };
    // SAFETY: each matrix has this side.
    space.with_cudarc("gemm", (&a, &b, &mut c), |(a, b, mut c)| unsafe {
        blas.gemm(product, &a, &b, &mut c)
    })??;

    let error = parallel_reduce!(space, [SIDE; 2], Max, |[i, j]| {
        let mut sum = 0.0;
        for k in 0..SIDE {
            sum += a[[i, k]] * b[[k, j]];
        }
        (c[[i, j]] - sum).abs()
    })?;
    println!("corner = {}\nerror = {error}", c.subview((SIDE - 1, SIDE - 1))?.value()?);
    Ok(())
}
