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

/// What the recurrence gives at `x`. The size of det(T − x) is a constant times `mantissa · 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub(super) x: f64,
    pub(super) below: usize,
    pub(super) mantissa: f64,
    pub(super) exponent: i64,
}

/// The pairs (dₖ, −eₖ²) of a tridiagonal matrix whose entries are below 2 in size.
pub(super) struct Sturm(Vec<[f64; 2]>);

impl Sturm {
    /// The recurrence of the matrix divided by `scale`.
    pub(super) fn new(diagonal: &[f64], beside: &[f64], scale: f64) -> Self {
        let couplings = [0.0].iter().chain(beside).map(|e| -(e / scale).powi(2).max(FLOOR));
        Self(diagonal.iter().zip(couplings).map(|(d, coupling)| [d / scale, coupling]).collect())
    }

    /// Runs the recurrence at `points`, which are at most 8 in size.
    pub(super) fn probe(&self, points: &[f64]) -> Vec<Probe> {
        Arch::new().dispatch(Points { rows: &self.0, points })
    }
}

struct Points<'a> {
    rows: &'a [[f64; 2]],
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
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        let mut probes = Vec::with_capacity(self.points.len());
        let exponent_bits = simd.splat_u64s(EXPONENT_BITS);
        for points in self.points.chunks(VECTORS * S::F64_LANES) {
            let mut x = [simd.splat_f64s(0.0); VECTORS];
            bytemuck::cast_slice_mut(&mut x)[..points.len()].copy_from_slice(points);
            let (mut previous, mut current) = ([simd.splat_f64s(0.0); VECTORS], [simd.splat_f64s(1.0); VECTORS]);
            let (mut changes, mut exponents) = ([simd.splat_u64s(0); VECTORS], [simd.splat_u64s(0); VECTORS]);

            for rows in self.rows.chunks(RESCALE_EVERY) {
                for &[diagonal, coupling] in rows {
                    let (diagonal, coupling) = (simd.splat_f64s(diagonal), simd.splat_f64s(coupling));
                    for i in 0..VECTORS {
                        let older = simd.mul_f64s(coupling, previous[i]);
                        let next = simd.mul_add_e_f64s(simd.sub_f64s(diagonal, x[i]), current[i], older);
                        add_high_bits::<S>(&mut changes[i], pulp::cast(simd.xor_f64s(next, current[i])), 63);
                        (previous[i], current[i]) = (current[i], next);
                    }
                }
                for i in 0..VECTORS {
                    let size = simd.max_f64s(simd.abs_f64s(current[i]), simd.abs_f64s(previous[i]));
                    let power = simd.and_u64s(pulp::cast(size), exponent_bits);
                    let reciprocal = pulp::cast(simd.sub_u64s(simd.splat_u64s(2046 << 52), power));
                    current[i] = simd.mul_f64s(current[i], reciprocal);
                    previous[i] = simd.mul_f64s(previous[i], reciprocal);
                    add_high_bits::<S>(&mut exponents[i], power, 52);
                }
            }

            let (changes, exponents): (&[u64], &[i64]) =
                (bytemuck::cast_slice(&changes), bytemuck::cast_slice(&exponents));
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
