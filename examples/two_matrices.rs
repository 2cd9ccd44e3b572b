//! Three functions of the same two matrices, whose eigenvalues are ±1 and ±3. Writes `two_matrices.svg`.

use gep::plot;
use gep::setting::{Invariant, Pair};

fn panel(pair: &Pair, title: &str, sigma: fn(f64, f64) -> f64) -> gep::Result<plot::Figure> {
    let model = pair.equivalent_model(sigma)?;
    let esd = pair.simulate(sigma).trials(4).seed(1).run()?;

    let distance = model.bulk(&esd).ks_distance(&model.law());
    println!("{title}: {model:.3}; Kolmogorov distance {distance:.4}");
    assert!(distance < 0.03);

    Ok(plot::model(&esd, &model)?.title(title))
}

fn main() -> gep::Result<()> {
    let first = Invariant::new(&[-1.0, 1.0].repeat(500))?;
    let second = Invariant::new(&[-3.0, 3.0].repeat(500))?;
    let pair = Pair::new(first, second)?;

    let maximum = panel(&pair, "max(x, y)", f64::max)?;
    let sum = panel(&pair, "y + 2·tanh(x)", |x, y| y + 2.0 * x.tanh())?;
    let product = panel(&pair, "x·y", |x, y| x * y)?;
    maximum.beside(sum).beside(product).save("two_matrices.svg")
}
