use fuzzy_relation::tnorm::{Cosine, Lukasiewicz, Minimum, Product};
use fuzzy_relation::{Bandwidth, Crisp, DMatrix, Distances, Gaussian, check, matrix};
use irv_table::{Column, Table};

use crate::error::{exclude, require};
use crate::input::KnownSheet;
use crate::listing::FieldKind::{Flag, Number, Row, Text};
use crate::listing::{Field, Listing};
use crate::{Choice, Error, Input, Listener, Named};

/// The check visits every triple.
const MAX_CHECKED_ROWS: usize = 5000;

/// A classical relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CrispKind {
    /// Indiscernibility.
    Ind,
    /// Similarity, or tolerance.
    Sim,
}

impl Choice for CrispKind {
    const WHAT: &'static str = "crisp relation";
    const ALL: &'static [Named<Self>] = &[
        Named::new("ind", Self::Ind, "Rows are related if all their cells are equal"),
        Named::new(
            "sim",
            Self::Sim,
            "Rows are related if their cells are equal wherever both are known",
        ),
    ];
}

/// One of the [t-norms](fuzzy_relation::tnorm).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum TNormKind {
    Minimum,
    Product,
    Lukasiewicz,
    Cosine,
}

impl Choice for TNormKind {
    const WHAT: &'static str = "t-norm";
    const ALL: &'static [Named<Self>] = &[
        Named::bare("minimum", Self::Minimum).or("min"),
        Named::bare("product", Self::Product).or("prod"),
        Named::bare("lukasiewicz", Self::Lukasiewicz),
        Named::bare("cosine", Self::Cosine).or("cos"),
    ];
}

/// What [`relation`] takes. It needs one of `delta`, `crisp` and `distance`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RelationRequest {
    /// The rows.
    pub input: Input,
    /// The width of the Gaussian kernel.
    pub delta: Option<f64>,
    /// A classical relation in place of the kernel.
    pub crisp: Option<CrispKind>,
    /// Whether to give distances in place of degrees.
    pub distance: bool,
    /// A t-norm, to check the laws of the relation in place of listing it.
    pub check: Option<TNormKind>,
}

/// What [`relation`] gives.
#[non_exhaustive]
pub struct RelationTable {
    /// `row,1,2,…`, or for a check `law,holds,counterexample`.
    pub listing: Listing<'static>,
    /// The first law that fails.
    pub broken_law: Option<&'static str>,
}

impl RelationRequest {
    /// With no relation chosen yet.
    pub fn new(input: Input) -> Self {
        Self { input, delta: None, crisp: None, distance: false, check: None }
    }
}

/// Says how alike every two rows are, or checks the laws of that relation.
///
/// # Errors
///
/// Those of [`inspect`](super::inspect()), and [`Error::Relation`] or [`Error::TooManyRows`] if
/// the table is too large.
pub fn relation(request: RelationRequest, listener: &dyn Listener) -> Result<RelationTable, Error> {
    let RelationRequest { input, delta, crisp, distance, check } = request;
    let is_chosen = delta.is_some() || crisp.is_some() || distance;
    require(
        ("relation", true),
        ("--delta for the kernel, --crisp for a classical relation, or --distance", is_chosen),
    )?;
    exclude(
        ("--crisp", crisp.is_some()),
        &[("--delta", delta.is_some()), ("--distance", distance)],
    )?;
    exclude(("--distance", distance), &[("--check", check.is_some())])?;
    let bandwidth = delta.map(Bandwidth::new).transpose().map_err(Error::invalid)?;

    let mut known = KnownSheet::open(input, listener)?;
    let (table, _) = known.attributes(listener)?;
    if let Some(decision) = &known.roles.decision {
        listener.inform(format!("the decision {decision:?} is no part of the relation"));
    }
    if check.is_some() && table.rows() > MAX_CHECKED_ROWS {
        return Err(Error::TooManyRows {
            option: "--check",
            limit: MAX_CHECKED_ROWS,
            rows: table.rows(),
            unit: "triple",
        });
    }
    let ends = matrices(&table, crisp, bandwidth.filter(|_| !distance))?;
    match (check, &ends[..]) {
        (Some(tnorm), [degrees]) => check_laws(degrees, tnorm, listener),
        (Some(_), _) => Err(Error::RangeOfRelations),
        (None, _) => Ok(RelationTable { listing: listing(ends), broken_law: None }),
    }
}

