//! The promises of the `mpi` feature. `.ci/cluster` runs this program under `mpirun`, and `cargo test` as a single rank.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use gep::activation::{relu, tanh};
use gep::check::Reason;
use gep::learning::{Learner, Loss, Target};
use gep::mpi::topology::{Color, Communicator, SimpleCommunicator};
use gep::mpi::{self, Threading};
use gep::ndarray::array;
use gep::rand::{RngExt, rngs::ChaCha8Rng};
use gep::setting::{Data, InnerProductKernel, Invariant, Layer, Network, Pair, Profile, RandomFeatures};
use gep::{EquivalentModel, Error, Goe, Precision, Progress, Streamed, lanczos, prelude::*};

type World = SimpleCommunicator;

fn main() {
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).unwrap();
    let world = universe.world();

    // Another MPI's launcher would start several worlds of one rank.
    assert_eq!(world.size(), std::env::var("GEP_RANKS").map_or(1, |ranks| ranks.parse().unwrap()));
    rayon::ThreadPoolBuilder::new().num_threads(1 + world.rank() as usize).build_global().unwrap();

    let tests: [fn(&World); 8] = [
        spectra_are_those_of_one_process,
        reports_are_those_of_one_process,
        the_ranks_share_the_work,
        densities_agree_to_rounding,
        a_failure_ends_the_call_everywhere,
        a_cancellation_ends_the_call_everywhere,
        ranks_that_disagree_get_an_error,
        any_communicator_serves,
    ];
    for (index, test) in tests.into_iter().enumerate() {
        // A failed assertion would leave the other ranks waiting.
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&world))).is_err() {
            eprintln!("test {index} failed on rank {}", world.rank());
            world.abort(1);
        }
    }
    println!("rank {} of {} passed {} tests", world.rank(), world.size(), tests.len());
}

/// It tells apart any two numbers, and shows the private fields too.
fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn is_last(world: &World) -> bool {
    world.rank() == world.size() - 1
}

fn settings(size: usize) -> Vec<Box<dyn Setting>> {
    let data = || Data::gaussian(size, size).unwrap();
    vec![
        Box::new(Goe::new(size).unwrap()),
        Box::new(Invariant::new(&[-1.0, 1.0].repeat(size / 2)).unwrap()),
        Box::new(InnerProductKernel::new(data()).unwrap()),
        Box::new(RandomFeatures::new(data(), size / 2).unwrap()),
        Box::new(Network::new(data(), [Layer::new(size), Layer::new(size)]).unwrap()),
        Box::new(Profile::block_model(size, &[0.3, 0.7], &array![[0.5, 0.1], [0.1, 0.3]]).unwrap()),
        Box::new(RandomFeatures::new(Data::from_rows(&goe(size).into_array()).unwrap(), size).unwrap()),
    ]
}

fn goe(size: usize) -> gep::Symmetric {
    Goe::new(size).unwrap().sample(&mut ChaCha8Rng::seed_from_u64(0))
}

fn spectra_are_those_of_one_process(world: &World) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for trials in [1, 2, 5, 53] {
        for setting in settings(rng.random_range(10..150)) {
            let seed = rng.random();
            let precision = if rng.random() { Precision::Single } else { Precision::Double };
            let simulation = || gep::simulate(relu).on(&setting).trials(trials).seed(seed).precision(precision);
            assert_eq!(json(&simulation().across(world).run().unwrap()), json(&simulation().run().unwrap()));
        }
    }

    let pair = Pair::new(Goe::new(40).unwrap(), Goe::new(40).unwrap()).unwrap();
    assert_eq!(pair.simulate(f64::max).across(world).run().unwrap(), pair.simulate(f64::max).run().unwrap());
}

fn reports_are_those_of_one_process(world: &World) {
    for (seed, setting) in settings(100).into_iter().enumerate() {
        let check = || gep::check(tanh).on(&setting).seed(seed as u64).sizes([128]).trials(2).budget(0.3);
        let shared = check().across(world).run().unwrap();
        assert!(!shared.steps().is_empty());
        assert_eq!(json(&shared), json(&check().run().unwrap()));
    }
    // The budget allows only the first trials, of which the first rank of three gets none.
    let features = RandomFeatures::new(Data::gaussian(100, 77).unwrap(), 171).unwrap();
    let check = || gep::check(relu).on(&features).sizes([128, 130]).trials(2).budget(0.04);
    let shared = check().across(world).run().unwrap();
    assert!(!shared.statistics().is_empty());
    assert_eq!(json(&shared), json(&check().run().unwrap()));

    assert_eq!(json(&gep::check(tanh).across(world).run().unwrap()), json(&gep::check(tanh).run().unwrap()));
}

