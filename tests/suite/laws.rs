//! Limit laws: known values, and one suite that every law must pass.

use std::cell::Cell;
use std::f64::consts::PI;

use gep::activation::{relu, sigmoid, sign, tanh};
use gep::ndarray::Array2;
use gep::prelude::*;
use gep::{Complex64, Error, Estimate, Law, Spectrum, Symmetric, equivalent_model};
use proptest::prelude::*;
use rand_distr::Normal;

use crate::common::*;

/// Checks a law's methods against each other. They come from different formulas, so each tests the others.
pub fn conform(law: &Law, tolerance: f64) {
    let (low, high) = law.support();

    // A tail without an edge is followed until next to no mass is left.
    let finite = |x: f64| if x.is_finite() { x } else { law.quantile(if x > 0.0 { 1.0 - 1e-6 } else { 1e-6 }) };
    let radius = finite(high).max(-finite(low)).max(1e-50);
    assert_eq!((law.cdf(low - 1e-9 * radius), law.cdf(high), law.pdf(high + 1e-9 * radius)), (0.0, 1.0, 0.0));
    assert_eq!((law.quantile(0.0), law.quantile(1.0)), (low, high));
    assert!(law.pdf(f64::NAN).is_nan() && law.cdf(f64::NAN).is_nan() && law.quantile(f64::NAN).is_nan());

    // The density against the mass, the moments and the transform.
    for order in 0..=4 {
        close(
            law.expectation(|x| (x / radius).powi(order)).unwrap(),
            law.moment(order as usize) / radius.powi(order),
            tolerance,
        );
    }
    let outside = Complex64::from(if low.is_finite() { -1.5 } else { 1.5 });
    for z in [Complex64::new(0.3, 0.2), Complex64::new(-0.5, -0.4), outside, Complex64::new(1e4, 1.0)] {
        let part = |part: fn(Complex64) -> f64| law.expectation(|x| part((z - x / radius).inv())).unwrap();
        near_complex(
            radius * law.stieltjes(radius * z),
            Complex64::new(part(|g| g.re), part(|g| g.im)),
            10.0 * tolerance,
        );
    }
    for (start, end) in law.gaps() {
        let middle = start.midpoint(end);
        let width = end - start;
        assert_eq!((law.pdf(middle), law.stieltjes(middle.into()).im), (0.0, 0.0));
        close(law.expectation(|x| f64::from(x < middle)).unwrap(), law.cdf(middle), tolerance);
        let transform = law.expectation(|x| width / (middle - x)).unwrap();
        close(width * law.stieltjes(middle.into()).re, transform, 100.0 * tolerance);
    }

    // The distribution function against the density and the quantiles.
    let mut previous = low;
    for probability in [1e-6, 0.03, 0.31, 0.52, 0.77, 0.999] {
        let x = law.quantile(probability);
        assert!(x >= previous && law.cdf(x + 1e-14 * radius) >= probability - tolerance);
        assert!(law.cdf(x - 1e-14 * radius) <= probability + tolerance);
        previous = x;
    }
    for &(start, end) in law.bands() {
        let x = finite(start) + 0.37 * (finite(end) - finite(start));
        close(law.expectation(|y| f64::from(y <= x)).unwrap(), law.cdf(x), tolerance);
    }
    let mut rng = rng(0);
    assert!((0..20).map(|_| law.sample(&mut rng)).all(|x| (low..=high).contains(&x)));
}

#[test]
fn the_semicircle() {
    let law = Law::semicircle(1.0).unwrap().affine(1.0, 3.0).unwrap();
    assert_eq!(law.pdf(0.0), 0.0);
    close(law.pdf(3.0), 1.0 / PI, 1e-16);
    close(law.cdf(4.0), 0.804_498_890_5, 1e-10);
    conform(&law, 1e-13);

    let unit = Law::semicircle(1.0).unwrap();
    all_close(&[2, 3, 4, 12].map(|order| unit.moment(order)), &[1.0, 0.0, 2.0, 132.0], 0.0);
    near(unit.moment(30), 9_694_845.0, 1e-13);
    near_complex(unit.stieltjes(Complex64::new(-2.5, 0.0)), (-0.5).into(), 1e-15);
    near_complex(unit.stieltjes(Complex64::new(0.0, -1.5)), Complex64::new(0.0, 0.5), 1e-15);
    near_complex(unit.stieltjes(Complex64::new(0.0, 0.0)), Complex64::new(0.0, -1.0), 1e-15);
}

