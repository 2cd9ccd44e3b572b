//! Runs a test on random cases, and counts how often each of its calls succeeds.
//!
//! A call is known by its place in the source, so one that is never reached is not counted at all. Put a counted call
//! only where every case reaches it, or behind the success of another counted call.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::Location;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::common::cases;

/// How often each call must succeed. The strategies aim for twice as many, so that no seed is special.
const LEAST_SUCCESSES: usize = 15;

/// A call in the source, and what it was made for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    subject: &'static str,
    location: &'static Location<'static>,
}

#[derive(Default)]
struct Count {
    calls: usize,
    successes: usize,
}

/// The successes of a test's calls, site by site.
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    subject: &'static str,
    counts: &'a RefCell<BTreeMap<Site, Count>>,
}

impl Tally<'_> {
    /// Counts apart for one subject of a loop or a helper, so that the other subjects' successes cannot stand in.
    pub fn of(self, subject: &'static str) -> Self {
        Self { subject, ..self }
    }

    /// Counts a call, and gives its value if it succeeded.
    #[track_caller]
    pub fn ok<T>(self, result: gep::Result<T>) -> Option<T> {
        self.often(result.is_ok());
        result.ok()
    }

    /// Counts a condition that must hold often, though not always.
    #[track_caller]
    pub fn often(self, holds: bool) {
        let site = Site { subject: self.subject, location: Location::caller() };
        let mut counts = self.counts.borrow_mut();

        let count = counts.entry(site).or_default();
        count.calls += 1;
        count.successes += usize::from(holds);
    }
}

/// Runs `test` on `case_count` draws of a strategy. It fails if a case panics, or if a call seldom succeeds.
pub fn stress<S: Strategy>(case_count: u32, strategy: S, test: impl Fn(Tally, S::Value)) {
    let counts = RefCell::default();
    let outcome = TestRunner::new(cases(case_count)).run(&strategy, |case| {
        test(Tally { subject: "the call", counts: &counts }, case);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }

    let counts = counts.into_inner();
    assert!(!counts.is_empty(), "the test counted no call");

    let mut rare = Vec::new();
    for (Site { subject, location }, Count { calls, successes }) in counts {
        let line = format!("{subject} at {location}: {successes} of {calls}");
        println!("{line}");
        if successes < LEAST_SUCCESSES {
            rare.push(line);
        }
    }
    assert!(rare.is_empty(), "fewer than {LEAST_SUCCESSES} successes:\n{}", rare.join("\n"));
}

#[test]
#[should_panic(expected = "0 of 100")]
fn a_call_that_always_fails_is_noticed_beside_one_that_succeeds() {
    stress(100, 1.0..2.0, |tally, variance: f64| {
        tally.ok(gep::Law::semicircle(variance));
        tally.ok(gep::Law::semicircle(-variance));
    });
}

#[test]
#[should_panic(expected = "negative at")]
fn the_subjects_of_one_call_are_counted_apart() {
    stress(100, 1.0..2.0, |tally, variance: f64| {
        for (subject, sign) in [("positive", 1.0), ("negative", -1.0)] {
            tally.of(subject).ok(gep::Law::semicircle(sign * variance));
        }
    });
}
