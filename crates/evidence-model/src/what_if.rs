//! What a row's probabilities would be if one of its gaps were filled.

use irv_table::Table;

use crate::known::Batch;
use crate::rows::{Reader, Rows};
use crate::{Error, EvidenceModel};

/// The similar cases whose values are the plausible ones.
const DONORS: usize = 40;

/// The values that are tried for a cell, and the fewest cases that they are taken from.
const VALUES: usize = 5;
const FEWEST_DONORS: usize = 10;

/// The strata of a number, one for each value. Those in the tails are thinner, since it is there
/// that actions change.
const PERCENTILES: [usize; VALUES + 1] = [0, 8, 34, 66, 92, 100];

/// A rough estimate tries at most so many fillings of a row's other gaps.
const ROUGH_FILLINGS: usize = 8;

/// New rows, ready for questions about their gaps.
pub struct WhatIf<'a> {
    model: &'a EvidenceModel,
    readers: Vec<Reader<'a>>,
    /// For each attribute, whether a gap only means that it is not measured yet.
    is_pending: Vec<bool>,
}

/// A missing cell, with the values that it may turn out to have.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// Its row.
    pub row: usize,
    /// Its place among the model's attributes.
    pub attribute: usize,
    /// Ascending for a number, and the likeliest first for a label.
    pub values: Vec<Plausible>,
}

/// A value that a missing cell may turn out to have.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plausible {
    /// In the model's terms. [`Attribute::text`](crate::Attribute::text) spells it.
    pub value: f64,
    /// How likely it is.
    pub chance: f64,
    /// The row's probability of each class given the value, once it is [tried](WhatIf::try_out).
    pub probabilities: Vec<f64>,
}

/// How much work an estimate may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// By a thinned model, for screening.
    Rough,
    /// By the whole model.
    Full,
}

impl Gap {
    /// Makes the mean of the values' probabilities equal those that the row has `now`.
    ///
    /// The chances come from similar cases that have the cell, which may be unlike those that lack it.
    /// So the tried values only say how likely each is in each class. A few rounds first move the
    /// chances, which leaves less for the probabilities to move.
    pub fn reconcile(&mut self, now: &[f64]) {
        const ROUNDS: usize = 4;
        for round in 0..=ROUNDS {
            let mean = |class: usize| {
                self.values
                    .iter()
                    .map(|value| value.chance * value.probabilities[class])
                    .sum::<f64>()
            };
            let means: Vec<f64> = (0..now.len()).map(mean).collect();
            for value in &mut self.values {
                // A class that no value allows is as likely after each as it is now.
                let ratio = |class: usize| {
                    if means[class] > 0.0 { value.probabilities[class] / means[class] } else { 1.0 }
                };
                let joint: Vec<f64> =
                    (0..now.len()).map(|class| now[class] * ratio(class)).collect();
                let total: f64 = joint.iter().sum();
                value.chance *= total;
                if round == ROUNDS && total > 0.0 {
                    value.probabilities = joint.iter().map(|joint| joint / total).collect();
                }
            }
        }
    }
}

impl EvidenceModel {
    /// Prepares for questions about the gaps in a table. A gap in a `pending` column is no evidence.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate).
    pub fn what_if<'a>(
        &'a self,
        table: &'a Table,
        pending: &[String],
    ) -> Result<WhatIf<'a>, Error> {
        let is_pending = self.attributes().iter().map(|own| pending.contains(&own.name)).collect();
        Ok(WhatIf { is_pending, model: self, readers: Reader::all(self.attributes(), table)? })
    }
}