#[test]
fn marchenko_pastur() {
    for (ratio, mass) in [(0.5, 0.576_004_215_1), (1.0, 0.608_997_781_0), (2.0, 0.659_154_943_1)] {
        close(Law::marchenko_pastur(ratio).unwrap().cdf(1.0), mass, 1e-10);
    }
    for ratio in [1e-6, 0.01, 0.999_999, 1.0, 1.000_001, 2.0, 100.0, 1e6_f64] {
        let low = (1.0 - ratio.sqrt()).powi(2);
        let high = (1.0 + ratio.sqrt()).powi(2);
        for law in
            [Law::marchenko_pastur(ratio), Law::point_mass(1.0).unwrap().sample_covariance(ratio)].map(Result::unwrap)
        {
            all_close(&flatten(law.bands()), &[low, high], 1e-14 * high);
            for share in [1e-9, 1e-3, 0.4, 1.0 - 1e-6] {
                let x = low + share * (high - low);
                close(
                    law.pdf(x) * 2.0 * PI * ratio * x / ((x - low) * (high - x)).sqrt(),
                    1.0,
                    1e-3 * 1e-9 / share.min(1.0 - share) + 1e-10,
                );
            }
            conform(&law, 1e-9);
        }
    }
}

#[test]
fn the_atom_counts() {
    let law = Law::marchenko_pastur(2.0).unwrap();
    assert_eq!(law.quantile(0.25), 0.0);
    close(law.cdf(0.1), 0.5, 1e-15);
    let draws: Vec<f64> = law.sample_iter(rng(1)).take(4000).collect();
    let zeros = Estimate::from_draws(draws.iter().map(|&x| f64::from(x == 0.0)));
    assert!(agrees(zeros, 0.5) && !agrees(zeros, 0.4));
    assert_agrees(Estimate::from_draws(draws), 1.0);
}

#[test]
fn free_sums_match_the_reference() {
    for case in items(&reference("symmetric")["invariant"]["convolution"]) {
        let start = match case["mu"].as_str().unwrap() {
            "rademacher" => Law::empirical(&[-1.0, 1.0]),
            "three_atoms" => Law::discrete(&[-2.0, 0.0, 3.0], &[1.0, 2.0, 1.0]),
            _ => Law::marchenko_pastur(0.5),
        };
        let law =
            start.unwrap().affine(number(&case["scale"]), 0.0).unwrap().add_semicircle(number(&case["t"])).unwrap();
        assert_symmetric_case(&law, case);
        conform(&law, 1e-11);
    }
}

#[test]
fn deep_chains_match_the_reference() {
    for case in items(&reference("learning")["deep_ck"]) {
        let model = equivalent_model(function_in(case, "activation")).unwrap();
        let linear = model.alpha().powi(2) / model.law().variance();
        let layer = |law: Law, ratio: f64| law.affine(linear, 1.0 - linear).unwrap().sample_covariance(ratio).unwrap();
        let input = Law::marchenko_pastur(number(&case["n_over_d"])).unwrap();
        assert_learning_case(&numbers(&case["n_over_widths"]).into_iter().fold(input, layer), case);
    }
}

#[test]
fn hard_edges_and_cusps() {
    let square = Law::marchenko_pastur(1.0).unwrap();
    // The product of two square Wishart matrices has the Fuss–Catalan moments, on [0, 27/4].
    let product = square.sample_covariance(1.0).unwrap();
    all_close(&[1, 2, 3, 4].map(|order| product.moment(order)), &[1.0, 3.0, 12.0, 55.0], 1e-12);
    all_close(&flatten(product.bands()), &[0.0, 6.75], 1e-13);
    let cusp = Law::empirical(&[-1.0, 1.0]).unwrap().add_semicircle(1.0).unwrap();
    assert_eq!(cusp.bands().len(), 1);
    let touching = square.gram(2.0).unwrap();
    assert_eq!(touching.atoms(), [(0.0, 0.5)]);
    for law in
        [product, cusp, touching.add_semicircle(0.01).unwrap(), touching.sample_covariance(0.5).unwrap(), touching]
    {
        conform(&law, 1e-8);
    }
}

