//! Extreme eigenpairs, by block Lanczos with full orthogonalisation and thick restarts.
//!
//! The eigenpairs (θ, v) of the operator's projection on a subspace approximate its own, and their residuals Mv − θv span
//! the next block of the Krylov space. A full subspace is cut back to the half nearest the wanted end. That forgets the
//! other end, which a graded spectrum then has to find again and again; so where a restart gains little, the subspace is
//! doubled instead.
//!
//! A block finds as many copies of a repeated eigenvalue as it is wide, and a narrow block needs fewer vectors in all. So
//! the search starts narrow, and begins again at full width if it meets a cluster that could hide more copies.
//!
//! With exact products a residual is orthogonal to the subspace. Its part inside therefore measures the operator's own
//! errors, and no step can remove that part.

use std::ops::Range;

use ndarray::Array2;

use super::subspace::Subspace;
use crate::ensemble::gaussian_matrix;
use crate::error::{self, Error, Result};
use crate::linalg;
use crate::matrix::{Eigen, Operator};
use crate::probes::probe_generator;

/// The residual that is sought, relative to the eigenvalue; and the one that is promised, relative to ‖M‖.
const TOLERANCE: f64 = 1e-10;
/// The residual that rounding in `f64` allows, relative to ‖M‖.
const ROUNDING: f64 = 1e-13;
/// A residual within this multiple of its part inside the subspace is as small as the operator allows.
const NOISE_MARGIN: f64 = 2.0;
/// Errors beyond this share of ‖M‖ are not those of `f32` or of finite differences: the operator is not symmetric.
const MAX_NOISE: f64 = 1e-3;

/// The most eigenpairs that may be asked for.
const MAX_PAIRS: usize = 256;
/// The search ends after this many products with a block of vectors.
const MAX_PRODUCTS: usize = 5000;

/// A narrow block has a vector for this many pairs.
const PAIRS_PER_VECTOR: usize = 4;
/// A single vector would see no sign of a repeated eigenvalue.
const LEAST_WIDTH: usize = 2;
/// Eigenvalues count as copies if they are within this many residuals. The chance that a search passes over one which is
/// further from its neighbours is about the reciprocal.
const CLUSTER: f64 = 1e5;

/// The subspace starts with room for this many vectors, and some more for each pair. That suits the edge of a bulk.
const BASE_CAPACITY: usize = 60;
const CAPACITY_PER_PAIR: usize = 6;
/// A small operator has a vector for this many rows instead, since a large projection would cost more than its products.
const ROWS_PER_VECTOR: usize = 10;
/// The search has stalled if more than this share of the residual is left from one full subspace to the next.
const STALLED: f64 = 0.5;
/// The subspace grows no further than this many vectors, whose projection takes seconds to diagonalise.
const MAX_CAPACITY: usize = 2048;
/// Nor does its basis grow beyond this many numbers. With the images that is 256 MiB.
const MAX_NUMBERS: usize = 1 << 24;
/// The projection is diagonalised whenever the products have grown by one part in this many. That wastes few products.
const GROWTH_PARTS: usize = 8;
/// A small operator has one part for this many rows, since its products cost less than the projection's eigenpairs.
const ROWS_PER_PART: usize = 256;

/// The `count` largest eigenvalues of an operator, with repeats, and their eigenvectors.
///
/// Each pair has a residual ‖Mv − λv‖ within 1e-10·‖M‖. The search goes on to 1e-10·|λ| or 1e-13·‖M‖ where it can, so a far
/// outlier does not blur the other eigenvalues. An operator with coarser products, as in `f32`, is solved to their
/// precision.
///
/// An outlier takes a dozen products, and the edge of a bulk some hundreds. Where eigenvalues crowd towards the end, it can
/// take N or more, and up to 256 MiB of vectors.
///
/// ```
/// use gep::{Symmetric, lanczos, ndarray::{Array1, Array2}};
///
/// let matrix = Symmetric::from_array(&Array2::from_diag(&Array1::range(1.0, 101.0, 1.0)))?;
/// let top = lanczos::largest(&matrix, 2)?;
/// assert!((top.eigenvalues()[0] - 99.0).abs() < 1e-10 && (top.eigenvalues()[1] - 100.0).abs() < 1e-10);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The count is 0, or above N or 256; the operator fails, is not finite or is not symmetric; or 5000 products are not
/// enough.
pub fn largest(operator: &impl Operator, count: usize) -> Result<Eigen> {
    extremes(operator, count, End::Top)
}

/// The `count` smallest eigenvalues of an operator, with repeats, and their eigenvectors.
///
/// # Errors
///
/// As for [`largest`].
pub fn smallest(operator: &impl Operator, count: usize) -> Result<Eigen> {
    extremes(operator, count, End::Bottom)
}

#[derive(Clone, Copy)]
enum End {
    Bottom,
    Top,
}

impl End {
    /// The ranks of the `count` values at this end of an ascending list.
    fn ranks(self, count: usize, length: usize) -> Range<usize> {
        match self {
            Self::Bottom => 0..count,
            Self::Top => length - count..length,
        }
    }
}

