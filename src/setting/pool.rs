//! The spectra of many draws.

use rand::Rng;

use super::Setting;
use crate::ensemble::{Stream, stream};
use crate::error::{self, Result};
use crate::linalg::Precision;
use crate::spectrum::Spectrum;
use crate::trials::Trials;

/// The most eigenvalues in a pool, 8 GiB.
const MAX_EIGENVALUES: usize = 1 << 30;
/// Until it is pooled, a spectrum takes at least the room of this many eigenvalues.
const LEAST_ROOM: usize = 64;

/// How many spectra to draw, and how.
#[derive(Debug)]
pub(crate) struct Pool<'a> {
    pub(crate) count: usize,
    /// What names the trials' streams.
    pub(crate) key: u64,
    pub(crate) precision: Precision,
    pub(crate) trials: Trials<'a>,
}

impl Pool<'_> {
    pub(crate) fn new<R: Rng + ?Sized>(count: usize, rng: &mut R) -> Self {
        Self { count, key: rng.next_u64(), precision: Precision::Double, trials: Trials::default() }
    }

    /// The spectra of a setting's matrix, or as many as finish before the user cancels.
    pub(crate) fn of_setting(self, setting: &impl Setting, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Vec<Spectrum>> {
        let size = setting.size();
        #[expect(clippy::redundant_closure, reason = "a call through `&sigma` is not inlined, so not vectorised")]
        let trial = |precision, rng: &mut Stream| setting.sample_spectrum(|x| sigma(x), precision, rng);
        self.trials.ranks.agree(&format!("{:?}", setting.description()))?;
        self.run(size, setting.footprint(size), &trial)
    }

    /// Refuses no trials, and more spectra of this size than a pool holds.
    pub(super) fn validate(&self, size: usize) -> Result<()> {
        error::count("the number of trials", self.count, MAX_EIGENVALUES / size.max(LEAST_ROOM)).map(drop)
    }

    /// Runs trials that each give `size` eigenvalues, and whose largest array has `footprint` entries.
    pub(super) fn run(
        mut self,
        size: usize,
        footprint: usize,
        trial: &(dyn Fn(Precision, &mut Stream) -> Result<Spectrum> + Sync),
    ) -> Result<Vec<Spectrum>> {
        self.validate(size)?;
        let Self { count, key, precision, .. } = self;
        self.trials
            .ranks
            .agree(&format!("{count} trials of size {size} in {precision}, from a seed that gives {key:x}"))?;
        self.trials.plan(count);
        self.trials.run(0..count, footprint, |index| match trial(precision, &mut stream(key, index)) {
            // Rounding can put an input just outside σ's domain.
            Err(_) if precision == Precision::Single => trial(Precision::Double, &mut stream(key, index)),
            outcome => outcome,
        })
    }
}
