use grey_lattice::{Discernibility, GreyTable, Reduct, preserves_lattice};

use super::{Rated, RatingsInput};
use crate::error::exclude;
use crate::listing::FieldKind::{Count, Flag, Text};
use crate::listing::{Field, Listing};
use crate::words::{count, list};
use crate::{Error, Listener};

/// The matrix has a line per pair.
const MAX_MATRIX_ROWS: usize = 5000;

/// What [`reduce`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReduceRequest {
    /// The objects. With a decision, only pairs with different decisions count.
    pub ratings: RatingsInput,
    /// Whether to list every reduct of a small table.
    pub all: bool,
    /// Whether to list the discernibility matrix, with a line per pair.
    pub matrix: bool,
}

impl ReduceRequest {
    /// For the core and one reduct.
    pub fn new(ratings: RatingsInput) -> Self {
        Self { ratings, all: false, matrix: false }
    }
}

/// Finds a few attributes that tell the objects apart as well as all do.
///
/// # Errors
///
/// Those of [`inspect`](crate::jobs::inspect()), and [`Error::Grey`] or [`Error::TooManyRows`] if
/// the table is too large for `all` or `matrix`.
pub fn reduce(request: ReduceRequest, listener: &dyn Listener) -> Result<Listing<'static>, Error> {
    exclude(("--all", request.all), &[("--matrix", request.matrix)])?;
    let Rated { known, original, ratings } = request.ratings.open(listener)?;
    let decision =
        known.roles.decision.as_ref().map(|name| original.column(name)?.take(&ratings.origins));
    let classes = decision.transpose()?.map(|column| column.equality_codes().0);
    let table = GreyTable::new(&ratings.table);
    if request.matrix {
        return matrix(table, classes, ratings.origins);
    }
    let discernibility = Discernibility::new(&table, classes.as_deref())?;
    if request.all {
        return Ok(every_reduct(&table, &discernibility.all_reducts(listener)?));
    }

    let reduct = discernibility.reduct(listener)?;
    let kept: Vec<usize> = reduct.attributes.iter().map(|&(attribute, _)| attribute).collect();
    let lattice = if preserves_lattice(&table, &kept) { "preserves" } else { "does not preserve" };
    let size = count(kept.len(), "attribute");
    listener.inform(format!(
        "a reduct of {size}, which {lattice} the lattice: {}",
        list(&names(&table, &kept))
    ));
    if reduct.conflicts > 0 {
        let what = if classes.is_some() { "with different decisions" } else { "of objects" };
        listener.inform(format!(
            "no attribute tells apart {} {what}",
            count(reduct.conflicts as usize, "pair")
        ));
    }
    Ok(attributes(&table, &reduct, &kept))
}

fn names<'a>(table: &'a GreyTable, attributes: &[usize]) -> Vec<&'a str> {
    attributes.iter().map(|&attribute| table.table().columns()[attribute].name()).collect()
}

/// A line per attribute, those that are `kept` in the reduct first.
fn attributes(table: &GreyTable, reduct: &Reduct, kept: &[usize]) -> Listing<'static> {
    let columns = table.table().columns();
    let others = (0..columns.len()).filter(|attribute| !kept.contains(attribute));
    let line = |(attribute, gain): (usize, u64)| {
        vec![
            columns[attribute].name().to_owned().into(),
            Field::Flag(reduct.core.contains(&attribute)),
            Field::Flag(kept.contains(&attribute)),
            Field::Count(reduct.significance[attribute] as usize),
            Field::Count(gain as usize),
        ]
    };
    let lines =
        reduct.attributes.iter().copied().chain(others.map(|attribute| (attribute, 0))).map(line);
    let headings = [
        ("attribute", Text),
        ("core", Flag),
        ("reduct", Flag),
        ("significance", Count),
        ("gain", Count),
    ];
    Listing::of(headings, lines.collect())
}

fn every_reduct(table: &GreyTable, reducts: &[Vec<usize>]) -> Listing<'static> {
    let line = |reduct: &Vec<usize>| {
        vec![
            names(table, reduct).join(" & ").into(),
            Field::Count(reduct.len()),
            Field::Flag(preserves_lattice(table, reduct)),
        ]
    };
    Listing::of(
        [("reduct", Text), ("size", Count), ("preserves_lattice", Flag)],
        reducts.iter().map(line).collect(),
    )
}

/// A line per pair of rows, counted from 1, with 1 where their cells differ.
fn matrix(
    table: GreyTable,
    classes: Option<Vec<u32>>,
    origins: Vec<usize>,
) -> Result<Listing<'static>, Error> {
    if origins.len() > MAX_MATRIX_ROWS {
        return Err(Error::TooManyRows {
            option: "--matrix",
            limit: MAX_MATRIX_ROWS,
            rows: origins.len(),
            unit: "pair",
        });
    }
    let columns = table.table().columns().iter().map(|column| column.name());
    let headings: Vec<_> = ["row", "other_row"]
        .into_iter()
        .chain(columns)
        .map(|name| (name.to_owned(), Count))
        .collect();
    Ok(Listing::new(headings, move |sink| {
        let discernibility = Discernibility::new(&table, classes.as_deref())?;
        for (place, row) in origins.iter().enumerate() {
            let pairs: Vec<(usize, Vec<bool>)> = discernibility
                .lines_of(place)
                .map(|(other, differs)| (other, differs.collect()))
                .collect();
            sink.lines(pairs.len(), &|pair, fields| {
                let (other, differs) = &pairs[pair];
                fields.extend([row + 1, origins[*other] + 1].map(Field::Count));
                fields.extend(differs.iter().map(|&differs| Field::Count(differs.into())));
            })?;
        }
        Ok(())
    }))
}
