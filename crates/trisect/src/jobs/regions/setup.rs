//! From a request to the rows that vote and the rows that are sorted.

use evidence_model::Guard;
use fuzzy_relation::{DMatrix, Dense};
use irv_table::{Interval, Table};
use table_io::Want;

use super::RegionsRequest;
use crate::input::{Carried, Expected, KnownSheet, blame, find_repeats, note_undecided};
use crate::regions::Study;
use crate::words::count;
use crate::{Error, Listener, Source};

pub(super) struct Setup {
    pub study: Study,
    pub carried: Carried,
    /// The sorted rows' own classes.
    pub labels: Option<Vec<u32>>,
    pub matrix: Option<Vec<Dense>>,
}

impl Setup {
    pub fn new(request: &RegionsRequest, listener: &dyn Listener) -> Result<Self, Error> {
        let mut known = KnownSheet::undecided(request.input.clone(), listener)?;
        known.roles.needs_no_attributes = request.matrix.is_some();
        let mut labels = None;
        let mut guard = None;
        let (mut study, mut identifiers) = match &request.membership {
            Some(name) => of_fuzzy_event(&mut known, name, listener)?,
            None => {
                known.decide_by_last();
                let cases = known.cases(listener)?;
                note_undecided(
                    &cases,
                    "they get degrees, but are no evidence for others",
                    listener,
                );
                labels = request.sorts_own_rows().then(|| cases.labels());
                guard = request.queries.as_ref().and_then(|_| Guard::of_cases(&cases).ok());
                let mut study = Study::from(&cases);
                if request.tunes_delta() {
                    study = study.tuned_on(find_repeats(&cases, listener)?.structure().clone());
                }
                (study, cases.identifiers().to_vec())
            }
        };
        if request.membership.is_some() {
            study = study.tuned_on(known.declared.structure.clone());
        }
        study.prior.clone_from(&known.declared.structure.weights);
        let mut sheet = known.sheet;
        if let Some(source) = &request.queries {
            let names = Vec::from_iter(study.attributes().columns().iter().map(|own| own.name()));
            let pending = request.leeway.pending_among(&names, &[])?;
            let expected = Expected::like(study.attributes(), &identifiers, &known.habits);
            let mut queries = expected.or_blank(&pending).read(source.clone(), listener)?;
            let guard = guard.unwrap_or_else(|| Guard::of_table(study.attributes()));
            study.doubts = queries.guard(guard, request.leeway.allow_shift, listener)?;
            sheet = queries.sheet;
            study = study.with_queries(queries.table);
        }
        let mut matrix = None;
        if let Some(source) = &request.matrix {
            matrix =
                Some(read_matrix(source.clone(), sheet.rows(), request.leave_one_out, listener)?);
            identifiers.clear();
        }
        Ok(Self {
            study,
            carried: Carried::new(sheet, &identifiers, &request.keep)?,
            labels,
            matrix,
        })
    }
}

/// The study, and the names of the identifiers.
fn of_fuzzy_event(
    known: &mut KnownSheet,
    name: &str,
    listener: &dyn Listener,
) -> Result<(Study, Vec<String>), Error> {
    let membership = known.set_aside(name, Want::Numbers)?;
    let (mut table, identifiers) = known.attributes(listener)?;
    listener.inform(format!(
        "{} of {}; the fuzzy event {name:?} stands in place of a decision",
        count(known.sheet.rows(), "row"),
        count(table.columns().len(), "attribute"),
    ));
    // With a given matrix there may be no attribute, and then the table would have no rows.
    if table.columns().is_empty() {
        table = Table::new(vec![membership.clone()])?;
    }
    Ok((Study::of_membership(table, &membership).map_err(|error| known.blame(error))?, identifiers))
}

/// One matrix, or two if it has ranges. It may start with a column of names, as `relation` prints.
fn read_matrix(
    source: Source,
    known: usize,
    is_square: bool,
    listener: &dyn Listener,
) -> Result<Vec<Dense>, Error> {
    let sheet = source.open(listener)?;
    let width = sheet.names().len();
    let Some(first @ 0..=1) = width.checked_sub(known) else {
        return Err(blame(&sheet, Error::MatrixWidth { found: width, expected: known }));
    };
    let table =
        sheet.read(&Vec::from_iter((first..width).map(|column| (column, Want::Numbers))))?.table;
    let mut low = DMatrix::zeros(table.rows(), known);
    let mut high = low.clone();
    let is_degree = |range: &Interval| 0.0 <= range.low() && range.high() <= 1.0;
    for (place, column) in table.columns().iter().enumerate() {
        for row in 0..table.rows() {
            let Some(range) = column.cell(row).and_then(|cell| cell.range()).filter(is_degree)
            else {
                return Err(blame(
                    &sheet,
                    Error::cell(column, row, "is no degree; give one from 0 to 1"),
                ));
            };
            low[(row, place)] = range.low();
            high[(row, place)] = range.high();
        }
    }
    let ends = if low == high { vec![low] } else { vec![low, high] };
    let relation = if is_square { Dense::within } else { Dense::between };
    Ok(ends.into_iter().map(relation).collect::<Result<_, _>>()?)
}
