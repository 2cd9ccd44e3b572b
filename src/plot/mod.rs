//! Figures, one call each. This module needs the default feature `plot`, and PDF and PNG files the feature `pdf-png`.
//!
//! ```
//! use gep::{Goe, activation::relu, plot, prelude::*, rand::rngs::ChaCha8Rng};
//!
//! let esd = Goe::new(300)?.pooled_spectrum(relu, 4, &mut ChaCha8Rng::seed_from_u64(1))?;
//! let figure = plot::spectrum(&esd, &[("αX + βZ", &gep::equivalent_model(relu)?.law())])?;
//! assert!(figure.title("ReLU of a GOE").to_svg().contains("4 outliers"));
//! # Ok::<(), gep::Error>(())
//! ```
//!
//! The methods of [`Figure`] set ranges, labels, bins and styles, draw more [`Series`] over a chart, and save it.

// What a figure holds.
mod chart;
mod figure;
mod scale;
mod series;
mod style;

// The kinds of chart.
mod distribution;
mod expansion;
mod histogram;
mod report;

// From a chart to shapes, and from those to a file.
mod axis;
#[cfg(feature = "pdf-png")]
mod convert;
mod legend;
mod notebook;
mod render;
mod shapes;
mod text;
mod ticks;

pub use distribution::distribution;
pub use expansion::expansion;
pub use figure::{Figure, curves};
pub use histogram::{model, spectrum};
pub use report::report;
pub use series::Series;
pub use style::Style;