fn the_ranks_share_the_work(world: &World) {
    let calls = AtomicUsize::new(0);
    let counted = |x: f64| {
        calls.fetch_add(1, Ordering::Relaxed);
        x
    };

    // Rank r has r + 1 threads.
    let ranks = world.size() as usize;
    let trials = 6 * ranks * (ranks + 1);
    let mut reports = Vec::new();
    let note = |progress: Progress| {
        reports.push((progress.done, progress.total));
        ControlFlow::Continue(())
    };
    gep::simulate(counted).on(Goe::new(4).unwrap()).trials(trials).progress(note).across(world).run().unwrap();
    assert_eq!(calls.swap(0, Ordering::Relaxed), 12 * (1 + world.rank() as usize) * 10);
    assert_eq!(reports.last(), Some(&(trials, trials)));

    let size = 2000;
    let matrix = Streamed::goe(size, counted, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    lanczos::density(&matrix).probes(2).steps(1).across(world).run().unwrap();
    let share = calls.into_inner() as f64 / (size * (size + 1) / 2) as f64;
    assert!((share * ranks as f64 - 1.0).abs() < 0.1, "{share}");
}

fn densities_agree_to_rounding(world: &World) {
    let agree = |operator: &dyn Operator| {
        let density = || lanczos::density(operator).probes(2).steps(12);
        let shared = density().across(world).run().unwrap();
        let alone = density().run().unwrap();
        for function in [f64::sin, f64::cos] {
            let [shared, alone] = [&shared, &alone].map(|density| density.expectation(function).unwrap().value);
            assert!((shared - alone).abs() < 1e-11);
        }
    };
    for size in [1, 5, 129, 700] {
        agree(&Streamed::goe(size, relu, &mut ChaCha8Rng::seed_from_u64(2)).unwrap());
        agree(&goe(size));
    }
}

/// Each kind of call, with a σ that does `mischief` on the last rank after some calls.
fn calls_with(world: &World, after: usize, mischief: fn() -> f64) -> [gep::Result<()>; 3] {
    let misbehaves = is_last(world);
    let sigma = || {
        let calls = AtomicUsize::new(0);
        move |x: f64| if misbehaves && calls.fetch_add(1, Ordering::Relaxed) >= after { mischief() } else { x }
    };
    let matrix = Streamed::goe(600, sigma(), &mut ChaCha8Rng::seed_from_u64(3)).unwrap();
    [
        gep::simulate(sigma()).on(Goe::new(100).unwrap()).trials(400).across(world).run().map(drop),
        gep::check(sigma()).across(world).run().map(drop),
        lanczos::density(&matrix).across(world).run().map(drop),
    ]
}

fn a_failure_ends_the_call_everywhere(world: &World) {
    // The first fails while a check computes its model, and the second after some batches.
    for after in [0, 300_000] {
        for outcome in calls_with(world, after, || f64::NAN) {
            let error = outcome.unwrap_err();
            assert!(error.to_string().contains("NaN"), "{error}");
            assert_eq!(matches!(error, Error::OnRank { .. }), !is_last(world));
        }
        // This panics without a message on the terminal.
        for outcome in calls_with(world, after, || std::panic::resume_unwind(Box::new("out of cheese"))) {
            let last = world.size() as usize - 1;
            assert!(matches!(outcome, Err(Error::OnRank { rank, cause }) if rank == last && cause.contains("cheese")));
        }
    }

    let trials = if is_last(world) { 0 } else { 4 };
    let error = gep::simulate(tanh).trials(trials).across(world).run().unwrap_err();
    assert!(error.to_string().contains("the number of trials"), "{error}");
}

fn a_cancellation_ends_the_call_everywhere(world: &World) {
    let flow = if is_last(world) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let mut done = 0;
    let note = |progress: Progress| {
        done = progress.done;
        flow
    };
    let esd = gep::simulate(tanh).on(Goe::new(10).unwrap()).trials(1000).progress(note).across(world).run().unwrap();
    assert!(done < 1000 && esd.eigenvalues().len() == 10 * done);

    assert_eq!(gep::check(tanh).progress(|_| flow).across(world).run().unwrap().reason(), Reason::Cancelled);

    let mut steps = 0;
    let note = |progress: Progress| {
        steps = progress.done;
        flow
    };
    lanczos::density(goe(50)).progress(note).across(world).run().unwrap();
    assert_eq!(steps, 1);
}

fn ranks_that_disagree_get_an_error(world: &World) {
    let odd = usize::from(world.rank() == 1);
    let small = Goe::new(20).unwrap();
    let features = RandomFeatures::new(Data::gaussian(20, 20).unwrap(), 10 + odd).unwrap();
    let matrix = |seed: usize| Streamed::goe(50, tanh, &mut ChaCha8Rng::seed_from_u64(seed as u64)).unwrap();
    let claim = EquivalentModel::new(0.0, 0.6, 0.1 + 0.1 * odd as f64).unwrap();
    let of_learner = RandomFeatures::new(Data::gaussian(100, 40 + 40 * odd).unwrap(), 30).unwrap();
    let learner = Learner::new(&of_learner, tanh, Loss::Square, Target::link(tanh)).unwrap();
    let outcomes = [
        gep::simulate(tanh).on(small).seed(odd as u64).across(world).run().map(drop),
        gep::simulate(tanh).on(small).trials(3 + odd).across(world).run().map(drop),
        gep::simulate(tanh).on(Goe::new(20 + odd).unwrap()).across(world).run().map(drop),
        gep::simulate(tanh).on(features).across(world).run().map(drop),
        gep::check(tanh).budget(1.0).seed(odd as u64).across(world).run().map(drop),
        gep::check(tanh).budget(1.0).sizes([64 + odd]).across(world).run().map(drop),
        gep::check(tanh).budget(1.0).against(claim).across(world).run().map(drop),
        gep::check(tanh).on(learner.prediction(0.1).unwrap()).trials(2).across(world).run().map(drop),
        lanczos::density(matrix(odd)).across(world).run().map(drop),
        lanczos::density(matrix(0)).seed(odd as u64).across(world).run().map(drop),
    ];
    for outcome in outcomes {
        assert_eq!(matches!(outcome, Err(Error::RanksDisagree { rank: 1, .. })), world.size() > 1);
    }
}

fn any_communicator_serves(world: &World) {
    let colour = world.rank() % 2;
    let half = world.split_by_color(Color::with_value(colour)).unwrap();
    let simulation = || gep::simulate(tanh).on(Goe::new(30).unwrap()).seed(colour as u64);
    assert_eq!(simulation().across(&half).run().unwrap(), simulation().run().unwrap());
}