#[test]
fn a_band_that_touches_its_atom_keeps_its_power_law() {
    // Near 0 the map only stretches the semicircle's edge by r − 1, and leaves it the mass 1/r.
    let input = Law::semicircle(1.0).unwrap().affine(1.0, 2.0).unwrap();
    let law = input.gram(3.0).unwrap();
    for x in [1e-8, 1e-12, 1e-16, 1e-20, 1e-100_f64] {
        close(law.pdf(x) * 6.0 * PI / (0.5 * x).sqrt(), 1.0, 0.02);
        close(law.cdf(x), 2.0 / 3.0, 1e-5);
    }
}

#[test]
fn odd_scales_give_the_same_law() {
    let law = |scale: f64| {
        Law::empirical(&[scale, 3.0 * scale])
            .unwrap()
            .gram(0.5)
            .unwrap()
            .add_marchenko_pastur(scale * scale, -3.0)
            .unwrap()
            .add_semicircle(0.1 * scale * scale)
            .unwrap()
    };
    for scale in [1e-150, 1e150] {
        close(law(scale).cdf(scale), law(1.0).cdf(1.0), 1e-14);
        close(law(scale).standard_deviation() / scale, law(1.0).standard_deviation(), 1e-14);
    }
    let far = Law::empirical(&[1e9 - 1.0, 1e9 + 1.0]).unwrap().add_semicircle(0.25).unwrap();
    close(far.variance(), 1.25, 1e-12);
    close(far.cdf(1e9), 0.5, 1e-14);
}

#[test]
fn a_marchenko_pastur_term_alone_is_that_law() {
    for size in [1e-3, 0.3, 0.5, 0.999, 1.0, 1.001, 2.0, 30.0, 1e3_f64] {
        for skewness in [size, -size] {
            let found = Law::point_mass(0.5).unwrap().add_marchenko_pastur(9.0, skewness).unwrap();
            let scale = 3.0 / skewness;
            let expected = Law::marchenko_pastur(size * size).unwrap().affine(scale, 0.5 - scale).unwrap();

            all_close(&flatten(found.bands()), &flatten(expected.bands()), 1e-11);
            all_close(&flatten(found.atoms()), &flatten(expected.atoms()), 1e-14);
            let (low, high) = expected.bands()[0];
            for x in [0.01, 0.4, 0.99].map(|share| low + share * (high - low)) {
                // The distribution function of `expected` divides its rounding by the ratio.
                close(found.cdf(x), expected.cdf(x), 1e-11 + 1e-15 / (size * size));
                close(found.pdf(x) / expected.pdf(x), 1.0, 1e-9);
            }
            conform(&found, 1e-9);
        }
    }
}

#[test]
fn marchenko_pastur_terms_with_one_jump_add_their_ranks() {
    // Both terms have skewness·√variance = 6, and their ranks 1/9 and 4/9 add up to 5/9.
    let start = Law::discrete(&[-1.0, 0.5, 4.0], &[0.7, 0.2, 0.1]).unwrap();
    let twice = start.add_marchenko_pastur(4.0, 3.0).unwrap().add_marchenko_pastur(16.0, 1.5).unwrap();
    let once = start.add_marchenko_pastur(20.0, 6.0 / 20f64.sqrt()).unwrap();

    all_close(&flatten(twice.atoms()), &[-1.0 - 20.0 / 6.0, 0.7 - 5.0 / 9.0], 1e-14);
    all_close(&flatten(twice.bands()), &flatten(once.bands()), 1e-12);
    for probability in [0.2, 0.5, 0.9] {
        close(twice.cdf(once.quantile(probability)), probability, 1e-13);
    }
}

#[test]
fn a_slight_skewness_is_nearly_a_semicircle() {
    let start = Law::empirical(&[-1.0, 0.0, 2.0]).unwrap();
    let plain = start.add_semicircle(0.1).unwrap();
    for skewness in [0.0, 1e-300, -1e-15, 1e-12, -1e-8, 1e-4_f64] {
        let law = start.add_marchenko_pastur(0.1, skewness).unwrap();
        let tolerance = skewness.abs() + 1e-14;
        all_close(&flatten(law.bands()), &flatten(plain.bands()), tolerance);
        close(law.cdf(0.1), plain.cdf(0.1), tolerance);
        close(law.moment(3) - plain.moment(3), skewness * 0.1f64.powf(1.5), 1e-14);
        conform(&law, 1e-11);
    }
}

