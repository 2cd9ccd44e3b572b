//! The largest eigenvalue, its limit laws, and the spacings of a spectrum.

use gep::activation::relu;
use gep::prelude::*;
use gep::setting::{Data, RandomFeatures, TopEigenvalue};
use gep::{Entries, Spectrum, TracyWidom, Wigner};
use proptest::array::{uniform2, uniform5};
use proptest::sample::select;

use super::draws::{hostile, parameter, size};
use super::tally::{Tally, stress};
use crate::common::rng;

/// The two tails add up to 1 within this.
const ROUNDING: f64 = 1e-12;

/// The tails at `x` are probabilities that add up to 1, and the `quantile` of `x` is a number just where it exists.
#[track_caller]
fn assert_sound_tails(x: f64, [below, above]: [f64; 2], quantile: f64) {
    if x.is_nan() {
        assert!(below.is_nan() && above.is_nan());
    } else {
        assert!(below >= 0.0 && above >= 0.0 && (below + above - 1.0).abs() < ROUNDING, "{below} and {above} at {x:e}");
    }
    assert_eq!(quantile.is_nan(), !(0.0..=1.0).contains(&x), "quantile({x:e}) = {quantile}");
}

#[track_caller]
fn assert_sound_top(tally: Tally, result: gep::Result<TopEigenvalue>, x: f64) {
    let Some(top) = tally.ok(result) else { return };
    assert_sound_tails(x, [top.cdf(x), top.p_value(x)], top.quantile(x));
    assert!(top.quantile(0.05) <= top.quantile(0.95), "{top:?}");
}

#[test]
fn tracy_widom_laws() {
    let betas = select(&[0, 1, 2, 3, 4, u32::MAX]);

    stress(400, (betas, parameter(-40.0..40.0), uniform2(hostile())), |tally, (beta, x, [centre, scale])| {
        assert_sound_top(tally, TopEigenvalue::new(centre, scale), x);

        let Some(law) = tally.ok(TracyWidom::new(beta)) else { return };
        assert_sound_tails(x, [law.cdf(x), law.sf(x)], law.quantile(x));
        assert_eq!(law.pdf(x) >= 0.0, !x.is_nan());
        for logarithm in [law.ln_cdf(x), law.ln_sf(x), law.ln_pdf(x)] {
            assert_eq!(logarithm <= 0.0, !x.is_nan(), "{logarithm} at {x:e}");
        }
    });
}

#[test]
fn largest_eigenvalues() {
    let strategy = (hostile(), parameter(0.0..3.0), select(&[0, 1, 2, 7, 1000, usize::MAX]), size(), hostile());

    stress(200, strategy, |tally, (scale, diagonal, size, count, x)| {
        let sigma = |x| scale * relu(x);

        // Where the formula does not hold, a large matrix would be drawn 800 times.
        let is_affordable = size != 1000 || diagonal <= 3.0 && (1e-100..1e100).contains(&scale);
        let wigner = Wigner::new(size, Entries::Gaussian).and_then(|wigner| wigner.with_diagonal_variance(diagonal));
        if is_affordable {
            assert_sound_top(tally, wigner.and_then(|wigner| wigner.top_eigenvalue(sigma, &mut rng(0))), x);
        }

        let features = RandomFeatures::new(Data::gaussian(7, 5).unwrap(), 9).unwrap();
        assert_sound_top(tally, TopEigenvalue::calibrate(&features, sigma, count.saturating_mul(5), &mut rng(0)), x);
    });
}

#[test]
fn spacing_ratios() {
    stress(400, (uniform5(hostile()), uniform5(hostile()), size()), |tally, (first, second, trimmed)| {
        let Some(spectrum) = tally.ok(Spectrum::from_eigenvalues(&first)) else { return };
        let pooled = Spectrum::from_eigenvalues(&second).and_then(|other| Spectrum::pooled([&spectrum, &other]));

        let ratios = [
            tally.ok(spectrum.mean_spacing_ratio()),
            tally.ok(pooled.and_then(|pooled| pooled.mean_spacing_ratio())),
            tally.ok(spectrum.trimmed(0, trimmed).and_then(|trimmed| trimmed.mean_spacing_ratio())),
        ];
        assert!(ratios.iter().flatten().all(|ratio| (0.0..=1.0).contains(ratio)), "{ratios:?}");
    });
}
