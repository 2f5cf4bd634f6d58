use foldhash::HashSet;

use crate::{Column, Error, UnknownName};

/// Columns of equal length, with different names.
#[derive(Debug, Clone)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
}

impl Table {
    /// Checks that the lengths agree and the names differ.
    ///
    /// # Errors
    ///
    /// [`Error::UnequalLength`] and [`Error::DuplicateColumn`].
    pub fn new(columns: Vec<Column>) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, Column::rows);
        let mut names = HashSet::default();
        for column in &columns {
            if !names.insert(column.name()) {
                return Err(Error::DuplicateColumn(column.name().to_owned()));
            }
            if column.rows() != rows {
                let (found, column) = (column.rows(), column.name().to_owned());
                return Err(Error::UnequalLength { column, expected: rows, found });
            }
        }
        Ok(Self { columns, rows })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The place of a column. The error suggests the nearest name.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownColumn`] if no column has the name.
    pub fn position(&self, name: &str) -> Result<usize, Error> {
        Ok(UnknownName::find("column", name, self.columns.iter().map(Column::name))?)
    }

    /// A column by name. The error suggests the nearest name.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownColumn`] if no column has the name.
    pub fn column(&self, name: &str) -> Result<&Column, Error> {
        Ok(&self.columns[self.position(name)?])
    }

    /// The columns that `keep` approves, given each one's place. The rows stay, even if no
    /// column does.
    pub fn select(&self, mut keep: impl FnMut(usize, &Column) -> bool) -> Self {
        let kept = self.columns.iter().enumerate().filter(|(place, column)| keep(*place, column));
        Self { columns: kept.map(|(_, column)| column.clone()).collect(), rows: self.rows }
    }

    /// The given rows, in the given order.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`] for a row past the end.
    pub fn take(&self, rows: &[usize]) -> Result<Self, Error> {
        let columns = self.columns.iter().map(|column| column.take(rows));
        Ok(Self { columns: columns.collect::<Result<_, _>>()?, rows: rows.len() })
    }

    /// Whether every cell of a row is missing.
    pub fn is_blank(&self, row: usize) -> bool {
        self.columns.iter().all(|column| column.is_missing(row))
    }
}
