//! Stacking: weighs the parts' scores by how well they did on cases that they had not seen.

use crate::optimise::{Stopping, minimise};
use crate::scores::to_probabilities;
use crate::training::Training;

/// A part below this weight is not worth its time and space.
const NEGLIGIBLE: f64 = 0.03;

/// Few cases say little about the weights, so they are pulled towards their mean, their sum is
/// pulled towards 0, and so are the offsets. These weigh against the sum of the cases' losses.
const PULL_TOGETHER: f64 = 6.0;
const PULL_ON_SUM: f64 = 1.0;
const PULL_ON_OFFSETS: f64 = 10.0;

/// The root of each weight at the start, where four parts weigh 1 together.
const FIRST_ROOT: f64 = 0.5;

const STOPPING: Stopping = Stopping { steps: 60, tolerance: 1e-6 };

/// A class's score is its offset plus each part's score times the part's weight.
#[derive(Debug, Clone)]
pub struct Mix {
    /// For each part, and not negative.
    pub weights: Vec<f64>,
    pub offsets: Vec<f64>,
}

impl Mix {
    /// From each part's scores for the kept cases. A negligible part gets the weight 0.
    pub fn fit(training: &Training, held_out: &[&[f32]]) -> Self {
        let first = Self::fit_all(training, held_out);
        let used: Vec<usize> =
            (0..held_out.len()).filter(|&part| first.weights[part] >= NEGLIGIBLE).collect();
        if used.len() == held_out.len() {
            return first;
        }
        let second =
            Self::fit_all(training, &Vec::from_iter(used.iter().map(|&part| held_out[part])));
        let mut weights = vec![0.0; held_out.len()];
        used.iter().zip(second.weights).for_each(|(&part, weight)| weights[part] = weight);
        Self { weights, offsets: second.offsets }
    }

    fn fit_all(training: &Training, held_out: &[&[f32]]) -> Self {
        let mut point = [vec![FIRST_ROOT; held_out.len()], vec![0.0; training.classes()]].concat();
        minimise(&mut point, STOPPING, |point, gradient| loss(training, held_out, point, gradient));
        Self::at(&point, held_out.len())
    }

    /// The optimiser moves the weights' roots, which keeps the weights from going negative, and
    /// then the offsets.
    fn at(point: &[f64], parts: usize) -> Self {
        let (roots, offsets) = point.split_at(parts);
        Self { weights: roots.iter().map(|root| root * root).collect(), offsets: offsets.to_vec() }
    }

    /// Row by row, from each part's scores. A part of weight 0 may have none.
    pub fn probabilities(
        &self,
        scores: &[impl AsRef<[f32]>],
        rows: usize,
        prior: &[f64],
    ) -> Vec<f64> {
        let mut mixed = self.offsets.repeat(rows);
        for (scores, weight) in scores.iter().zip(&self.weights) {
            for (sum, &score) in mixed.iter_mut().zip(scores.as_ref()) {
                *sum += weight * f64::from(score);
            }
        }
        mixed.chunks_exact_mut(prior.len()).for_each(|row| to_probabilities(row, prior));
        mixed
    }
}

/// Returns the penalised log loss at a point, and writes its gradient.
fn loss(training: &Training, held_out: &[&[f32]], point: &[f64], gradient: &mut [f64]) -> f64 {
    let classes = training.classes();
    let mix = Mix::at(point, held_out.len());
    let mut errors = mix.probabilities(held_out, training.kept(), training.prior);
    let mut loss = 0.0;
    for (case, errors) in errors.chunks_exact_mut(classes).enumerate() {
        let label = training.labels[case] as usize;
        let weight = f64::from(training.weights[case]);
        loss -= weight * errors[label].max(f64::MIN_POSITIVE).ln();
        errors[label] -= 1.0;
        errors.iter_mut().for_each(|error| *error *= weight);
    }
    let (of_roots, of_offsets) = gradient.split_at_mut(held_out.len());
    let sum: f64 = mix.weights.iter().sum();
    let mean = sum / held_out.len().max(1) as f64;
    loss += PULL_ON_SUM * sum * sum / 2.0;
    for (part, scores) in held_out.iter().enumerate() {
        let apart = mix.weights[part] - mean;
        let slope: f64 =
            errors.iter().zip(*scores).map(|(error, &score)| error * f64::from(score)).sum();
        loss += PULL_TOGETHER * apart * apart / 2.0;
        of_roots[part] = (slope + PULL_TOGETHER * apart + PULL_ON_SUM * sum) * 2.0 * point[part];
    }
    for (class, &offset) in mix.offsets.iter().enumerate() {
        let slope: f64 = errors[class..].iter().step_by(classes).sum();
        loss += PULL_ON_OFFSETS * offset * offset / 2.0;
        of_offsets[class] = slope + PULL_ON_OFFSETS * offset;
    }
    loss
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::testing::{Sample, assert_gradient};

    /// Scores that lean towards each case's class by `lean`, under noise.
    fn leaning(training: &Training, lean: f32, seed: u64) -> Vec<f32> {
        let mut rng = Rng::with_seed(seed);
        let mut scores = Vec::from_iter((0..3 * training.kept()).map(|_| 3.0 * rng.f32()));
        for (scores, &label) in scores.chunks_mut(3).zip(training.labels) {
            scores[label as usize] += lean;
        }
        scores
    }

    #[test]
    fn the_gradient_is_that_of_the_loss() {
        let sample = Sample::new(50, 3).weighted();
        let training = sample.training();
        let scores = [leaning(&training, 1.0, 0), leaning(&training, 0.3, 1)];
        let held_out = [&scores[0][..], &scores[1][..]];
        let point = [0.9, 0.3, 0.1, -0.2, 0.4];
        assert_gradient(&point, 1e-3, |point, gradient| {
            loss(&training, &held_out, point, gradient)
        });
    }

    #[test]
    fn a_misleading_part_is_dropped() {
        let sample = Sample::new(2000, 3);
        let training = sample.training();
        let mix = Mix::fit(&training, &[&leaning(&training, -1.0, 0), &leaning(&training, 1.0, 1)]);
        assert!(mix.weights[0] == 0.0 && mix.weights[1] > 0.5, "{mix:?}");
    }
}
