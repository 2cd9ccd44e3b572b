//! Laws, and the operations that make one law of another.

use gep::Law;
use proptest::array::{uniform2, uniform3};

use super::draws::{hostile, size};
use super::soundness::assert_sound_law;
use super::tally::stress;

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
