//! Laws, and the operations that make one law of another.

use gep::{Complex64, Law};
use proptest::array::{uniform2, uniform3};

use super::draws::{hostile, law, parameter, size};
use super::soundness::assert_sound_law;
use super::tally::stress;

/// The distances are promised to this share of the mass, or of the supports' width.
const DISTANCE_ERROR: f64 = 1e-8;
/// A free sum's mean and deviation are right to this share of its width.
const MOMENT_ERROR: f64 = 1e-6;
/// A place is known to this share of its magnitude, and to the least magnitude that keeps its digits.
const ROUNDING: f64 = 1e-12;
const UNDERFLOW: f64 = 1e-300;

/// How far a length may be off, given a share of the width of some laws and the rounding of their places.
fn slack(share: f64, laws: [&Law; 2]) -> f64 {
    let of_law = |(low, high): (f64, f64)| share * high - share * low + ROUNDING * high.max(-low);
    laws.map(Law::support).map(of_law).iter().sum::<f64>() + UNDERFLOW
}

#[test]
fn every_operation_on_every_kind_of_law() {
    let strategy = (uniform3(hostile()), uniform2(hostile()), size());

    stress(400, strategy, |tally, ([a, b, c], [x, y], order)| {
        let starts = [
            ("a semicircle", Law::semicircle(a)),
            ("a Marchenko–Pastur law", Law::marchenko_pastur(a)),
            ("a discrete law", Law::discrete(&[a, b], &[c, 1.0])),
            ("an empirical law", Law::empirical(&[a, b, c])),
        ];
        for (subject, start) in starts {
            let tally = tally.of(subject);
            let Some(start) = tally.ok(start) else { continue };

            // A covariance has no negative eigenvalue, so a law that is refused as one is tried again further right.
            let shift = (-start.support().0).max(0.0);
            let moved = start.affine(1.0, 2.0 * shift);
            let laws = [
                tally.ok(start.affine(b, c)),
                tally.ok(start.add_semicircle(b)),
                tally.ok(start.add_marchenko_pastur(b, c)),
                tally.ok(start.sample_covariance(b).or_else(|_| moved.clone()?.sample_covariance(b))),
                tally.ok(start.gram(c).or_else(|_| moved.clone()?.gram(c))),
                Some(start),
            ];
            for law in laws.into_iter().flatten() {
                assert_sound_law(&law, x, y);
                assert_eq!(law.moment(order).is_nan(), order > Law::MAX_MOMENT, "{law}");
            }
        }
    });
}

#[test]
fn free_sums() {
    stress(300, (law(), law(), uniform2(hostile()), parameter(0.1..2.0)), |tally, (first, second, [x, y], number)| {
        let (Some(first), Some(second)) = (tally.ok(first), tally.ok(second)) else { return };
        let Some(sum) = tally.ok(first.add_free(&second)) else { return };
        assert_sound_law(&sum, x, y);

        // Means add, and so do variances.
        let slack = slack(MOMENT_ERROR, [&first, &second]);
        let deviation = first.standard_deviation().hypot(second.standard_deviation());
        assert!((sum.mean() - first.mean() - second.mean()).abs() <= slack, "{first} and {second} give {sum}");
        assert!((sum.standard_deviation() - deviation).abs() <= slack, "{first} and {second} give {sum}");

        if let Some(law) = tally.ok(sum.add_marchenko_pastur(number, 0.5)) {
            assert_sound_law(&law, x, y);
        }
    });
}

#[test]
fn distances() {
    stress(400, (law(), law(), hostile()), |tally, (first, second, x)| {
        let (Some(first), Some(second)) = (tally.ok(first), tally.ok(second)) else { return };

        // No point has a larger gap than the largest.
        let kolmogorov = first.ks_distance(&second);
        let gap = if x.is_nan() { 0.0 } else { (first.cdf(x) - second.cdf(x)).abs() };
        assert!((gap - DISTANCE_ERROR..=1.0).contains(&kolmogorov), "{kolmogorov} for {first} and {second}");
        assert!(first.ks_distance(&first) < DISTANCE_ERROR, "{first}");

        // The mass must at least move from one mean to the other.
        let wasserstein = first.wasserstein_distance(&second);
        let shift = (first.mean() - second.mean()).abs().min(f64::MAX);
        let least = shift - slack(DISTANCE_ERROR, [&first, &second]);
        assert!(wasserstein >= least.max(0.0), "{wasserstein} for {first} and {second}");
    });
}

#[test]
fn a_transform_is_zero_where_the_distance_overflows() {
    let law = Law::point_mass(f64::MIN).unwrap();
    assert_eq!(law.stieltjes(Complex64::new(f64::MAX, 1.0)), Complex64::ZERO);
}
