//! The pooled spectrum of many draws.

use super::Setting;
use crate::ensemble::stream;
use crate::error::{self, Result};
use crate::progress::Callback;
use crate::spectrum::Spectrum;
use crate::trials::Trials;

/// The most eigenvalues in a pool, 8 GiB.
const MAX_EIGENVALUES: usize = 1 << 30;
/// Until it is pooled, a spectrum takes at least the room of this many eigenvalues.
const LEAST_ROOM: usize = 64;

/// Draws the spectra of `count` trials from the streams of `key`, or of as many as finish before the user cancels.
pub(crate) fn pool(
    setting: &impl Setting,
    sigma: impl Fn(f64) -> f64 + Sync,
    count: usize,
    key: u64,
    progress: Callback,
) -> Result<Spectrum> {
    Spectrum::pooled(draw_spectra(setting, sigma, count, key, progress)?)
}

/// The spectra of [`pool`], one for each trial.
pub(super) fn draw_spectra(
    setting: &impl Setting,
    sigma: impl Fn(f64) -> f64 + Sync,
    count: usize,
    key: u64,
    progress: Callback,
) -> Result<Vec<Spectrum>> {
    let size = setting.size();
    #[expect(clippy::redundant_closure, reason = "a call through `&sigma` is not inlined, so not vectorised")]
    let trial = |index| setting.sample_nonlinear(|x| sigma(x), &mut stream(key, index))?.spectrum();
    spectra_of(trial, count, size, setting.footprint(size), progress)
}

/// Runs `count` trials that each give `size` eigenvalues, and whose largest array has `footprint` entries.
pub(super) fn spectra_of(
    trial: impl Fn(usize) -> Result<Spectrum> + Sync,
    count: usize,
    size: usize,
    footprint: usize,
    progress: Callback,
) -> Result<Vec<Spectrum>> {
    error::count("the number of trials", count, MAX_EIGENVALUES / size.max(LEAST_ROOM))?;
    let mut trials = Trials::new(progress);
    trials.plan(count);
    trials.run(0..count, footprint, trial)
}
