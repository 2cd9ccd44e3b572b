//! Where an integral starts out looking.

/// The first panels of a mesh, and how it continues beyond them.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    pub(super) edges: Vec<f64>,
    pub(super) tails: Option<Tails>,
    /// Points that must be edges, in ascending order.
    pub(super) breaks: Vec<f64>,
}

/// How panels are added on both sides until the integrand has died away.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tails {
    /// The width of each panel, or `None` for widths that grow in proportion to |x|.
    pub(crate) width: Option<f64>,
    /// Below this a weight is about to underflow, so an integrand that has not died away by then never does.
    pub(crate) faintest: f64,
}

impl Domain {
    /// Within this distance of 0, the first nodes are less than 0.01 apart.
    pub(crate) const CORE: f64 = 6.0;
    pub(crate) const CORE_WIDTH: f64 = 0.125;
    /// Tails are followed at least this far. The Gaussian mass beyond is 1e-38.
    pub(crate) const LEAST_REACH: f64 = 13.0;

    pub(crate) fn bounded(edges: Vec<f64>) -> Self {
        Self { edges, tails: None, breaks: Vec::new() }
    }

    /// The interval from −`reach` to `reach`, cut finely enough to show narrow features.
    pub(crate) fn fine(reach: f64) -> Self {
        let count = (reach / Self::CORE_WIDTH).ceil() as i32;
        Self::bounded((-count..=count).map(|i| (f64::from(i) * Self::CORE_WIDTH).clamp(-reach, reach)).collect())
    }

    /// The whole line, for a weight of unit variance.
    pub(crate) fn line(tails: Tails) -> Self {
        Self { tails: Some(tails), ..Self::fine(Self::CORE) }
    }

    /// The same domain for the square of the weight.
    pub(crate) fn squared(self) -> Self {
        Self { tails: self.tails.map(|tails| Tails { faintest: tails.faintest.powi(2).max(1e-290), ..tails }), ..self }
    }

    /// Makes edges of those `breaks` that the mesh reaches.
    pub(crate) fn with_breaks(mut self, breaks: &[f64]) -> Self {
        self.breaks.extend(breaks);
        self.breaks.sort_by(f64::total_cmp);
        self
    }

    /// The intervals from `low` to `high`, cut at the breaks.
    pub(super) fn cut(&self, low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
        let after = &self.breaks[self.breaks.partition_point(|&x| x <= low)..];
        let inside = after[..after.partition_point(|&x| x < high)].iter().copied();
        [low].into_iter().chain(inside.clone()).zip(inside.chain([high])).filter(|(low, high)| low < high)
    }
}
