use half::{bf16, f16};
use num_complex::{Complex, Complex64};
use sokko::{Result, prelude::*};

use crate::{agrees_with_rust, space, tabulated};

/// The three of Random123's `kat_vectors` for philox4x32 with 10 rounds.
#[test]
fn philox_gives_its_published_vectors() {
    let known: [([u64; 3], [u32; 4]); 3] = [
        ([0; 3], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
        ([!0; 3], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
        (
            [0x85a3_08d3_243f_6a88, 0x0370_7344_1319_8a2e, 0x299f_31d0_a409_3822],
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
        ),
    ];
    for ([block, stream, seed], words) in known {
        let mut random = Random::new(seed, stream as usize).at_block(block);
        assert_eq!([(); 4].map(|()| random.u32()), words);
    }
}

#[test]
fn every_space_draws_the_same_bits() {
    agrees_with_rust!(3000, |i| {
        let mut random = Random::new(!7, i << 21).at_block(u64::MAX - i as u64 % 3);
        (
            random.f32(),
            random.normals(),
            random.u64(),
            random.f64(),
            random.below(usize::MAX / 3 * 2),
            random.below(6),
        )
    });
}

#[test]
fn normals_are_box_and_mullers_and_have_the_moments() -> Result<()> {
    for stream in 0..20_000 {
        let mut random = Random::new(3, stream);
        let (normal, radius) = ({ random }.normal(), (-2.0 * (1.0 - random.f64()).ln()).sqrt());
        let size = radius * (random.f64() * std::f64::consts::FRAC_PI_2).sin();
        assert!((normal.abs() - size).abs() <= 2e-15 * size, "{normal} {size}");
    }
    let sums = parallel_reduce!(space(), 0..40_000, [Sum; 4], |i| {
        let [other, normal] = Random::new(5, i).normals();
        [normal, normal * normal, normal.powi(4), other * normal]
    })?;
    // Four standard errors each.
    for (sum, (moment, variance)) in
        sums.into_iter().zip([(0.0, 1.0), (1.0, 2.0), (3.0, 96.0_f64), (0.0, 1.0)])
    {
        assert!((sum / 4e4 - moment).abs() < 4.0 * (variance / 4e4).sqrt(), "{sums:?}");
    }
    Ok(())
}

#[test]
fn complex_numbers_mean_what_their_crate_says() -> Result<()> {
    agrees_with_rust!(500, |i| {
        let mut random = Random::new(1, i);
        let (z, x) = (Complex::new(random.normal(), random.normal()), random.normal());
        let mut w = Complex64::i() + x;
        w *= z;
        w /= z - Complex { re: 2.0, im: x };
        w += 2.0 * z.conj() - x / z;
        (w, -z / w * x, (x - w).inv().scale(x), z.norm_sqr(), z == w, (x + z) * z.unscale(3.0))
    });

    #[kernel]
    fn approximate(z: Complex64) -> [Complex64; 4] {
        [z.exp(), z.sqrt(), z.ln(), Complex::from_polar(z.norm(), z.arg())]
    }
    let (space, parts) =
        (space(), [0.0, -0.0, 1.5, -0.3, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    let given = tabulated(&space, "z", [49], |[i]| Complex::new(parts[i / 7], parts[i % 7]));
    let mut found = View::<[Complex64; 4], 1>::zeros(&space, "found", [49])?;
    parallel_for!(space, 0..49, each(&mut found), |i, found| *found = approximate(given[i]))?;
    let is_near = |x: f64, y: f64| x == y || (x - y).abs() < 1e-14 || (x.is_nan() && y.is_nan());
    for (z, found) in given.to_vec()?.into_iter().zip(found.to_vec()?) {
        assert!(
            approximate(z)
                .iter()
                .zip(found)
                .all(|(x, y)| is_near(x.re, y.re) && is_near(x.im, y.im)),
            "{z}"
        );
    }
    Ok(())
}

#[test]
fn halves_round_as_their_crate_does_and_sort() -> Result<()> {
    // Every 16 bits, and floats beside each tie.
    agrees_with_rust!(1 << 16, |i| {
        let (half, brain) = (f16::from_bits(i as u16), bf16::from_bits(i as u16));
        let wide =
            f32::from_bits((i as u32) << 16 | [0x8000, 0x1000, 0x1001, 0x7fff, 0x3000][i % 5]);
        let mut sum = half * f16::from_f32(0.3) - f16::ONE;
        sum += -half / f16::PI;
        (
            if half.is_nan() { 0 } else { half.to_f64().to_bits() },
            if sum.is_nan() { 0 } else { sum.to_bits() },
            if brain.is_finite() { (brain + bf16::PI * brain).to_bits() } else { 0 },
            if wide.is_nan() {
                [0; 2]
            } else {
                [f16::from_f32(wide).to_bits(), bf16::from_f32(wide).to_bits()]
            },
            bf16::from_f32(wide).is_nan(),
            half == -half,
        )
    });

    let mut keys = Vec::from_iter((0..3000_u16).map(|i| f16::from_bits(i.wrapping_mul(40_503))));
    let mut sorted = View::from_slice(&Space::serial(), "keys", &keys)?;
    algorithms::sort(&Space::serial(), &mut sorted, algorithms::Ascending)?;
    keys.sort_by(f16::total_cmp);
    assert!(
        sorted.to_vec()?.iter().map(|key| key.to_bits()).eq(keys.iter().map(|key| key.to_bits()))
    );
    Ok(())
}
