//! Evidence about new rows, and the plain function that decides from it.

use dtrs_model::Action;
use evidence_model::{Caveat, Estimates};

use crate::{Reason, Rule, Verdict};

/// Each row's probabilities, which are finite and sum to 1, and any doubt about them.
#[derive(Debug, Clone)]
pub struct Predictions {
    classes: Vec<String>,
    estimates: Estimates,
    /// The columns whose gaps were taken as no evidence.
    pub(crate) pending: Vec<String>,
}

impl Predictions {
    pub(crate) fn new(classes: Vec<String>, estimates: Estimates) -> Self {
        Self { classes, estimates, pending: Vec::new() }
    }

    /// The names of the classes.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.estimates.rows()
    }

    /// A row's probability of each class. Panics if there is no such row.
    pub fn probabilities(&self, row: usize) -> &[f64] {
        self.estimates.probabilities(row)
    }

    /// The probabilities and the doubts, as the learner gave them.
    pub fn estimates(&self) -> &Estimates {
        &self.estimates
    }

    /// Decides about a row and a class. A doubt defers, unless the action is the same whatever
    /// the doubtful cell holds. Panics if there is no such row or class.
    pub fn decide(&self, row: usize, class: usize, rule: &Rule) -> Verdict<'_> {
        let at = |probability| rule.decide([probability; 2]);
        let verdict = at(self.probabilities(row)[class]);
        let Some(Caveat { doubt, bounds, .. }) = self.estimates.caveat(row) else { return verdict };
        let holds_between =
            |ends: [f64; 2]| ends.iter().all(|&end| at(end).action == verdict.action);
        match bounds {
            Some(bounds) if holds_between(bounds[class]) => verdict,
            _ => Verdict { action: Action::Defer, reason: Reason::Doubt(doubt) },
        }
    }
}