#[test]
fn marchenko_pastur_terms_match_real_matrices() {
    let size = 400;
    let points: Vec<f64> = (0..size).map(|i| if i < 300 { -1.0 } else { 2.0 }).collect();
    let start = Law::empirical(&points).unwrap();

    for (samples, sign) in [(50, 1.0), (200, -1.0), (400, 1.0)] {
        let normal = Normal::new(0.0, (samples as f64).sqrt().recip()).unwrap();
        let mut rng = rng(1);
        let factor = Array2::from_shape_simple_fn((size, samples), || normal.sample(&mut rng));
        let centred = Symmetric::try_from(factor.dot(&factor.t()) - Array2::<f64>::eye(size)).unwrap();
        let skewness = sign * (size as f64 / samples as f64).sqrt();
        let esd = diagonal(&points).plus(&centred.times(skewness.recip()).unwrap()).unwrap().spectrum().unwrap();

        // Rigidity keeps the distance at a few times 1/N.
        assert!(esd.ks_distance(&start.add_marchenko_pastur(1.0, skewness).unwrap()) < 0.02);
        assert!(esd.ks_distance(&start.add_marchenko_pastur(1.0, -skewness).unwrap()) > 0.05);
    }
}

#[test]
fn marchenko_pastur_terms_on_awkward_inputs() {
    let square = Law::marchenko_pastur(1.0).unwrap();
    let inputs = [
        square.gram(2.0).unwrap(),
        Law::semicircle(1.0).unwrap().affine(0.37, 0.74).unwrap().gram(3.1).unwrap(),
        Law::empirical(&[0.0, 1e-17, 1.0, 1.0 + f64::EPSILON]).unwrap(),
        Law::empirical(&[-1.0, 0.0, 0.0, 1.0]).unwrap(),
        Law::semicircle(1.0).unwrap(),
        square,
    ];
    for input in inputs {
        for skewness in [0.1, 1.0, -1.0, 2f64.sqrt(), 2.5, -2.5, 300.0] {
            conform(&input.add_marchenko_pastur(1.0, skewness).unwrap(), 1e-7);
        }
    }
}

#[test]
fn a_surviving_atom_still_touches_its_band() {
    for variance in [0.1, 0.37, 2.3, 7.0] {
        let skewed = Law::point_mass(1.1).unwrap().add_marchenko_pastur(variance, 0.19).unwrap();
        let touching = skewed.affine(1.0, -skewed.support().0).unwrap().gram(9.1).unwrap();
        for skewness in [3.3, -4.5] {
            let law = touching.add_marchenko_pastur(variance, skewness).unwrap();
            assert_eq!(law.atoms()[0].0, law.bands().last().unwrap().0);
            close(law.expectation(|_| 1.0).unwrap(), 1.0, 1e-10);
        }
    }
}

#[test]
fn a_band_that_has_nearly_split_keeps_its_digits() {
    // Nearly all the mass forms a narrow bump, which a thin density joins to the rest.
    let input = Law::semicircle(1.0).unwrap().affine(1.0, 2.0).unwrap();
    for ratio in [30.0, 50.0, 300.0, 2500.0] {
        let wide = input.gram(ratio).unwrap();
        for skewness in [-0.9, 0.4, 3.6] {
            let law = wide.add_marchenko_pastur(0.05 * wide.variance(), skewness).unwrap();
            close(law.expectation(|_| 1.0).unwrap(), 1.0, 1e-11);
        }
    }
}

#[test]
fn a_faint_marchenko_pastur_term_loses_no_mass() {
    let start = Law::discrete(&[-1.0, 0.3, 1.0], &[0.499, 0.001, 0.5]).unwrap();
    for exponent in 20..36 {
        for skewness in [0.3, -3.0, 1000.0] {
            let law = start.add_marchenko_pastur(10f64.powi(-exponent), skewness).unwrap();
            all_close(&[law.cdf(0.0), law.cdf(0.5), law.expectation(|_| 1.0).unwrap()], &[0.499, 0.5, 1.0], 1e-8);
        }
    }
}

#[test]
fn many_atoms() {
    let points: Vec<f64> = (1..=300).map(|i| (f64::from(i) / 100.0).powi(-2)).collect();
    let law = Law::empirical(&points).unwrap().sample_covariance(0.2).unwrap();
    assert!(law.bands().len() > 5);
    conform(&law, 1e-9);
}

