//! The variable in which a stretch of the axis is tabulated.

/// A map from s in [0, 1] to x between `start` and `end`, which may be in either order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chart {
    pub(super) start: f64,
    pub(super) end: f64,
    /// If there is one, s is linear in ln|x − origin|, in which a power law at the origin is smooth. Otherwise in x.
    pub(super) origin: Option<f64>,
}

impl Chart {
    pub(super) fn linear(start: f64, end: f64) -> Self {
        Self { start, end, origin: None }
    }

    /// The chart that is logarithmic about the most pressing of some `singular` points, if any is near.
    pub(super) fn avoiding(singular: &[f64], start: f64, end: f64) -> Self {
        /// A point is near if one end is this many times further from it than the other.
        const NEAR: f64 = 3.0;

        let ratio = |point: f64| ((end - point) / (start - point)).max((start - point) / (end - point));
        let near = singular.iter().copied().filter(|&point| ratio(point) > NEAR && ratio(point).is_finite());
        Self { start, end, origin: near.max_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) }
    }

    pub(super) fn low(&self) -> f64 {
        self.start.min(self.end)
    }

    pub(super) fn high(&self) -> f64 {
        self.start.max(self.end)
    }

    pub(super) fn width(&self) -> f64 {
        (self.end - self.start).abs()
    }

    /// x at `s`.
    pub(super) fn point(&self, s: f64) -> f64 {
        match self.origin {
            None => self.start + (self.end - self.start) * s,
            Some(origin) => origin + (self.start - origin) * (s * self.logarithm(origin, self.end)).exp(),
        }
    }

    /// s at `x`.
    pub(super) fn share(&self, x: f64) -> f64 {
        let share = match self.origin {
            None => (x - self.start) / (self.end - self.start),
            Some(origin) => self.logarithm(origin, x) / self.logarithm(origin, self.end),
        };
        share.clamp(0.0, 1.0)
    }

    /// |dx/ds| at `x`.
    pub(super) fn stretch(&self, x: f64) -> f64 {
        self.origin.map_or(self.width(), |origin| ((x - origin) * self.logarithm(origin, self.end)).abs())
    }

    fn logarithm(&self, origin: f64, x: f64) -> f64 {
        ((x - origin) / (self.start - origin)).ln()
    }
}
