//! Variance profiles and block models.

use std::f64::consts::PI;

use gep::activation::{gelu, relu, step, tanh};
use gep::ndarray::{Array2, array, s};
use gep::prelude::*;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Profile, TopEigenvalue};
use gep::{Complex64, EquivalentModel, Error, Estimate, Law, Verdict};

use crate::common::*;

fn identity(x: f64) -> f64 {
    x
}

fn symmetric(blocks: usize, mut entry: impl FnMut() -> f64) -> Array2<f64> {
    let drawn = Array2::from_shape_simple_fn((blocks, blocks), &mut entry);
    Array2::from_shape_fn((blocks, blocks), |(a, b)| drawn[[a.min(b), a.max(b)]])
}

/// Means of 0, so that the identity has these variances.
fn centred(shares: &[f64], variances: &Array2<f64>) -> Profile {
    Profile::new(400, shares, &Array2::zeros(variances.dim()), &variances.mapv(f64::sqrt)).unwrap()
}

fn law_of(profile: &Profile) -> Law {
    profile.equivalent_model(identity).unwrap().law()
}

/// Up to five blocks, of a block model or of normal inputs.
fn random_profile(size: usize, rng: &mut ChaCha8Rng) -> Profile {
    let blocks = rng.random_range(1..=5);
    let shares: Vec<f64> = (0..blocks).map(|_| rng.random_range(0.1..1.0)).collect();
    if rng.random_bool(0.3) {
        return Profile::block_model(size, &shares, &symmetric(blocks, || rng.random_range(0.05..0.95))).unwrap();
    }
    let means = symmetric(blocks, || rng.random_range(-0.5..0.5));
    Profile::new(size, &shares, &means, &symmetric(blocks, || 3f64.powf(rng.random_range(-1.0..1.0)))).unwrap()
}

#[test]
fn reference_values_hold() {
    let reference = reference("structure");
    let cases: Vec<_> = items(&reference["cases"]).iter().filter(|case| case["kind"] == "profile").collect();
    assert_eq!(cases.len(), 5);
    for case in cases {
        let shares = numbers(&case["weights"]);
        let table = |name: &str| Array2::from_shape_vec([shares.len(); 2], numbers(&case[name])).unwrap();
        let size = number(&case["size"]) as usize;
        let profile = Profile::new(size, &shares, &table("m"), &table("s")).unwrap();
        let model = profile.equivalent_model(function_in(case, "sigma")).unwrap();

        let law = model.law();
        let expected = &case["expected"];
        all_close(&flatten(law.bands()), &numbers(&expected["edges"]), 1e-9);
        all_close(&model.outliers(size), &numbers(&expected["outliers"]), 1e-9);
        for row in items(&expected["stieltjes"]).iter().map(numbers) {
            near_complex(law.stieltjes(Complex64::new(row[0], row[1])), Complex64::new(row[2], row[3]), 1e-9);
        }
        for row in items(&expected["density_cdf"]).iter().map(numbers) {
            near(law.pdf(row[0] + 1e-12), row[1], 1e-7);
            near(law.cdf(row[0]), row[2], 1e-7);
        }
        near(law.variance(), model.output_variance(), 1e-7);
    }
}

/// A profile whose rows all have the same mean variance has a semicircle, and a constant mean θ/√N an outlier θ + v/θ.
#[test]
fn equal_rows_give_a_semicircle() {
    let profile = Profile::smooth(900, 60, |_, _| 0.2, |x, y| (2.0 + 1.9 * (2.0 * PI * (x - y)).cos()).sqrt()).unwrap();
    let model = profile.equivalent_model(identity).unwrap();
    let semicircle = Law::semicircle(2.0).unwrap();
    all_close(&flatten(model.law().bands()), &flatten(semicircle.bands()), 1e-10);
    for x in [-2.8, -1.0, 1e-12, 0.3, 2.0] {
        close(model.law().pdf(x), semicircle.pdf(x), 1e-7);
        close(model.law().cdf(x), semicircle.cdf(x), 1e-7);
    }
    all_close(&model.outliers(900), &[6.0 + 2.0 / 6.0], 1e-10);
    all_close(&model.outliers(3600), &[12.0 + 2.0 / 12.0], 1e-10);
    assert!(model.outliers(0).is_empty());
}

