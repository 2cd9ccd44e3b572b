//! Expected kernels, extreme eigenvalues, rotations and features. `matrices.py` has the peers.

use gep::activation::relu;
use gep::ndarray::s;
use gep::setting::{Data, Inputs, Invariant, RandomFeatures};
use gep::{Haar, lanczos, prelude::*};
use serde_json::json;

use crate::peer::{Peer, Result};
use crate::row::{Row, grid, normal_rows};
use crate::{mean_square, on_goe, rng, share};

pub fn run(peer: &mut Peer) -> Result<()> {
    expected_kernels(peer, "relu", relu)?;
    expected_kernels(peer, "erf", libm::erf)?;
    largest_eigenvalues(peer)?;
    rotations(peer)?;
    features(peer)
}

fn expected_kernels(peer: &mut Peer, label: &str, sigma: impl Fn(f64) -> f64 + Sync + Copy) -> Result<()> {
    for (samples, inputs) in [(300, 100), (3000, 784)] {
        let name = format!("`expected_kernel` of {label}, {samples} × {inputs} rows");
        if !peer.wants(&name) {
            continue;
        }

        // The rows' lengths differ by up to a factor of 3, as those of images do.
        let mut rows = normal_rows(samples, inputs);
        rows.rows_mut().into_iter().zip(grid(0.5, 1.5, samples)).for_each(|(mut row, length)| row *= length);
        let features = RandomFeatures::new(Data::from_rows(&rows)?, 1)?;

        let row =
            Row { name, job: "expected_kernel", arguments: json!([share(rows.view())?, label]), tolerance: 1e-10 };
        row.race(peer, || features.expected_kernel(sigma), |kernel| kernel.view().row(samples - 1).to_vec())?;
    }
    Ok(())
}

fn largest_eigenvalues(peer: &mut Peer) -> Result<()> {
    // A user who knows BLAS gives `eigsh` a product that reads one triangle.
    for (size, by_triangle) in [(200, false), (2000, false), (2000, true)] {
        let against = if by_triangle { ", against `dsymv`" } else { "" };
        let name = format!("the five largest eigenvalues of a GOE, N = {size}{against}");
        on_goe(size, |matrix, path| {
            let row = Row { name, job: "largest", arguments: json!([path, 5, by_triangle]), tolerance: 1e-12 };
            row.race(peer, || lanczos::largest(matrix, 5), |top| top.eigenvalues().to_vec())
        })?;
    }
    Ok(())
}

/// The two sides draw different rotations, so what a rotation keeps is compared.
fn rotations(peer: &mut Peer) -> Result<()> {
    for size in [50, 2000] {
        let row =
            Row { name: format!("a Haar matrix, N = {size}"), job: "haar", arguments: json!([size]), tolerance: 1e-12 };
        let haar = Haar::new(size)?;
        row.race(peer, || haar.try_sample(&mut rng()), |q| q.dot(&q.row(0)).to_vec()[..2].to_vec())?;

        let eigenvalues = grid(0.0, 1.0, size);
        let invariant = Invariant::new(&eigenvalues)?;
        let name = format!("an invariant draw, N = {size}");
        let trace = |inputs: &Inputs| match inputs {
            Inputs::ZeroDiagonal(matrix) => vec![matrix.view().diag().sum()],
            _ => Vec::new(),
        };
        let row = Row { name, job: "invariant", arguments: json!([eigenvalues]), tolerance: 1e-9 };
        row.race(peer, || invariant.inputs(size, &mut rng()), trace)?;
    }
    Ok(())
}

/// The mean square of ReLU's features is ½, and scatters by about 1/√(samples·inputs).
fn features(peer: &mut Peer) -> Result<()> {
    for (samples, inputs, width) in [(100, 50, 200), (2000, 1000, 4000)] {
        let features = RandomFeatures::new(Data::gaussian(samples, inputs)?, width)?;
        let row = Row {
            name: format!("a draw of features, n, d, p = {samples}, {inputs}, {width}"),
            job: "features",
            arguments: json!([samples, inputs, width]),
            tolerance: 0.08,
        };
        let last_rows = s![-20.., ..];
        row.race(
            peer,
            || features.sample_features(relu, &mut rng()),
            |drawn| vec![mean_square(drawn.slice(last_rows).iter())],
        )?;
    }
    Ok(())
}
