//! What rows have besides their cells.

use super::pick;
use crate::Error;
use crate::error::check_range;

/// How the rows of a table hang together. Each list has a value per row.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Structure {
    /// Rows with the same number are one subject, and are held out together.
    pub groups: Option<Vec<u32>>,
    /// When each row arose. Only earlier rows are then used to predict later ones.
    pub times: Option<Vec<f64>>,
    /// How much each row counts. A row of weight 0 is neither learned from nor scored.
    pub weights: Option<Vec<f64>>,
    /// Whether equal or similar rows are separate cases, so that no repeats are looked for.
    pub independent: bool,
    /// How much of a case each row is, where some repeat others.
    pub(crate) shares: Option<Vec<f64>>,
}

impl Structure {
    /// A row's subject, which without groups is the row itself.
    pub fn subject(&self, row: usize) -> u32 {
        self.groups.as_ref().map_or(row as u32, |groups| groups[row])
    }

    /// How much a row counts.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row]) * self.share(row)
    }

    /// How much of a case a row is: 0 for a copy, and less than 1 among near-copies.
    pub fn share(&self, row: usize) -> f64 {
        self.shares.as_ref().map_or(1.0, |shares| shares[row])
    }

    pub(super) fn check(&self, rows: usize) -> Result<(), Error> {
        let lengths = [
            ("groups", self.groups.as_ref().map(Vec::len)),
            ("times", self.times.as_ref().map(Vec::len)),
            ("shares", self.shares.as_ref().map(Vec::len)),
            ("weights", self.weights.as_ref().map(Vec::len)),
        ];
        for (what, length) in lengths {
            if let Some(found) = length.filter(|&found| found != rows) {
                return Err(Error::Length { what, expected: rows, found });
            }
        }
        for &time in self.times.iter().flatten() {
            check_range("time", time, [f64::MIN, f64::MAX])?;
        }
        for &weight in self.weights.iter().flatten() {
            check_range("weight", weight, [0.0, f64::MAX])?;
        }
        Ok(())
    }

    pub(super) fn take(&self, rows: &[usize]) -> Self {
        Self {
            groups: self.groups.as_deref().map(|groups| pick(groups, rows)),
            times: self.times.as_deref().map(|times| pick(times, rows)),
            weights: self.weights.as_deref().map(|weights| pick(weights, rows)),
            independent: self.independent,
            shares: self.shares.as_deref().map(|shares| pick(shares, rows)),
        }
    }
}
