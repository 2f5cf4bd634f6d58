//! The kernel paper's method as a model: a class's probability is its share of a row's Gaussian
//! relation to all known cases.

mod bandwidth;

use std::ops::Range;

use dtrs_model::{Estimator, Events, Inclusion};
use fuzzy_relation::{Bandwidth, Distances, Gaussian, OwnVote, Relation, Weights};
use irv_table::Table;
use trisect_progress::{CancelOnly, Silent};

pub use self::bandwidth::choose_bandwidth;
use self::bandwidth::{Jury, tune};
use crate::Error;
use crate::known::Known;
use crate::rows::Rows;
use crate::training::Training;

#[derive(Debug, Clone)]
pub struct Kernel {
    pub bandwidth: Bandwidth,
    /// The known cases, as the relation takes them.
    pub table: Table,
}

impl Kernel {
    /// The kernel, and the probabilities of the kept cases when each is held out.
    pub fn learn(training: &Training, delta: Option<Bandwidth>) -> Result<(Self, Vec<f64>), Error> {
        let table = training.rows.to_table(training.attributes)?;
        let ends = [Distances::within(&table)?];
        let observer = CancelOnly(training.observer);
        // The relation can leave out one row by itself, but a subject takes a fold.
        let is_by_row = training.hold_outs.units() == training.kept();
        let whole = 0..training.kept();
        let folds =
            if is_by_row { std::slice::from_ref(&whole) } else { &training.hold_outs.folds };
        let jury = |fold: &Range<usize>| {
            let estimator = estimator(training, if is_by_row { &(0..0) } else { fold })?;
            Ok(Jury { rows: fold.clone().collect(), estimator })
        };
        let juries: Vec<Jury> = folds.iter().map(jury).collect::<Result<_, Error>>()?;
        let degree = |row: usize, class| f64::from(training.labels[row] as usize == class);
        let weight = |row: usize| f64::from(training.weights[row]);
        let bandwidth =
            delta.map_or_else(|| tune(&juries, &ends, &degree, &weight, &observer), Ok)?;

        let mut held_out = Vec::new();
        for jury in &juries {
            let inclusions = jury.judge(&jury.rows, &ends, &[bandwidth], &observer)?;
            held_out.extend(to_probabilities(&inclusions[0], training.prior));
        }
        Ok((Self { bandwidth, table }, held_out))
    }

    /// Row by row.
    pub fn probabilities(&self, known: &Known, rows: &Rows) -> Result<Vec<f64>, Error> {
        let classes = Events::Classes(known.cases.labels.clone(), known.classes());
        let weights =
            unless_equal(known.cases.weights.iter().map(|&weight| weight.into()).collect());
        let estimator = Estimator::new(&classes, weights.as_deref(), OwnVote::Counted, None)?;
        self.by(&estimator, &rows.to_table(&known.attributes)?, &known.prior)
    }

    /// The probabilities of kept cases, for rows that stand for them, by the other folds.
    pub fn rescore(
        &self,
        training: &Training,
        cases: &[usize],
        rows: &Rows,
    ) -> Result<Vec<f64>, Error> {
        let hold_outs = training.hold_outs;
        let table = rows.to_table(training.attributes)?;
        let mut probabilities = Vec::new();
        for run in cases.chunk_by(|&a, &b| hold_outs.fold_of(a) == hold_outs.fold_of(b)) {
            let first = probabilities.len() / training.classes();
            let queries = table.take(&Vec::from_iter(first..first + run.len()))?;
            let estimator = estimator(training, &hold_outs.folds[hold_outs.fold_of(run[0])])?;
            probabilities.extend(self.by(&estimator, &queries, training.prior)?);
        }
        Ok(probabilities)
    }

    /// Each known case's share of the first row's relation.
    pub fn shares_of_cases(&self, known: &Known, rows: &Rows) -> Result<Vec<f64>, Error> {
        let cases = self.table.rows();
        let distances = Distances::between(&rows.to_table(&known.attributes)?, &self.table)?;
        let one_class_each = Weights::classes((0..cases as u32).collect(), cases)?;
        let relation = Gaussian::new(&distances, self.bandwidth);
        let sums = relation.row_sums(0, &one_class_each, OwnVote::Counted)?;
        let votes = sums.scaled(0).iter().zip(&known.cases.weights);
        let votes: Vec<f64> = votes.map(|(degree, &weight)| degree * f64::from(weight)).collect();
        let total: f64 = votes.iter().sum();
        Ok(votes.iter().map(|vote| vote / total).collect())
    }

    fn by(&self, estimator: &Estimator, queries: &Table, prior: &[f64]) -> Result<Vec<f64>, Error> {
        let distances = Distances::between(queries, &self.table)?;
        let relation = Gaussian::new(&distances, self.bandwidth);
        Ok(to_probabilities(&estimator.estimate(&[&relation], &Silent)?, prior))
    }
}

/// Lets the rows vote that may be learned from while a fold is held out.
fn estimator(training: &Training, fold: &Range<usize>) -> Result<Estimator, Error> {
    let label = |(row, &label): (usize, &u32)| {
        if training.hold_outs.may_learn(fold, row) { label } else { irv_table::MISSING }
    };
    let classes = Events::Classes(
        training.labels.iter().enumerate().map(label).collect(),
        training.classes(),
    );
    let weights = unless_equal(training.weights.iter().map(|&weight| weight.into()).collect());
    Ok(Estimator::new(&classes, weights.as_deref(), OwnVote::LeftOut, None)?)
}

/// Sums without weights are quicker.
fn unless_equal(weights: Vec<f64>) -> Option<Vec<f64>> {
    weights.iter().any(|&weight| weight != weights[0]).then_some(weights)
}

/// Degrees as probabilities, row by row. Without evidence they are the base rates.
fn to_probabilities(inclusion: &Inclusion, prior: &[f64]) -> Vec<f64> {
    let of_row = |row| {
        let bases = prior.iter().enumerate();
        bases.map(move |(class, &base)| inclusion.degree(row, class).unwrap_or(base))
    };
    (0..inclusion.rows()).flat_map(of_row).collect()
}
