//! From the layers' neurons to the law of a kernel.

use super::equations::Equations;
use super::neuron::{Covariance, Kind};
use super::outliers::{Link, Spectrum};
use super::population::{COLLAPSED, Fineness, Kernel, Population};
use super::stage::{Backward, Stage};
use super::{Layer, Network};
use crate::error::{self, Error, Result};
use crate::law::{Law, Outline, checked_ratio};
use crate::sigma::SyncBatch;

/// A neuron whose variance is below this share of the layer's counts as constant. Under ReLU, such a neuron fires on fewer
/// than one sample in ten thousand. Without the cut, the last kinds would make a comb of ever smaller bands.
const DEAD: f64 = 1e-5;
/// The mass of the kinds that are pooled at either end. The law changes by a small share of it.
const EXTREME_MASS: f64 = 1e-5;
/// A kind with less than this share of a layer is left out of the tangent kernel.
const LEAST_SHARE: f64 = 1e-9;
/// A mass below this is the rounding of a sum of ranks.
const LEAST_ATOM: f64 = 1e-9;

const UNRESOLVED: Error = Error::NotConverged {
    name: "the law of this network",
    advice: "this can happen where the layers map all samples nearly to one point; `simulate` gives the spectrum",
};

/// A network as all its dimensions grow.
pub(super) struct Limit<'a> {
    network: &'a Network,
    populations: Vec<Population>,
}

impl<'a> Limit<'a> {
    /// `derivatives` has one for each layer, or is empty.
    pub(super) fn new(network: &'a Network, sigma: SyncBatch, derivatives: &[SyncBatch]) -> Result<Self> {
        for share in network.shares() {
            checked_ratio(share.recip())?;
        }

        let mut kernel = Kernel { common: 0.0, private: network.data.mean_square() };
        let mut populations = Vec::new();
        for (index, layer) in network.layers.iter().enumerate() {
            layer.check_period(sigma)?;
            let is_seen_directly = derivatives.is_empty() && index + 1 == network.layers.len();
            let fineness = if is_seen_directly { Fineness::Fine } else { Fineness::Plain };
            let population =
                Population::new(layer, layer.sigma(sigma), derivatives.get(index).copied(), kernel, fineness)?;
            kernel = population.output();
            populations.push(population);
        }
        Ok(Self { network, populations })
    }

    /// The standard deviation of each layer's inputs.
    pub(super) fn input_deviations(&self) -> impl Iterator<Item = f64> {
        self.populations.iter().map(|layer| (layer.offset_variance + layer.private_variance).sqrt())
    }

    fn top(&self) -> Kernel {
        self.populations[self.populations.len() - 1].output()
    }

    fn ratio(&self, width: usize) -> f64 {
        self.network.data.samples() as f64 / width as f64
    }

    /// The stages from the inputs on, none of which has a weight yet.
    fn stages(&self) -> Result<Vec<Stage>> {
        let stage = |kinds, input_variance, width| Stage {
            kinds,
            input_variance,
            ratio: self.ratio(width),
            of_outputs: 0.0,
            of_gradients: 0.0,
            backward: Backward::default(),
        };

        // An input is a neuron that is all noise.
        let input = |&(variance, mass): &(f64, f64)| Kind {
            mass,
            noise: Covariance { outputs: variance, ..Covariance::default() },
            ..Kind::default()
        };
        let inputs = self.network.data.covariance_law()?.atoms().iter().map(input).collect();
        let mut stages = vec![stage(inputs, 1.0, self.network.data.inputs())];
        for (population, layer) in self.populations.iter().zip(&self.network.layers) {
            stages.push(stage(merge_twins(&population.kinds), population.input.private, layer.width));
        }
        Ok(stages)
    }

    pub(super) fn conjugate_kernel(&self) -> Result<Spectrum> {
        let Kernel { common, private } = self.top();
        error::representable("the last layer's kernel", common + private)?;
        let links = self.links();
        if private == 0.0 {
            return Ok(Spectrum { bulk: Law::point_mass(0.0)?, common, links });
        }
        if self.populations.iter().all(|population| population.kinds.len() == 1) {
            return Ok(Spectrum { bulk: self.averaged_chain()?, common, links });
        }

        let mut stages = self.stages()?;
        let top = stages.len() - 1;
        stages[top].of_outputs = private.recip();
        stages[top].kinds.retain(|kind| kind.variance() > DEAD * private);
        pool_extremes(&mut stages[top].kinds);
        Ok(Spectrum { bulk: law(stages)?.affine(private, 0.0)?, common, links })
    }