impl WhatIf<'_> {
    /// At most `most` gaps of a row among the attributes that are `wanted`, the most relevant
    /// first. Panics if there is no such row.
    pub fn gaps(&self, row: usize, wanted: impl Fn(usize) -> bool, most: usize) -> Vec<Gap> {
        let known = &self.model.known;
        let is_open = |&place: &usize| {
            self.readers[place].column.is_missing(row)
                && known.attributes[place].varies()
                && wanted(place)
        };
        let mut places: Vec<usize> = (0..self.readers.len()).filter(is_open).collect();
        if places.is_empty() {
            return Vec::new();
        }
        let weights = &known.index.metric.weights;
        places.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let similar = known.index.similar(&known.attributes, &self.values(row), DONORS);
        let gap = |attribute: usize| {
            let cell = |case: usize| {
                Some(known.cases.rows.values(case)[attribute]).filter(|value| !value.is_nan())
            };
            let mut seen: Vec<f64> =
                similar.iter().filter_map(|donor| cell(donor.case as usize)).collect();
            // Where similar cases lack the cell too, any known cases stand in.
            let lacking = FEWEST_DONORS.saturating_sub(seen.len());
            seen.extend((0..known.cases.labels.len()).filter_map(cell).take(lacking));
            let values = summarise(seen, known.attributes[attribute].is_nominal());
            (!values.is_empty()).then_some(Gap { row, attribute, values })
        };
        places.into_iter().filter_map(gap).take(most).collect()
    }

    /// Works out the probabilities for each value of each gap.
    ///
    /// # Errors
    ///
    /// [`Error::Relation`] if the paper's kernel cannot compare the rows.
    pub fn try_out(&self, gaps: &mut [Gap], effort: Effort) -> Result<(), Error> {
        let model = self.model;
        let width = self.readers.len();
        let mut variants = Vec::new();
        let mut counts = Vec::new();
        for of_row in gaps.chunk_by(|a, b| a.row == b.row) {
            let values = self.values(of_row[0].row);
            // A rough estimate fills the other gaps once, whatever this one holds.
            let mut fillings = Vec::new();
            if effort == Effort::Rough {
                model.add_filled(&values, |place| self.is_pending[place], &mut fillings);
                fillings.truncate(ROUGH_FILLINGS * width);
            }
            for gap in of_row {
                for plausible in &gap.values {
                    let start = variants.len();
                    if effort == Effort::Rough {
                        variants.extend(&fillings);
                        let cells = variants[start + gap.attribute..].iter_mut().step_by(width);
                        cells.for_each(|cell| *cell = plausible.value);
                    } else {
                        let mut values = values.clone();
                        values[gap.attribute] = plausible.value;
                        model.add_filled(&values, |place| self.is_pending[place], &mut variants);
                    }
                    counts.push((variants.len() - start) / width);
                }
            }
        }
        let variants = Rows::new(model.attributes(), variants);
        let batch = Batch::new(&model.known, &variants);
        let probabilities = match effort {
            Effort::Rough => model.rough_probabilities(&batch)?,
            Effort::Full => model.probabilities(&batch)?,
        };
        let classes = model.classes().len();
        let mut of_variants = probabilities.chunks_exact(classes);
        for (plausible, count) in gaps.iter_mut().flat_map(|gap| &mut gap.values).zip(counts) {
            plausible.probabilities = vec![0.0; classes];
            for variant in of_variants.by_ref().take(count) {
                let means = plausible.probabilities.iter_mut();
                means
                    .zip(variant)
                    .for_each(|(mean, probability)| *mean += probability / count as f64);
            }
        }
        Ok(())
    }

    fn values(&self, row: usize) -> Vec<f64> {
        self.readers.iter().map(|reader| reader.value(row)).collect()
    }
}

/// A few values with their chances: the commonest labels, or quantiles.
fn summarise(mut seen: Vec<f64>, is_nominal: bool) -> Vec<Plausible> {
    seen.sort_by(f64::total_cmp);
    if !is_nominal && seen.chunk_by(f64::eq).count() > VALUES {
        let middle = |ends: &[usize]| seen[(ends[0] + ends[1]) * seen.len() / 200];
        seen =
            PERCENTILES.windows(2).flat_map(|ends| vec![middle(ends); ends[1] - ends[0]]).collect();
    }
    let mut runs: Vec<&[f64]> = seen.chunk_by(f64::eq).collect();
    if is_nominal {
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.truncate(VALUES);
    }
    let total: usize = runs.iter().map(|run| run.len()).sum();
    let plausible = |run: &&[f64]| Plausible {
        value: run[0],
        chance: run.len() as f64 / total as f64,
        probabilities: Vec::new(),
    };
    runs.iter().map(plausible).collect()
}
