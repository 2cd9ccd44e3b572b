//! A simulation, a check and a Lanczos density, each shared among MPI ranks.
//!
//! ```text
//! cargo build --release --features mpi --example cluster
//! RAYON_NUM_THREADS=1 mpirun -n 2 target/release/examples/cluster [SIZE]
//! ```

use std::error::Error;
use std::time::Instant;

use gep::mpi::{self, Threading, topology::Communicator};
use gep::{Goe, Streamed, activation::tanh, lanczos, prelude::*, rand::rngs::ChaCha8Rng};

const DEFAULT_SIZE: usize = 1024;
const TRIALS: usize = 256;
/// The matrix that is never stored is this many times larger.
const STREAMED_FACTOR: usize = 12;

fn main() -> Result<(), Box<dyn Error>> {
    let size = std::env::args().nth(1).map_or(Ok(DEFAULT_SIZE), |text| text.parse())?;

    // Only this thread calls MPI.
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).ok_or("MPI has started already")?;
    let world = universe.world();
    let say = |start: Instant, text: String| {
        if world.rank() == 0 {
            println!("{text}\n  in {:.2?}\n", start.elapsed());
        }
    };
    let law = gep::equivalent_model(tanh)?.law();

    let start = Instant::now();
    let esd = gep::simulate(tanh).on(Goe::new(size)?).trials(TRIALS).across(&world).run()?;
    say(start, format!("{TRIALS} spectra on {} ranks are {:.5} from the law", world.size(), esd.ks_distance(&law)));

    let start = Instant::now();
    let report = gep::check(tanh).sizes([size]).trials(TRIALS / 4).across(&world).run()?;
    say(start, report.to_string());

    let start = Instant::now();
    let matrix = Streamed::goe(STREAMED_FACTOR * size, tanh, &mut ChaCha8Rng::seed_from_u64(1))?;
    let density = lanczos::density(&matrix).probes(8).steps(20).across(&world).run()?;
    say(start, format!("The density at N = {} is {:.5} from the law", matrix.size(), density.ks_distance(&law)));
    Ok(())
}