    /// The law if all neurons of a layer had the same α and β. That is exact without offsets.
    pub(super) fn averaged_chain(&self) -> Result<Law> {
        let data = &self.network.data;
        let mut law = data.covariance_law()?.gram(self.ratio(data.inputs()))?;
        for link in self.links() {
            law = law.affine(link.gain, link.noise)?.sample_covariance(link.ratio)?;
        }
        Ok(law)
    }

    /// The layers, each averaged over its neurons.
    fn links(&self) -> Vec<Link> {
        let link = |(population, layer): (&Population, &Layer)| {
            let gain = population.mean(|kind| kind.linear.outputs) / population.input.private;
            let from_below = gain * population.input.common;
            Link {
                ratio: self.ratio(layer.width),
                gain,
                noise: population.mean(|kind| kind.noise.outputs),
                inherited: if from_below > 0.0 { (from_below / population.output().common).min(1.0) } else { 0.0 },
            }
        };
        self.populations.iter().zip(&self.network.layers).map(link).collect()
    }

    /// The gradients at a layer have the kernel C·11ᵀ plus a bulk whose diagonal is U. The readout has C = 1 and U = 0.
    /// Going down, with w the weight variance of the layer above,
    ///
    /// ```text
    /// C⁻ = w·C·E(E[σ′ | η])²,    C⁻ + U⁻ = w·(C + U)·E σ′².
    /// ```
    ///
    /// Each layer adds the product, entry by entry, of that kernel with m·11ᵀ + w·B of its inputs.
    pub(super) fn tangent_kernel(&self, readout: &Layer) -> Result<Spectrum> {
        let mut stages = self.stages()?;
        let mut gradients = Kernel { common: 1.0, private: 0.0 };
        let mut weight_variance = readout.weight_variance;
        let mut common = weight_variance * self.top().common + readout.bias_variance;
        let mut constant = 0.0;
        let mut mean = weight_variance * self.top().private;

        for (index, (population, layer)) in self.populations.iter().zip(&self.network.layers).enumerate().rev() {
            let backward = Backward {
                weight_variance,
                common: weight_variance * gradients.common,
                private: weight_variance * gradients.private,
            };
            let of_means = population.mean(|kind| kind.mean_slope.powi(2));
            let of_variances = population.mean(Kind::slope_variance);
            gradients = Kernel {
                common: backward.common * of_means,
                private: backward.common * of_variances + backward.private * (of_means + of_variances),
            };

            let stage = &mut stages[index + 1];
            stage.of_outputs = backward.common;
            stage.of_gradients = population.offset_variance;
            stage.backward = backward;

            common += gradients.common * population.offset_variance;
            constant += gradients.private * population.private_variance;
            mean += gradients.common * population.private_variance + gradients.private * population.offset_variance;
            weight_variance = layer.weight_variance;
        }
        stages[0].of_outputs = weight_variance * gradients.common;
        if error::representable("the tangent kernel", mean + constant + common)? == common {
            return Err(COLLAPSED);
        }

        // Gradients with offsets below them count in the layers above too, however little.
        let mut has_gradients = false;
        for stage in &mut stages {
            has_gradients |= stage.has_gradients();
            drop_lightest(&mut stage.kinds);
            stage.of_outputs /= mean;
            stage.of_gradients = (stage.of_gradients / mean).max(if has_gradients { f64::MIN_POSITIVE } else { 0.0 });
        }
        Ok(Spectrum { bulk: law(stages)?.affine(mean, constant)?, common, links: Vec::new() })
    }
}

/// The kinds, with those that act alike made one. Under an even or an odd σ, that halves their number.
fn merge_twins(kinds: &[Kind]) -> Vec<Kind> {
    /// The relative error of a kind's variances is below this.
    const TOLERANCE: f64 = 1e-11;

    // The equations do not change if both mixed terms change their sign.
    let traits = |Kind { linear, noise, mean_slope, .. }: &Kind| {
        let mixed = noise.mixed * linear.mixed.signum();
        [linear.outputs, linear.slopes, noise.outputs, noise.slopes, mixed, mean_slope.abs()]
    };
    let are_twins = |one: &Kind, other: &Kind| {
        traits(one).into_iter().zip(traits(other)).all(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs())
    };

    let mut merged = kinds.to_vec();
    merged.sort_by(|a, b| a.variance().total_cmp(&b.variance()));
    merged.dedup_by(|next, kept| {
        let is_twin = are_twins(kept, next);
        if is_twin {
            kept.mass += next.mass;
        }
        is_twin
    });
    merged
}

