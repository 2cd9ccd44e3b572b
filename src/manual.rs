//! The manual: methods, measured accuracy and worked examples, one page a topic.
//!
//! Start with [`conventions`] and [`recipes`]. These modules exist in the documentation only. They show the pages of the
//! folder `docs`, whose figures and links to each other need JavaScript here.

/// One page of `docs` as a module, which also makes doctests of its snippets.
///
/// Rustdoc copies no files and leaves relative links as they are. So each figure's source follows the page, as inert
/// data, and `manual.js` points the page's images at those and its links at the other modules.
macro_rules! page {
    ($(#[$attribute:meta])* $name:ident = $file:literal $(, figures: $($figure:literal),+)?) => {
        $(#[$attribute])*
        #[doc = ""]
        #[doc = include_str!(concat!("../docs/", $file))]
        $($(
            #[doc = concat!("\n<script type=\"image/svg+xml\" id=\"figures/", $figure, ".svg\">")]
            #[doc = include_str!(concat!("../docs/figures/", $figure, ".svg"))]
            #[doc = "</script>"]
        )+)?
        #[doc = concat!("\n<script>\n", include_str!("manual.js"), "</script>")]
        pub mod $name {}
    };
}

page! {
    /// The errors and limits of each computation.
    accuracy = "accuracy.md"
}
page! {
    /// Modules, tests and benchmarks.
    architecture = "architecture.md"
}
page! {
    /// LAPACK, the fallback, threads and Cargo features.
    backends = "backends.md"
}
page! {
    /// How a verdict is reached, and how often it is right.
    checker = "checker.md", figures: "refutation"
}
page! {
    /// Trials and products shared through MPI. They need the `mpi` feature.
    #[cfg(any(feature = "mpi", not(doctest)))]
    cluster = "cluster.md"
}
page! {
    /// Scalings, signs, seeds, the names that papers use, and stored spectra.
    conventions = "conventions.md"
}
page! {
    /// Your own setting, law or experiment.
    extending = "extending.md"
}
page! {
    /// Ranges, labels, styles and files. They need the `plot` feature.
    #[cfg(feature = "plot")]
    figures = "figures.md"
}
page! {
    /// Laws at your own size, and a p-value for the largest eigenvalue.
    finite_size = "finite-size.md", figures: "finite_size", "edge"
}
page! {
    /// Test errors for four losses, on random data and on your own rows and labels.
    learning = "learning.md", figures: "classification", "double_descent", "own_labels"
}
page! {
    /// Conjugate and tangent kernels of deep networks, with biases.
    networks = "networks.md", figures: "depth"
}
page! {
    /// The usual NumPy scripts, translated.
    numpy = "numpy.md"
}
page! {
    /// Functions such as max(X, Y) of two independent invariant matrices.
    pairs = "pairs.md", figures: "two_matrices"
}
page! {
    /// Timings beside NumPy, and sizes that do not fit in memory.
    performance = "performance.md", figures: "large_n"
}
page! {
    /// Blocks with their own mean and variance, and stochastic block models.
    profiles = "profiles.md", figures: "block_model"
}
page! {
    /// Five well-known results, redone in a few lines each.
    recipes = "recipes.md"
}
page! {
    /// Invariant, kernel, feature and spiked models, and your own data.
    settings = "settings.md", figures: "invariant", "random_features", "own_data", "spiked"
}
page! {
    /// Why the principle holds, and what it does not say.
    theory = "theory.md", figures: "expansion", "entrywise_vs_spectral"
}
