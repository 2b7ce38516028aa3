//! The random numbers of the NAS Parallel Benchmarks.

/// Uniform between 0 and 1, from the seed that CG and IS share.
pub fn draws() -> impl FnMut() -> f64 {
    const MULTIPLIER: u64 = 1_220_703_125;
    const MODULUS: u64 = 1 << 46;

    let mut state = 314_159_265_u64;
    move || {
        state = state.wrapping_mul(MULTIPLIER) % MODULUS;
        state as f64 / MODULUS as f64
    }
}
