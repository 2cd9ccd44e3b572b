//! Free sums of any two laws, and free maps of numeric laws.

use std::f64::consts::PI;

use gep::activation::{relu, tanh};
use gep::prelude::*;
use gep::rand::{Rng, RngExt};
use gep::{Error, Haar, Law, Symmetric};

use crate::common::*;
use crate::laws::conform;
use crate::numeric_laws::{assert_same_law, law_with_a_tail};

/// The first four free cumulants.
fn cumulants(law: &Law) -> [f64; 4] {
    let mean = law.mean();
    let [second, third, fourth] = [2, 3, 4].map(|order| law.expectation(|x| (x - mean).powi(order)).unwrap());
    [mean, second, third, fourth - 2.0 * second * second]
}

#[track_caller]
fn assert_cumulants_add(first: &Law, second: &Law, sum: &Law) {
    let deviation = sum.standard_deviation();
    let [first, second, sum] = [first, second, sum].map(cumulants);
    for index in 0..4 {
        let unit = deviation.powi(index as i32 + 1);
        near(sum[index] / unit, (first[index] + second[index]) / unit, 1e-7);
    }
}

/// A few atoms, of which one is often heavy, or a free map or a free sum of them.
fn random_law(rng: &mut impl Rng, depth: u32) -> Law {
    let count = rng.random_range(2..6);
    let points: Vec<f64> = (0..count).map(|_| rng.random_range(0.0..3.0)).collect();
    let weights: Vec<f64> = (0..count).map(|_| 10f64.powf(rng.random_range(-2.0..0.0))).collect();
    let atoms = Law::discrete(&points, &weights).unwrap();

    let law = match rng.random_range(0..5 + depth) {
        0 => atoms.gram(10f64.powf(rng.random_range(-1.0..1.0))),
        1 => atoms.add_semicircle(10f64.powf(rng.random_range(-3.0..0.0))),
        2..5 => Ok(atoms),
        _ => atoms.add_free(&random_law(rng, 0)),
    };
    let sign = if rng.random() { 1.0 } else { -1.0 };
    law.unwrap().affine(sign * 10f64.powf(rng.random_range(-1.0..0.5)), rng.random_range(-2.0..2.0)).unwrap()
}

/// The law of a projection of relative rank `rank`.
fn projection(rank: f64) -> Law {
    Law::discrete(&[0.0, 1.0], &[1.0 - rank, rank]).unwrap()
}

#[test]
fn two_signs_sum_to_the_arcsine_law() {
    for (scale, shift) in [(1.0, 0.0), (0.3, 0.7), (1e-150, 0.0), (1e150, 0.0), (1.0, 1e4)] {
        let signs = Law::empirical(&[shift - scale, shift + scale]).unwrap();
        let law = signs.add_free(&signs).unwrap().affine(scale.recip(), -2.0 * shift / scale).unwrap();

        all_close(&flatten(law.bands()), &[-2.0, 2.0], 1e-11);
        for x in [-1.9999, -1.3, 0.0, 0.4, 1.99_f64] {
            near(law.pdf(x), 1.0 / (PI * (4.0 - x * x).sqrt()), 1e-8);
            close(law.cdf(x), 0.5 + (0.5 * x).asin() / PI, 1e-9);
        }
        conform(&law, 1e-8);
    }
}