fn extremes(operator: &impl Operator, count: usize, end: End) -> Result<Eigen> {
    error::count("the number of eigenpairs", count, operator.size().min(MAX_PAIRS))?;

    let narrow = count.div_ceil(PAIRS_PER_VECTOR).max(LEAST_WIDTH);
    if narrow < count
        && operator.pays_for_each_vector()
        && let Some(found) = search(operator, count, narrow, end)?
    {
        return Ok(found);
    }
    search(operator, count, count, end)?.ok_or(Error::NotConverged {
        name: "Lanczos",
        advice: "the extreme eigenvalues are too tightly packed; use an operator that spreads them, such as an inverse, \
                 or the dense solver",
    })
}

/// The `count` pairs at one end, by blocks of at most `width` vectors. `None` if such blocks cannot find them.
fn search(operator: &impl Operator, count: usize, width: usize, end: End) -> Result<Option<Eigen>> {
    let size = operator.size();
    let max_capacity = size.min(MAX_CAPACITY).min(MAX_NUMBERS / size);
    let base_capacity = (size / ROWS_PER_VECTOR).clamp(BASE_CAPACITY / 3, BASE_CAPACITY);
    let mut space = Subspace::new(size.min(base_capacity + CAPACITY_PER_PAIR * count), size)?;
    let parts = (size / ROWS_PER_PART).clamp(1, GROWTH_PARTS);

    let mut directions = gaussian_matrix(width, size, &mut probe_generator(0))?;
    let mut products = 0;
    let mut norm = 0.0_f64;
    let mut residual_when_last_full = f64::INFINITY;
    loop {
        let planned = if products == 0 { count.div_ceil(width) } else { (products / parts).max(1) };
        let made = advance(&mut space, operator, directions, planned.min(MAX_PRODUCTS - products))?;
        products += made;
        if space.length() < count {
            return Ok(None);
        }

        let ritz = space.ritz()?;
        norm = norm.max(linalg::largest_magnitude(&ritz.values));
        let ranks = end.ranks(count, space.length());
        let values = &ritz.values[ranks.clone()];
        let pairs = space.pairs(&ritz, ranks)?;
        let mut open = OpenPairs::find(&space, values, &pairs.residuals, norm)?;

        let resolution = CLUSTER * open.worst_closed_residual.max(TOLERANCE * norm);
        if width < count && values.windows(width).any(|cluster| cluster[width - 1] - cluster[0] <= resolution) {
            return Ok(None);
        }

        // All residuals lie in the next Krylov block, and the longest have the most digits of it.
        open.rows.truncate(width);
        let is_full = space.length() + open.rows.len() > space.capacity() && space.capacity() < size;
        let has_stalled = is_full && open.worst_residual > STALLED * residual_when_last_full;
        let can_grow = space.capacity() < max_capacity;
        let must_stop = made == 0 || products == MAX_PRODUCTS;
        let is_near_enough = (must_stop || (has_stalled && !can_grow)) && open.worst_residual <= TOLERANCE * norm;

        if open.rows.is_empty() || is_near_enough {
            return Ok(Some(Eigen { values: values.to_vec(), vectors: pairs.vectors.reversed_axes() }));
        }
        if must_stop {
            return Ok(None);
        }

        directions = linalg::select_rows(&pairs.residuals, &open.rows)?;
        if is_full {
            residual_when_last_full = open.worst_residual;
            if has_stalled && can_grow {
                space = space.enlarged(max_capacity.min(2 * space.capacity()))?;
            } else {
                space.restart(&ritz, end.ranks(space.length() / 2, space.length()))?;
            }
        }
    }
}

/// Adds `directions` and the Krylov blocks that follow, within a `budget` of products. Returns the number of products.
fn advance(
    space: &mut Subspace,
    operator: &impl Operator,
    mut directions: Array2<f64>,
    budget: usize,
) -> Result<usize> {
    let mut products = 0;
    while let Some(images) = space.extend(operator, directions)? {
        products += 1;
        if products == budget || space.length() + images.nrows() > space.capacity() {
            break;
        }
        directions = images;
    }
    Ok(products)
}

/// The pairs that more steps would improve.
struct OpenPairs {
    /// Their rows in the array of residuals, longest first.
    rows: Vec<usize>,
    worst_residual: f64,
    /// The longest residual of the other pairs.
    worst_closed_residual: f64,
}

impl OpenPairs {
    /// Among the pairs with these `values` and `residuals`, one a row. `norm` is the estimate of ‖M‖.
    fn find(space: &Subspace, values: &[f64], residuals: &Array2<f64>, norm: f64) -> Result<Self> {
        let residuals: Vec<&[f64]> = linalg::flat(residuals).chunks(residuals.ncols()).collect();
        let lengths: Vec<f64> = residuals.iter().map(|residual| linalg::norm(residual)).collect();
        let is_open = |row: usize| -> Result<bool> {
            if lengths[row] <= (TOLERANCE * values[row].abs()).max(ROUNDING * norm) {
                return Ok(false);
            }
            let noise = space.length_inside(residuals[row]);
            error::require(noise <= MAX_NOISE * norm, "uᵀMv − vᵀMu", noise, "0, as it is for a symmetric operator")?;
            Ok(lengths[row] > NOISE_MARGIN * noise)
        };

        let mut open = Self { rows: Vec::new(), worst_residual: 0.0, worst_closed_residual: 0.0 };
        for (row, &length) in lengths.iter().enumerate() {
            if is_open(row)? {
                open.rows.push(row);
                open.worst_residual = open.worst_residual.max(length);
            } else {
                open.worst_closed_residual = open.worst_closed_residual.max(length);
            }
        }
        open.rows.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
        Ok(open)
    }
}
