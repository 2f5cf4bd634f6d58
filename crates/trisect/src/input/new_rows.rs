//! New rows, read with the column types of the known ones.

use evidence_model::Attribute;
use irv_table::{Column, ColumnKind, Table, Unit};
use table_io::{Sheet, Want};

use super::{Source, blame};
use crate::words::list;
use crate::{Error, Listener};

/// The columns that new rows must have, and how each is read.
pub(crate) struct Expected<'a> {
    columns: Vec<(&'a str, Want<'a>)>,
    /// Other columns that they may have.
    identifiers: &'a [String],
}

pub(crate) struct NewRows {
    pub sheet: Sheet,
    pub table: Table,
}

impl<'a> Expected<'a> {
    /// The columns that a model reads.
    pub fn by_model(attributes: &'a [Attribute], identifiers: &'a [String]) -> Self {
        let column = |attribute: &'a Attribute| {
            let want = match (attribute.categories(), attribute.unit()) {
                _ if !attribute.is_known() => Want::Text,
                (Some(categories), _) => Want::Labels(categories),
                (_, Some(Unit::Days)) => Want::Dates,
                _ => Want::Numbers,
            };
            (attribute.name(), want)
        };
        Self { columns: attributes.iter().map(column).collect(), identifiers }
    }

    /// The columns of a table, with the types that they have there.
    pub fn like(table: &'a Table, identifiers: &'a [String]) -> Self {
        let column = |column: &'a Column| {
            let want = match (column.categories(), column.kind()) {
                _ if column.missing() == column.rows() => Want::Text,
                (Some(categories), _) => Want::Labels(categories),
                (_, ColumnKind::Date) => Want::Dates,
                _ => Want::Numbers,
            };
            (column.name(), want)
        };
        Self { columns: table.columns().iter().map(column).collect(), identifiers }
    }

    /// With the decision too.
    pub fn with_decision(mut self, name: &'a str, classes: &'a [String]) -> Self {
        self.columns.push((name, Want::Labels(classes)));
        self
    }

    /// Reads these columns, keeping the blank rows.
    pub fn read(&self, mut source: Source, listener: &dyn Listener) -> Result<NewRows, Error> {
        let names: Vec<String> = self.columns.iter().map(|&(name, _)| name.to_owned()).collect();
        source.options.keep_blank_rows = true;
        source.options.expected_names.clone_from(&names);
        let mut sheet = source.open(listener)?;
        let places = sheet.match_names(&[&names, self.identifiers].concat());

        let absent = names.iter().zip(&places).filter(|(_, place)| place.is_none());
        let absent: Vec<String> = absent.map(|(name, _)| name.clone()).collect();
        if !absent.is_empty() {
            return Err(blame(&sheet, evidence_model::Error::Absent(absent)));
        }
        let mut is_used = vec![false; sheet.names().len()];
        places.iter().flatten().for_each(|&place| is_used[place] = true);
        let unused = sheet.names().iter().zip(is_used).filter(|&(_, is_used)| !is_used);
        let unused: Vec<&String> = unused.map(|(name, _)| name).collect();
        if !unused.is_empty() {
            listener.inform(format!("columns that are not used: {}", list(&unused)));
        }

        let wants = self.columns.iter().map(|&(_, want)| want);
        let reading = sheet.read(&Vec::from_iter(places.into_iter().flatten().zip(wants)))?;
        reading.notes.iter().for_each(|note| listener.inform(note));
        Ok(NewRows { sheet, table: reading.table })
    }
}
