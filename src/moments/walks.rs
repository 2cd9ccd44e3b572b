//! The closed walks that make up the trace of a word in X and Y.
//!
//! A term of tr W is a product of entries (i₁, i₂), (i₂, i₃), …, (iₖ, i₁), one for each letter: a closed walk on the
//! row numbers. Its expectation depends only on which of these numbers are equal.

use std::collections::BTreeMap;

use crate::error::{self, Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Letter {
    X,
    Y,
}

/// The letters of a word, which may have at most `limit` of them.
pub(super) fn parse(word: &str, limit: usize) -> Result<Vec<Letter>> {
    let read = |letter| match letter {
        'X' => Ok(Letter::X),
        'Y' => Ok(Letter::Y),
        _ => Err(Error::UnknownLetter { letter }),
    };
    let letters = word.chars().map(read).collect::<Result<Vec<_>>>()?;
    error::at_most("the length of the word", letters.len(), limit)?;
    Ok(letters)
}

/// The closed walks of a length up to relabelling: each new vertex takes the least unused label.
pub(super) fn walks(length: usize) -> Vec<Vec<usize>> {
    let extensions = |walk: Vec<usize>| (0..=vertex_count(&walk)).map(move |vertex| [&walk[..], &[vertex]].concat());

    let mut walks = vec![vec![0]];
    for _ in 1..length {
        walks = walks.into_iter().flat_map(extensions).collect();
    }
    walks
}

/// The number of different vertices in one of the [`walks`].
pub(super) fn vertex_count(walk: &[usize]) -> usize {
    walk.iter().max().map_or(0, |last| last + 1)
}

/// Where an entry lies in the matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Position {
    OffDiagonal,
    Diagonal,
}

/// How a walk uses one entry: it takes that entry of X to `x_power`, and that of Y to `y_power`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    pub(super) position: Position,
    pub(super) x_power: i32,
    pub(super) y_power: i32,
}

/// How a walk uses each of its entries. An entry and its mirror image count as one.
pub(super) fn uses(walk: &[usize], letters: &[Letter]) -> impl Iterator<Item = Use> {
    let mut by_entry = BTreeMap::new();
    for (step, letter) in letters.iter().enumerate() {
        let from = walk[step];
        let to = walk[(step + 1) % walk.len()];
        let position = if from == to { Position::Diagonal } else { Position::OffDiagonal };

        let unused = Use { position, x_power: 0, y_power: 0 };
        let entry = by_entry.entry((from.min(to), from.max(to))).or_insert(unused);
        match letter {
            Letter::X => entry.x_power += 1,
            Letter::Y => entry.y_power += 1,
        }
    }
    by_entry.into_values()
}
