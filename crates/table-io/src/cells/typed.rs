//! Columns that came with a type. They keep it, unless they are wanted as another.

use foldhash::HashSet;
use irv_table::{Column, MISSING, Table, Unit, Values};
use rayon::prelude::*;

use super::dictionary::{Dictionary, Entry};
use super::scan::Scanned;
use super::{Typed, Typist, Want};
use crate::Error;

/// Fewer rows than this are not worth handing to another thread.
const PARALLEL_ROWS: usize = 1000;

impl Typist<'_> {
    pub(super) fn adapt_columns(
        &self,
        table: &Table,
        wanted: &[(usize, Want)],
    ) -> Vec<Result<Typed, Error>> {
        let adapt = |&(place, want): &(usize, Want)| {
            self.for_column(place).adapt(&table.columns()[place], want)
        };
        let at_once = if table.rows() < PARALLEL_ROWS { usize::MAX } else { 1 };
        wanted.par_iter().with_min_len(at_once).map(adapt).collect()
    }

    fn adapt(&self, column: &Column, want: Want) -> Result<Typed, Error> {
        let fits = match (want, column.categories()) {
            (Want::Any | Want::Text, _) => true,
            (Want::Numbers | Want::Dates, categories) => categories.is_none(),
            (Want::Labels([]), categories) => categories.is_some(),
            (Want::Labels(known), Some(categories)) => {
                let known: HashSet<&String> = known.iter().collect();
                categories.iter().all(|label| known.contains(label))
            }
            (Want::Labels(_), None) => false,
        };
        // Codes for missing, and percentages, mean the same in a frame as in a file.
        let has_codes = match column.values() {
            Values::Numeric { numbers, unit: Unit::Plain } => {
                self.habits.is_percent() || numbers.iter().any(|&x| self.missing.is_given_number(x))
            }
            _ => false,
        };
        if fits && (!has_codes || matches!(want, Want::Text)) {
            return Ok(Typed::plain(column.values().clone(), Vec::new()));
        }
        let mut typed = self.column(Scanned::Texts(texts_of(column)), want, None)?;
        // A gap in a typed column is no assumption of ours.
        typed.missing_tokens.retain(|token| !token.is_empty());
        Ok(typed)
    }
}

/// The cells as a clean file would spell them.
fn texts_of(column: &Column) -> Dictionary<'static> {
    let (codes, distinct) = column.equality_codes();
    // The last slot is that of the missing cells.
    let mut entry_of = vec![None; distinct + 1];
    let mut dictionary = Dictionary::default();
    for (row, code) in codes.into_iter().enumerate() {
        let slot = if code == MISSING { distinct } else { code as usize };
        let entry = *entry_of[slot].get_or_insert_with(|| {
            let text = column.text(row).into();
            dictionary.entries.push(Entry { text, count: 0, first_row: row });
            dictionary.entries.len() - 1
        });
        dictionary.entries[entry].count += 1;
        dictionary.codes.push(entry as u32);
    }
    dictionary
}
