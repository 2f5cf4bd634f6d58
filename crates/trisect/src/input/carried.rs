//! Columns that are copied from the input to the output.

use table_io::Sheet;
use trisect_progress::Cancelled;

use super::find_columns;
use crate::Error;
use crate::listing::{Field, FieldKind, LineMaker, Listing, Sink};

pub(crate) struct Carried {
    sheet: Sheet,
    columns: Vec<usize>,
}

/// Adds the carried cells to each line on its way to a sink.
struct Carrier<'a> {
    carried: &'a Carried,
    /// The place of the row in a line.
    row: usize,
    sink: &'a mut dyn Sink,
}

impl Carried {
    /// Those of `identifiers` that the sheet has, and the columns in `keep`.
    pub fn new(sheet: Sheet, identifiers: &[String], keep: &[String]) -> Result<Self, Error> {
        let identifies = |&column: &usize| identifiers.contains(&sheet.names()[column]);
        let mut columns: Vec<usize> = (0..sheet.names().len()).filter(identifies).collect();
        for column in find_columns(&sheet, keep)? {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        Ok(Self { sheet, columns })
    }

    /// Adds these columns to a listing about rows, under other names where they would clash.
    pub fn onto(self, listing: Listing<'_>) -> Listing<'_> {
        let row = listing.headings().iter().position(|heading| heading.kind == FieldKind::Row);
        let Some(row) = row.filter(|_| !self.columns.is_empty()) else { return listing };
        let own =
            listing.headings().iter().map(|heading| (heading.name.clone(), heading.kind.clone()));
        let mut headings: Vec<(String, FieldKind)> = own.collect();
        for &column in &self.columns {
            let original = &self.sheet.names()[column];
            let mut name = original.clone();
            while headings.iter().any(|(other, _)| *other == name) {
                name.insert_str(0, "input_");
            }
            headings.push((name, FieldKind::Copied(original.clone())));
        }
        Listing::new(headings, move |sink| listing.pour(&mut Carrier { carried: &self, row, sink }))
    }
}

impl Sink for Carrier<'_> {
    fn lines<'a>(&mut self, count: usize, line: LineMaker<'a, '_>) -> Result<(), Cancelled> {
        let Carried { sheet, columns } = self.carried;
        let place_of_row = self.row;
        self.sink.lines(count, &|place, fields| {
            line(place, fields);
            if let Field::Row(row) = fields[place_of_row] {
                fields.extend(
                    columns.iter().map(|&column| sheet.cell(row, column).into_owned().into()),
                );
            }
        })
    }
}
