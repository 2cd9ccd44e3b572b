//! Deep networks and their tangent kernel.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{erf, gelu, relu, step, tanh};
use gep::ndarray::{Array2, Axis};
use gep::prelude::*;
use gep::rand::RngExt;
use gep::setting::{Data, Layer, Network, RandomFeatures};
use gep::{Complex64, EquivalentModel, Error, Estimate, Spectrum, Verdict, check};
use serde_json::Value;

use crate::common::*;
use crate::verdicts::networks::network;

type Function = fn(f64) -> f64;

fn with_derivative(name: &str) -> (Function, Function) {
    match name {
        "relu" => (relu, step),
        "tanh" => (tanh, |x| 1.0 - tanh(x).powi(2)),
        "gelu" => (gelu, |x| upper_tail(-x) + x * (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt()),
        "fourier" => (|x| 2f64.sqrt() * x.cos(), |x| -(2f64.sqrt()) * x.sin()),
        other => panic!("no function is called {other}"),
    }
}

fn reference_model(case: &Value) -> EquivalentModel {
    const SAMPLES: f64 = 100.0;
    let inputs = (SAMPLES / number(&case["gamma"])) as usize;
    let variances = if case["covariance"].is_null() { vec![1.0] } else { numbers(&case["covariance"]) };
    let data =
        Data::with_covariance(SAMPLES as usize, &diagonal(&variances.repeat(inputs / variances.len())).view()).unwrap();

    // A part that all inputs have in common acts as a bias of the first layer.
    let mut common = case["common"].as_f64().unwrap_or(0.0);
    let layer = |row: &Value| {
        let (sigma, derivative) = with_derivative(row[0].as_str().unwrap());
        let bias = number(&row[2]) + number(&row[1]) * std::mem::take(&mut common);
        let layer =
            Layer::new((SAMPLES / number(&row[3])) as usize).weight_variance(number(&row[1])).bias_variance(bias);
        let layer = layer.activation(sigma).derivative(derivative);
        if row[0] == "fourier" { layer.uniform_phase() } else { layer }
    };
    let network = Network::new(data, items(&case["layers"]).iter().map(layer)).unwrap();
    let model = match case["readout"].as_array() {
        None => network.equivalent_model(|x| x),
        Some(readout) => {
            let readout = Layer::new(1).weight_variance(number(&readout[0])).bias_variance(number(&readout[1]));
            network.tangent_kernel(|_| 1.0, readout).unwrap().equivalent_model(|x| x)
        }
    };
    model.unwrap_or_else(|error| panic!("{}: {error}", case["layers"]))
}

#[test]
fn laws_match_the_reference() {
    let reference = reference("structure");
    let cases: Vec<&Value> = items(&reference["cases"]).iter().filter(|case| case["kind"] == "network").collect();
    assert_eq!(cases.len(), 12);
    for case in cases {
        let model = reference_model(case);
        let law = model.law();
        let expected = &case["expected"];
        close(law.mean(), number(&expected["mean"]), 1e-7);
        for row in items(&expected["stieltjes"]).iter().map(numbers) {
            near_complex(law.stieltjes(Complex64::new(row[0], row[1])), Complex64::new(row[2], row[3]), 1e-7);
        }
        for row in items(&expected["density_cdf"]).iter().map(numbers) {
            all_close(&[law.pdf(row[0]), law.cdf(row[0])], &row[1..], 1e-7);
        }
        let per_sample: f64 = model.outliers(1 << 40).iter().sum::<f64>() / (1u64 << 40) as f64;
        close(per_sample, number(&expected["outlier_per_sample"]), 1e-7);
    }
}

/// The Wasserstein distance between a law and the bulks of some draws, in its standard deviations. Each draw is scaled to
/// the law's mean first, since a deep network's scale fluctuates by tens of percent.
fn shape_distance(setting: &impl Setting, sigma: Function, model: &EquivalentModel, law: &gep::Law) -> f64 {
    let mut rng = rng(1);
    let draw = |_| {
        let bulk = model.bulk(&setting.sample_steadily(sigma, setting.size(), &mut rng).unwrap().spectrum().unwrap());
        let factor = law.mean() / bulk.moment(1);
        Spectrum::from_eigenvalues(&bulk.eigenvalues().iter().map(|value| factor * value).collect::<Vec<_>>()).unwrap()
    };
    let draws: Vec<Spectrum> = (0..3).map(draw).collect();
    Spectrum::pooled(&draws).unwrap().wasserstein_distance(law) / law.standard_deviation()
}

#[test]
fn conjugate_kernels_match_real_networks_to_depth_ten() {
    for (seed, depth) in (0..).zip([1, 2, 3, 5, 7, 10]) {
        let mut rng = rng(seed);
        let network = network(500, depth, &mut rng).unwrap();
        let sigma = [relu as Function, tanh, gelu, erf][seed as usize % 4];
        let model = network.value.equivalent_model(sigma).unwrap_or_else(|error| panic!("{}: {error}", network.name));
        let distance = shape_distance(&network.value, sigma, &model, &model.law());
        assert!(distance < 0.05, "{distance} for {}", network.name);
        assert!(
            shape_distance(&network.value, sigma, &model, &model.law().affine(0.8, 0.2 * model.law().mean()).unwrap())
                > 0.05
        );
    }
}

#[test]
fn real_networks_have_the_predicted_scale_and_outlier() {
    let network = Network::new(
        Data::gaussian(200, 300).unwrap(),
        vec![Layer::new(400).weight_variance(2.0).bias_variance(0.2); 3],
    )
    .unwrap();
    let model = network.equivalent_model(relu).unwrap();
    let mut rng = rng(1);
    let draws: Vec<Spectrum> =
        (0..40).map(|_| network.sample_nonlinear(relu, &mut rng).unwrap().spectrum().unwrap()).collect();
    assert_agrees(Estimate::from_draws(draws.iter().map(|draw| model.bulk(draw).moment(1))), model.law().mean());
    assert_agrees(Estimate::from_draws(draws.iter().map(|draw| draw.quantile(1.0))), model.outliers(200)[0]);
}

/// The mean over real draws of the eigenvalue with this many above it.
fn real_eigenvalue(setting: &impl Setting, above: usize) -> Estimate {
    let mut rng = rng(1);
    let draw = |_| setting.sample_nonlinear(tanh, &mut rng).unwrap().spectrum().unwrap();
    Estimate::from_draws((0..20).map(draw).map(|esd| esd.eigenvalues()[setting.size() - 1 - above]))
}

#[test]
fn a_weak_bias_gives_an_outlier_only_outside_the_bulk() {
    let network =
        |inputs, layers: &[Layer]| Network::new(Data::gaussian(300, inputs).unwrap(), layers.to_vec()).unwrap();
    let biased = |width, bias| Layer::new(width).bias_variance(bias);

    let too_weak = network(300, &[biased(300, 0.006)]);
    assert!(too_weak.equivalent_model(tanh).unwrap().outliers(300).is_empty());
    let tangent = network(300, &[Layer::new(300)]).tangent_kernel(with_derivative("tanh").1, biased(1, 0.005)).unwrap();
    assert!(tangent.equivalent_model(tanh).unwrap().outliers(300).is_empty());

    let shallow = network(300, &[biased(300, 0.02)]);
    let deep = network(600, &[biased(100, 0.05), Layer::new(600).weight_variance(2.0), biased(300, 0.01)]);
    // Here the outlier lies in the gap below the 60 eigenvalues of the linear part.
    let in_gap = network(60, &[biased(900, 4e-4).weight_variance(0.2)]);
    for (network, above) in [(shallow, 0), (deep, 0), (in_gap, 60)] {
        let outliers = network.equivalent_model(tanh).unwrap().outliers(300);
        assert_eq!(outliers.len(), 1);
        assert_agrees(real_eigenvalue(&network, above), outliers[0]);
    }
}

#[test]
fn the_solver_runs_to_depth_fifty() {
    // Without biases ReLU keeps the norms, and the correlation follows the arc-cosine map of Cho and Saul.
    let network =
        Network::new(Data::gaussian(100, 100).unwrap(), vec![Layer::new(400).weight_variance(2.0); 50]).unwrap();
    let next =
        |rho: f64, _| ((1.0 - rho * rho).sqrt() + rho * (std::f64::consts::PI - rho.acos())) / std::f64::consts::PI;
    let law = network.equivalent_model(relu).unwrap().law();
    near(law.mean(), 1.0 - (0..50).fold(0.0, next), 1e-5);
    assert!(law.pdf(law.quantile(0.5)) > 0.0);
}

#[test]
fn one_plain_layer_is_random_features() {
    let data = Data::gaussian(300, 200).unwrap();
    let of_features = RandomFeatures::new(data.clone(), 500).unwrap().equivalent_model(relu).unwrap().law();
    // So small a bias changes nothing, but takes the general solver.
    for bias in [0.0, 1e-12] {
        let network = Network::new(data.clone(), [Layer::new(500).bias_variance(bias)]).unwrap();
        assert!(network.equivalent_model(relu).unwrap().law().ks_distance(&of_features) < 1e-7);
    }

    let network = Network::new(data, [Layer::new(500).weight_variance(4.0)]).unwrap();
    let model = network.equivalent_model(tanh).unwrap();
    let twin = network.sample_twin(&model, &mut rng(1)).unwrap();
    assert!(twin.spectrum().unwrap().ks_distance(&model.law()) < 0.03);
}

#[test]
fn the_tangent_kernel_is_the_gram_matrix_of_the_gradients() {
    // Its mean over the weights is known for one hidden ReLU layer (Jacot, Gabriel and Hongler), here at orthogonal rows.
    let rows = Array2::from_diag_elem(2, 2f64.sqrt());
    let layer = Layer::new(50).weight_variance(2.0).bias_variance(2.0);
    let readout = Layer::new(1).weight_variance(3.0).bias_variance(0.5);
    let tangent =
        Network::new(Data::from_rows(&rows).unwrap(), [layer]).unwrap().tangent_kernel(step, readout).unwrap();
    let mut rng = rng(1);
    let draws: Vec<_> = (0..400).map(|_| tangent.sample_nonlinear(relu, &mut rng).unwrap()).collect();

    // The inputs have variance 4 and correlation ½, so both fire a third of the time.
    let of_outputs = 4.0 * (0.75f64.sqrt() / std::f64::consts::TAU + 1.0 / 6.0);
    assert_agrees(
        Estimate::from_draws(draws.iter().map(|kernel| kernel[[0, 1]])),
        0.5 + 3.0 * (of_outputs + 2.0 / 3.0),
    );
    assert_agrees(Estimate::from_draws(draws.iter().map(|kernel| kernel[[0, 0]])), 0.5 + 3.0 * (2.0 + 4.0 / 2.0));
}

#[test]
fn tangent_kernels_match_real_networks() {
    for (seed, name) in (0..).zip(["relu", "tanh", "gelu", "relu"]) {
        let (sigma, derivative) = with_derivative(name);
        let network = network(500, 1 + seed as usize % 3, &mut rng(100 + seed)).unwrap();
        let tangent = network.value.tangent_kernel(derivative, Layer::new(1).bias_variance(0.1)).unwrap();
        let model = tangent.equivalent_model(sigma).unwrap_or_else(|error| panic!("{}: {error}", network.name));
        let distance = shape_distance(&tangent, sigma, &model, &model.law());
        assert!(distance < 0.08, "{distance} for {name} on {}", network.name);
        let conjugate = network.value.equivalent_model(sigma).unwrap().law();
        assert!(shape_distance(&tangent, sigma, &model, &conjugate) > 0.08);
    }
}

#[test]
fn given_rows_follow_their_drawn_layers() {
    // Clusters with unequal norms, which the law of white data does not describe.
    let mut rng = rng(1);
    let mut normal = |shape| Array2::from_shape_simple_fn(shape, || rng.sample::<f64, _>(rand_distr::StandardNormal));
    let centres = normal((6, 60));
    let rows = normal((240, 60)) * normal((240, 1)).mapv(|z| (0.2 * z).exp())
        + centres.select(Axis(0), &[0, 1, 2, 3, 4, 5].repeat(40));
    let rows = &rows - &rows.mean_axis(Axis(0)).unwrap();

    let fourier = Layer::new(400).weight_variance(0.3).activation(f64::cos).uniform_phase();
    for layers in [vec![Layer::new(480).weight_variance(2.0).bias_variance(0.1); 3], vec![fourier]] {
        let network = Network::new(Data::from_rows(&rows).unwrap(), layers.clone()).unwrap();
        let model = network.equivalent_model(relu).unwrap();
        let bulk = model.bulk(&gep::simulate(relu).on(&network).trials(16).run().unwrap());
        assert!(bulk.ks_distance(&model.law()) < 0.04, "{}", bulk.ks_distance(&model.law()));
        let white = Network::new(Data::gaussian(240, 60).unwrap(), layers).unwrap();
        assert!(bulk.ks_distance(&white.equivalent_model(relu).unwrap().law()) > 0.04);
    }
}

#[test]
fn the_finite_law_follows_few_inputs() {
    let network = Network::new(Data::gaussian(300, 30).unwrap(), vec![Layer::new(600).bias_variance(0.2); 2]).unwrap();
    let model = network.equivalent_model(relu).unwrap();
    let bulk = model.bulk(&gep::simulate(relu).on(&network).trials(16).run().unwrap());
    assert!(bulk.ks_distance(&network.finite_law(relu).unwrap()) < 0.03);
    assert!(bulk.ks_distance(&model.law()) > 0.06);
}

#[test]
fn the_checker_refutes_the_averaged_chain() {
    let network = Network::new(Data::gaussian(500, 500).unwrap(), [Layer::new(1000).bias_variance(1.0)]).unwrap();
    assert_eq!(check(relu).on(&network).run().unwrap().verdict(), Verdict::Equivalent);
    let averaged = network.averaged_law(relu).unwrap();
    assert_eq!(check(relu).on(&network).against(averaged).run().unwrap().verdict(), Verdict::NotEquivalent);
}

#[test]
fn a_bulk_that_no_draw_shows_is_not_refuted() {
    let network = |layer| Network::new(Data::gaussian(300, 300).unwrap(), [layer]).unwrap();

    let biased = network(Layer::new(300).bias_variance(1.0));
    let of_constant = check(|_| 1.0).on(&biased).sizes([128, 256]).budget(3.0).run().unwrap();
    assert_eq!(of_constant.verdict(), Verdict::Inconclusive, "{of_constant}");

    let saturated = network(Layer::new(300).weight_variance(1e4));
    let tangent = saturated.tangent_kernel(with_derivative("tanh").1, Layer::new(1)).unwrap();
    let of_tangent = check(tanh).on(&tangent).sizes([128, 256]).budget(3.0).run().unwrap();
    assert_eq!(of_tangent.verdict(), Verdict::Inconclusive, "{of_tangent}");
}

#[test]
fn bad_networks_are_refused() {
    let data = Data::gaussian(30, 20).unwrap();
    let new = |layers: Vec<Layer>| Network::new(data.clone(), layers);
    fails!(new(vec![]), Error::Empty { .. });
    fails!(new(vec![Layer::new(0)]), Error::Empty { .. });
    fails!(new(vec![Layer::new(5).weight_variance(0.0)]), Error::InvalidParameter { .. });
    fails!(new(vec![Layer::new(5).bias_variance(f64::NAN)]), Error::InvalidParameter { .. });
    fails!(Network::new(data.clone(), std::iter::repeat(Layer::new(5))), Error::LimitExceeded { .. });
    fails!(new(vec![Layer::new(5).uniform_phase()]).unwrap().equivalent_model(relu), Error::Unsupported { .. });
    fails!(
        new(vec![Layer::new(5).weight_variance(0.01).bias_variance(1.0); 20]).unwrap().equivalent_model(tanh),
        Error::Unsupported { .. }
    );

    let network = new(vec![Layer::new(40); 2]).unwrap();
    fails!(network.up_to(3), Error::LimitExceeded { .. });
    fails!(network.tangent_kernel(step, Layer::new(2)), Error::SizeMismatch { .. });
    fails!(
        new(vec![Layer::new(5).activation(tanh)]).unwrap().tangent_kernel(step, Layer::new(1)),
        Error::Unsupported { .. }
    );
    let wrong: [(Function, Function); 5] = [
        (gelu, step),
        (relu, |x| 1.01 * step(x)),
        (relu, |_| 0.5),
        (gep::activation::sign, |_| 0.0),
        (|x| (30.0 * x).sin(), |x| (30.0 * x).cos()),
    ];
    for (sigma, derivative) in wrong {
        let tangent = network.tangent_kernel(derivative, Layer::new(1)).unwrap();
        fails!(tangent.equivalent_model(sigma), Error::WrongDerivative { .. });
        fails!(tangent.sample_nonlinear(sigma, &mut rng(1)), Error::WrongDerivative { .. });
    }
}

#[test]
fn a_derivative_is_judged_wherever_the_inputs_fall() {
    let model = |layer: Layer, sigma: Function, derivative: Function| {
        let network = Network::new(Data::gaussian(30, 30).unwrap(), [layer]).unwrap();
        network.tangent_kernel(derivative, Layer::new(1)).unwrap().equivalent_model(sigma)
    };
    let with_phase = Layer::new(30).weight_variance(1e-4).uniform_phase();
    fails!(model(with_phase, f64::sin, |x| 1.0 - 0.5 * x * x), Error::WrongDerivative { .. });

    // Neither rounding nor a difference quotient at a kink makes a derivative wrong.
    model(Layer::new(30), |x| 1e6 + tanh(x), with_derivative("tanh").1).unwrap();
    model(Layer::new(30), relu, |x| (relu(x + 1e-6) - relu(x)) / 1e-6).unwrap();
}

#[test]
fn a_critical_layer_has_the_closed_forms_of_the_sine() {
    // E cos² h = (1 + e^(−2q))/2, and E sin² h is the rest of 1.
    let mut rng = rng(1);
    for _ in 0..20 {
        let variance = 10.0_f64.powf(rng.random_range(-2.0..1.0));
        let slope = 0.5 * (1.0 + (-2.0 * variance).exp());
        let (weights, biases) = Layer::critical(10, f64::sin, f64::cos, variance).unwrap().variances();
        all_close(&[weights, biases], &[slope.recip(), variance - (1.0 - slope) / slope], 1e-13);
    }
    fails!(Layer::critical(10, f64::sin, f64::sin, 1.0), Error::WrongDerivative { .. });
    fails!(Layer::critical(10, |x| x + 1.0, |_| 1.0, 1.0), Error::InvalidParameter { .. });
    fails!(Layer::critical(10, |_| 0.0, |_| 0.0, 1.0), Error::InvalidParameter { .. });
    fails!(Layer::critical(10, relu, step, 0.0), Error::InvalidParameter { .. });
}

#[test]
fn the_rounding_in_a_saturated_derivative_is_not_resolved() {
    let network = Network::new(Data::gaussian(300, 400).unwrap(), [Layer::new(500).bias_variance(9.0)]).unwrap();
    let law_and_calls = |derivative: Function| {
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        let counted = move |x| {
            counter.fetch_add(1, Ordering::Relaxed);
            derivative(x)
        };
        let model = network.tangent_kernel(counted, Layer::new(1)).unwrap().equivalent_model(f64::tanh).unwrap();
        (model.law(), calls.load(Ordering::Relaxed))
    };

    let (exact, exact_calls) = law_and_calls(|x| x.cosh().powi(-2));
    let (rounded, rounded_calls) = law_and_calls(|x| 1.0 - x.tanh().powi(2));
    assert!(rounded.ks_distance(&exact) < 1e-7);
    assert!(rounded_calls < 2 * exact_calls, "{rounded_calls} calls against {exact_calls}");
}

#[test]
fn a_guarded_pole_of_the_derivative_changes_nothing() {
    let network = Network::new(Data::gaussian(300, 400).unwrap(), [Layer::new(500)]).unwrap();
    let mean = |guard: f64| {
        let tangent = network.tangent_kernel(move |x| 0.8 * x.abs().max(guard).powf(-0.2), Layer::new(1)).unwrap();
        tangent.equivalent_model(|x| x.signum() * x.abs().powf(0.8)).unwrap().law().mean()
    };
    // The mean is E σ² + E σ′², and E|x|ᵖ = 2^(p/2)·Γ((p + 1)/2)/√π.
    let moment = |p: f64| 2.0_f64.powf(0.5 * p) * libm::tgamma(0.5 * (p + 1.0)) / std::f64::consts::PI.sqrt();
    for guard in [0.0, 1e-25, 1e-300] {
        close(mean(guard), moment(1.6) + 0.64 * moment(-0.4), 1e-6);
    }
}
