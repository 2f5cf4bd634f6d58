//! The least and the greatest probabilities of a row whose cells are only known to lie in a box.
//!
//! A number is tried once in each of the model's own bins, so the trees cannot change between two
//! tries. A small box is tried in every combination. A large one is searched for each class's
//! extremes: from its corners, from known cases and from random points, and then one cell at a time.

use fastrand::Rng;

use crate::attribute::Scale;
use crate::known::Batch;
use crate::rows::Rows;
use crate::{Attribute, Error, EvidenceModel};

/// A box with at most so many combinations is tried in all.
const ALL_COMBINATIONS: usize = 300;

/// A search starts from so many corners, as many random points, and twice as many known cases.
const STARTS: usize = 32;

/// It climbs from so many of the best of those, towards each extreme.
const CLIMBS: usize = 2;

/// The most points that one row may try.
const MOST_TRIES: usize = 12_000;

/// A search may miss the very extreme, so its bounds are widened by this factor on the odds.
const MARGIN: f64 = 1.2;

/// A class that stays below this at every start is not climbed for.
const OUT_OF_PLAY: f64 = 0.002;

/// Probabilities that reach both this near to 0 and to 1 need no more search.
const WIDE_OPEN: f64 = 0.1;

/// One open cell.
pub struct Side {
    pub attribute: usize,
    /// Ascending, for a number.
    pub values: Vec<f64>,
}

impl Side {
    /// The ends of a range of numbers, and the middle of each bin between.
    pub fn across(place: usize, attribute: &Attribute, [low, high]: [f64; 2]) -> Self {
        let Scale::Numeric(numeric) = &attribute.scale else {
            return Self { attribute: place, values: vec![low] };
        };
        let mut edges = vec![low];
        edges.extend(numeric.cuts.iter().filter(|&&cut| low < cut && cut < high));
        edges.push(high);
        let mut values = vec![low];
        values.extend(edges.windows(2).map(|ends| ends[0].midpoint(ends[1])));
        values.push(high);
        Self { attribute: place, values }
    }

    fn nearest(&self, value: f64) -> usize {
        let gap = |place: usize| (self.values[place] - value).abs();
        (0..self.values.len()).min_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
    }
}

/// A place among each side's values.
type Point = Vec<usize>;

struct Search<'a> {
    model: &'a EvidenceModel,
    /// Fillings of the row's other cells, whose probabilities are averaged.
    bases: &'a [f64],
    sides: &'a [Side],
    bounds: Vec<[f64; 2]>,
    tries: usize,
}

impl EvidenceModel {
    /// Each class's bounds over the box, or `None` if the work ran out.
    pub(crate) fn bounds_over(
        &self,
        bases: &[f64],
        sides: &[Side],
    ) -> Result<Option<Vec<[f64; 2]>>, Error> {
        let bounds = vec![[1.0, 0.0]; self.classes.len()];
        let mut search = Search { model: self, bases, sides, bounds, tries: 0 };
        let combinations =
            sides.iter().fold(1_usize, |count, side| count.saturating_mul(side.values.len()));
        if combinations <= ALL_COMBINATIONS {
            let point = |mut number: usize| {
                let digit = |side: &Side| {
                    let place = number % side.values.len();
                    number /= side.values.len();
                    place
                };
                sides.iter().map(digit).collect()
            };
            search.try_all(&Vec::from_iter((0..combinations).map(point)))?;
            return Ok(Some(search.bounds));
        }
        let is_done = search.climb_all()?;
        let scaled = |p: f64, factor: f64| p * factor / (p * factor + 1.0 - p);
        let widened = |&[low, high]: &[f64; 2]| [scaled(low, 1.0 / MARGIN), scaled(high, MARGIN)];
        Ok(is_done.then(|| search.bounds.iter().map(widened).collect()))
    }
}

