//! The characteristic polynomial of a tridiagonal matrix, at many points at once.
//!
//! The leading minors of T − x obey pₖ = (dₖ − x)pₖ₋₁ − eₖ²pₖ₋₂, and their sign changes count the eigenvalues below x.
//! Unlike the usual recurrence for their ratios, this one has no division.

use pulp::{Arch, Simd, WithSimd};

/// Steps between rescalings. With entries below 2 and eₖ² ≥ [`FLOOR`], so few can neither overflow nor underflow.
const RESCALE_EVERY: usize = 8;
/// The least eₖ². Raising it to this moves no eigenvalue by more than 1e-18.
const FLOOR: f64 = 1e-36;
/// Vectors in flight, to hide the latency of the recurrence.
const VECTORS: usize = 3;

/// The place of an `f64`'s sign bit.
const SIGN_SHIFT: u32 = 63;
/// The place of the lowest bit of its exponent.
pub(super) const EXPONENT_SHIFT: u32 = 52;
/// What is added to the exponent when it is stored.
pub(super) const EXPONENT_BIAS: i64 = 1023;
/// The bits of the exponent.
const EXPONENT_BITS: u64 = 0x7ff << EXPONENT_SHIFT;
/// The bits of a power of two and those of its reciprocal add up to this.
const RECIPROCAL_SUM: u64 = (2 * EXPONENT_BIAS as u64) << EXPONENT_SHIFT;

/// What the recurrence gives at `x`. |det(T − x)| is a constant times `mantissa · 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub(super) x: f64,
    /// The number of eigenvalues below `x`.
    pub(super) below: usize,
    pub(super) mantissa: f64,
    pub(super) exponent: i64,
}

/// The recurrence of a tridiagonal matrix whose entries are below 2 in magnitude.
pub(super) struct Sturm {
    rows: Vec<Row>,
}

/// The coefficients of one step.
#[derive(Clone, Copy)]
struct Row {
    /// dₖ.
    diagonal: f64,
    /// −eₖ².
    coupling: f64,
}

impl Sturm {
    /// The recurrence of the matrix divided by `scale`.
    pub(super) fn new(diagonal: &[f64], beside: &[f64], scale: f64) -> Self {
        let couplings = [0.0].iter().chain(beside).map(|e| -(e / scale).powi(2).max(FLOOR));
        let rows = diagonal.iter().zip(couplings).map(|(d, coupling)| Row { diagonal: d / scale, coupling });
        Self { rows: rows.collect() }
    }

    /// Runs the recurrence at `points`, which are at most 8 in magnitude.
    pub(super) fn probe(&self, points: &[f64]) -> Vec<Probe> {
        Arch::new().dispatch(Points { rows: &self.rows, points })
    }
}

struct Points<'a> {
    rows: &'a [Row],
    points: &'a [f64],
}

/// `sums += bits >> shift` in each lane.
#[inline(always)]
fn add_high_bits<S: Simd>(sums: &mut S::u64s, bits: S::u64s, shift: u32) {
    let sums: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(sums));
    sums.iter_mut()
        .zip(bytemuck::cast_slice::<_, u64>(&[bits]))
        .for_each(|(sum, bits)| *sum = sum.wrapping_add(bits >> shift));
}

impl WithSimd for Points<'_> {
    type Output = Vec<Probe>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Probe> {
        let mut probes = Vec::with_capacity(self.points.len());
        let exponent_bits = simd.splat_u64s(EXPONENT_BITS);
        for points in self.points.chunks(VECTORS * S::F64_LANES) {
            let mut x = [simd.splat_f64s(0.0); VECTORS];
            bytemuck::cast_slice_mut(&mut x)[..points.len()].copy_from_slice(points);

            let mut previous = [simd.splat_f64s(0.0); VECTORS];
            let mut current = [simd.splat_f64s(1.0); VECTORS];
            let mut changes = [simd.splat_u64s(0); VECTORS];
            let mut exponents = [simd.splat_u64s(0); VECTORS];

            for rows in self.rows.chunks(RESCALE_EVERY) {
                for &Row { diagonal, coupling } in rows {
                    let diagonal = simd.splat_f64s(diagonal);
                    let coupling = simd.splat_f64s(coupling);
                    for i in 0..VECTORS {
                        let older = simd.mul_f64s(coupling, previous[i]);
                        let next = simd.mul_add_e_f64s(simd.sub_f64s(diagonal, x[i]), current[i], older);
                        add_high_bits::<S>(&mut changes[i], pulp::cast(simd.xor_f64s(next, current[i])), SIGN_SHIFT);
                        previous[i] = current[i];
                        current[i] = next;
                    }
                }

                // Divide both minors by the power of two in the larger one, and keep count of its exponent.
                for i in 0..VECTORS {
                    let larger = simd.max_f64s(simd.abs_f64s(current[i]), simd.abs_f64s(previous[i]));
                    let power = simd.and_u64s(pulp::cast(larger), exponent_bits);
                    let reciprocal = pulp::cast(simd.sub_u64s(simd.splat_u64s(RECIPROCAL_SUM), power));
                    current[i] = simd.mul_f64s(current[i], reciprocal);
                    previous[i] = simd.mul_f64s(previous[i], reciprocal);
                    add_high_bits::<S>(&mut exponents[i], power, EXPONENT_SHIFT);
                }
            }

            let changes: &[u64] = bytemuck::cast_slice(&changes);
            let exponents: &[i64] = bytemuck::cast_slice(&exponents);
            let values: &[f64] = bytemuck::cast_slice(&current);
            probes.extend(points.iter().enumerate().map(|(i, &x)| Probe {
                x,
                below: changes[i] as usize,
                mantissa: values[i].abs(),
                exponent: exponents[i],
            }));
        }
        probes
    }
}
