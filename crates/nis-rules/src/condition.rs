use std::fmt;
use std::ops::Bound::{Excluded, Included, Unbounded};

use irv_table::{Cell, Column, Interval, Table, Unit, Values};

use crate::descriptor::closed;
use crate::{Descriptor, Error, Match, Test};

type Words<'a> = &'a dyn Fn(&str) -> Option<Interval>;

/// A conjunction of descriptors on different attributes. What it prints, it can parse.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Condition(pub Vec<Descriptor>);

impl Condition {
    /// Reads `job = cook & age > 30 & age <= 45`. The table says which attributes are numbers.
    ///
    /// # Errors
    ///
    /// [`Error::Syntax`] for a part that cannot be read, and [`Error::Table`] for an unknown
    /// column.
    pub fn parse(text: &str, table: &Table) -> Result<Self, Error> {
        Self::parse_with(text, table, &|_| None)
    }

    /// [`parse`](Self::parse), where some words stand for ranges of numbers, as `2..5` does.
    ///
    /// # Errors
    ///
    /// Those of [`parse`](Self::parse).
    pub fn parse_with(text: &str, table: &Table, words: Words) -> Result<Self, Error> {
        let mut condition = Self::default();
        for part in split_outside_quotes(text, |character| character == '&') {
            let fault = |problem: &str| Error::Syntax {
                part: part.trim().to_owned(),
                problem: problem.to_owned(),
            };
            let pieces = split_outside_quotes(part, |character| "=<>".contains(character));
            let (name, value) = (pieces[0], pieces[pieces.len() - 1]);
            let operator = part.get(name.len()..part.len() - value.len()).unwrap_or_default();
            let form = "write name = value, or <, <=, > or >= for a number, with quotes around what holds one of & = < > \"";
            let (name, value) = unquote(name).zip(unquote(value)).ok_or_else(|| fault(form))?;
            if name.ends_with('!') && table.column(&name).is_err() {
                return Err(fault("there is no !=; ask about each of the other values"));
            }
            if !["=", "==", "<", "<=", ">", ">="].contains(&operator) {
                return Err(fault(form));
            }
            let test = test(table.column(&name)?, operator, value, words).map_err(fault)?;
            match condition.0.iter_mut().find(|descriptor| descriptor.attribute == name) {
                Some(earlier) => {
                    earlier.test = both(&earlier.test, &test)
                        .ok_or_else(|| fault("it contradicts an earlier part"))?
                }
                None => condition.0.push(Descriptor { attribute: name, test }),
            }
        }
        Ok(condition)
    }

    /// Whether each row of a table satisfies the condition.
    ///
    /// # Errors
    ///
    /// [`Error::Table`] for an absent column.
    pub fn matches(&self, table: &Table) -> Result<Vec<Match>, Error> {
        let mut matches = vec![Match::Certainly; table.rows()];
        for Descriptor { attribute, test } in &self.0 {
            let column = table.column(attribute)?;
            for (row, so_far) in
                matches.iter_mut().enumerate().filter(|(_, so_far)| **so_far != Match::Never)
            {
                *so_far = test.of(&column.cell(row).unwrap_or(Cell::Missing)).min(*so_far);
            }
        }
        Ok(matches)
    }
}

fn split_outside_quotes(text: &str, is_mark: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut pieces, mut start, mut quoted) = (Vec::new(), 0, false);
    for (at, character) in text.char_indices() {
        quoted ^= character == '"';
        if !quoted && is_mark(character) {
            pieces.push(&text[std::mem::replace(&mut start, at + 1)..at]);
        }
    }
    pieces.push(&text[start..]);
    pieces
}

fn unquote(word: &str) -> Option<String> {
    let word = word.trim();
    match word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) => Some(inside.replace("\"\"", "\"")),
        None => (!word.is_empty() && !word.contains('"')).then(|| word.to_owned()),
    }
}

fn test(
    column: &Column,
    operator: &str,
    value: String,
    words: Words,
) -> Result<Test, &'static str> {
    let unit = match column.values() {
        Values::Numeric { unit, .. } => *unit,
        Values::Interval(_) => Unit::Plain,
        _ if operator.starts_with('=') => return Ok(Test::Is(value)),
        _ => return Err("the column holds labels, which only = compares"),
    };
    let expected = if unit == Unit::Days {
        "the value must be a date such as 2020-12-31"
    } else {
        "the value must be a plain number such as 1200.5, with 0.45 for 45%"
    };
    let (least, most) = value.split_once("..").unwrap_or((&value, &value));
    let written = || Interval::new(unit.parse(least.trim())?, unit.parse(most.trim())?).ok();
    let range = written().or_else(|| words(&value)).ok_or(expected)?;
    let (low, high) = match operator {
        "<" => (Unbounded, Excluded(range.low())),
        "<=" => (Unbounded, Included(range.high())),
        ">" => (Excluded(range.high()), Unbounded),
        ">=" => (Included(range.low()), Unbounded),
        _ => (Included(range.low()), Included(range.high())),
    };
    Ok(Test::Within(low, high, unit))
}

/// The test that both make, unless nothing passes it.
fn both(a: &Test, b: &Test) -> Option<Test> {
    let (&Test::Within(a_low, a_high, unit), &Test::Within(b_low, b_high, _)) = (a, b) else {
        return (a == b).then(|| a.clone());
    };
    let (a, b) = (closed(a_low, a_high), closed(b_low, b_high));
    let (low, high) =
        (if a[0] > b[0] { a_low } else { b_low }, if a[1] < b[1] { a_high } else { b_high });
    (a[0].max(b[0]) <= a[1].min(b[1])).then_some(Test::Within(low, high, unit))
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(Descriptor::to_string)).join(" & "))
    }
}
