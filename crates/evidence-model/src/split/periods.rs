//! Hold-outs for rows that have times.

use foldhash::{HashMap, HashSet};
use irv_table::MISSING;

use super::{Fold, other_subjects};
use crate::Structure;

/// While a model tunes itself, it holds out slices of time rather than single rows, so that it
/// gains nothing from rows that are next to each other in time. There are at least so many.
const FEWEST_SLICES: usize = 20;

/// And a slice has about so many rows at most.
const SLICE_ROWS: usize = 500;

/// Where subjects come back so often that testing a whole period would leave under half of the
/// earlier rows to learn from, one in so many of them is tested.
const TESTED_RETURNERS: usize = 3;

/// The slice of time of each row, if there are times. A subject stays whole, in the slice of its
/// first row.
pub(super) fn slices(structure: &Structure, labels: &[u32]) -> Option<Vec<u32>> {
    let times = structure.times.as_ref()?;
    let mut rows: Vec<usize> = (0..times.len()).filter(|&row| labels[row] != MISSING).collect();
    rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let size = (rows.len() / FEWEST_SLICES).clamp(1, SLICE_ROWS);

    let mut slice_of_subject: HashMap<u32, u32> = HashMap::default();
    let mut slices = vec![0; times.len()];
    let mut slice = 0;
    let mut filled = 0;
    for moment in rows.chunk_by(|&a, &b| times[a] == times[b]) {
        for &row in moment {
            slices[row] = *slice_of_subject.entry(structure.subject(row)).or_insert(slice);
        }
        filled += moment.len();
        if filled >= size {
            slice += 1;
            filled = 0;
        }
    }
    // With very few different times, or subjects that all start together, slices are too coarse.
    let used: HashSet<u32> = slice_of_subject.into_values().collect();
    (2 * used.len() >= FEWEST_SLICES).then_some(slices)
}

pub(super) fn distinct_times(times: &[f64], rows: &[usize]) -> usize {
    HashSet::from_iter(rows.iter().map(|&row| (times[row] + 0.0).to_bits())).len()
}

/// Cuts `order` into a first period that is only learned from and up to `count` that are tested.
pub(super) fn folds(
    structure: &Structure,
    times: &[f64],
    order: &[usize],
    count: usize,
) -> Vec<Fold> {
    let mut by_time = order.to_vec();
    by_time.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let mut cuts = period_starts(times, &by_time, count);
    cuts.push(by_time.len());

    let fold = |ends: &[usize]| {
        let opening = times[by_time[ends[0]]];
        let earlier = || (0..times.len()).filter(|&row| times[row] < opening);
        let mut held_out = by_time[ends[0]..ends[1]].to_vec();
        let mut learning = other_subjects(structure, earlier(), &held_out);
        if 2 * learning.len() < ends[0] {
            held_out = with_few_returners(structure, &by_time[..ends[0]], &held_out);
            learning = other_subjects(structure, earlier(), &held_out);
        }
        Fold { learning, held_out }
    };
    cuts.windows(2).map(fold).collect()
}

/// Where the tested periods start among rows in order of time. Rows of one time are never parted.
/// The first third is not tested, since a model of fewer rows says little about the final one.
fn period_starts(times: &[f64], by_time: &[usize], count: usize) -> Vec<usize> {
    let rows = by_time.len();
    let changes: Vec<usize> =
        (1..rows).filter(|&place| times[by_time[place - 1]] < times[by_time[place]]).collect();
    let nearest_change = |period: usize| {
        let even = rows / 3 + period * (rows - rows / 3) / count;
        let after = changes.partition_point(|&change| change < even);
        let around = &changes[after.saturating_sub(1)..changes.len().min(after + 1)];
        around.iter().copied().min_by_key(|change| change.abs_diff(even))
    };
    let mut starts: Vec<usize> = (0..count.min(rows)).filter_map(nearest_change).collect();
    starts.dedup();
    starts
}

/// The rows of a period whose subjects are new, and those of some subjects that return.
fn with_few_returners(structure: &Structure, earlier: &[usize], period: &[usize]) -> Vec<usize> {
    let seen: HashSet<u32> = earlier.iter().map(|&row| structure.subject(row)).collect();
    let mut is_tested: HashMap<u32, bool> = HashMap::default();
    let mut returners = 0;
    let mut keeps = |subject: u32| {
        *is_tested.entry(subject).or_insert_with(|| {
            returners += usize::from(seen.contains(&subject));
            !seen.contains(&subject) || returners % TESTED_RETURNERS == 1
        })
    };
    period.iter().copied().filter(|&row| keeps(structure.subject(row))).collect()
}
