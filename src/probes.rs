//! Random vectors that probe an operator, for the estimators that never see its entries.

use ndarray::{Array2, ArrayView2, s};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::error::{self, Result};
use crate::linalg;
use crate::matrix::{Operator, check_finite, check_images};

/// The largest gap between uᵀMv and vᵀMu, relative to their typical magnitude. It lets finite differences pass.
const ASYMMETRY: f64 = 1e-3;
/// A gap that is always allowed, since products lose their relative accuracy as they underflow.
const UNDERFLOW: f64 = 1e-300;
/// The most probes in one estimate.
const MAX_PROBES: usize = 1 << 16;
/// The generator's stream for start vectors: "lanczos!" in ASCII. Any but the default, 0, would do.
const PROBE_STREAM: u64 = 0x6c61_6e63_7a6f_7321;

/// Applies an operator to the rows of a row-major array, and checks what comes back.
pub(crate) fn apply_to_rows(operator: &impl Operator, rows: &Array2<f64>) -> Result<Array2<f64>> {
    let images = operator.apply(rows.t())?;
    check_images(rows.t(), images.view())?;
    check_finite(&images)?;

    if images.t().is_standard_layout() { Ok(images.reversed_axes()) } else { linalg::copy(&images.t()) }
}

/// Tests uᵀMv = vᵀMu on the first two of some random vectors and their images.
pub(crate) fn check_symmetry(rows: &Array2<f64>, images: &Array2<f64>) -> Result<()> {
    let rows = rows.slice(s![..2, ..]);
    let images = images.slice(s![..2, ..]);

    let norm = |pair: ArrayView2<f64>| linalg::norm(linalg::flat(&pair));
    let typical = norm(rows) * norm(images) / (rows.ncols() as f64).sqrt();
    let gap = (rows.row(0).dot(&images.row(1)) - rows.row(1).dot(&images.row(0))).abs();

    let is_symmetric = gap <= ASYMMETRY * typical + UNDERFLOW;
    error::require(is_symmetric, "uᵀMv − vᵀMu", gap, "0, as it is for a symmetric operator").map(drop)
}

/// Unit vectors with independent signs, one a row.
pub(crate) fn sign_probes<R: Rng + ?Sized>(probes: usize, size: usize, rng: &mut R) -> Result<Array2<f64>> {
    error::require(probes >= 2, "the number of probes", probes as f64, "at least 2, for a standard error")?;
    error::at_most("the number of probes", probes, MAX_PROBES)?;

    let entry = (size as f64).sqrt().recip();
    let mut rows = linalg::zeros(probes, size)?;
    rows.mapv_inplace(|_| if rng.random() { entry } else { -entry });
    Ok(rows)
}

/// A generator for start vectors, on another stream than the same seed gives a user.
///
/// The user may have built the operator from that seed. The same numbers could then put the start vectors in an
/// invariant subspace, which they would never leave.
pub(crate) fn probe_generator(seed: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(PROBE_STREAM);
    rng
}