#[test]
fn projections_sum_to_their_closed_form() {
    let mut rng = rng(2);
    let random = (0..20).map(|_| [(); 2].map(|()| rng.random_range(0.01..0.99)));
    for [p, q] in random.chain([[0.3, 0.3], [0.3, 0.7], [0.5, 0.2], [0.3, 0.300_01], [1e-4, 0.5_f64]]) {
        let law = projection(p).add_free(&projection(q)).unwrap();
        let atoms = [(0.0, 1.0 - p - q), (1.0, (p - q).abs()), (2.0, p + q - 1.0)];
        let atoms: Vec<_> = atoms.into_iter().filter(|&(_, mass)| mass > 1e-12).collect();
        all_close(&flatten(law.atoms()), &flatten(&atoms), 1e-14);

        // The other eigenvalues are 1 ± cos θ over the principal angles, whose cos² has Wachter's law.
        let [inner, outer] = [-1.0, 1.0].map(|sign| ((p * (1.0 - q)).sqrt() + sign * (q * (1.0 - p)).sqrt()).abs());
        let edges = if p == q { vec![-outer, outer] } else { vec![-outer, -inner, inner, outer] };
        all_close(&flatten(law.affine(1.0, -1.0).unwrap().bands()), &edges, 2e-9);
        for cosine in [0.01, 0.3, 0.9].map(|share| inner + share * (outer - inner)) {
            let square = cosine * cosine;
            let density = ((outer * outer - square) * (square - inner * inner)).sqrt() / (PI * cosine * (1.0 - square));
            near(law.pdf(1.0 + cosine), density, 1e-8);
            near(law.pdf(1.0 - cosine), density, 1e-8);
        }
        conform(&law, 1e-8);
    }
}

#[test]
fn free_poisson_laws_add_their_rates() {
    let poisson = |rate: f64| Law::marchenko_pastur(rate.recip()).unwrap().affine(rate, 0.0).unwrap();
    for [one, other] in [[0.2, 0.3], [0.25, 0.75], [1.0, 1.0], [0.1, 4.0], [30.0, 2.0]] {
        assert_same_law(&poisson(one).add_free(&poisson(other)).unwrap(), &poisson(one + other));
    }
}

#[test]
fn cusps_and_nearly_closed_gaps_are_resolved() {
    // A semicircle as a chain does not take the exact map. The gap closes at variance 1.
    let signs = Law::empirical(&[-1.0, 1.0]).unwrap();
    let nearly_semicircle =
        |variance: f64| Law::point_mass(0.0).unwrap().add_marchenko_pastur(variance, 1e-13).unwrap();
    for variance in [1e-10, 0.99, 0.9999, 1.0, 1.0001] {
        let law = signs.add_free(&nearly_semicircle(variance)).unwrap();
        assert_same_law(&law, &signs.add_semicircle(variance).unwrap());

        // Away from 0, nothing tells the search where the cusp is.
        let moved = signs.affine(1.0, 0.3).unwrap();
        let law = moved.add_free(&nearly_semicircle(variance)).unwrap();
        let expected = moved.add_semicircle(variance).unwrap();
        assert_eq!(law.bands().len(), expected.bands().len());
        assert!(law.ks_distance(&expected) < 1e-8);
    }
}

#[test]
fn random_sums_add_their_free_cumulants() {
    let mut rng = rng(3);
    for _ in 0..60 {
        let first = random_law(&mut rng, 1);
        let second = random_law(&mut rng, 0);
        let sum = first.add_free(&second).unwrap();
        assert_cumulants_add(&first, &second, &sum);
        conform(&sum, 1e-8);
    }
}

#[test]
fn push_forwards_and_many_atoms_can_be_added() {
    let mut rng = rng(4);
    let many = Law::empirical(&(0..3000).map(|_| rng.random::<f64>().powi(2)).collect::<Vec<_>>()).unwrap();
    let rectified = Law::spectral(relu).unwrap();
    for [first, second] in [
        [&many, &many],
        [&many, &projection(0.3)],
        [&rectified, &projection(0.2)],
        [&Law::spectral(tanh).unwrap(), &Law::semicircle(0.5).unwrap()],
        [&rectified, &rectified],
        [&rectified.affine(-1.0, 0.3).unwrap(), &Law::marchenko_pastur(2.0).unwrap()],
        [&Law::spectral(|x| x * x).unwrap(), &projection(0.5).affine(1e-3, 0.0).unwrap()],
    ] {
        assert_cumulants_add(first, second, &first.add_free(second).unwrap());
    }
}

