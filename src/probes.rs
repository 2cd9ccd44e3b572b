//! Random vectors that probe an operator, for the estimators that never see its entries.

use ndarray::{Array2, ArrayView2, s};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::error::{self, Result};
use crate::linalg;
use crate::matrix::{Operator, check_finite};

/// Applies an operator to the rows of a row-major array, and checks what comes back.
pub(crate) fn apply_to_rows(operator: &impl Operator, rows: &Array2<f64>) -> Result<Array2<f64>> {
    let images = operator.apply(rows.t())?;
    error::same_size("the number of rows of the operator's result", rows.ncols(), images.nrows())?;
    error::same_size("the number of columns of the operator's result", rows.nrows(), images.ncols())?;
    check_finite(&images)?;
    if images.t().is_standard_layout() { Ok(images.reversed_axes()) } else { linalg::copy(&images.t()) }
}

/// Tests uᵀMv = vᵀMu on the first two of some random vectors and their images. Finite differences pass.
pub(crate) fn check_symmetry(rows: &Array2<f64>, images: &Array2<f64>) -> Result<()> {
    let (rows, images) = (rows.slice(s![..2, ..]), images.slice(s![..2, ..]));
    let size = |pair: ArrayView2<f64>| linalg::norm(linalg::flat(&pair));
    let typical = size(rows) * size(images) / (rows.ncols() as f64).sqrt();
    let gap = (rows.row(0).dot(&images.row(1)) - rows.row(1).dot(&images.row(0))).abs();
    error::require(gap <= 1e-3 * typical + 1e-300, "uᵀMv − vᵀMu", gap, "0, as it is for a symmetric operator").map(drop)
}

/// Unit vectors with independent signs, one a row.
pub(crate) fn sign_probes<R: Rng + ?Sized>(probes: usize, size: usize, rng: &mut R) -> Result<Array2<f64>> {
    error::require(probes >= 2, "the number of probes", probes as f64, "at least 2, for a standard error")?;
    let (mut rows, entry) =
        (linalg::zeros(error::at_most("the number of probes", probes, 1 << 16)?, size)?, (size as f64).sqrt().recip());
    rows.mapv_inplace(|_| if rng.random() { entry } else { -entry });
    Ok(rows)
}

/// A generator for start vectors. Its stream is not the one that the same seed gives a user, who may have built the
/// operator from that: start vectors in an invariant subspace would never leave it.
pub(crate) fn probe_generator(seed: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(0x6c61_6e63_7a6f_7321);
    rng
}
