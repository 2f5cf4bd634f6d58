//! The one place where rows are held out.
//!
//! Every figure that claims to be about new rows rests on rows that were not learned from. That
//! is only true if a subject's rows all fall on one side, and if no later row helps to predict an
//! earlier one. So cross-validation, the parts of a model, the choice of δ and the validation of
//! rules all get their rows here, and none of them needs to know about groups or time.

mod inner;
mod order;
mod periods;

use std::ops::Range;

use fastrand::Rng;
use foldhash::HashSet;
use irv_table::Table;

pub use self::inner::HoldOuts;
pub use self::order::class_ranks;
use crate::{Error, Structure};

/// Holds the labelled rows of a table out, a subject at a time.
#[derive(Debug, Clone)]
pub struct Splitter {
    order: Vec<usize>,
    /// Where each unit starts in `order`, and where the last one ends. A unit is the rows that are
    /// held out together.
    starts: Vec<usize>,
    structure: Structure,
    /// The rows of the table, labelled or not.
    rows: usize,
}

/// Rows to learn from, and rows to test that on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fold {
    /// In the order of the table. Rows without a label are among them.
    pub learning: Vec<usize>,
    /// These have labels.
    pub held_out: Vec<usize>,
}

impl Splitter {
    /// `labels` has each row's class, or [`irv_table::MISSING`]. The result does not depend on the
    /// order of the rows. Panics unless `labels` and `structure` have a value per row.
    pub fn new(table: &Table, labels: &[u32], structure: &Structure, seed: u64) -> Self {
        let slices = periods::slices(structure, labels);
        let units = slices.as_deref().or(structure.groups.as_deref());
        let (order, starts) =
            order::shuffle(table, labels, structure, units, &mut Rng::with_seed(seed));
        Self { order, starts, structure: structure.clone(), rows: table.rows() }
    }

    /// The rows that have a label and a weight, in an order that looks random, keeps each
    /// subject's rows together and spreads the classes evenly. So any run of them is a stratified
    /// sample.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The most folds that there can be.
    pub fn most_folds(&self) -> usize {
        match &self.structure.times {
            Some(times) => periods::distinct_times(times, &self.order).saturating_sub(1),
            None => self.units(),
        }
    }

    /// Folds that each hold out one of `count` stratified parts. With times, each holds out one
    /// period and learns from those before it, and equal times can make the folds fewer.
    ///
    /// # Errors
    ///
    /// [`Error::Folds`] for fewer than two folds, or more than there are subjects.
    pub fn folds(&self, count: usize) -> Result<Vec<Fold>, Error> {
        let most = self.most_folds();
        if let Some(times) = self.structure.times.as_ref().filter(|_| most > 0 && count > 0) {
            return Ok(periods::folds(&self.structure, times, &self.order, count));
        }
        if !(2..=most).contains(&count) {
            return Err(Error::Folds { asked: count, most });
        }
        let fold = |block: Range<usize>| {
            let held_out = self.order[block].to_vec();
            let learning = other_subjects(&self.structure, 0..self.rows, &held_out);
            Fold { learning, held_out }
        };
        Ok(blocks(&self.starts, count).into_iter().map(fold).collect())
    }

    fn units(&self) -> usize {
        self.starts.len() - 1
    }
}

/// Those of `rows` that count, and whose subject has no row in `held_out`.
fn other_subjects(
    structure: &Structure,
    rows: impl Iterator<Item = usize>,
    held_out: &[usize],
) -> Vec<usize> {
    let subjects: HashSet<u32> = held_out.iter().map(|&row| structure.subject(row)).collect();
    rows.filter(|&row| structure.weight(row) > 0.0 && !subjects.contains(&structure.subject(row)))
        .collect()
}

/// Cuts units, given by their `starts`, into `count` runs of about equal size. None is empty.
fn blocks(starts: &[usize], count: usize) -> Vec<Range<usize>> {
    let units = starts.len() - 1;
    let rows = starts[units];
    let mut blocks = Vec::new();
    let mut first = 0;
    for block in 1..=count {
        let even = starts.partition_point(|&start| start < block * rows / count);
        let end = even.clamp(first + 1, units - (count - block));
        blocks.push(starts[first]..starts[end]);
        first = end;
    }
    blocks
}
