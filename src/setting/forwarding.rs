//! Settings behind references and boxes.
//!
//! A trait object cannot have generic methods. So every setting also has [`Erased`], the same methods with σ and the
//! generator behind `dyn`, and a pointer to `dyn Setting` is a setting again by calling those.

use ndarray::Array2;
use rand::Rng;

use super::{Convergence, InputMoments, Inputs, Setting, TopEigenvalue};
use crate::ensemble::Entries;
use crate::error::Result;
use crate::law::Law;
use crate::linalg::Precision;
use crate::matrix::Symmetric;
use crate::model::{Description, EquivalentModel};
use crate::spectrum::Spectrum;

type Sigma<'a> = &'a (dyn Fn(f64) -> f64 + Sync);

/// The generic methods of [`Setting`], in a form that a trait object can hold. Every setting has them.
pub trait Erased {
    fn erased_inputs(&self, size: usize, rng: &mut dyn Rng) -> Result<Inputs>;
    fn erased_inputs_in(&self, precision: Precision, size: usize, rng: &mut dyn Rng) -> Result<Inputs>;
    fn erased_sample_spectrum(&self, sigma: Sigma, precision: Precision, rng: &mut dyn Rng) -> Result<Spectrum>;
    fn erased_equivalent_model(&self, sigma: Sigma) -> Result<EquivalentModel>;
    fn erased_finite_law(&self, sigma: Sigma) -> Result<Law>;
    fn erased_sample_at(&self, sigma: Sigma, size: usize, rng: &mut dyn Rng) -> Result<Symmetric>;
    fn erased_sample_steadily(&self, sigma: Sigma, size: usize, rng: &mut dyn Rng) -> Result<Symmetric>;
    fn erased_sample_nonlinear(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<Symmetric>;
    fn erased_sample_features(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<Array2<f64>>;
    fn erased_sample_twin(&self, model: &EquivalentModel, rng: &mut dyn Rng) -> Result<Symmetric>;
    fn erased_pooled_spectrum(&self, sigma: Sigma, trials: usize, rng: &mut dyn Rng) -> Result<Spectrum>;
    fn erased_top_eigenvalue(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<TopEigenvalue>;
}

impl<S: Setting> Erased for S {
    fn erased_inputs(&self, size: usize, rng: &mut dyn Rng) -> Result<Inputs> {
        self.inputs(size, rng)
    }

    fn erased_inputs_in(&self, precision: Precision, size: usize, rng: &mut dyn Rng) -> Result<Inputs> {
        self.inputs_in(precision, size, rng)
    }

    fn erased_sample_spectrum(&self, sigma: Sigma, precision: Precision, rng: &mut dyn Rng) -> Result<Spectrum> {
        self.sample_spectrum(sigma, precision, rng)
    }

    fn erased_equivalent_model(&self, sigma: Sigma) -> Result<EquivalentModel> {
        self.equivalent_model(sigma)
    }

    fn erased_finite_law(&self, sigma: Sigma) -> Result<Law> {
        self.finite_law(sigma)
    }

    fn erased_sample_at(&self, sigma: Sigma, size: usize, rng: &mut dyn Rng) -> Result<Symmetric> {
        self.sample_at(sigma, size, rng)
    }

    fn erased_sample_steadily(&self, sigma: Sigma, size: usize, rng: &mut dyn Rng) -> Result<Symmetric> {
        self.sample_steadily(sigma, size, rng)
    }

    fn erased_sample_nonlinear(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<Symmetric> {
        self.sample_nonlinear(sigma, rng)
    }

    fn erased_sample_features(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<Array2<f64>> {
        self.sample_features(sigma, rng)
    }

    fn erased_sample_twin(&self, model: &EquivalentModel, rng: &mut dyn Rng) -> Result<Symmetric> {
        self.sample_twin(model, rng)
    }

    fn erased_pooled_spectrum(&self, sigma: Sigma, trials: usize, rng: &mut dyn Rng) -> Result<Spectrum> {
        self.pooled_spectrum(sigma, trials, rng)
    }

    fn erased_top_eigenvalue(&self, sigma: Sigma, rng: &mut dyn Rng) -> Result<TopEigenvalue> {
        self.top_eigenvalue(sigma, rng)
    }
}

/// The methods that are not generic, passed on to the setting that `self` points at.
macro_rules! forward_plain_methods {
    () => {
        fn size(&self) -> usize {
            (**self).size()
        }

        fn input_law(&self) -> (Entries, f64) {
            (**self).input_law()
        }

        fn predict(&self, coefficients: &EquivalentModel, size: usize) -> Result<EquivalentModel> {
            (**self).predict(coefficients, size)
        }

        fn predict_finite(&self, coefficients: &EquivalentModel, size: usize) -> Result<Option<Law>> {
            (**self).predict_finite(coefficients, size)
        }

        fn convergence(&self, model: &EquivalentModel) -> Convergence {
            (**self).convergence(model)
        }

        fn relative_work(&self) -> f64 {
            (**self).relative_work()
        }

        fn footprint(&self, size: usize) -> usize {
            (**self).footprint(size)
        }

        fn draws_from_inputs(&self) -> bool {
            (**self).draws_from_inputs()
        }

        fn input_moments(&self, size: usize) -> Option<InputMoments> {
            (**self).input_moments(size)
        }

        fn description(&self) -> Description {
            (**self).description()
        }

        fn diagnosis(&self) -> Option<String> {
            (**self).diagnosis()
        }
    };
}

/// σ keeps its type here, so that its loop is still vectorised.
#[warn(clippy::missing_trait_methods, reason = "a method that is not passed on loses the setting's override")]
impl<S: Setting> Setting for &S {
    forward_plain_methods!();

    fn inputs<R: Rng + ?Sized>(&self, size: usize, rng: &mut R) -> Result<Inputs> {
        S::inputs(self, size, rng)
    }

    fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, rng: &mut R) -> Result<Inputs> {
        S::inputs_in(self, precision, size, rng)
    }

    fn sample_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        precision: Precision,
        rng: &mut R,
    ) -> Result<Spectrum> {
        S::sample_spectrum(self, sigma, precision, rng)
    }

    fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
        S::equivalent_model(self, sigma)
    }

    fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
        S::finite_law(self, sigma)
    }

    fn sample_at<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        S::sample_at(self, sigma, size, rng)
    }