#[test]
fn steep_hard_edges_are_integrated() {
    // For k square factors, E xˢ = Γ((k + 1)s + 1)/(Γ(s + 1)·Γ(ks + 2)), whose slope at s = 0 is E ln x = −k.
    let product = |factors: u32| {
        (1..factors).fold(Law::marchenko_pastur(1.0).unwrap(), |law, _| law.sample_covariance(1.0).unwrap())
    };
    for factors in [1, 2, 4, 11, 20] {
        let law = product(factors);
        let k = f64::from(factors);
        let s = -0.25 / (k + 1.0);
        let power = libm::tgamma((k + 1.0) * s + 1.0) / (libm::tgamma(s + 1.0) * libm::tgamma(k * s + 2.0));
        near(law.expectation(f64::ln).unwrap(), -k, 1e-11);
        near(law.expectation(|x| x.powf(s)).unwrap(), power, 1e-11);
    }

    let law = product(5);
    let reflected = law.affine(-1e-150, 0.0).unwrap();
    near(reflected.expectation(|x| (-x).ln()).unwrap(), -5.0 - 150.0 * 10f64.ln(), 1e-11);
    fails!(law.expectation(|x| x.powf(-0.2)), Error::NotIntegrable { .. });
    fails!(law.expectation(f64::recip), Error::NotIntegrable { .. });
    conform(&law, 1e-10);
}

#[test]
fn long_products_that_are_not_square() {
    let product = |ratio: f64| {
        (1..11).fold(Law::marchenko_pastur(ratio).unwrap(), |law, _| law.sample_covariance(ratio).unwrap())
    };

    let mean_logarithm = |ratio: f64| (1.0 - ratio.recip()) * (1.0 - ratio).ln() - 1.0;

    // Determinants multiply, so each factor adds the E ln x of the Marchenko–Pastur law. The lower edge is tiny, not 0.
    for ratio in [0.9, 0.999_f64] {
        let law = product(ratio);
        assert!(law.support().0 > 0.0);
        near(law.expectation(f64::ln).unwrap(), 11.0 * mean_logarithm(ratio), 1e-10);
    }

    // Beside the atom, the first factor is the ratio times a law of the reciprocal ratio, and the other ten are square.
    for ratio in [1.001, 3.0_f64] {
        let positive_part = product(ratio).expectation(|x| if x > 0.0 { x.ln() } else { 0.0 }).unwrap();
        near(positive_part, (ratio.ln() + mean_logarithm(ratio.recip()) - 10.0) / ratio, 1e-9);
    }
}

#[test]
fn many_narrow_bands_take_few_evaluations() {
    let normals: Vec<f64> = Normal::new(0.0, 1.0).unwrap().sample_iter(rng(1)).take(1000).collect();
    let symmetric: Vec<f64> = normals[..200].iter().flat_map(|&x| [x, -x]).collect();
    for (points, variance) in [(normals, 1e-4), (symmetric.clone(), 1e-3)] {
        let law = Law::empirical(&points).unwrap().add_semicircle(variance).unwrap();
        assert!(law.bands().len() > 100);

        // Orders to 12 come from cumulants, and higher ones by the same route as these expectations.
        let calls = Cell::new(0);
        let counted = |x: f64| {
            calls.set(calls.get() + 1);
            x.powi(12)
        };
        near(law.expectation(counted).unwrap(), law.moment(12), 1e-11);
        assert!(calls.get() < 30 * law.bands().len() + 2000);

        // A window on one band is far too narrow to show in a fit across all of them.
        let (low, high) = law.bands()[50];
        let windowed = law.expectation(|x| 1.0 + f64::from((low..=high).contains(&x))).unwrap();
        close(windowed, 1.0 + law.cdf(high) - law.cdf(low), 1e-10);
    }

    let law = Law::empirical(&symmetric).unwrap().add_semicircle(1e-3).unwrap();
    let positive_half = law.expectation(|x| relu(x).powi(14) + f64::from(x > 0.0)).unwrap() - 0.5;
    near(law.moment(14), 2.0 * positive_half, 1e-11);
    close(law.moment(15), 0.0, 1e-14 * law.support().1.powi(15));
}

#[test]
fn push_forwards_match_the_reference() {
    for case in items(&reference("symmetric")["spectral_calculus"]) {
        let law = Law::spectral(function_in(case, "sigma")).unwrap();
        assert_symmetric_case(&law, case);
        all_close(&flatten(law.atoms()), &numbers(&case["atoms_position_mass"]), 1e-14);
        conform(&law, 1e-10);
    }
}

