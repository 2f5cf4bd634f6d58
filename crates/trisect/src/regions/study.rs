use dtrs_model::Events;
use evidence_model::{Structure, choose_bandwidth};
use fuzzy_relation::{Bandwidth, Distances};
use irv_table::{Cell, Column, Interval, Table};
use trisect_progress::Observer;

use crate::{Cases, Error};

/// Known rows, what they say, and the rows to sort by them.
#[derive(Debug, Clone)]
pub struct Study {
    pub(super) table: Table,
    pub(super) events: Events,
    names: Vec<String>,
    pub(crate) prior: Option<Vec<f64>>,
    structure: Structure,
    /// For each query, once they have been guarded.
    pub(crate) doubts: Vec<Option<crate::Doubt>>,
    pub(super) queries: Option<Table>,
}

impl From<&Cases> for Study {
    fn from(cases: &Cases) -> Self {
        let events = Events::Classes(cases.labels(), cases.classes().len());
        Self {
            table: cases.attributes().clone(),
            events,
            names: cases.classes().to_vec(),
            prior: None,
            structure: Structure::default(),
            doubts: Vec::new(),
            queries: None,
        }
    }
}

impl Study {
    /// With a fuzzy event in place of classes: a column of numbers or intervals from 0 to 1.
    ///
    /// # Errors
    ///
    /// [`Error::Cell`] for any other cell.
    pub fn of_membership(attributes: Table, membership: &Column) -> Result<Self, Error> {
        let degree = |row| {
            let Some(cell) = membership.cell(row).filter(|cell| *cell != Cell::Missing) else {
                return Ok(None);
            };
            let is_degree = |range: &Interval| 0.0 <= range.low() && range.high() <= 1.0;
            cell.range().filter(is_degree).map(Some).ok_or_else(|| {
                Error::cell(membership, row, "is no membership; give a degree from 0 to 1")
            })
        };
        let events = Events::Fuzzy((0..attributes.rows()).map(degree).collect::<Result<_, _>>()?);
        Ok(Self {
            table: attributes,
            events,
            names: vec![membership.name().to_owned()],
            prior: None,
            structure: Structure::default(),
            doubts: Vec::new(),
            queries: None,
        })
    }

    /// Lets each known row count by its weight, which is a prior or a survey weight.
    ///
    /// # Errors
    ///
    /// [`Error::Cell`] for a weight that is missing or negative, or if all are 0.
    pub fn with_prior(mut self, weights: &Column) -> Result<Self, Error> {
        self.prior = Some(crate::input::weights(weights)?);
        Ok(self)
    }

    /// Holds rows out by these groups and times while δ is tuned.
    pub(crate) fn tuned_on(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    /// Sorts these rows, whose columns are matched by name, rather than the known ones.
    pub fn with_queries(self, queries: Table) -> Self {
        Self { queries: Some(queries), ..self }
    }

    /// The attributes of the known rows.
    pub fn attributes(&self) -> &Table {
        &self.table
    }

    /// The names of the classes, or that of the fuzzy event.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The distances, or the greatest and the least if there are interval or set cells.
    pub(super) fn distances(&self, queries: Option<&Table>) -> Result<Vec<Distances>, Error> {
        let is_exact =
            queries.into_iter().chain([&self.table]).flat_map(Table::columns).all(Column::is_exact);
        Ok(match queries {
            _ if !is_exact => Distances::bounds(queries, &self.table)?.into(),
            Some(queries) => vec![Distances::between(queries, &self.table)?],
            None => vec![Distances::within(&self.table)?],
        })
    }

    pub(super) fn tune(&self, observer: &dyn Observer) -> Result<Bandwidth, Error> {
        let mut structure = self.structure.clone();
        structure.weights.clone_from(&self.prior);
        Ok(choose_bandwidth(
            &self.table,
            &self.distances(None)?,
            &self.events,
            &structure,
            observer,
        )?)
    }
}