/// Drops the kinds that hold next to none of a layer's neurons and of its variance. Each would make a sharp peak in the
/// tail.
fn drop_lightest(kinds: &mut Vec<Kind>) {
    let total: f64 = kinds.iter().map(|kind| kind.mass * kind.variance()).sum();
    kinds.retain(|kind| kind.mass > LEAST_SHARE || kind.mass * kind.variance() > LEAST_SHARE * total);
}

/// Pools the few kinds of least variance, and those of most. Each would make a band too light to find.
fn pool_extremes(kinds: &mut Vec<Kind>) {
    kinds.sort_by(|a, b| a.variance().total_cmp(&b.variance()));
    for _ in ["most", "least"] {
        let mut pool = Kind::default();
        while let Some(kind) = kinds.pop_if(|_| pool.mass < EXTREME_MASS) {
            pool.mass += kind.mass;
            pool.linear.outputs += kind.mass * kind.linear.outputs;
            pool.noise.outputs += kind.mass * kind.noise.outputs;
        }
        pool.linear.outputs /= pool.mass;
        pool.noise.outputs /= pool.mass;
        kinds.push(pool);
        kinds.reverse();
    }
}

/// The law of a weighted sum of the stages' kernels, whose mean is 1.
fn law(stages: Vec<Stage>) -> Result<Law> {
    let has_tail =
        stages.iter().any(|stage| stage.has_gradients() && stage.kinds.iter().any(|kind| kind.slope_variance() > 0.0));
    let mut outline = Outline::new(0.0, reach(&stages));
    if has_tail {
        outline = outline.without_upper_edge();
    }
    let null_space = 1.0 - rank(&stages);
    if null_space > LEAST_ATOM {
        outline = outline.with_atoms(vec![(0.0, null_space)]);
    }
    // The solver's own advice is for the authors of equations.
    let in_terms_of_layers = |error| if matches!(error, Error::NotConverged { .. }) { UNRESOLVED } else { error };
    Law::from_equations(Equations { stages, outline }).map_err(in_terms_of_layers)
}

/// A bound on the weighted sum of the Bₗ.
///
/// A sum of independent vectors' outer products is at most (√‖mean‖ + √(γ·largest variance))².
fn reach(stages: &[Stage]) -> f64 {
    let mut of_layer = 0.0;
    let mut total = 0.0;
    for stage in stages {
        let norm = |kind: &Kind| kind.linear.outputs / stage.input_variance * of_layer + kind.noise.outputs;
        let mean: f64 = stage.kinds.iter().map(|kind| kind.mass * norm(kind)).sum();
        let largest = stage.kinds.iter().map(Kind::variance).fold(0.0, f64::max);
        of_layer = (mean.sqrt() + (stage.ratio * largest).sqrt()).powi(2);
        total += stage.of_outputs * of_layer;
    }
    // The mean is 1, which also gives the scale of a tail.
    (2.0 * total).max(2.0)
}

/// The rank of the sum over the number of samples, or more than 1.
///
/// A vector with noise of its own adds a dimension. Vectors that are linear in the layer below stay within its span.
fn rank(stages: &[Stage]) -> f64 {
    let vectors = |stage: &Stage, counts: &dyn Fn(&Kind) -> bool| {
        stage.kinds.iter().filter(|kind| counts(kind)).map(|kind| kind.mass).sum::<f64>() / stage.ratio
    };
    let mut of_layer: f64 = 0.0;
    let mut total = 0.0;
    let mut is_below_counted = false;
    for stage in stages {
        let varying = vectors(stage, &|kind| kind.variance() > 0.0);
        let is_nonlinear = vectors(stage, &|kind| kind.noise.outputs > 0.0) > 0.0;
        of_layer = if is_nonlinear { varying } else { varying.min(of_layer) };
        if stage.of_outputs > 0.0 && (is_nonlinear || !is_below_counted) {
            total += of_layer;
        }
        if stage.has_gradients()
            && (stage.backward.private > 0.0 || vectors(stage, &|kind| kind.noise.slopes > 0.0) > 0.0)
        {
            total += vectors(stage, &|kind| {
                kind.slope_variance() > 0.0 || stage.backward.private > 0.0 && kind.mean_slope != 0.0
            });
        }
        is_below_counted = stage.of_outputs > 0.0;
    }
    total
}
