//! Moments of given matrices, without their eigenvalues.

use ndarray::{Array2, ArrayRef2, CowArray};
use rand::Rng;

use crate::error::{self, Result};
use crate::estimate::Estimate;
use crate::linalg;
use crate::matrix::{Operator, Symmetric};
use crate::probes::{apply_to_rows, check_symmetry, sign_probes};

/// The highest order, and the longest word, of the estimators here.
pub const MAX_ORDER: usize = 64;

/// The inner product of each row of one row-major array with the same row of another.
fn row_products<'a>(a: &'a [f64], b: &'a [f64], length: usize) -> impl Iterator<Item = f64> + 'a {
    a.chunks(length).zip(b.chunks(length)).map(|(a, b)| linalg::dot(a, b))
}

/// tr ABᵀ/N.
fn normalized_trace(a: &ArrayRef2<f64>, b: &ArrayRef2<f64>) -> Result<f64> {
    let size = a.nrows();
    let trace: f64 = row_products(linalg::flat(a), linalg::flat(b), size).sum();
    error::representable("the moment", trace / size as f64)
}

/// tr Mᵏ/N for k = 0, …, `order`, from ⌈order/2⌉ − 1 matrix products.
///
/// ```
/// use gep::{Symmetric, moments, ndarray::array};
///
/// let matrix = Symmetric::from_array(&array![[2.0, 1.0], [1.0, 2.0]])?; // eigenvalues 1 and 3
/// assert_eq!(moments::from_traces(&matrix, 3)?, [1.0, 2.0, 5.0, 14.0]);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The order is above [`MAX_ORDER`], or a moment overflows.
pub fn from_traces(matrix: &Symmetric, order: usize) -> Result<Vec<f64>> {
    error::at_most("the order", order, MAX_ORDER)?;
    let first_moment = matrix.view().diag().iter().map(|entry| entry / matrix.size() as f64).sum();
    let mut moments = vec![1.0, first_moment];

    // With P = M^⌊k/2⌋ as `power`, tr Mᵏ is tr PPᵀ for even k, and tr P(PM)ᵀ for odd k.
    let mut power = CowArray::from(matrix.view());
    for k in 2..=order {
        if k % 2 == 0 {
            moments.push(normalized_trace(&power, &power)?);
        } else {
            let next = linalg::symmetric_product(1.0, power.view(), matrix.view())?;
            moments.push(normalized_trace(&power, &next)?);
            power = next.into();
        }
    }

    moments.truncate(order + 1);
    Ok(moments)
}

/// Hutchinson's estimates of tr Mᵏ/N for k = 0, …, `order`, from ⌈order/2⌉ products with a block of random signs.
///
/// ```
/// use gep::{Goe, moments, prelude::*, rand::rngs::ChaCha8Rng};
///
/// let mut rng = ChaCha8Rng::seed_from_u64(1);
/// let x = Goe::new(200)?.sample(&mut rng);
/// let fourth = moments::from_probes(&x, 4, 50, &mut rng)?[4];
/// assert!((fourth.value - moments::from_traces(&x, 4)?[4]).abs() < 5.0 * fourth.standard_error);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The order is above [`MAX_ORDER`]; the number of probes is not from 2 to 65 536; the operator fails, is not finite
/// or is not symmetric; or a moment overflows.
pub fn from_probes<R: Rng + ?Sized>(
    operator: &impl Operator,
    order: usize,
    probes: usize,
    rng: &mut R,
) -> Result<Vec<Estimate>> {
    error::at_most("the order", order, MAX_ORDER)?;
    let estimate = |a: &Array2<f64>, b: &Array2<f64>| {
        let estimate = Estimate::from_draws(row_products(linalg::flat(a), linalg::flat(b), operator.size()));
        error::representable("the moment", estimate.value).map(|_| estimate)
    };

    // With v = M^⌊k/2⌋z for a probe z, zᵀMᵏz is vᵀv for even k, and vᵀMv for odd k.
    let mut vectors = sign_probes(probes, operator.size(), rng)?;
    let mut moments = vec![Estimate { value: 1.0, standard_error: 0.0 }];
    for k in 1..=order {
        if k % 2 == 0 {
            moments.push(estimate(&vectors, &vectors)?);
        } else {
            let next = apply_to_rows(operator, &vectors)?;
            if k == 1 {
                check_symmetry(&vectors, &next)?;
            }
            moments.push(estimate(&vectors, &next)?);
            vectors = next;
        }
    }
    Ok(moments)
}

/// The normalised trace of a product of matrices. `mixed(&[&x, &y, &x, &y])` is tr XYXY/N.
///
/// ```
/// use gep::{Symmetric, moments, ndarray::array};
///
/// let x = Symmetric::from_array(&array![[0.0, 1.0], [1.0, 0.0]])?;
/// let z = Symmetric::from_array(&array![[1.0, 0.0], [0.0, -1.0]])?; // XZ = −ZX
/// assert_eq!(moments::mixed(&[&x, &x, &z, &z])?, 1.0);
/// assert_eq!(moments::mixed(&[&x, &z, &x, &z])?, -1.0);
/// # Ok::<(), gep::Error>(())
/// ```
///
/// # Errors
///
/// The word is empty or longer than [`MAX_ORDER`], the sizes differ, or the moment overflows.
pub fn mixed(word: &[&Symmetric]) -> Result<f64> {
    error::count("the length of the word", word.len(), MAX_ORDER)?;
    for matrix in word {
        error::same_size("the size of a matrix in the word", word[0].size(), matrix.size())?;
    }
    let [first, between @ .., last] = word else { return Ok(from_traces(word[0], 1)?[1]) };

    // The last factor needs no matrix product, since only the trace is wanted.
    let mut product = CowArray::from(first.view());
    for next in between {
        product = linalg::product(product.view(), next.view())?.into();
    }
    normalized_trace(&product, &last.view())
}
