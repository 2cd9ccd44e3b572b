//! The spectra of two random graphs: one with three communities, and one with a few hubs. Writes `block_model.svg`.

use gep::{Result, ndarray::array, plot, prelude::*, setting::Profile};

const SIZE: usize = 1000;

/// The adjacency matrix over √N, against its law and its outliers.
fn panel(graph: &Profile, title: &str) -> Result<plot::Figure> {
    let adjacency = |edge: f64| edge;
    let model = graph.equivalent_model(adjacency)?;
    let esd = gep::simulate(adjacency).on(graph).trials(8).run()?;

    let law = model.law();
    let distance = model.bulk(&esd).ks_distance(&law);
    println!("{title}: bands {:.3?}, outliers {:.3?}", law.bands(), model.outliers(SIZE));
    println!("Kolmogorov distance {distance:.4}");
    assert!(distance < 0.01);

    Ok(plot::model(&esd, &model)?.title(title))
}

fn main() -> Result<()> {
    // One outlier stands for the mean degree, and the other two reveal the communities.
    let probabilities = array![[0.20, 0.03, 0.02], [0.03, 0.14, 0.02], [0.02, 0.02, 0.08]];
    let communities = Profile::block_model(SIZE, &[0.2, 0.3, 0.5], &probabilities)?;

    // The hubs' rows have far more variance than the others, which splits two bands off the bulk.
    let hubs = Profile::block_model(SIZE, &[0.06, 0.94], &array![[0.3, 0.3], [0.3, 0.02]])?;

    panel(&communities, "Three communities")?
        .beside(panel(&hubs, "60 hubs among 1000 vertices")?)
        .save("block_model.svg")
}
