//! Where an integral starts out looking.

use std::iter;

/// The first panels of a mesh, and how it continues beyond them.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// The edges of the first panels, in ascending order.
    pub(super) edges: Vec<f64>,
    /// `None` for a bounded interval.
    pub(super) tails: Option<Tails>,
    /// Points that must be edges, in ascending order.
    breaks: Vec<f64>,
    /// Whether a function that is constant on the first panels is searched for narrow features.
    pub(super) doubts_constants: bool,
}

/// How panels are added on both sides until the integrand has died away.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tails {
    pub(super) spacing: Spacing,
    /// Below this a weight is about to underflow, so an integrand that has not died away by then never does.
    pub(super) faintest: f64,
    /// No panel lies beyond this |x|.
    pub(super) farthest: f64,
}

/// The widths of a tail's panels.
#[derive(Clone, Copy, Debug)]
pub(super) enum Spacing {
    /// All the same, for a weight that falls as fast as the Gaussian.
    Even { width: f64 },
    /// In proportion to |x|, for a weight that may have heavy tails.
    Growing,
}

impl Domain {
    /// Within this distance of 0, the first nodes are less than 0.01 apart.
    pub(crate) const CORE: f64 = 6.0;
    /// The width of the first panels there.
    pub(crate) const CORE_WIDTH: f64 = 0.125;
    /// Tails are followed at least this far. The Gaussian mass beyond is 1e-38.
    pub(crate) const LEAST_REACH: f64 = 13.0;
    /// A number this small still has all its digits after a few more factors, and its reciprocal is finite.
    pub(crate) const FAINTEST: f64 = 1e-290;

    /// The interval from the first to the last of the ascending `edges`.
    pub(crate) fn bounded(edges: Vec<f64>) -> Self {
        Self { edges, tails: None, breaks: Vec::new(), doubts_constants: false }
    }

    /// The interval from −`reach` to `reach`, cut finely enough to show narrow features.
    pub(crate) fn fine(reach: f64) -> Self {
        let count = (reach / Self::CORE_WIDTH).ceil() as i32;
        let edges = (-count..=count).map(|i| (f64::from(i) * Self::CORE_WIDTH).clamp(-reach, reach));
        Self { doubts_constants: true, ..Self::bounded(edges.collect()) }
    }

    /// The whole line, for a weight of unit variance that can be trusted down to `faintest`.
    ///
    /// The tails' panels have this `width`, or for `None` widths that grow in proportion to |x|.
    pub(crate) fn line(width: Option<f64>, faintest: f64) -> Self {
        let spacing = width.map_or(Spacing::Growing, |width| Spacing::Even { width });
        let tails = Tails { spacing, faintest, farthest: Self::FAINTEST.recip() };
        Self { tails: Some(tails), ..Self::fine(Self::CORE) }
    }

    /// The same domain for a `power` of the weight.
    pub(crate) fn for_power(mut self, power: f64) -> Self {
        if let Some(tails) = &mut self.tails {
            tails.faintest = tails.faintest.powf(power).max(Self::FAINTEST);
        }
        self
    }

    /// The same domain on far fewer panels: enough to show poles and growth, but not narrow features.
    pub(crate) fn coarse(mut self) -> Self {
        /// This many of the first panels become one.
        const MERGED: usize = 8;
        /// By here, a power of x that falls only a little faster than 1/x has visibly fallen.
        const FARTHEST: f64 = 1e30;

        let last = self.edges.pop();
        self.edges = self.edges.into_iter().step_by(MERGED).chain(last).collect();
        self.tails = self.tails.map(|tails| Tails { farthest: FARTHEST, ..tails });
        Self { doubts_constants: false, ..self }
    }

    /// The domain of z for a function σ(`scale`·z).
    ///
    /// σ's features lie at arguments of order 1, which a large scale squeezes between the first nodes. Panels are
    /// added so that a feature of σ shows if it is at least 0.02 wide, and 1% of its distance from 0.
    pub(crate) fn magnified(self, scale: f64) -> Self {
        /// The least width of a panel in σ's argument.
        const WIDTH: f64 = 2.0 * Domain::CORE_WIDTH;

        if scale * Self::CORE_WIDTH <= WIDTH {
            return self;
        }
        // From z = 1 on, the usual panels are as narrow as these.
        let arguments = iter::successors(Some(WIDTH), |x| Some(x + WIDTH.max(Self::CORE_WIDTH * x)));
        let breaks: Vec<f64> = arguments.map(|x| x / scale).take_while(|&z| z < 1.0).flat_map(|z| [-z, z]).collect();
        self.with_breaks(&breaks)
    }

    /// Makes edges of those `breaks` that the mesh reaches.
    pub(crate) fn with_breaks(mut self, breaks: &[f64]) -> Self {
        self.breaks.extend(breaks);
        self.breaks.sort_by(f64::total_cmp);
        self
    }

    /// The intervals of the first panels.
    pub(super) fn spans(&self) -> Vec<(f64, f64)> {
        self.edges.windows(2).flat_map(|pair| self.cut(pair[0], pair[1])).collect()
    }

    /// The intervals from `low` to `high`, cut at the breaks.
    pub(super) fn cut(&self, low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
        let after = &self.breaks[self.breaks.partition_point(|&x| x <= low)..];
        let inside = after[..after.partition_point(|&x| x < high)].iter().copied();
        [low].into_iter().chain(inside.clone()).zip(inside.chain([high])).filter(|(low, high)| low < high)
    }
}
