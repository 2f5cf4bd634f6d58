//! Lets a new row gain from a known one of its own subject.
//!
//! The parts are tuned for new subjects, since every promise is about those. In a table with
//! near-copies, though, a new row may be one more of a known subject. It is taken for one only if it
//! is nearer than strangers all but ever come.

use rayon::prelude::*;

use super::vicinity::column_weights;
use crate::Error;
use crate::index::{CaseIndex, Metric, Neighbour};
use crate::known::Batch;
use crate::training::Training;

/// The cases by which it is tuned, and the fewest pairs that tell anything.
const SAMPLE: usize = 3000;
const FEWEST_PAIRS: usize = 30;

/// How often the columns are weighed anew.
const REWEIGHINGS: usize = 2;

/// One stranger in so many comes within reach.
const STRANGERS_PER_MISTAKE: usize = 200;

/// The nearest strangers may have been joined into one subject, so the reach is cut to this share.
const SAFETY: f32 = 0.4;

/// The parts always keep this share of the say.
const LEAST_DOUBT: f64 = 0.02;

#[derive(Debug, Clone)]
pub struct Kin {
    /// The kept cases, under weights that bring a subject's rows together.
    pub index: CaseIndex,
    /// The squared distance below which a row is taken for one of that case's subject.
    pub reach: f32,
    /// The share of the probability that then goes to that case's class.
    pub trust: f64,
}

impl Kin {
    pub fn learn(training: &Training) -> Result<Option<Self>, Error> {
        let Training { attributes, rows, labels, hold_outs, .. } = *training;
        let kept = training.kept();
        let table = rows.head(kept).to_table(attributes)?;
        let sample: Vec<usize> = (0..kept).step_by(kept.div_ceil(SAMPLE)).collect();
        let nearest = |index: &CaseIndex, hides_subject: bool| -> Vec<(usize, Neighbour)> {
            let of_case = |&case: &usize| {
                let hidden =
                    if hides_subject { hold_outs.companions(case) } else { case..case + 1 };
                Some((
                    case,
                    *index.nearest(attributes, rows.values(case), |_| true, 1, hidden).first()?,
                ))
            };
            sample.par_iter().filter_map(of_case).collect()
        };
        let mut metric = Metric::new(&vec![1.0; attributes.len()]);
        let mut index = CaseIndex::new(metric.clone(), attributes, rows, kept);
        for _ in 0..REWEIGHINGS {
            let pairs =
                nearest(&index, false).into_iter().map(|(case, other)| [case, other.case as usize]);
            let pairs =
                Vec::from_iter(pairs.filter(|&[a, b]| hold_outs.companions(a).contains(&b)));
            metric.weights = column_weights(&table, &pairs)?;
            index = CaseIndex::new(metric.clone(), attributes, rows, kept);
        }

        let mut strangers =
            Vec::from_iter(nearest(&index, true).iter().map(|(_, other)| other.distance));
        strangers.sort_unstable_by(f32::total_cmp);
        let reach = strangers
            .get(strangers.len() / STRANGERS_PER_MISTAKE)
            .map_or(0.0, |reach| SAFETY * reach);
        let mut within = nearest(&index, false);
        within.retain(|(_, other)| other.distance < reach);
        let differing =
            within.iter().filter(|(case, other)| labels[*case] != labels[other.case as usize]);
        // The parts would get about half of such rows wrong too.
        let doubt = 2.0 * (differing.count() + 1) as f64 / (within.len() + 2) as f64;
        let trust = 1.0 - doubt.max(LEAST_DOUBT);
        Ok((within.len() >= FEWEST_PAIRS && trust > 0.5).then_some(Self { index, reach, trust }))
    }

    /// Moves the probabilities of each row that has kin towards their class.
    pub fn adjust(&self, batch: &Batch, probabilities: &mut [f64]) {
        let known = batch.known;
        for (row, own) in probabilities.chunks_exact_mut(known.classes()).enumerate() {
            let found =
                self.index.nearest(&known.attributes, batch.rows.values(row), |_| true, 1, 0..0);
            if let Some(kin) = found.first().filter(|kin| kin.distance < self.reach) {
                own.iter_mut().for_each(|probability| *probability *= 1.0 - self.trust);
                own[known.cases.labels[kin.case as usize] as usize] += self.trust;
            }
        }
    }
}
