//! Picks δ by how well it does on held-out rows.

use std::ops::RangeInclusive;

use dtrs_model::{Division, Estimator, Events, Inclusion};
use fuzzy_relation::{Bandwidth, Distances, Gaussian, OwnVote};
use irv_table::{Interval, MISSING, Table};
use trisect_progress::{CancelOnly, Observer};

use crate::{Error, Splitter, Structure};

/// The rows that are judged. All rows vote, so the time is linear in the table.
const SAMPLE: usize = 1500;

/// The folds in which subjects are held out.
const FOLDS: usize = 5;

/// A candidate is 0.01 × 2^(step / 4), so four steps double it.
const STEPS: RangeInclusive<i32> = -24..=40;
const DOUBLING: i32 = 4;

/// The first round tries each doubling from 0.02 to 1.28.
const FIRST_ROUND: RangeInclusive<i32> = 4..=28;

/// Scores this close differ by rounding alone.
const TIE: f64 = 1e-7;

/// Memberships in tenths choose δ as well as any, and keep the sums few.
const LEVELS: f64 = 10.0;

/// Some rows, and what judges them without their own subjects.
pub(super) struct Jury {
    pub rows: Vec<usize>,
    pub estimator: Estimator,
}

impl Jury {
    /// The degrees of some rows at each bandwidth.
    pub fn judge(
        &self,
        rows: &[usize],
        ends: &[Distances],
        bandwidths: &[Bandwidth],
        observer: &dyn Observer,
    ) -> Result<Vec<Inclusion>, Error> {
        let weights = self.estimator.weights();
        let pass = |end| {
            Gaussian::sums_of_rows_at(rows, end, bandwidths, weights, OwnVote::LeftOut, observer)
        };
        let sums: Vec<_> = ends.iter().map(pass).collect::<Result<_, _>>()?;
        let at =
            |place| self.estimator.from_sums(&Vec::from_iter(sums.iter().map(|end| &end[place])));
        Ok((0..bandwidths.len()).map(at).collect::<Result<_, _>>()?)
    }
}

/// The δ at which a table's rows are best predicted by the rows of other subjects. It has two
/// digits, so that it can be retyped. `ends` are the table's distances: one set, or for interval
/// cells the greatest and the least.
///
/// # Errors
///
/// [`Error::Inclusion`] if the events or the weights do not fit the table, and
/// [`Error::Relation`] if the observer cancels.
pub fn choose_bandwidth(
    table: &Table,
    ends: &[Distances],
    events: &Events,
    structure: &Structure,
    observer: &dyn Observer,
) -> Result<Bandwidth, Error> {
    let level = |cell: &Option<Interval>| {
        cell.map_or(MISSING, |range| (range.midpoint() * LEVELS).round() as u32)
    };
    let labels: Vec<u32> = match events {
        Events::Classes(labels, _) => labels.clone(),
        Events::Fuzzy(memberships) => memberships.iter().map(level).collect(),
    };
    let membership = |label: u32| f64::from(label) / LEVELS;
    let jury = |mut rows: Vec<usize>, voters: Vec<u32>| {
        rows.retain(|&row| !table.is_blank(row));
        let as_interval = |&label: &u32| {
            Interval::new(membership(label), membership(label)).ok().filter(|_| label != MISSING)
        };
        let events = match events {
            Events::Classes(_, count) => Events::Classes(voters, *count),
            Events::Fuzzy(_) => Events::Fuzzy(voters.iter().map(as_interval).collect()),
        };
        let division = (ends.len() > 1).then_some(Division::Tight);
        let estimator =
            Estimator::new(&events, structure.weights.as_deref(), OwnVote::LeftOut, division)?;
        Ok::<_, Error>(Jury { rows, estimator })
    };

    let splitter = Splitter::new(table, &labels, structure, 0);
    let mut juries = Vec::new();
    if (structure.groups.is_none() && structure.times.is_none()) || splitter.most_folds() < 2 {
        juries.push(jury(splitter.order().to_vec(), labels.clone())?);
    } else {
        for fold in splitter.folds(FOLDS.min(splitter.most_folds()))? {
            let mut voters = vec![MISSING; labels.len()];
            fold.learning.iter().for_each(|&row| voters[row] = labels[row]);
            juries.push(jury(fold.held_out, voters)?);
        }
    }
    let degree = |row: usize, class: usize| match events {
        Events::Classes(..) => f64::from(labels[row] as usize == class),
        Events::Fuzzy(_) => membership(labels[row]),
    };
    tune(&juries, ends, &degree, &|row| structure.weight(row), observer)
}

/// The δ with the least Brier score on the first of the juries' rows, given the `degree` that a
/// row should get in a class and its `weight`. Bounds are scored at both ends.
pub(super) fn tune(
    juries: &[Jury],
    ends: &[Distances],
    degree: &dyn Fn(usize, usize) -> f64,
    weight: &dyn Fn(usize) -> f64,
    observer: &dyn Observer,
) -> Result<Bandwidth, Error> {
    observer.begin("choosing δ", 3);
    let mut scores: Vec<(i32, f64)> = Vec::new();
    let mut best_after = |steps: Vec<i32>| {
        let steps: Vec<i32> = steps.into_iter().filter(|step| STEPS.contains(step)).collect();
        let bandwidths: Vec<_> =
            steps.iter().map(|&step| bandwidth(step)).collect::<Result<_, _>>()?;
        let mut errors = vec![0.0; steps.len()];
        let mut total = f64::MIN_POSITIVE;
        for jury in juries {
            let rows = &jury.rows[..jury.rows.len().min(SAMPLE / juries.len())];
            let inclusions = jury.judge(rows, ends, &bandwidths, &CancelOnly(observer))?;
            let classes = inclusions.first().map_or(0, Inclusion::classes);
            for (place, &row) in rows.iter().enumerate() {
                total += weight(row) * classes as f64;
                for (error, inclusion) in errors.iter_mut().zip(&inclusions) {
                    for class in 0..classes {
                        let bounds = inclusion.bounds(place, class).into_iter().flatten();
                        *error += weight(row)
                            * bounds.map(|end| (end - degree(row, class)).powi(2)).sum::<f64>();
                    }
                }
            }
        }
        scores.extend(steps.into_iter().zip(errors.iter().map(|error| error / total)));
        // Among tied scores, the widest kernel is the most cautious.
        let least = scores.iter().map(|&(_, score)| score).fold(f64::INFINITY, f64::min);
        let tied = scores.iter().filter(|(_, score)| *score <= least + TIE);
        Ok::<_, Error>(tied.map(|&(step, _)| step).max().unwrap_or_default())
    };

    let mut best = best_after(FIRST_ROUND.step_by(DOUBLING as usize).collect())?;
    observer.advance(2)?;
    let mut narrowest = *FIRST_ROUND.start();
    let mut widest = *FIRST_ROUND.end();
    while best == narrowest && best > *STEPS.start() {
        narrowest -= DOUBLING;
        best = best_after(vec![narrowest])?;
    }
    while best == widest && best < *STEPS.end() {
        widest += DOUBLING;
        best = best_after(vec![widest])?;
    }
    Ok(bandwidth(best_after(vec![best - 2, best - 1, best + 1, best + 2])?)?)
}

fn bandwidth(step: i32) -> Result<Bandwidth, fuzzy_relation::Error> {
    let delta = 0.01 * (f64::from(step) / f64::from(DOUBLING)).exp2();
    let scale = 10f64.powi(1 - delta.log10().floor() as i32);
    Bandwidth::new((delta * scale).round() / scale)
}