/// For V = [[0, 3], [3, 1]], the gaps close where the first share is 1/65.
#[test]
fn gaps_close_in_a_cusp() {
    let gaps = |share: f64| law_of(&centred(&[share, 1.0 - share], &array![[0.0, 3.0], [3.0, 1.0]])).gaps();
    let cusp = 1.0 / 65.0;
    assert!(gaps(cusp * 1.001).is_empty());

    // A gap's width grows as the power 3/2 of the distance from the cusp. These are the reference solver's widths.
    let [narrow, wide] = [1e-3, 4e-3].map(|distance| gaps(cusp * (1.0 - distance))[1]);
    all_close(&[narrow.1 - narrow.0, wide.1 - wide.0], &[1.327_313e-6, 1.063_068e-5], 1e-9);

    // At the cusp, the density grows as the cube root of the distance.
    let law = law_of(&centred(&[cusp, 1.0 - cusp], &array![[0.0, 3.0], [3.0, 1.0]]));
    let [near, far] = [narrow, wide].map(|(low, high)| low.midpoint(high));
    let place = near - (far - near) / 3.0;
    close(law.pdf(place + 8e-5) / law.pdf(place + 1e-5), 2.0, 0.1);
}

/// Cutting blocks into equal parts changes nothing. Here 3 blocks become 60, of which no search could try all subsets.
#[test]
fn many_blocks_keep_their_gaps_and_outliers() {
    let means = array![[-2.5, 0.0, 0.0], [0.0, 0.3, 0.1], [0.0, 0.1, 0.0]];
    let deviations = array![[0.3, 1.0, 9.0], [1.0, 0.2, 3.0], [9.0, 3.0, 0.2]];
    let shares = [0.05, 0.1, 0.85];
    let cut = |table: &Array2<f64>| Array2::from_shape_fn((60, 60), |(a, b)| table[[a % 3, b % 3]]);

    let few = Profile::new(400, &shares, &means, &deviations).unwrap().equivalent_model(identity).unwrap();
    let many = Profile::new(400, &shares.repeat(20), &cut(&means), &cut(&deviations)).unwrap();
    let many = many.equivalent_model(identity).unwrap();
    assert_eq!(few.law().gaps().len(), 4);
    all_close(&flatten(many.law().bands()), &flatten(few.law().bands()), 1e-10);
    all_close(&many.outliers(400), &few.outliers(400), 1e-10);
    close(many.law().cdf(0.1), few.law().cdf(0.1), 1e-8);
}

/// The moments follow from counting paths: m₂ = Σ πₐrₐ and m₄ = 2 Σ πₐrₐ², where rₐ is a row's mean variance. Real
/// eigenvalues stay out of the gaps, and leave none that the law lacks.
#[test]
fn uneven_profiles_have_the_right_moments_and_gaps() {
    let mut rng = rng(1);
    let mut with_gaps = 0;
    for _ in 0..16 {
        let blocks = rng.random_range(2..=6);
        let shares: Vec<f64> = (0..blocks).map(|_| 3f64.powi(rng.random_range(0..4))).collect();
        let variances = symmetric(blocks, || 30f64.powf(rng.random_range(-1.0..1.0)));
        let profile = centred(&shares, &variances);
        let law = profile.finite_law(identity).unwrap();

        let shares: gep::ndarray::Array1<f64> = profile.block_sizes().iter().map(|&rows| rows as f64 / 400.0).collect();
        let rows = variances.dot(&shares);
        near(law.moment(2), shares.dot(&rows), 1e-7);
        near(law.moment(4), 2.0 * shares.dot(&(&rows * &rows)), 1e-7);

        with_gaps += usize::from(!law.gaps().is_empty());
        for (low, high) in law.bands() {
            assert!((1..100).all(|step| law.pdf(low + (high - low) * f64::from(step) / 100.0) > 1e-7), "{profile:?}");
        }
        assert!(profile.sample_nonlinear(identity, &mut rng).unwrap().spectrum().unwrap().ks_distance(&law) < 0.02);
    }
    assert!(with_gaps > 0);
}