    fn sample_steadily<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        size: usize,
        rng: &mut R,
    ) -> Result<Symmetric> {
        S::sample_steadily(self, sigma, size, rng)
    }

    fn sample_nonlinear<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Symmetric> {
        S::sample_nonlinear(self, sigma, rng)
    }

    fn sample_features<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<Array2<f64>> {
        S::sample_features(self, sigma, rng)
    }

    fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, rng: &mut R) -> Result<Symmetric> {
        S::sample_twin(self, model, rng)
    }

    fn pooled_spectrum<R: Rng + ?Sized>(
        &self,
        sigma: impl Fn(f64) -> f64 + Sync,
        trials: usize,
        rng: &mut R,
    ) -> Result<Spectrum> {
        S::pooled_spectrum(self, sigma, trials, rng)
    }

    fn top_eigenvalue<R: Rng + ?Sized>(&self, sigma: impl Fn(f64) -> f64 + Sync, rng: &mut R) -> Result<TopEigenvalue> {
        S::top_eigenvalue(self, sigma, rng)
    }
}

/// Makes a pointer to `dyn Setting` a setting.
macro_rules! forward_to_erased {
    ($($pointer:ty),+) => {$(
        #[warn(clippy::missing_trait_methods, reason = "a method that is not passed on loses the setting's override")]
        impl Setting for $pointer {
            forward_plain_methods!();

            fn inputs<R: Rng + ?Sized>(&self, size: usize, mut rng: &mut R) -> Result<Inputs> {
                (**self).erased_inputs(size, &mut rng)
            }

            fn inputs_in<R: Rng + ?Sized>(&self, precision: Precision, size: usize, mut rng: &mut R) -> Result<Inputs> {
                (**self).erased_inputs_in(precision, size, &mut rng)
            }

            fn sample_steadily<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                size: usize,
                mut rng: &mut R,
            ) -> Result<Symmetric> {
                (**self).erased_sample_steadily(&sigma, size, &mut rng)
            }

            fn sample_spectrum<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                precision: Precision,
                mut rng: &mut R,
            ) -> Result<Spectrum> {
                (**self).erased_sample_spectrum(&sigma, precision, &mut rng)
            }

            fn equivalent_model(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<EquivalentModel> {
                (**self).erased_equivalent_model(&sigma)
            }

            fn finite_law(&self, sigma: impl Fn(f64) -> f64 + Sync) -> Result<Law> {
                (**self).erased_finite_law(&sigma)
            }

            fn sample_at<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                size: usize,
                mut rng: &mut R,
            ) -> Result<Symmetric> {
                (**self).erased_sample_at(&sigma, size, &mut rng)
            }

            fn sample_nonlinear<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                mut rng: &mut R,
            ) -> Result<Symmetric> {
                (**self).erased_sample_nonlinear(&sigma, &mut rng)
            }

            fn sample_features<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                mut rng: &mut R,
            ) -> Result<Array2<f64>> {
                (**self).erased_sample_features(&sigma, &mut rng)
            }

            fn sample_twin<R: Rng + ?Sized>(&self, model: &EquivalentModel, mut rng: &mut R) -> Result<Symmetric> {
                (**self).erased_sample_twin(model, &mut rng)
            }

            fn pooled_spectrum<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                trials: usize,
                mut rng: &mut R,
            ) -> Result<Spectrum> {
                (**self).erased_pooled_spectrum(&sigma, trials, &mut rng)
            }

            fn top_eigenvalue<R: Rng + ?Sized>(
                &self,
                sigma: impl Fn(f64) -> f64 + Sync,
                mut rng: &mut R,
            ) -> Result<TopEigenvalue> {
                (**self).erased_top_eigenvalue(&sigma, &mut rng)
            }
        }
    )+};
}

forward_to_erased!(
    &(dyn Setting + '_),
    Box<dyn Setting + '_>,
    Box<dyn Setting + Send + '_>,
    Box<dyn Setting + Send + Sync + '_>
);
