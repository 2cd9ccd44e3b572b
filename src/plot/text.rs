//! The width of text, without a font at hand.
//!
//! An SVG is shown in its reader's font. The widths here are upper bounds for DejaVu Sans, the widest of the usual ones.

/// The heights of the text in pixels: a title, the name of an axis, and the numbers and the legend.
pub(super) const TITLE_FONT: f64 = 13.75;
pub(super) const AXIS_FONT: f64 = 12.0;
pub(super) const LABEL_FONT: f64 = 11.25;

/// A character's width as a share of the font's height.
fn advance(character: char) -> f64 {
    match character {
        ' ' | 'i' | 'j' | 'l' | 'I' | 'J' | '.' | ',' | ':' | ';' | '\'' | '|' | '/' => 0.34,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '!' => 0.42,
        'm' | 'M' | 'W' | '%' | '@' => 1.0,
        'w' | '+' | '−' | '=' | '<' | '>' | '~' | '^' | '#' | '&' | 'A'..='Z' | 'ω' => 0.84,
        '!'..='~' => 0.64,
        'α'..='ψ' => 0.67,
        _ => 1.1,
    }
}

pub(super) fn width(text: &str, font: f64) -> f64 {
    font * text.chars().map(advance).sum::<f64>()
}

/// The height of the font, at most `font`, in which a text is no wider than `room`.
pub(super) fn fitting_font(text: &str, font: f64, room: f64) -> f64 {
    // An empty sum is −0, so dividing by the width of an empty text would give −∞.
    if text.is_empty() { font } else { font.min(room / width(text, 1.0)) }
}

/// A text in lines no wider than `room`, broken at spaces where it has any.
pub(super) fn wrap(text: &str, font: f64, room: f64) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for character in text.chars() {
        if width(&line, font) + font * advance(character) > room {
            let rest = line.split_off(line.rfind(' ').map_or(line.len(), |space| space + 1));
            lines.push(std::mem::replace(&mut line, rest));
        }
        line.push(character);
    }
    lines.push(line);
    lines
}

/// With a space for each character that XML cannot hold at all.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
