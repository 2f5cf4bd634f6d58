//! What means that a cell is missing.

use super::number;
use crate::{Mark, Options};

/// Whether a cell is empty or one of the usual tokens. `Na` is sodium, and `none` an answer.
pub(crate) fn is_usually_missing(cell: &str) -> bool {
    let any_case = ["n/a", "#n/a", "nan", "null"];
    matches!(cell, "" | "?" | "*" | "NA" | "na" | "<NA>" | "#NA" | "n.a." | "N.A." | "NaT")
        || any_case.iter().any(|token| token.eq_ignore_ascii_case(cell)) && cell != "Nan"
}

#[derive(Clone)]
pub(super) struct Missing<'a> {
    given: Option<&'a [String]>,
    /// The given tokens that are numbers, so that -999 also covers -999.0.
    numbers: Vec<f64>,
}

impl<'a> Missing<'a> {
    pub fn new(options: &'a Options) -> Self {
        let given = options.missing.as_deref();
        let numbers =
            given.into_iter().flatten().filter_map(|token| number::plain(token, Mark::Point));
        Self { given, numbers: numbers.collect() }
    }

    pub fn among_labels(&self, cell: &str) -> bool {
        match self.given {
            Some(tokens) => cell.is_empty() || tokens.iter().any(|token| token == cell),
            None => is_usually_missing(cell),
        }
    }

    pub fn among_numbers(&self, cell: &str, mark: Mark) -> bool {
        let is_given =
            || number::plain(cell, mark).is_some_and(|number| self.is_given_number(number));
        is_usually_missing(cell)
            || self.among_labels(cell)
            || (!self.numbers.is_empty() && is_given())
    }

    #[inline]
    pub fn is_given_number(&self, number: f64) -> bool {
        !self.numbers.is_empty() && self.numbers.contains(&number)
    }
}
