//! The asymptotic series for s → −∞.
//!
//! With t = −s, put q = √(t/2)·y and y = Σ yₙt⁻³ⁿ. Painlevé II then says that y₀ = 1, and that coefficient n + 1 of
//! y³ − y is (9n² − ¼)·yₙ. The integrals follow term by term, but for two constants that are known in closed form.

use std::array;
use std::f64::consts::{LN_2, SQRT_2};
use std::sync::LazyLock;

use super::Painleve;
use super::series::{Series, TERMS, evaluate, product, product_term};

/// ζ′(−1), the slope of Riemann's zeta function.
const ZETA_SLOPE: f64 = -0.165_421_143_700_450_93;

/// The constant term of I.
const I_CONSTANT: f64 = LN_2 / 2.0;

/// The constant term of U.
const U_CONSTANT: f64 = -LN_2 / 24.0 - ZETA_SLOPE;

/// The series in t⁻³ of q/√t, I/t^(3/2), R/t² and U/t³, without the constants and U's logarithm.
struct Expansion {
    q: Series,
    i: Series,
    r: Series,
    u: Series,
}

static EXPANSION: LazyLock<Expansion> = LazyLock::new(|| {
    let mut y = [0.0; TERMS];
    y[0] = 1.0;
    for n in 0..TERMS - 1 {
        // The unknown coefficient, still 0 here, enters y³ three times and y once.
        let known = product_term(&product(&y, &y), &y, n + 1);
        y[n + 1] = ((9.0 * (n * n) as f64 - 0.25) * y[n] - known) / 2.0;
    }

    let q = y.map(|coefficient| coefficient / SQRT_2);
    let r = primitive(&product(&q, &q), 1.0);
    Expansion { q, i: primitive(&q, 0.5), r, u: primitive(&r, 2.0) }
});

/// The series of a primitive of t^`power`·Σ cₙt⁻³ⁿ, over t^(`power` + 1). A term in 1/t is left out.
fn primitive(series: &Series, power: f64) -> Series {
    array::from_fn(|n| {
        let raised = power + 1.0 - 3.0 * n as f64;
        if raised == 0.0 { 0.0 } else { series[n] / raised }
    })
}

/// The functions at an `s` to the left of the table.
pub(super) fn at(s: f64) -> Painleve {
    let expansion = &*EXPANSION;
    let t = -s;
    let sum = |series| evaluate(series, t.powi(-3));

    Painleve {
        q: sum(&expansion.q) * t.sqrt(),
        i: sum(&expansion.i) * t * t.sqrt() + I_CONSTANT,
        r: sum(&expansion.r) * t * t,
        // R's term in 1/t integrates to the logarithm.
        u: sum(&expansion.u) * t * t * t + expansion.r[1] * t.ln() + U_CONSTANT,
    }
}
