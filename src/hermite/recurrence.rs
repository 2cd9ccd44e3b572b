//! The three-term recurrence at one point, with an exponent of its own so that it cannot overflow.

/// Values are scaled down once the next one could exceed this, which is far from overflow even when squared.
const RESCALE_ABOVE: f64 = 1e100;

/// Which multiple of a Hermite polynomial is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Normalization {
    /// Heₖ.
    Plain,
    /// hₖ = Heₖ/√k!.
    Orthonormal,
}

/// Two consecutive polynomials at a point, and a running sum, each times 2^`exponent`.
pub(super) struct Recurrence {
    x: f64,
    degree: usize,
    pub(super) previous: f64,
    pub(super) current: f64,
    pub(super) sum: f64,
    pub(super) exponent: i32,
}

impl Recurrence {
    pub(super) fn new(x: f64) -> Self {
        // At an infinite point only the sign of the overflow is left to find.
        Self { x: x.clamp(f64::MIN, f64::MAX), degree: 0, previous: 0.0, current: 1.0, sum: 0.0, exponent: 0 }
    }

    pub(super) fn at_degree(x: f64, degree: usize, normalization: Normalization) -> Self {
        (0..degree).fold(Self::new(x), |last, _| match normalization {
            Normalization::Plain => last.advance_plain(),
            Normalization::Orthonormal => last.advance_orthonormal(),
        })
    }

    /// Goes from Heₖ to Heₖ₊₁.
    #[inline(always)]
    fn advance_plain(mut self) -> Self {
        self.rescale();
        self.shift(self.x * self.current - self.degree as f64 * self.previous)
    }

    /// Goes from hₖ to hₖ₊₁.
    #[inline(always)]
    pub(super) fn advance_orthonormal(mut self) -> Self {
        self.rescale();
        let k = self.degree as f64;
        self.shift((self.x * self.current - k.sqrt() * self.previous) / (k + 1.0).sqrt())
    }

    fn shift(&self, next: f64) -> Self {
        Self { degree: self.degree + 1, previous: self.current, current: next, ..*self }
    }

    #[inline(always)]
    fn rescale(&mut self) {
        if self.current.abs() * self.x.abs().max(1.0) > RESCALE_ABOVE {
            let shift = libm::ilogb(self.current) + 1;
            for value in [&mut self.previous, &mut self.current, &mut self.sum] {
                *value = libm::ldexp(*value, -shift);
            }
            self.exponent += shift;
        }
    }

    /// One of the scaled fields with the exponent applied.
    pub(super) fn unscaled(&self, value: f64) -> f64 {
        if self.x.is_nan() { f64::NAN } else { libm::ldexp(value, self.exponent) }
    }
}