#[test]
fn push_forwards_with_kinks_jumps_and_turns() {
    let circle = Law::semicircle(1.0).unwrap();
    let shifted = Law::spectral(|x| relu(x - 0.37)).unwrap();
    all_close(&flatten(shifted.atoms()), &[0.0, circle.cdf(0.37)], 1e-11);
    all_close(&flatten(shifted.bands()), &[0.0, 1.63], 1e-11);
    let jumping = Law::spectral(|x| x + f64::from(x > 0.3)).unwrap();
    all_close(&flatten(&jumping.gaps()), &[0.3, 1.3], 1e-13);
    close(jumping.pdf(1.5), circle.pdf(0.5), 1e-11);
    let wavy = Law::spectral(|x| (3.0 * x).sin()).unwrap();
    all_close(&flatten(wavy.bands()), &[-1.0, 1.0], 1e-14);
    let identity = Law::spectral(|x| x).unwrap();
    near_complex(identity.stieltjes(0.5.into()), circle.stieltjes(0.5.into()), 1e-7);
    for law in [
        shifted,
        jumping,
        wavy.affine(-2.0, 1.0).unwrap(),
        Law::spectral(f64::floor).unwrap(),
        Law::spectral(sigmoid).unwrap(),
    ] {
        conform(&law, 1e-9);
    }
    assert_eq!(Law::spectral(|_| 2.0).unwrap().support(), (2.0, 2.0));
}

#[test]
fn push_forwards_of_roots() {
    let circle = Law::semicircle(1.0).unwrap();
    let root = Law::spectral(|x| (x + 2.0).sqrt()).unwrap();
    all_close(&flatten(root.bands()), &[0.0, 2.0], 1e-5);
    all_close(&[root.cdf(1.0), root.moment(2)], &[circle.cdf(-1.0), 2.0], 1e-12);
    let folded = Law::spectral(|x| (x - 1.0).abs().sqrt()).unwrap();
    assert_eq!(folded.bands().len(), 1);
    close(folded.cdf(0.5), circle.cdf(1.25) - circle.cdf(0.75), 1e-11);
}

#[test]
fn spectral_images_follow_their_push_forward() {
    // Rigidity keeps these distances near 2/N; the other meaning of σ(X) is at 0.1 or more.
    let x = goe(300, 1);
    for sigma in [relu, sign, tanh] {
        let law = Law::spectral(sigma).unwrap();
        assert!(x.spectral(sigma).unwrap().spectrum().unwrap().ks_distance(&law) < 0.02);
        assert!(x.entrywise_scaled(sigma).unwrap().spectrum().unwrap().ks_distance(&law) > 0.05);
    }
}

#[test]
fn a_density_piled_up_within_rounding_counts_as_an_atom() {
    let x = goe(300, 1);
    let distance = |sigma: &dyn Fn(f64) -> f64, claim: &dyn Fn(f64) -> f64| {
        x.spectral(sigma).unwrap().spectrum().unwrap().ks_distance(&Law::spectral(claim).unwrap())
    };
    let bump = |x: f64| (-50.0 * x * x).exp();
    let piled: [&dyn Fn(f64) -> f64; 4] = [&bump, &|x| x.powi(41), &|x| tanh(30.0 * x), &|x| (40.0 * x).exp()];
    for sigma in piled {
        assert!(distance(sigma, sigma) < 0.02);
    }
    assert!(distance(&bump, &|x| (-20.0 * x * x).exp()) > 0.1);
}

#[test]
fn statrs_traits_delegate() {
    use statrs::distribution::{Continuous, ContinuousCDF, InverseCdfError};
    use statrs::statistics::{Distribution, Max, Median, Min};
    let law = Law::marchenko_pastur(0.25).unwrap();
    all_close(
        &[law.min(), law.max(), Distribution::mean(&law).unwrap(), law.std_dev().unwrap()],
        &[0.25, 2.25, 1.0, 0.5],
        1e-14,
    );
    all_close(
        &[law.skewness().unwrap(), ContinuousCDF::cdf(&law, law.median()), law.sf(law.inverse_cdf(0.2))],
        &[0.5, 0.5, 0.8],
        1e-14,
    );
    close(law.ln_pdf(1.0).exp(), 0.9375f64.sqrt() / (0.5 * PI), 1e-14);

    close(law.try_inverse_cdf(1.0).unwrap(), 2.25, 1e-14);
    for probability in [2.0, -1e-300, f64::NAN] {
        assert_eq!(law.try_inverse_cdf(probability), Err(InverseCdfError::ArgumentOutOfRange));
    }
}

