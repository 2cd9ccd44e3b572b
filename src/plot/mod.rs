//! Figures as SVG, one call each. This module needs the default feature `plot`.
//!
//! ```
//! use gep::{Goe, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let esd = Goe::new(300)?.pooled_spectrum(relu, 4, &mut ChaCha8Rng::seed_from_u64(1))?;
//! let figure = plot::spectrum(&esd, &[("αX + βZ", &gep::equivalent_model(relu)?.law())])?;
//! assert!(figure.title("ReLU of a GOE").to_svg().contains("4 outliers"));
//! # Ok::<(), gep::Error>(())
//! ```

mod axis;
mod chart;
mod distribution;
mod expansion;
mod figure;
mod histogram;
mod outliers;
mod render;
mod report;

pub use chart::Series;
pub use distribution::distribution;
pub use expansion::expansion;
pub use figure::{Figure, curves};
pub use histogram::{model, spectrum};
pub use report::report;
