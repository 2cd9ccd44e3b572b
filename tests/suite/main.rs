//! The crate through its public API, in one binary so that it links once.
//!
//! Expected values come from mathematics or from the generators in `tests/reference`. Statistical tests are seeded,
//! and state how often a correct crate would fail them.

mod activations;
mod checker;
mod coefficients;
mod common;
mod ensembles;
mod expected_kernel;
mod extending;
mod finite_size;
mod free_sums;
mod hermite;
mod lanczos;
mod laws;
mod learning;
mod manual;
mod matrices;
mod moments;
mod networks;
mod numeric_laws;
mod outliers;
mod own_data;
mod own_labels;
mod pairs;
#[cfg(feature = "plot")]
mod plot_layout;
#[cfg(feature = "plot")]
mod plots;
mod precision;
mod predictions;
mod profiles;
mod settings;
mod snapshots;
mod spectra;
#[cfg(feature = "serde")]
mod storage;
mod stress;
mod tracy_widom;
mod verdicts;