impl Search<'_> {
    /// The probabilities at some points, point by point.
    fn try_all(&mut self, points: &[Point]) -> Result<Vec<f64>, Error> {
        let width = self.model.attributes().len();
        let mut variants = Vec::with_capacity(points.len() * self.bases.len());
        for point in points {
            for base in self.bases.chunks_exact(width) {
                let start = variants.len();
                variants.extend(base);
                for (side, &place) in self.sides.iter().zip(point) {
                    variants[start + side.attribute] = side.values[place];
                }
            }
        }
        let rows = Rows::new(self.model.attributes(), variants);
        let all = self.model.probabilities(&Batch::new(&self.model.known, &rows))?;
        self.tries += points.len();
        let classes = self.bounds.len();
        let fillings = self.bases.len() / width;
        let mut means = Vec::with_capacity(points.len() * classes);
        for of_point in all.chunks_exact(classes * fillings) {
            for (class, [low, high]) in self.bounds.iter_mut().enumerate() {
                let mean = of_point[class..].iter().step_by(classes).sum::<f64>() / fillings as f64;
                *low = low.min(mean);
                *high = high.max(mean);
                means.push(mean);
            }
        }
        Ok(means)
    }

    fn starts(&self) -> Vec<Point> {
        let mut rng = Rng::with_seed(0);
        let mut starts: Vec<Point> = Vec::new();
        for _ in 0..STARTS {
            starts.push(
                self.sides.iter().map(|side| rng.usize(..2) * (side.values.len() - 1)).collect(),
            );
            starts.push(self.sides.iter().map(|side| rng.usize(..side.values.len())).collect());
        }
        // The model changes its mind near known cases, so those nearest to the box go in, class by
        // class, since a rare class may hold a small pocket.
        let known = &self.model.known;
        let base = &self.bases[..known.attributes.len()];
        let is_fixed = |place: usize| {
            !base[place].is_nan() && self.sides.iter().all(|side| side.attribute != place)
        };
        let near = known.index.nearest(&known.attributes, base, is_fixed, 60 * STARTS, 0..0);
        let outside = |side: &Side, value: f64| match &known.attributes[side.attribute].scale {
            _ if value.is_nan() => 0.0,
            Scale::Nominal(_) => f32::from(!side.values.contains(&value)),
            Scale::Numeric(numeric) => {
                let nearest = value.max(side.values[0]).min(side.values[side.values.len() - 1]);
                (numeric.standardised(value) - numeric.standardised(nearest)).powi(2)
            }
        };
        let mut cases: Vec<(f32, usize)> = Vec::new();
        for other in near {
            let values = known.cases.rows.values(other.case as usize);
            let weights = &known.index.metric.weights;
            let beyond = self
                .sides
                .iter()
                .map(|side| weights[side.attribute] * outside(side, values[side.attribute]));
            cases.push((other.distance + beyond.sum::<f32>(), other.case as usize));
        }
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut room = vec![(2 * STARTS).div_ceil(self.bounds.len()); self.bounds.len()];
        for (_, case) in cases {
            let room = &mut room[known.cases.labels[case] as usize];
            if *room > 0 {
                *room -= 1;
                let values = known.cases.rows.values(case);
                starts.push(
                    self.sides.iter().map(|side| side.nearest(values[side.attribute])).collect(),
                );
            }
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// Says whether it finished.
    fn climb_all(&mut self) -> Result<bool, Error> {
        let classes = self.bounds.len();
        let starts = self.starts();
        let at_starts = self.try_all(&starts)?;
        // Of two classes, one's extremes are the other's.
        for class in usize::from(classes == 2)..classes {
            let [low, high] = self.bounds[class];
            if low < WIDE_OPEN && high > 1.0 - WIDE_OPEN {
                self.bounds[class] = [0.0, 1.0];
                self.bounds[0] = if classes == 2 { [0.0, 1.0] } else { self.bounds[0] };
                continue;
            }
            for sign in [-1.0, 1.0] {
                if classes > 2 && (high < OUT_OF_PLAY || (sign < 0.0 && low < OUT_OF_PLAY)) {
                    continue;
                }
                let height = |start: usize| sign * at_starts[start * classes + class];
                let mut best: Vec<usize> = (0..starts.len()).collect();
                best.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
                for &start in best.iter().take(CLIMBS) {
                    if !self.climb(starts[start].clone(), height(start), class, sign)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Moves each cell in turn to its best value, until a round gains next to nothing.
    fn climb(
        &mut self,
        mut point: Point,
        mut height: f64,
        class: usize,
        sign: f64,
    ) -> Result<bool, Error> {
        let classes = self.bounds.len();
        loop {
            let before = height;
            for (place, side) in self.sides.iter().enumerate() {
                if self.tries + side.values.len() > MOST_TRIES {
                    return Ok(false);
                }
                let moved = |value: usize| {
                    let mut moved = point.clone();
                    moved[place] = value;
                    moved
                };
                let line = self.try_all(&Vec::from_iter((0..side.values.len()).map(moved)))?;
                for (value, probabilities) in line.chunks_exact(classes).enumerate() {
                    if sign * probabilities[class] > height {
                        height = sign * probabilities[class];
                        point[place] = value;
                    }
                }
            }
            let log_odds = |height: f64| (height.abs() / (1.0 - height.abs())).ln();
            let gain = (log_odds(height) - log_odds(before)).abs();
            if gain.is_nan() || gain < MARGIN.ln() {
                return Ok(true);
            }
        }
    }
}
