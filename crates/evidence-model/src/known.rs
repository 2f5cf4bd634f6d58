//! What a model remembers of its table, apart from what its parts learned.

use std::cell::OnceCell;

use crate::Attribute;
use crate::index::{CaseIndex, Neighbour};
use crate::rows::Rows;

/// What every part may rely on when it scores a row.
#[derive(Debug, Clone)]
pub struct Known {
    pub attributes: Vec<Attribute>,
    /// The base rate of each class.
    pub prior: Vec<f64>,
    pub cases: KeptCases,
    pub index: CaseIndex,
}

/// The known cases that a model holds.
#[derive(Debug, Clone)]
pub struct KeptCases {
    pub rows: Rows,
    pub labels: Vec<u32>,
    pub weights: Vec<f32>,
    /// Their rows in the table that was fitted.
    pub origins: Vec<usize>,
}

/// Rows to score. Their nearest known cases are looked for once, and only if someone asks.
pub struct Batch<'a> {
    pub known: &'a Known,
    pub rows: &'a Rows,
    neighbours: OnceCell<Vec<Vec<Neighbour>>>,
}

impl Known {
    pub fn classes(&self) -> usize {
        self.prior.len()
    }
}

impl<'a> Batch<'a> {
    pub fn new(known: &'a Known, rows: &'a Rows) -> Self {
        Self { known, rows, neighbours: OnceCell::new() }
    }

    /// For each row, the nearest cases, nearest first.
    pub fn neighbours(&self) -> &[Vec<Neighbour>] {
        let Known { attributes, index, .. } = self.known;
        let of_row = |row| index.neighbours(attributes, self.rows.values(row));
        self.neighbours.get_or_init(|| (0..self.rows.len()).map(of_row).collect())
    }
}