#[test]
fn a_density_keeps_its_digits_next_to_an_atom() {
    // Let the atoms have the masses a and b, and the sum's the mass m = a + b − 1. Near it, ω₁ ≈ z·a/m lies just above
    // the band of density ρ. To first order in Im G₁ = −πρ, the equations give the sum the density ρ·a/m. The next order
    // is ω₁·ln ω₁/m of that, some 1e-4 at z = 1e-6.
    let rectified = Law::spectral(relu).unwrap();
    for rank in [0.1, 0.3] {
        let sum = rectified.add_free(&projection(rank)).unwrap();
        close(sum.atoms()[0].1, 0.5 - rank, 1e-13);
        near(sum.pdf(1e-6), 0.5 / (0.5 - rank) / PI, 1e-3);
    }
}

#[test]
fn random_sums_match_real_matrices() {
    const SIZE: usize = 300;

    let mut rng = rng(5);
    for _ in 0..8 {
        let [first, second] = [(); 2].map(|()| {
            let law = random_law(&mut rng, 0);
            (0..SIZE).map(|rank| law.quantile((rank as f64 + 0.5) / SIZE as f64)).collect::<Vec<_>>()
        });
        let rotation = Haar::new(SIZE).unwrap().sample(&mut rng);
        let rotated = (&rotation * &gep::ndarray::aview1(&second)).dot(&rotation.t());
        let esd = diagonal(&first).plus(&Symmetric::try_from(rotated).unwrap()).unwrap().spectrum().unwrap();

        // Rigidity keeps the distance at a few times 1/N. Matrices that commute have another law.
        let law = Law::empirical(&first).unwrap().add_free(&Law::empirical(&second).unwrap()).unwrap();
        assert!(esd.ks_distance(&law) < 6.0 / SIZE as f64);
        let commuting = diagonal(&first).plus(&diagonal(&second)).unwrap().spectrum().unwrap();
        assert!(commuting.ks_distance(&law) > 6.0 / SIZE as f64);
    }
}

#[test]
fn points_and_semicircles_take_the_exact_maps() {
    let law = Law::marchenko_pastur(2.0).unwrap();
    assert_eq!(Law::point_mass(3.0).unwrap().add_free(&law).unwrap().atoms(), [(3.0, 0.5)]);

    let noise = Law::semicircle(0.25).unwrap().affine(-1.0, 2.0).unwrap();
    let expected = law.add_semicircle(0.25).unwrap().affine(1.0, 2.0).unwrap();
    assert_eq!(noise.add_free(&law).unwrap().bands(), expected.bands());

    let huge = Law::empirical(&[0.0, 1.5e308]).unwrap();
    fails!(huge.add_free(&huge), Error::Overflow { .. });
}

#[test]
fn free_maps_take_numeric_laws() {
    let poisson = |rate: f64| Law::marchenko_pastur(rate.recip()).unwrap().affine(rate, 0.0).unwrap();
    let maps: [fn(&Law) -> gep::Result<Law>; 7] = [
        |law| law.add_semicircle(0.05),
        |law| law.add_marchenko_pastur(0.3, -2.0),
        |law| law.sample_covariance(0.3),
        |law| law.sample_covariance(4.0),
        |law| law.gram(0.2),
        |law| law.gram(1.0),
        |law| law.gram(3.0),
    ];
    for rate in [0.8, 3.0] {
        let numeric = poisson(0.5 * rate).add_free(&poisson(0.5 * rate)).unwrap();
        for map in maps {
            assert_same_law(&map(&numeric).unwrap(), &map(&poisson(rate)).unwrap());
        }
    }

    let tailed = law_with_a_tail(0.5);
    let sum = tailed.add_free(&projection(0.4)).unwrap();
    assert_eq!(sum.support().1, f64::INFINITY);
    assert_cumulants_add(&tailed, &projection(0.4), &sum);
    near(tailed.gram(2.0).unwrap().variance(), 2.0 * tailed.moment(2), 1e-7);
}

#[test]
fn a_sum_that_rounding_hides_says_so() {
    // Its bands are 1e-10 of its width.
    let far = Law::discrete(&[0.0, 1.0, 1e4], &[1.0, 1.0, 0.01]).unwrap();
    let close = Law::discrete(&[0.0, 1e-6], &[1.0, 2.0]).unwrap();
    assert!(far.add_free(&close).unwrap_err().to_string().contains("too narrow"));
}
