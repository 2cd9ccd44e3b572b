//! Numbers for people to read.

use std::fmt;

/// Displays a number to some significant digits, with an exponent only where it is far from 1.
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
        let rounded = scientific.parse().unwrap_or(self.value) + 0.0;
        let plain = rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs());
        f.pad(&if plain { rounded.to_string() } else { format!("{rounded:e}") })
    }
}