#[test]
fn bad_laws_are_refused() {
    fails!(Law::semicircle(-1.0), Error::InvalidParameter { .. });
    fails!(Law::marchenko_pastur(0.0), Error::InvalidParameter { .. });
    for (variance, skewness) in [(-1.0, 1.0), (1.0, f64::NAN), (1.0, -1001.0)] {
        fails!(Law::semicircle(1.0).unwrap().add_marchenko_pastur(variance, skewness), Error::InvalidParameter { .. });
    }
    fails!(Law::empirical(&[]), Error::Empty { .. });
    fails!(Law::empirical(&[1.0, f64::NAN]), Error::NonFiniteElement { index: 1, .. });
    fails!(Law::discrete(&[1.0], &[0.0]), Error::InvalidParameter { .. });
    fails!(Law::semicircle(1.0).unwrap().gram(1.0), Error::InvalidParameter { value: -2.0, .. });
    fails!(Law::spectral(relu).unwrap().add_semicircle(1.0), Error::Unsupported { .. });
    fails!(Law::spectral(f64::sqrt), Error::NonFiniteFunction { .. });
    fails!(Law::spectral(f64::recip), Error::NotIntegrable { .. });
    // Rounding noise around a null space is no error.
    let noisy = Spectrum::from_eigenvalues(&[-1e-16, 2e-16, 1.0, 1.0]).unwrap().law();
    assert_eq!(noisy.sample_covariance(0.5).unwrap().atoms(), [(0.0, 0.5)]);
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn every_chain_conforms(
        atoms in prop::collection::vec((prop_oneof![Just(0.0), 0.05..3.0], 0.1..1.0), 1..4),
        maps in prop::collection::vec((0..7, -2.0..2.0_f64, 0.0..1.0), 1..5),
    ) {
        let (points, weights): (Vec<f64>, Vec<f64>) = atoms.into_iter().unzip();
        let mut law = Law::discrete(&points, &weights).unwrap();
        for (map, exponent, shift) in maps {
            let ratio = 10f64.powf(exponent);
            let unit = law.standard_deviation().max(0.1);
            let positive = || law.affine(1.0, (-law.support().0).max(0.0)).unwrap();
            law = match map {
                0 => law.affine(exponent, shift * unit),
                1 => law.add_semicircle(ratio * unit * unit),
                2 => positive().sample_covariance(ratio),
                3 => positive().gram(ratio),
                4 | 5 => law.add_marchenko_pastur(ratio * unit * unit, 10.0 * shift - 5.0),
                _ => positive().affine(1.0, shift * unit).unwrap().sample_covariance(ratio),
            }.unwrap();
        }
        conform(&law, 1e-8);
    }

    #[test]
    fn every_sum_of_marchenko_pastur_terms_conforms(
        points in prop::collection::vec(-2.0..2.0, 1..4),
        terms in prop::collection::vec((-4.0..1.0_f64, -3.0..2.8_f64, prop::bool::ANY), 1..5),
        noise in prop_oneof![Just(0.0), 1e-3..1.0],
    ) {
        let mut law = Law::empirical(&points).unwrap();
        let mut variance = law.variance() + noise;
        for (variance_exponent, skewness_exponent, is_reflected) in terms {
            let skewness = 10f64.powf(skewness_exponent) * if is_reflected { -1.0 } else { 1.0 };
            law = law.add_marchenko_pastur(10f64.powf(variance_exponent), skewness).unwrap();
            variance += 10f64.powf(variance_exponent);
        }
        let law = law.add_semicircle(noise).unwrap();
        near(law.variance(), variance, 1e-9);
        conform(&law, 1e-8);
    }
}

/// Checks both distances, in both directions.
#[track_caller]
fn assert_distances(first: &Law, second: &Law, kolmogorov: f64, wasserstein: f64) {
    for (one, other) in [(first, second), (second, first)] {
        close(one.ks_distance(other), kolmogorov, 1e-9);
        close(one.wasserstein_distance(other), wasserstein, 1e-9);
    }
}

/// The distribution function of the semicircle on [−2, 2].
fn semicircle_cdf(x: f64) -> f64 {
    0.5 + x * (4.0 - x * x).sqrt() / (4.0 * PI) + (0.5 * x).asin() / PI
}

