//! L-BFGS for the smooth, penalised losses of the additive part and the mix.

use std::collections::VecDeque;

/// The past steps that shape the next.
const MEMORY: usize = 8;

/// A step is halved at most so many times, until it gains this share of what its slope promises.
const HALVINGS: i32 = 20;
const SUFFICIENT_GAIN: f64 = 1e-4;

/// When to stop.
#[derive(Debug, Clone, Copy)]
pub struct Stopping {
    /// After so many steps.
    pub steps: usize,
    /// Or when a step gains less than this share of the loss.
    pub tolerance: f64,
}

/// Moves `point` downhill. `loss` returns the loss and writes its gradient, since both come from
/// one pass over the rows.
pub fn minimise(
    point: &mut Vec<f64>,
    Stopping { steps, tolerance }: Stopping,
    mut loss: impl FnMut(&[f64], &mut [f64]) -> f64,
) {
    let mut gradient = vec![0.0; point.len()];
    let mut value = loss(point, &mut gradient);
    let mut history: VecDeque<[Vec<f64>; 2]> = VecDeque::new();
    for _ in 0..steps {
        let direction = direction(&gradient, &history);
        let slope = dot(&direction, &gradient);
        let mut next_gradient = vec![0.0; point.len()];
        let backtrack = (0..HALVINGS).map(|halvings| 0.5_f64.powi(halvings)).find_map(|length| {
            let next: Vec<f64> =
                point.iter().zip(&direction).map(|(x, d)| x + length * d).collect();
            let next_value = loss(&next, &mut next_gradient);
            (next_value <= value + SUFFICIENT_GAIN * length * slope).then_some((next, next_value))
        });
        let Some((next, next_value)) = backtrack else { return };
        let change = [(&next, &*point), (&next_gradient, &gradient)]
            .map(|(a, b)| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>());
        if dot(&change[0], &change[1]) > 0.0 {
            history.push_front(change);
            history.truncate(MEMORY);
        }
        let gain = value - next_value;
        *point = next;
        gradient = next_gradient;
        value = next_value;
        if gain <= tolerance * value && history.len() > 2 {
            return;
        }
    }
}

/// The two-loop recursion. `history` holds changes of point and of gradient, newest first.
fn direction(gradient: &[f64], history: &VecDeque<[Vec<f64>; 2]>) -> Vec<f64> {
    let add = |to: &mut [f64], factor: f64, from: &[f64]| {
        to.iter_mut().zip(from).for_each(|(to, x)| *to += factor * x)
    };
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::new();
    for [step, turn] in history {
        let curvature = dot(step, turn);
        let share = dot(step, &direction) / curvature;
        add(&mut direction, -share, turn);
        shares.push((share, curvature));
    }
    let first_length = || dot(gradient, gradient).sqrt().max(1e-12).recip();
    let scale =
        history.front().map_or_else(first_length, |[step, turn]| dot(step, turn) / dot(turn, turn));
    direction.iter_mut().for_each(|x| *x *= scale);
    for ([step, turn], (share, curvature)) in history.iter().zip(shares).rev() {
        let correction = share - dot(turn, &direction) / curvature;
        add(&mut direction, correction, step);
    }
    direction
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_finds_the_bottom_of_rosenbrocks_valley() {
        let mut point = vec![-1.2, 1.0];
        let stopping = super::Stopping { steps: 2000, tolerance: 1e-12 };
        super::minimise(&mut point, stopping, |p, gradient| {
            let off = 1.0 - p[0];
            let rise = p[1] - p[0] * p[0];
            gradient.copy_from_slice(&[-2.0 * off - 400.0 * p[0] * rise, 200.0 * rise]);
            off * off + 100.0 * rise * rise
        });
        assert!(point.iter().all(|x| (x - 1.0).abs() < 1e-4), "{point:?}");
    }
}
