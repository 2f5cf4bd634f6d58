//! Permutation importance: what the whole model loses on held-out cases when one attribute's
//! cells are swapped for those of other cases.

use fastrand::Rng;
use rayon::prelude::*;

use crate::Error;
use crate::fit::Purpose;
use crate::rows::Rows;
use crate::training::{LEAST_PROBABILITY, Training};

/// Only so many attributes are measured, the most relevant first. The others get 0.
const MOST_MEASURED: usize = 100;

/// All attributes together rescore about as many rows as the model keeps, and each at least so
/// many. That holds the time to a small share of the fit's.
const FEWEST_CASES: usize = 200;

/// Gives the probabilities of kept cases, for rows that stand for them, while each is held out.
pub type Rescore<'a> = &'a (dyn Fn(&[usize], &Rows) -> Result<Vec<f64>, Error> + Sync);

/// A kept case, and the weight of the cases that it stands for.
struct Drawn {
    case: usize,
    weight: f64,
}

/// For each attribute, the rise in the mean log loss, or 0 if there is none.
pub fn measure(
    training: &Training,
    relevance: &[f64],
    purpose: Purpose,
    rescore: Rescore,
) -> Result<Vec<f64>, Error> {
    let width = training.attributes.len();
    let mut importance = vec![0.0; width];
    if purpose == Purpose::Fold {
        // The guard still needs a rough idea of what matters.
        return Ok(relevance.to_vec());
    }
    let mut measured: Vec<usize> = (0..width).collect();
    measured.sort_by(|&a, &b| relevance[b].total_cmp(&relevance[a]));
    measured.truncate(MOST_MEASURED);
    let sample = draw(training, (training.kept() / measured.len()).max(FEWEST_CASES));
    let cases: Vec<usize> = sample.iter().map(|drawn| drawn.case).collect();

    let loss_with = |swapped: Option<usize>| {
        training.observer.advance(0)?;
        let mut rng = Rng::with_seed(0);
        let mut values = Vec::with_capacity(cases.len() * width);
        for &case in &cases {
            values.extend(training.rows.values(case));
            if let Some(attribute) = swapped {
                let donor = training.rows.values(rng.usize(..training.kept()));
                let first = values.len() - width;
                values[first + attribute] = donor[attribute];
            }
        }
        let probabilities = rescore(&cases, &Rows::new(training.attributes, values))?;
        let loss = |(drawn, probabilities): (&Drawn, &[f64])| {
            let own = probabilities[training.labels[drawn.case] as usize];
            -drawn.weight * own.max(LEAST_PROBABILITY).ln()
        };
        let total: f64 =
            sample.iter().zip(probabilities.chunks(training.classes())).map(loss).sum();
        Ok(total / training.worth(training.kept()))
    };
    let trials: Vec<Option<usize>> =
        [None].into_iter().chain(measured.iter().copied().map(Some)).collect();
    let losses: Vec<f64> = trials.into_par_iter().map(loss_with).collect::<Result<_, Error>>()?;
    for (&attribute, loss) in measured.iter().zip(&losses[1..]) {
        importance[attribute] = (loss - losses[0]).max(0.0);
    }
    Ok(importance)
}

/// About `count` kept cases, in order. A rare class holds much of the loss, so each class gives
/// in proportion to the root of its size.
fn draw(training: &Training, count: usize) -> Vec<Drawn> {
    let mut members = vec![Vec::new(); training.classes()];
    (0..training.kept()).for_each(|case| members[training.labels[case] as usize].push(case));
    let roots: f64 = members.iter().map(|cases| (cases.len() as f64).sqrt()).sum();
    let mut sample = Vec::new();
    for cases in members.iter().filter(|cases| !cases.is_empty()) {
        let quota = (count as f64 * (cases.len() as f64).sqrt() / roots).ceil() as usize;
        let stands_for = cases.len() as f64 / quota as f64;
        // A small class gives each case several times, with another donor each time.
        sample.extend((0..quota).map(|turn| {
            let case = cases[turn * cases.len() / quota];
            Drawn { case, weight: stands_for * f64::from(training.weights[case]) }
        }));
    }
    sample.sort_by_key(|drawn| drawn.case);
    sample
}