/// Eigenvalues are rigid: two draws of this size lie about 0.005 from their law, and 0.015 is never seen.
#[test]
fn real_matrices_and_twins_follow_the_model() {
    const SIZE: usize = 400;
    let mut rng = rng(2);
    let mut outliers_seen = 0;
    let mut unlike_a_semicircle = 0;
    for sigma in [relu, tanh, gelu, step].repeat(4) {
        let profile = random_profile(SIZE, &mut rng);
        let model = profile.equivalent_model(sigma).unwrap();
        let law = profile.finite_law(sigma).unwrap();
        let real = profile.pooled_spectrum(sigma, 2, &mut rng).unwrap();
        let twin = profile.sample_twin(&model, &mut rng).unwrap().spectrum().unwrap();
        assert!(model.bulk(&real).ks_distance(&law) < 0.015, "{profile:?}");
        assert!(model.bulk(&twin).ks_distance(&law) < 0.02, "{profile:?}");
        unlike_a_semicircle +=
            usize::from(model.bulk(&real).ks_distance(&Law::semicircle(law.variance()).unwrap()) > 0.02);

        // An outlier fluctuates by about edge/√N. None is left in the bulk, and each that is predicted is there.
        let edge = law.support().1;
        let bulk = model.bulk(&real);
        assert!(bulk.quantile(1.0).max(-bulk.quantile(0.0)) < 1.15 * edge, "{profile:?}");
        for outlier in model.outliers(SIZE) {
            let is_near = |eigenvalue: &f64| (eigenvalue - outlier).abs() < 3.0 * edge / (SIZE as f64).sqrt();
            assert!(real.eigenvalues().iter().any(is_near) && twin.eigenvalues().iter().any(is_near), "{profile:?}");
            outliers_seen += 1;
        }
    }
    assert!(outliers_seen > 10 && unlike_a_semicircle > 0);
}

#[test]
fn a_block_model_draws_its_probabilities() {
    // A clique, which has no variance, is covered as long as it is not too large.
    let probabilities = array![[1.0, 0.3, 0.0], [0.3, 0.05, 0.5], [0.0, 0.5, 0.8]];
    let graph = Profile::block_model(400, &[1.0, 2.0, 1.0], &probabilities).unwrap();
    assert_eq!(graph.block_sizes(), [100, 200, 100]);
    let adjacency = graph.sample_nonlinear(identity, &mut rng(3)).unwrap().into_array() * 20.0;
    assert!(adjacency.iter().all(|&entry| entry == 0.0 || entry == 1.0));

    let rows = [0..100, 100..300, 300..400];
    for ((a, b), &probability) in probabilities.indexed_iter() {
        let block = adjacency.slice(s![rows[a].clone(), rows[b].clone()]);
        let independent = block.indexed_iter().filter(|((i, j), _)| i >= j).map(|(_, &entry)| entry);
        assert_agrees(Estimate::from_draws(independent), probability);
    }

    // σ matters at 0 and 1 only: V = p(1 − p)(σ(1) − σ(0))².
    let shares = array![0.25, 0.5, 0.25];
    let variance = shares.dot(&probabilities.mapv(|p| 9.0 * p * (1.0 - p)).dot(&shares));
    let model = graph.equivalent_model(|x| 3.0 * x.sqrt() - 1.0).unwrap();
    close(model.output_variance(), variance, 1e-12);
    close(model.mean(), 3.0 * shares.dot(&probabilities.dot(&shares)) - 1.0, 1e-12);
}

#[test]
fn draws_depend_on_the_seed_alone() {
    let profile = Profile::smooth(150, 7, |x, y| x * y, |x, y| 1.0 + x + y).unwrap();
    let affine = |x: f64| 2.0 * x - 1.0;
    let draw = || profile.sample_nonlinear(affine, &mut rng(4)).unwrap();
    assert_eq!(on_threads(1, draw), on_threads(3, draw));

    // An affine σ is its own twin.
    let model = profile.equivalent_model(affine).unwrap();
    arrays_close(&profile.sample_twin(&model, &mut rng(4)).unwrap().view(), &draw().view(), 1e-13);
}

#[test]
fn odd_scales_scale_the_model() {
    let profile =
        Profile::new(400, &[1.0, 9.0], &array![[-2.5, 0.0], [0.0, 0.0]], &array![[0.3, 3.0], [3.0, 0.2]]).unwrap();
    let plain = profile.equivalent_model(identity).unwrap();
    for scale in [1e-200, 1e200] {
        let scaled = profile.equivalent_model(|x| scale * x).unwrap();
        let unscaled = |values: Vec<f64>| values.iter().map(|value| value / scale).collect::<Vec<_>>();
        all_close(&unscaled(flatten(scaled.law().bands())), &flatten(plain.law().bands()), 1e-10);
        all_close(&unscaled(scaled.outliers(400)), &plain.outliers(400), 1e-10);
    }
}

#[test]
fn a_graph_without_chance_has_only_outliers() {
    let complete_bipartite = Profile::block_model(100, &[0.2, 0.8], &array![[0.0, 1.0], [1.0, 0.0]]).unwrap();
    let model = complete_bipartite.equivalent_model(identity).unwrap();
    assert_eq!(model.law().atoms(), [(0.0, 1.0)]);
    all_close(&model.outliers(100), &[-4.0, 4.0], 1e-12);

    // Its bulk is nothing but rounding, which must not count against the model.
    let report = gep::check(identity).on(&complete_bipartite).budget(10.0).run().unwrap();
    assert_ne!(report.verdict(), Verdict::NotEquivalent);
}

