//! Exponentials without branches or calls, which the compiler can run on several entries at once.

use std::f64::consts::LOG2_E;

/// The polynomial with these coefficients, lowest first. Even and odd terms are summed apart, to shorten the chain.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let mut even = coefficients[N - 2];
    let mut odd = coefficients[N - 1];
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + x * odd
}

/// eˣ as power·(1 + rest), where x = k·ln 2 + r for a whole k and |r| ≤ ½·ln 2.
struct Split {
    /// 2ᵏ, or 0 below the range of normal numbers.
    power: f64,
    /// eʳ − 1.
    rest: f64,
}

/// Splits eˣ, for x ≤ 0.
#[inline(always)]
fn split(x: f64) -> Split {
    /// Adding this rounds to an integer and leaves it, biased as an exponent, in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    /// ln 2 in two parts. The first has 32 bits, so its multiples are exact.
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    /// 1/2!, 1/3!, …
    const TAYLOR: [f64; 12] = {
        let mut terms = [0.5; 12];
        let mut k = 1;
        while k < terms.len() {
            terms[k] = terms[k - 1] / (k + 2) as f64;
            k += 1;
        }
        terms
    };
    /// Here k is −1023, whose biased exponent is 0, so the power is 0.
    const UNDERFLOW: f64 = -709.0;

    let x = if x < UNDERFLOW { UNDERFLOW } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let r = (x - k * LN_2[0]) - k * LN_2[1];

    // The shift moves the low bits into the place of the exponent.
    Split { power: f64::from_bits(rounded.to_bits() << 52), rest: r + r * r * polynomial(&TAYLOR, r) }
}

/// eˣ for x ≤ 0.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let Split { power, rest } = split(x);
    power + power * rest
}

/// eˣ − 1 for x ≤ 0.
#[inline(always)]
pub(super) fn exp_m1(x: f64) -> f64 {
    let Split { power, rest } = split(x);
    (power - 1.0) + power * rest
}

/// ln(1 + x) for x in [0, 1], as 2·artanh(x/(2 + x)).
#[inline(always)]
pub(super) fn ln_1p(x: f64) -> f64 {
    /// 1/3, 1/5, …
    const TAYLOR: [f64; 16] = {
        let mut terms = [0.0; 16];
        let mut k = 0;
        while k < terms.len() {
            terms[k] = 1.0 / (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };

    let s = x / (2.0 + x);
    2.0 * (s + s * s * s * polynomial(&TAYLOR, s * s))
}
