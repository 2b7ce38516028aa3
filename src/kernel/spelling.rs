//! How names and numbers are written in C++.

use super::ty::{Class, Scalar};

/// A name that no keyword, macro or other number of this kind can clash with.
pub fn identifier(name: &str, number: usize) -> String {
    let letters: String =
        name.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').collect();
    let stem = letters
        .trim_start_matches(|letter: char| !letter.is_ascii_alphabetic())
        .trim_end_matches('_');
    format!("{}_{number}", if stem.is_empty() { "item" } else { stem })
}

/// The constant with exactly these bits.
pub fn literal(scalar: Scalar, bits: u128) -> String {
    let Scalar { name, class, bytes } = scalar;
    let unused = 128 - 8 * bytes;
    let bits = bits << unused >> unused;
    let signed = (bits << unused).cast_signed() >> unused;

    match class {
        Class::Bool => (bits != 0).to_string(),
        Class::Float if bytes == 4 => float(scalar, bits, f64::from(f32::from_bits(bits as u32))),
        Class::Float => float(scalar, bits, f64::from_bits(bits as u64)),
        Class::Signed if signed.unsigned_abs() < 1 << 63 => format!("{name}({signed})"),
        _ if bits < 1 << 63 => format!("{name}({bits})"),
        _ if bits < 1 << 64 => format!("{name}({bits:#x}ull)"),
        _ => format!("{name}(u128({:#x}ull) << 64 | {:#x}ull)", bits >> 64, bits as u64),
    }
}

/// Hexadecimal, which no compiler has to round.
fn float(scalar: Scalar, bits: u128, value: f64) -> String {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;

    if !value.is_finite() {
        return format!("real::from_bits(u{}({bits:#x}ull)) /* {value} */", 8 * scalar.bytes);
    }
    let (suffix, decimal) = if scalar.bytes == 4 {
        ("f", format!("{:?}", value as f32))
    } else {
        ("", format!("{value:?}"))
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.fract() == 0.0 && value.abs() < 1e6 {
        return format!("({decimal}{suffix})");
    }

    let magnitude = value.abs().to_bits();
    let (biased, fraction) =
        ((magnitude >> FRACTION_BITS) as i32, magnitude & ((1 << FRACTION_BITS) - 1));
    let mantissa = fraction | u64::from(biased != 0) << FRACTION_BITS;
    let zeros = mantissa.trailing_zeros();
    let exponent = LEAST_EXPONENT + (biased - 1).max(0) + zeros as i32;
    format!("({sign}{:#x}p{exponent}{suffix} /* {decimal} */)", mantissa >> zeros)
}

/// The bits of a decimal literal that has the given type.
pub fn parse(scalar: Scalar, text: &str) -> Option<u128> {
    match (scalar.class, scalar.bytes) {
        (Class::Float, 4) => text.parse().ok().map(|value: f32| value.to_bits().into()),
        (Class::Float, _) => text.parse().ok().map(|value: f64| value.to_bits().into()),
        (Class::Signed, _) => text.parse().ok().map(i128::cast_unsigned),
        (Class::Bool | Class::Unsigned, _) => text.parse().ok(),
    }
}
