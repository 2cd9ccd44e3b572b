//! From SVG to PDF and PNG, with the fonts of the machine.

use std::io;
use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::Database;
use resvg::usvg::{Group, Node, Options, Tree};

/// The first of these that is installed sets the text, or else any font. The others supply what it lacks.
const FAMILIES: [&str; 5] = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Noto Sans"];
/// SVG's own number of pixels to the inch.
const PIXELS_PER_INCH: f32 = 96.0;
/// A PNG has this many dots along a pixel, which is above the 300 to the inch that journals ask for.
const DOTS_PER_PIXEL: u32 = 4;
/// A PNG of this many dots takes 1 GB while it is drawn.
const MAX_DOTS: u64 = 1 << 28;

static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();

    let installed: Vec<&str> = fonts.faces().flat_map(|face| &face.families).map(|(name, _)| name.as_str()).collect();
    let preferred = FAMILIES.into_iter().find(|family| installed.contains(family));
    if let Some(family) = preferred.or(installed.first().copied()).map(str::to_owned) {
        fonts.set_sans_serif_family(family);
    }
    Arc::new(fonts)
});

pub(super) fn pdf(svg: &str) -> io::Result<Vec<u8>> {
    let page = svg2pdf::PageOptions { dpi: PIXELS_PER_INCH };
    let pdf = svg2pdf::to_pdf(&typeset(svg, &FONTS)?, svg2pdf::ConversionOptions::default(), page);
    pdf.map_err(|error| io::Error::other(error.to_string()))
}

pub(super) fn png(svg: &str) -> io::Result<Vec<u8>> {
    let tree = typeset(svg, &FONTS)?;
    let size = tree.size().to_int_size();
    let width = size.width().saturating_mul(DOTS_PER_PIXEL);
    let height = size.height().saturating_mul(DOTS_PER_PIXEL);

    let image = if u64::from(width) * u64::from(height) <= MAX_DOTS { Pixmap::new(width, height) } else { None };
    let too_large = || io::Error::other(format!("{width} × {height} dots are too many; save a PDF or an SVG"));
    let mut image = image.ok_or_else(too_large)?;

    let scale = DOTS_PER_PIXEL as f32;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut image.as_mut());
    image.encode_png().map_err(io::Error::other)
}

/// The figure with its text set. usvg would drop text that has no font, so that is an error here.
fn typeset(svg: &str, fonts: &Arc<Database>) -> io::Result<Tree> {
    let no_font = |message: String| Err(io::Error::new(io::ErrorKind::NotFound, message));
    if fonts.is_empty() {
        return no_font("no font is installed; install one, such as Debian's fonts-dejavu-core, or save an SVG".into());
    }
    let options = Options { fontdb: Arc::clone(fonts), ..Options::default() };
    let tree = Tree::from_str(svg, &options).map_err(io::Error::other)?;

    match missing_glyph(tree.root()) {
        Some(text) => no_font(format!("no installed font can set {text:?}; install one that can, or save an SVG")),
        None => Ok(tree),
    }
}

/// The first text that holds a character which no font has. Such a character gets glyph 0.
fn missing_glyph(group: &Group) -> Option<String> {
    group.children().iter().find_map(|node| match node {
        Node::Group(inner) => missing_glyph(inner),
        Node::Text(text) => {
            let mut glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
            glyphs.any(|glyph| glyph.id.0 == 0).then(|| text.chunks().iter().map(|chunk| chunk.text()).collect())
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::{Series, curves};

    #[test]
    fn a_machine_without_fonts_is_an_error() {
        let error = typeset(&curves("x", "y", []).to_svg(), &Arc::new(Database::new())).unwrap_err();
        assert!(error.to_string().contains("no font is installed"));
    }

    /// The widths that place the legend are estimates. Here real glyphs are measured.
    #[test]
    fn all_text_is_set_within_the_figure() {
        fn texts(group: &Group) -> Vec<resvg::usvg::Rect> {
            let of_node = |node: &Node| match node {
                Node::Group(inner) => texts(inner),
                Node::Text(text) => vec![text.abs_bounding_box()],
                _ => Vec::new(),
            };
            group.children().iter().flat_map(of_node).collect()
        }

        for character in ('!'..='~').chain("αβσωλ−√∞".chars()) {
            let label = character.to_string().repeat(120);
            let svg = curves(&label, "y", [Series::curve(&label, [(0.0, 0.0), (1e6, 1.0)])]).title(&label).to_svg();
            let tree = typeset(&svg, &FONTS).unwrap();

            let boxes = texts(tree.root());
            assert_eq!(boxes.len(), svg.matches("<text").count());
            assert!(boxes.iter().all(|text| text.left() >= 0.0 && text.right() <= tree.size().width()), "{character}");
        }
    }
}
