//! The features that a learner can be given.

use crate::setting::{Data, Network, RandomFeatures};

/// One layer of random features, or a deep network of them. [`Learner::new`](super::Learner::new) takes a reference to
/// either.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub(super) data: Data,
    pub(super) width: usize,
    pub(super) network: Option<Network>,
}

impl From<&RandomFeatures> for Architecture {
    fn from(features: &RandomFeatures) -> Self {
        Self { data: features.data.clone(), width: features.width, network: None }
    }
}

impl From<&Network> for Architecture {
    fn from(network: &Network) -> Self {
        let is_plain = network.depth() == 1 && network.last().is_plain();
        Self { data: network.data.clone(), width: network.last().width, network: (!is_plain).then(|| network.clone()) }
    }
}
