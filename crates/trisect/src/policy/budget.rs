//! Thresholds from an error budget, for users who cannot price a mistake.

use std::fmt;

use dtrs_model::Action;
use statrs::distribution::{Beta, ContinuousCDF};

use crate::evaluate::{Sample, Trial};
use crate::words::percent;
use crate::{Decider, Error, Listener, Rule};

/// The values of α that are tried, and of 1 − β. They are fixed before any data is seen, so
/// sharing the risk out among them allows for the search.
const CANDIDATES: [f64; 16] =
    [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.84, 0.87, 0.9, 0.92, 0.94, 0.96, 0.98, 0.99, 0.997];

/// At most so many wrong among the accepted, and among the rejected, with some confidence.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    max_error: f64,
    confidence: f64,
}

/// What held-out rows support for accepting, or for rejecting.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Promise {
    /// The most generous threshold within the budget, if there is one.
    pub threshold: Option<f64>,
    /// The bound on the error there, or else the least bound at any threshold.
    pub error: f64,
}

impl Budget {
    /// The confidence, unless another is asked for.
    pub const CONFIDENCE: f64 = 0.95;

    /// The confidence holds for each class, and for its accepted and its rejected apart.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfRange`] unless both are between 0 and 1.
    pub fn new(max_error: f64, confidence: f64) -> Result<Self, Error> {
        for (option, value) in [("--max-error", max_error), ("--confidence", confidence)] {
            if !(0.0 < value && value < 1.0) {
                let range = "a share between 0 and 1, such as 0.05 or 0.95";
                return Err(Error::OutOfRange { option, range, value });
            }
        }
        Ok(Self { max_error, confidence })
    }

    /// The promises for accepting and for rejecting a class.
    pub fn promises(&self, trial: &Trial, class: usize) -> [Promise; 2] {
        [Action::Accept, Action::Reject].map(|action| {
            let all = CANDIDATES.map(|edge| self.promise_at(trial, class, action, edge));
            let least = all.iter().map(|promise| promise.error).fold(1.0, f64::min);
            let within = all.into_iter().find(|promise| promise.error <= self.max_error);
            within.unwrap_or(Promise { threshold: None, error: least })
        })
    }

    fn promise_at(&self, trial: &Trial, class: usize, action: Action, edge: f64) -> Promise {
        let accepts = action == Action::Accept;
        // Three digits turn 1 − 0.9 into 0.1. At ½ itself a row is accepted, so it is not rejected.
        let mirrored = (((1.0 - edge) * 1e3).round() / 1e3).min(0.5_f64.next_down());
        let threshold = if accepts { edge } else { mirrored };
        let is_wrong = |probability: f64, is_member: bool| {
            let is_taken =
                if accepts { probability >= threshold } else { probability <= threshold };
            is_taken.then_some(is_member != accepts)
        };
        Promise {
            threshold: Some(threshold),
            error: self.upper_bound(trial.sample(class, is_wrong)),
        }
    }

    /// Clopper and Pearson's exact bound, at each candidate's share of the risk.
    fn upper_bound(&self, Sample { size, hits }: Sample) -> f64 {
        let level = 1.0 - (1.0 - self.confidence) / CANDIDATES.len() as f64;
        Beta::new(hits + 1.0, size - hits).map_or(1.0, |beta| beta.inverse_cdf(level))
    }

    /// The rule of a class, which defers where nothing can be promised, and a sentence about it.
    pub fn rule(&self, trial: &Trial, class: usize) -> (Rule, String) {
        let [accepting, rejecting] = self.promises(trial, class);
        let clause = |promise: Promise, verb: &str, rows: &str| match promise.threshold {
            Some(threshold) => {
                format!("{verb} {threshold:.3}, with at most {} wrong", percent(promise.error))
            }
            None => format!(
                "nothing is {rows}, as the data supports no promise below {} wrong",
                percent(promise.error)
            ),
        };
        let sentence = format!(
            "class {:?}: {}; {} ({self})",
            trial.classes()[class],
            clause(accepting, "accept from", "accepted"),
            clause(rejecting, "reject up to", "rejected"),
        );
        (Rule::Budget([accepting.threshold, rejecting.threshold]), sentence)
    }

    /// The decider about some classes, after saying what it promises. It is an error if nothing
    /// can be promised for any of them.
    pub(super) fn decider(
        &self,
        trial: &Trial,
        classes: Vec<usize>,
        listener: &dyn Listener,
    ) -> Result<Decider, Error> {
        let nothing = Rule::Budget([None; 2]);
        let mut rules = vec![nothing; trial.classes().len()];
        let mut sentences = Vec::new();
        for &class in &classes {
            let (rule, sentence) = self.rule(trial, class);
            rules[class] = rule;
            sentences.push(sentence);
        }
        if rules.iter().all(|&rule| rule == nothing) {
            let best = sentences.into_iter().next().unwrap_or_default();
            return Err(Error::Unsupported { rows: trial.rows(), max_error: self.max_error, best });
        }
        sentences.into_iter().for_each(|sentence| listener.inform(sentence));
        Decider::new(trial.classes().to_vec(), classes, rules)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with {}% confidence", (self.confidence * 1e6).round() / 1e4)
    }
}
