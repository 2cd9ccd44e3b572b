//! The random-matrix settings in which the principle holds, and the predictions built on them.
//!
//! A [`Setting`] says what σ is applied to. [`Goe`](crate::Goe) and [`Wigner`](crate::Wigner) are settings, and so are
//! [`Invariant`], [`InnerProductKernel`], [`RandomFeatures`], [`Network`], [`TangentKernel`] and [`Profile`]. A [`Pair`] has
//! most of the same calls for a σ of two matrices. [The manual](crate::manual::settings) says where each law holds.
//!
//! ```
//! use gep::setting::{Data, RandomFeatures};
//! use gep::{activation::tanh, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let features = RandomFeatures::new(Data::gaussian(400, 200)?, 600)?;
//! let model = features.equivalent_model(tanh)?;
//! let esd = features.sample_nonlinear(tanh, &mut ChaCha8Rng::seed_from_u64(1))?.spectrum()?;
//! assert!(model.bulk(&esd).ks_distance(&model.law()) < 0.03);
//! # Ok::<(), gep::Error>(())
//! ```

mod convergence;
mod data;
mod definition;
mod expected_kernel;
mod features;
mod finite;
mod forwarding;
pub(crate) mod harmonics;
mod inner_products;
mod inputs;
mod invariant;
mod isolated;
mod kernel;
mod low_rank;
mod network;
mod norms;
mod pair;
mod pool;
mod profile;
mod resize;
mod scaling;
mod spiked;
mod top_eigenvalue;
mod wigner;
mod zero_diagonal;

pub use convergence::Convergence;
pub use data::Data;
pub use definition::{InputMoments, Setting};
pub(crate) use expected_kernel::{cross_kernel, expected_kernel};
pub(crate) use features::preactivations;
pub use features::{RandomFeatures, Side};
pub use inputs::Inputs;
pub(crate) use inputs::{into_images, map_entries};
pub use invariant::Invariant;
pub use kernel::InnerProductKernel;
pub use network::{Layer, Network, TangentKernel};
pub(crate) use pair::{Binary, Parts, Plane};
pub use pair::{Operand, Pair, PairModel};
pub(crate) use pool::Pool;
pub use profile::Profile;
pub use scaling::Scaling;
pub use spiked::{Spike, Spiked, SpikedSample};
pub use top_eigenvalue::TopEigenvalue;

pub use crate::learning::{Ridge, Risk};