#[test]
fn the_checker_tells_a_profile_from_a_semicircle() {
    let profile =
        Profile::new(500, &[0.3, 0.7], &array![[1.0, -0.5], [-0.5, 0.2]], &array![[1.0, 0.5], [0.5, 2.0]]).unwrap();
    let check = || gep::check(relu).on(&profile);
    assert_eq!(check().run().unwrap().verdict(), Verdict::Equivalent);

    let model = profile.equivalent_model(relu).unwrap();
    let semicircle = Law::semicircle(model.output_variance()).unwrap();
    assert_eq!(check().against(semicircle).run().unwrap().verdict(), Verdict::NotEquivalent);
    fails!(check().against(EquivalentModel::new(0.0, 0.5, 0.3).unwrap()).run(), Error::Unsupported { .. });
}

/// The calibration and the test use different draws. More than 10 of 60 beyond the 95% quantile has a chance near 1e-3.
#[test]
fn the_top_of_the_bulk_is_calibrated() {
    let graph = Profile::block_model(80, &[0.4, 0.6], &array![[0.8, 0.2], [0.2, 0.6]]).unwrap();
    let mut rng = rng(5);
    let top: TopEigenvalue = graph.top_eigenvalue(identity, &mut rng).unwrap();
    let model = graph.equivalent_model(identity).unwrap();
    assert!(top.p_value(model.outliers(80)[0]) < 1e-6);

    let mut p_value = || top.p_value(model.bulk(&graph.pooled_spectrum(identity, 1, &mut rng).unwrap()).quantile(1.0));
    let p_values: Vec<f64> = (0..60).map(|_| p_value()).collect();
    assert!(p_values.iter().filter(|&&p| p < 0.05).count() <= 10);
    assert_agrees(Estimate::from_draws(p_values), 0.5);
}

#[test]
fn bad_profiles_are_refused() {
    let ones = Array2::<f64>::ones((2, 2));
    let halves = [0.5, 0.5];
    fails!(Profile::new(0, &halves, &ones, &ones), Error::Empty { .. });
    fails!(Profile::new(9, &[], &ones, &ones), Error::Empty { .. });
    fails!(Profile::new(9, &[1.0, f64::NAN], &ones, &ones), Error::InvalidParameter { .. });
    fails!(Profile::new(9, &[1.0, 0.0], &ones, &ones), Error::InvalidParameter { .. });
    fails!(Profile::new(9, &[1.0], &ones, &ones), Error::SizeMismatch { .. });
    fails!(Profile::new(9, &halves, &Array2::ones((2, 3)), &ones), Error::NotSquare { .. });
    fails!(Profile::new(9, &halves, &array![[0.0, 1.0], [2.0, 0.0]], &ones), Error::NotSymmetric { .. });
    fails!(Profile::new(9, &halves, &ones, &-&ones), Error::InvalidParameter { .. });
    fails!(Profile::block_model(9, &halves, &(&ones * 1.5)), Error::InvalidParameter { .. });
    fails!(Profile::smooth(9, usize::MAX, |_, _| 0.0, |_, _| 1.0), Error::LimitExceeded { .. });
    fails!(Profile::smooth(9, 4, |_, _| f64::NAN, |_, _| 1.0), Error::NonFiniteEntry { .. });

    let plain = Profile::new(9, &halves, &ones, &ones).unwrap();
    fails!(plain.equivalent_model(f64::ln), Error::NonFiniteFunction { .. });
    fails!(plain.sample_nonlinear(f64::ln, &mut rng(6)), Error::NonFiniteImage { .. });
    fails!(plain.sample_at(identity, usize::MAX, &mut rng(6)), Error::TooLarge { .. });

    // A bipartite graph can be drawn, but its law has an atom or a pole.
    for shares in [halves, [0.3, 0.7]] {
        let bipartite = Profile::block_model(50, &shares, &array![[0.0, 0.5], [0.5, 0.0]]).unwrap();
        assert!(gep::simulate(identity).on(&bipartite).run().is_ok());
        fails!(bipartite.equivalent_model(identity), Error::Unsupported { .. });
    }
    let sparse = Profile::block_model(1000, &halves, &(&ones * 0.002)).unwrap();
    fails!(sparse.finite_law(identity), Error::Unsupported { .. });
}
