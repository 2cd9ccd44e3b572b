//! Numbers for people to read.

use std::fmt::{self, Alignment, Write};
use std::ops::Range;

/// The magnitudes that are written without an exponent.
const PLAIN: Range<f64> = 1e-4..1e7;

/// Displays a number to some significant digits, with an exponent only where it is far from 1.
///
/// The format's width and alignment apply. Its precision does not, since the digits are already chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    value: f64,
    digits: usize,
}

impl Number {
    pub(crate) fn new(value: f64, digits: usize) -> Self {
        Self { value, digits }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.*e}", self.digits.saturating_sub(1), self.value);
        // Adding 0 turns −0 into 0.
        let rounded = scientific.parse().unwrap_or(self.value) + 0.0;

        let plain = rounded == 0.0 || PLAIN.contains(&rounded.abs());
        pad(f, &if plain { rounded.to_string() } else { format!("{rounded:e}") })
    }
}

/// Writes `text` with the format's width, fill and alignment. `Formatter::pad` would also cut it off at the precision,
/// which turns 123.4 into 12.
pub(crate) fn pad(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let room = f.width().unwrap_or(0).saturating_sub(text.chars().count());
    let before = match f.align() {
        Some(Alignment::Right) => room,
        Some(Alignment::Center) => room / 2,
        Some(Alignment::Left) | None => 0,
    };

    let fill = f.fill();
    (0..before).try_for_each(|_| f.write_char(fill))?;
    f.write_str(text)?;
    (before..room).try_for_each(|_| f.write_char(fill))
}