#[test]
fn distances_between_semicircles() {
    let law = Law::semicircle(1.0).unwrap();
    assert_distances(&law, &law, 0.0, 0.0);

    for shift in [1e-7, 0.3, 3.9, 4.0, 10.0_f64] {
        let kolmogorov = 2.0 * semicircle_cdf((0.5 * shift).min(2.0)) - 1.0;
        assert_distances(&law, &law.affine(1.0, shift).unwrap(), kolmogorov, shift);
    }

    // The densities cross at ±2s/√(1 + s²), and E|x| = 8/(3π).
    for scale in [1e-12, 1e-4, 0.5, 0.999_f64] {
        let crossing = 2.0 / scale.hypot(1.0);
        let kolmogorov = semicircle_cdf(crossing) - semicircle_cdf(scale * crossing);
        for centre in [0.0, 1.0] {
            let wide = law.affine(1.0, centre).unwrap();
            let narrow = law.affine(scale, centre).unwrap();
            assert_distances(&wide, &narrow, kolmogorov, (1.0 - scale) * 8.0 / (3.0 * PI));
        }
    }
}

#[test]
fn distances_with_atoms() {
    let origin = Law::point_mass(0.0).unwrap();
    let coin = Law::discrete(&[0.0, 2.0], &[1.0, 3.0]).unwrap();
    assert_distances(&origin, &origin, 0.0, 0.0);
    assert_distances(&origin, &coin, 0.75, 1.5);
    assert_distances(&origin, &Law::marchenko_pastur(4.0).unwrap(), 0.25, 1.0);
    assert_distances(&Law::semicircle(1.0).unwrap(), &Law::spectral(relu).unwrap(), 0.5, 4.0 / (3.0 * PI));
}

#[test]
fn distances_at_hard_edges_and_cusps() {
    // The square of a semicircular variable has the Marchenko–Pastur law of ratio 1.
    let square = Law::marchenko_pastur(1.0).unwrap();
    assert_distances(&square, &Law::spectral(|x| x * x).unwrap(), 0.0, 0.0);

    // A falling density loses most at its edge, which a shift uncovers.
    let product = square.sample_covariance(1.0).unwrap().sample_covariance(1.0).unwrap();
    for law in [&square, &product] {
        for shift in [1e-12, 0.1] {
            for side in [1.0, -1.0] {
                let shifted = law.affine(side, side * shift).unwrap();
                assert_distances(&law.affine(side, 0.0).unwrap(), &shifted, law.cdf(shift), shift);
            }
        }
    }

    // The density of x³ peaks at 0, inside its band.
    let cube = Law::spectral(|x| x.powi(3)).unwrap();
    assert_distances(&cube, &cube.affine(1.0, 2e-3).unwrap(), 2.0 * semicircle_cdf(0.1) - 1.0, 2e-3);
}

prop_compose! {
    fn random_law()(points in prop::collection::vec(0.1..2.0, 1..4), parameter in 0.1..2.0_f64, kind in 0..5) -> Law {
        let atoms = Law::empirical(&points).unwrap();
        let law = match kind {
            0 => Ok(atoms),
            1 => atoms.add_semicircle(0.1 * parameter.powi(3)),
            2 => atoms.sample_covariance(parameter),
            3 => atoms.add_marchenko_pastur(0.2, -parameter),
            _ => Law::spectral(|x| points[0] + (2.0 * parameter * x).sin() + 0.3 * x),
        };
        law.unwrap()
    }
}

proptest! {
    #![proptest_config(cases(30))]

    /// Both distribution functions rise, so their values on a grid bound their difference between its points.
    #[test]
    fn distances_between_laws_agree_with_a_grid(first in random_law(), second in random_law()) {
        const STEPS: u32 = 4000;
        let low = first.support().0.min(second.support().0) - 0.01;
        let high = first.support().1.max(second.support().1) + 0.01;
        let step = (high - low) / f64::from(STEPS);
        let grid = (0..=STEPS).map(|index| low + step * f64::from(index));
        let levels: Vec<[f64; 2]> = grid.map(|x| [first.cdf(x), second.cdf(x)]).collect();

        let gaps = levels.iter().map(|[f, g]| (f - g).abs());
        let bounds = levels.windows(2).map(|pair| (pair[1][0] - pair[0][1]).max(pair[1][1] - pair[0][0]));
        let kolmogorov = first.ks_distance(&second);
        assert!(kolmogorov >= gaps.clone().fold(0.0, f64::max) - 1e-9);
        assert!(kolmogorov <= bounds.fold(0.0, f64::max) + 1e-9);

        // The gap varies by at most 2 in all, so the trapezoidal rule is within one step.
        close(first.wasserstein_distance(&second), step * gaps.sum::<f64>(), step);
        close(first.wasserstein_distance(&first.affine(1.0, 0.01).unwrap()), 0.01, 1e-9);
    }
}
