//! The pages of `docs` are all in the API docs, and their links and figures lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

const MANUAL: &str = include_str!("../../src/manual.rs");

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")
}

/// The name and the text of each page.
fn pages() -> Vec<(String, String)> {
    let names = fs::read_dir(docs()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let with_text = |name: String| {
        let text = fs::read_to_string(docs().join(&name)).unwrap();
        (name, text)
    };
    names.filter(|name| name.ends_with(".md")).map(with_text).collect()
}

/// The targets of a page's links and images, other than those on the web.
fn targets(page: &str) -> impl Iterator<Item = &str> {
    let prose = page.split("```").step_by(2);
    let all = prose.flat_map(|text| text.split("](").skip(1)).map(|rest| rest.split(')').next().unwrap());
    all.filter(|target| !target.starts_with("https://"))
}

/// The anchor that both rustdoc and a repository's viewer give a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
}

#[test]
fn each_page_is_a_module_with_its_figures() {
    for (name, text) in pages() {
        let module = name.trim_end_matches(".md").replace('-', "_");
        let start = MANUAL.find(&format!(" {module} = \"{name}\""));
        let start = start.unwrap_or_else(|| panic!("src/manual.rs lacks {name}"));
        let entry = MANUAL[start..].split('}').next().unwrap();

        for figure in targets(&text).filter_map(|target| target.strip_prefix("figures/")) {
            let listed = format!("\"{}\"", figure.trim_end_matches(".svg"));
            assert!(entry.contains(&listed), "src/manual.rs does not list {figure} for {name}");
            assert!(docs().join("figures").join(figure).exists(), "{name} shows {figure}, which does not exist");
        }
    }
}

#[test]
fn each_link_leads_to_a_page_and_a_heading() {
    let pages = pages();
    for (name, text) in &pages {
        for target in targets(text).filter(|target| !target.starts_with("figures/")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { name } else { file };
            let linked = pages.iter().find(|(other, _)| other == file);
            let (_, linked) = linked.unwrap_or_else(|| panic!("{name} links to {target}, which is no page"));

            let mut anchors = linked.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(heading.is_empty() || anchors.any(|anchor| anchor == heading), "{name}: no heading {target}");
        }
    }
}
