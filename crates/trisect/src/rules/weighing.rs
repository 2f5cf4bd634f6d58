//! What each rule counts for when several apply.
//!
//! Rules overlap: fifty may say the same about the same rows, and would outvote one better rule.
//! So they are weighed together, by a logistic regression in which each rule can only speak for its
//! own class. Most end with no weight.

use irv_table::MISSING;
use nis_rules::{Match, Matcher};

use super::Mined;
use crate::{Cases, Error};

/// The rules are weighed on at most so many rows, and the most reliable first, up to so many matches.
const MOST_ROWS: usize = 4000;
const MOST_MATCHES: usize = 3_000_000;

const SWEEPS: usize = 12;

/// A weight must gain this much log-likelihood per unit, and is also pulled towards 0.
const LASSO: f64 = 1.0;
const RIDGE: f64 = 0.5;

/// Newton's step can overshoot where the probabilities are near 0 or 1.
const LONGEST_STEP: f64 = 1.5;

#[derive(Debug, Clone)]
pub(super) enum Weighing {
    /// Each rule counts by its odds of being right, as in files of version 1.
    Odds,
    /// In log-odds, for each rule and for each class.
    Learned { rules: Vec<f64>, offsets: Vec<f64> },
}

/// The scores of some rows while the weights are being found.
struct Regression {
    labels: Vec<u32>,
    weights: Vec<f64>,
    /// Class by class, e to the power of each row's score.
    powers: Vec<Vec<f64>>,
    totals: Vec<f64>,
}

impl Regression {
    /// Improves the weight of something that holds for `rows` and speaks for a class.
    fn step(&mut self, weight: &mut f64, class: usize, rows: &[u32], is_rule: bool) {
        let powers = &mut self.powers[class];
        let mut slope = RIDGE * *weight + if is_rule { LASSO } else { 0.0 };
        let mut curvature = RIDGE;
        for row in rows.iter().map(|&row| row as usize) {
            let probability = (powers[row] / self.totals[row]).min(1.0);
            slope +=
                self.weights[row] * (probability - f64::from(self.labels[row] as usize == class));
            curvature += self.weights[row] * probability * (1.0 - probability);
        }
        let least = if is_rule { (-*weight).max(-LONGEST_STEP) } else { -LONGEST_STEP };
        let step = (-slope / curvature).clamp(least, LONGEST_STEP);
        if step != 0.0 {
            *weight += step;
            let growth = step.exp_m1();
            for row in rows.iter().map(|&row| row as usize) {
                self.totals[row] += powers[row] * growth;
                powers[row] += powers[row] * growth;
            }
        }
    }
}

impl Weighing {
    /// The rules come the most reliable first.
    pub fn learn(mined: &Mined, cases: &Cases) -> Result<Self, Error> {
        let splitter = cases.splitter(0);
        let sample = cases.take(&splitter.order()[..splitter.order().len().min(MOST_ROWS)])?;
        let (count, classes) = (sample.rows(), cases.classes().len());
        let cells = mined.language.cells(sample.attributes())?;
        let matcher = Matcher::new(&mined.language, &cells);
        let mut matches: Vec<Vec<u32>> = Vec::new();
        let mut total = 0;
        for rule in &mined.rules {
            let mut rows = Vec::new();
            matcher.for_each(&rule.condition, |row, found| {
                rows.extend((found == Match::Certainly).then_some(row as u32))
            });
            total += rows.len();
            matches.push(rows);
            if total > MOST_MATCHES {
                break;
            }
        }
        let mean = (0..count).map(|row| sample.structure().weight(row)).sum::<f64>() / count as f64;
        let mut regression = Regression {
            labels: sample.labels(),
            weights: (0..count).map(|row| sample.structure().weight(row) / mean).collect(),
            powers: vec![vec![1.0; count]; classes],
            totals: vec![classes as f64; count],
        };
        let all: Vec<u32> =
            (0..count as u32).filter(|&row| regression.labels[row as usize] != MISSING).collect();
        let mut rules = vec![0.0; mined.rules.len()];
        let mut offsets = vec![0.0; classes];
        for _ in 0..SWEEPS {
            for (class, offset) in offsets.iter_mut().enumerate() {
                regression.step(offset, class, &all, false);
            }
            for ((weight, rule), rows) in rules.iter_mut().zip(&mined.rules).zip(&matches) {
                regression.step(weight, rule.class, rows, true);
            }
        }
        Ok(Self::Learned { rules, offsets })
    }

    /// What the rule at a place counts for.
    pub fn of(&self, mined: &Mined, place: usize) -> f64 {
        let counts = &mined.rules[place].counts;
        match self {
            Self::Odds => f64::from(counts.surely_right + 1) / f64::from(counts.maybe_wrong + 1),
            Self::Learned { rules, .. } => rules[place],
        }
    }

    /// How each class stands against the others, from the summed weights of its rules that apply.
    pub fn scores(&self, sums: impl Iterator<Item = f64>) -> Vec<f64> {
        let strengths: Vec<f64> = match self {
            Self::Odds => sums.collect(),
            Self::Learned { offsets, .. } => {
                sums.zip(offsets).map(|(sum, offset)| (sum + offset).min(30.0).exp()).collect()
            }
        };
        let total: f64 = strengths.iter().sum();
        let log = |strength: f64| match self {
            Self::Odds => strength.ln_1p(),
            Self::Learned { .. } => strength.max(f64::MIN_POSITIVE).ln(),
        };
        strengths.iter().map(|&own| log(own) - log(total - own)).collect()
    }
}
