//! Learning curves: the errors that theory predicts for a fit, and those of a real one.
//!
//! A [`Learner`] joins features, a [`Loss`] and a [`Target`], and answers three questions with [`Errors`]:
//!
//! | Question | Call |
//! |---|---|
//! | What happens as all dimensions grow? | [`Learner::limit`] |
//! | What will I see at my own dimensions, or on my own rows? | [`Learner::predict`] |
//! | What do real fits do? | [`Learner::simulate`] for one, [`Learner::mean_of_fits`] for many |
//!
//! [`Ridge`] is a short form for a linear target, which also splits the error into bias and variance.

mod architecture;
mod best_penalty;
mod errors;
mod fit;
mod given;
mod learner;
mod loss;
mod mean_errors;
mod prediction;
mod problem;
mod ridge;
mod samples;
mod simulate;
mod target;
mod theory;

pub use architecture::Architecture;
pub use errors::Errors;
pub use learner::Learner;
pub use loss::Loss;
pub use mean_errors::MeanErrors;
pub use prediction::Prediction;
pub use ridge::{Ridge, Risk};
pub use target::Target;
