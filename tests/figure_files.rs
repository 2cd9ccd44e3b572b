//! Figures saved as PDF and PNG. These tests need an installed font.

use std::path::{Path, PathBuf};

use gep::plot::{self, Figure, Series, Style};
use gep::{Law, Spectrum};
use resvg::tiny_skia::Pixmap;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A chart of 400 × 300 pixels, with a red line.
fn figure() -> Figure {
    let law = Law::marchenko_pastur(2.0).unwrap();
    let values: Vec<f64> = (0..500).map(|i| law.quantile((f64::from(i) + 0.5) / 500.0)).collect();
    let figure = plot::spectrum(&Spectrum::from_eigenvalues(&values).unwrap(), &[("Marchenko–Pastur", &law)]).unwrap();
    let guide = Series::curve("αX + βZ", [(0.0, 0.1), (6.0, 0.1)]).style(Style::new().colour([255, 0, 0]));
    figure.with(guide).size(400, 300)
}

#[test]
fn a_png_shows_the_lines_and_the_text() {
    let saved = |figure: Figure, name: &str| {
        figure.save(path(name)).unwrap();
        Pixmap::load_png(path(name)).unwrap()
    };
    let image = saved(figure().title("A title"), "titled.png");
    assert_eq!([image.width(), image.height()], [1600, 1200]);

    // The line is 6 dots thick, and crosses more than half of the image.
    let red = image.pixels().iter().filter(|dot| [dot.red(), dot.green(), dot.blue()] == [255, 0, 0]);
    assert!(red.count() > 5 * 800);
    assert!(image != saved(figure(), "untitled.png"));
}

#[test]
fn a_pdf_has_the_size_of_the_figure_and_embeds_its_font() {
    figure().save(path("figure.pdf")).unwrap();
    let bytes = std::fs::read(path("figure.pdf")).unwrap();
    let pdf = String::from_utf8_lossy(&bytes);

    assert!(pdf.starts_with("%PDF-") && pdf.trim_end().ends_with("%%EOF"));
    // A pixel is 3/4 of a point.
    assert!(pdf.contains("/MediaBox [0 0 300 225]"));
    assert!(pdf.contains("/FontFile"));
}

#[test]
fn a_character_that_no_font_has_is_an_error() {
    for name in ["unset.pdf", "unset.png"] {
        // Unicode will never assign this one.
        let error = figure().title("a\u{fdd0}").save(path(name)).unwrap_err();
        assert!(format!("{error:?}").contains("no installed font can set"), "{error:?}");
        assert!(!path(name).exists());
    }
}
