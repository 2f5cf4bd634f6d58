//! Which column is the decision, and which are evidence for it.

use irv_table::{Column, MISSING, Table, Values};
use rayon::prelude::*;

use super::identifier::{is_identifier, subject_ids};
use crate::{Error, Objection};

/// The most classes that a decision may have.
pub const MAX_CLASSES: usize = 1000;

/// The most categories that an attribute may have.
pub const MAX_CATEGORIES: usize = 100_000;

/// What the columns of a table are for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Roles {
    /// The decision, or else the last column.
    pub decision: Option<String>,
    /// Columns that are no evidence.
    pub ignored: Vec<String>,
    /// Columns to take as they are, even if they look like identifiers or measurements.
    pub trusted: Vec<String>,
    /// Whether the rows' likeness is known from elsewhere, so that a decision alone will do.
    pub needs_no_attributes: bool,
}

impl Roles {
    /// The names of the identifiers in a table without a decision.
    pub fn identifiers(&self, table: &Table) -> Vec<String> {
        let candidates =
            table.columns().iter().filter(|column| !is_listed(&self.ignored, column)).count();
        let identifies = |(place, column): &(usize, &Column)| {
            // A lone numeric attribute is what the user means to decide from.
            let leading = *place == 0 && candidates > 1;
            !is_listed(&self.ignored, column)
                && !is_listed(&self.trusted, column)
                && is_identifier(column, leading)
        };
        let identifiers = table.columns().par_iter().enumerate().filter(identifies);
        identifiers.map(|(_, column)| column.name().to_owned()).collect()
    }

    /// Divides a table without a decision into its attributes and the names of its identifiers.
    ///
    /// # Errors
    ///
    /// [`Error::NoAttributes`] if none is left, and [`Error::Categories`] past the limit.
    pub fn attributes(&self, table: &Table) -> Result<(Table, Vec<String>), Error> {
        let identifiers = self.identifiers(table);
        Ok((self.without(table, &identifiers)?, identifiers))
    }

    /// The column whose repeating values name subjects, unless it is the only one to decide from.
    pub(super) fn subject_ids<'a>(&self, table: &'a Table) -> Option<&'a Column> {
        let mut columns: Vec<&Column> =
            table.columns().iter().filter(|column| !is_listed(&self.ignored, column)).collect();
        let is_alone = columns.len() < 2;
        columns.retain(|column| !is_listed(&self.trusted, column));
        subject_ids(&columns).filter(|_| !is_alone)
    }

    pub(super) fn without(&self, table: &Table, identifiers: &[String]) -> Result<Table, Error> {
        let attributes = table.select(|_, column| {
            !is_listed(&self.ignored, column) && !is_listed(identifiers, column)
        });
        for column in attributes.columns() {
            if let Some(found) =
                column.categories().map(<[_]>::len).filter(|&found| found > MAX_CATEGORIES)
            {
                return Err(Error::Categories { column: column.name().to_owned(), found });
            }
        }
        if attributes.columns().is_empty() && !self.needs_no_attributes {
            return Err(Error::NoAttributes);
        }
        Ok(attributes)
    }

    /// A table's decision column as labels, if it can be one.
    ///
    /// # Errors
    ///
    /// [`Error::Table`] if no column has its name, and [`Error::Decision`] if it has no classes.
    pub fn decision(&self, table: &Table) -> Result<Column, Error> {
        let column = match &self.decision {
            Some(name) => table.column(name)?,
            None => table.columns().last().ok_or(Error::NoAttributes)?,
        };
        let labels = match column.categories() {
            Some(_) => column.clone(),
            None => {
                let texts: Vec<String> = (0..column.rows()).map(|row| column.text(row)).collect();
                Column::nominal(
                    column.name(),
                    texts.iter().map(|text| Some(&**text).filter(|text| !text.is_empty())),
                )
            }
        };
        match objection(&labels, is_listed(&self.trusted, column)) {
            Some(objection) => Err(Error::Decision { column: column.name().to_owned(), objection }),
            None => Ok(labels),
        }
    }
}

fn is_listed(names: &[String], column: &Column) -> bool {
    names.iter().any(|name| name == column.name())
}

/// Why a column of labels cannot be the decision.
fn objection(labels: &Column, trusted: bool) -> Option<Objection> {
    /// From so many classes, a column whose rows mostly differ is names.
    const FEWEST_NAMES: usize = 10;
    let count = labels.categories().unwrap_or_default().len();
    let known = labels.rows() - labels.missing();
    if known == 0 {
        Some(Objection::Empty)
    } else if !trusted && is_measured(labels, known) {
        Some(Objection::Continuous(count))
    } else if !trusted && count >= FEWEST_NAMES && 2 * count > known {
        Some(Objection::Identifier(count))
    } else {
        (count > MAX_CLASSES).then_some(Objection::TooManyClasses(count))
    }
}

/// Whether labels are numbers that measure something. Numbered classes are few, or else none of
/// them is much rarer than the rest.
fn is_measured(labels: &Column, known: usize) -> bool {
    const MOST_WHOLE_CLASSES: usize = 30;
    const MOST_FRACTIONAL_CLASSES: usize = 20;
    /// A rare class is so many times smaller than the mean.
    const RARE: usize = 20;
    let classes = labels.categories().unwrap_or_default();
    let count = classes.len();
    let numbers: Vec<f64> =
        classes.iter().filter_map(|class| class.replace(',', ".").parse().ok()).collect();
    if numbers.len() < count {
        return false;
    }
    if numbers.iter().any(|number| number.fract() != 0.0) {
        return count > MOST_FRACTIONAL_CLASSES || (count > 3 && 2 * count > known);
    }
    let mut sizes = vec![0; count];
    if let Values::Nominal { codes, .. } = labels.values() {
        codes.iter().filter(|&&code| code != MISSING).for_each(|&code| sizes[code as usize] += 1);
    }
    count > MOST_WHOLE_CLASSES && sizes.iter().any(|&size| RARE * size * count < known || size == 1)
}
