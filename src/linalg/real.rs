//! The two floating-point types in which the heavy work can run.

use std::fmt;
use std::iter::Sum;

use bytemuck::Pod;
use ndarray::NdFloat;
use pulp::Simd;

use super::backend::Element;

/// The precision of a simulation's matrix products and eigenvalues. σ, the laws and every result are `f64` in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Precision {
    /// `f32`, about twice as fast. Eigenvalues are right to 1e-5 of the largest.
    Single,
    /// `f64`.
    #[default]
    Double,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Single => "single precision",
            Self::Double => "double precision",
        })
    }
}

/// `f32` or `f64`, with its vector instructions.
pub(crate) trait Real: NdFloat + Pod + Default + Sum + Element {
    /// The numbers in a cache line, which is also the widest vector register.
    const LINE: usize = 64 / size_of::<Self>();
    /// In a matrix of norm 1, a sum of squares below this is taken as 0. It is far below rounding, and would lead to
    /// slow subnormal numbers.
    const NEGLIGIBLE_SQUARES: Self;

    /// A register.
    type Vector<S: Simd>: Pod;

    /// The nearest number of this type.
    fn narrow(value: f64) -> Self;
    fn widen(self) -> f64;

    /// The values as registers, without any that are left over.
    fn vectors<S: Simd>(values: &[Self]) -> &[Self::Vector<S>];
    fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [Self::Vector<S>];
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn times<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a·b + c`.
    fn times_plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>, c: Self::Vector<S>) -> Self::Vector<S>;
    /// The sum of a register's lanes.
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;

    /// The numbers in a register.
    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }
}

/// pulp has a name for each operation and type, and this lists them in the order of the trait.
macro_rules! impl_real {
    (
        $float:ty, $negligible:literal, $vector:ident:
        $vectors:ident, $vectors_mut:ident, $splat:ident, $plus:ident, $times:ident, $times_plus:ident, $total:ident
    ) => {
        impl Real for $float {
            const NEGLIGIBLE_SQUARES: Self = $negligible;

            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn vectors<S: Simd>(values: &[Self]) -> &[S::$vector] {
                S::$vectors(values).0
            }

            #[inline(always)]
            fn vectors_mut<S: Simd>(values: &mut [Self]) -> &mut [S::$vector] {
                S::$vectors_mut(values).0
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn plus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$plus(a, b)
            }

            #[inline(always)]
            fn times<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$times(a, b)
            }

            #[inline(always)]
            fn times_plus<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$times_plus(a, b, c)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }
        }
    };
}

impl_real!(f32, 1e-24, f32s: as_simd_f32s, as_mut_simd_f32s, splat_f32s, add_f32s, mul_f32s, mul_add_e_f32s, reduce_sum_f32s);
impl_real!(f64, 1e-60, f64s: as_simd_f64s, as_mut_simd_f64s, splat_f64s, add_f64s, mul_f64s, mul_add_e_f64s, reduce_sum_f64s);
