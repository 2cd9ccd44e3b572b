//! Figures and reports in an evcxr notebook, which calls a method `evcxr_display` and reads what it prints.

use super::figure::Figure;
use super::text;
use crate::check::Report;

impl Figure {
    /// Shows the figure in an [evcxr](https://github.com/evcxr/evcxr) notebook, which calls this for a cell's last value.
    /// If an option was invalid, its error is shown above the figure.
    pub fn evcxr_display(&self) {
        println!("{}", content(&self.html()));
    }

    fn html(&self) -> String {
        let fault = self.validate().err().map(|error| preformatted(&error.to_string()));
        fault.unwrap_or_default() + &self.to_svg()
    }
}

impl Report {
    /// Shows the report's table and its [figure](super::report()) in an [evcxr](https://github.com/evcxr/evcxr) notebook,
    /// which calls this for a cell's last value. It needs the feature `plot`.
    pub fn evcxr_display(&self) {
        println!("{}", content(&self.html()));
    }

    fn html(&self) -> String {
        // A report without trials has no figure.
        let figure = super::report(self).map(|figure| figure.to_svg());
        preformatted(&self.to_string()) + &figure.unwrap_or_default()
    }
}

/// evcxr reads lines. The content takes just one, so that no label can pass for the line that ends it.
fn content(html: &str) -> String {
    format!("EVCXR_BEGIN_CONTENT text/html\n<div>{}</div>\nEVCXR_END_CONTENT", text::printable(html))
}

fn preformatted(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<pre>{}</pre>", escaped.replace('\n', "&#10;"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of the first element of each of two kinds, in what a notebook would show.
    fn shown(html: &str) -> [Option<String>; 2] {
        let printed = content(html);
        let ["EVCXR_BEGIN_CONTENT text/html", body, "EVCXR_END_CONTENT"] = printed.lines().collect::<Vec<_>>()[..]
        else {
            panic!("{printed}");
        };
        let document = roxmltree::Document::parse(body).unwrap();
        let first = |tag: &str| document.descendants().find(|node| node.has_tag_name(tag));
        ["pre", "text"].map(|tag| Some(first(tag)?.text()?.trim().to_owned()))
    }

    #[test]
    fn a_notebook_gets_one_block_of_html() {
        let figure = crate::plot::curves("x", "y", []).title("EVCXR_END_CONTENT");
        assert_eq!(shown(&figure.html()), [None, Some("EVCXR_END_CONTENT".to_owned())]);
        assert!(shown(&figure.x_range(2.0..1.0).html())[0].is_some());
        assert_eq!(shown(&preformatted("<b>a\n&b"))[0].as_deref(), Some("<b>a\n&b"));

        let report = crate::check(f64::tanh).sizes([32]).trials(3).tolerance(0.9).run().unwrap();
        let [table, title] = shown(&report.html());
        assert_eq!(table, Some(report.to_string()));
        assert!(title.unwrap().contains("N = 32"));
    }
}