/// One matrix, or the lower and the upper end of an interval relation.
fn matrices(
    table: &Table,
    crisp: Option<CrispKind>,
    bandwidth: Option<Bandwidth>,
) -> Result<Vec<DMatrix<f64>>, fuzzy_relation::Error> {
    let distances = || {
        if table.columns().iter().all(Column::is_exact) {
            Distances::within(table).map(|distances| vec![distances])
        } else {
            Distances::bounds(None, table).map(Vec::from)
        }
    };
    match (crisp, bandwidth) {
        (Some(CrispKind::Ind), _) => Ok(vec![matrix(&Crisp::ind(table))?]),
        (Some(CrispKind::Sim), _) => Ok(vec![matrix(&Crisp::sim(table))?]),
        (None, Some(delta)) => {
            distances()?.iter().map(|end| matrix(&Gaussian::new(end, delta))).collect()
        }
        (None, None) => distances()?.iter().rev().map(Distances::matrix).collect(),
    }
}

fn listing(ends: Vec<DMatrix<f64>>) -> Listing<'static> {
    let rows = ends[0].nrows();
    let kind = if ends.len() == 1 { Number } else { Text };
    let others = (1..=rows).map(|row| (row.to_string(), kind.clone()));
    Listing::new([("row".to_owned(), Row)].into_iter().chain(others), move |sink| {
        Ok(sink.lines(rows, &|row, fields| {
            fields.push(Field::Row(row));
            // The matrix is symmetric, and its columns are contiguous.
            fields.extend((0..rows).map(|other| match &ends[..] {
                [low, high] => format!("{}..{}", low[(other, row)], high[(other, row)]).into(),
                _ => Field::Number(ends[0][(other, row)]),
            }));
        })?)
    })
}

fn check_laws(
    degrees: &DMatrix<f64>,
    tnorm: TNormKind,
    listener: &dyn Listener,
) -> Result<RelationTable, Error> {
    let triple = match tnorm {
        TNormKind::Minimum => check::transitive(degrees, &Minimum, listener),
        TNormKind::Product => check::transitive(degrees, &Product, listener),
        TNormKind::Lukasiewicz => check::transitive(degrees, &Lukasiewicz, listener),
        TNormKind::Cosine => check::transitive(degrees, &Cosine, listener),
    };
    let describe = |check::Triple { rows, implied, actual }| {
        let [u, v, w] = rows.map(|row| row + 1);
        format!(
            "rows {u} {v} {w}: T(R({u},{v}), R({v},{w})) = {implied} exceeds R({u},{w}) = {actual}"
        )
    };
    let laws = [
        ("reflexive", check::reflexive(degrees)?.map(|row| format!("row {}", row + 1))),
        ("symmetric", check::symmetric(degrees)?.map(|[u, v]| format!("rows {} {}", u + 1, v + 1))),
        ("transitive", triple?.map(describe)),
    ];
    let broken_law = laws.iter().find(|(_, failure)| failure.is_some()).map(|&(law, _)| law);
    let line = |(law, failure): (&'static str, Option<String>)| {
        vec![law.into(), Field::Flag(failure.is_none()), failure.unwrap_or_default().into()]
    };
    let headings = [("law", Text), ("holds", Flag), ("counterexample", Text)];
    Ok(RelationTable { listing: Listing::of(headings, laws.map(line).to_vec()), broken_law })
}
