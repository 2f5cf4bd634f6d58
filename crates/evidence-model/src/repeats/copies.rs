//! Tells exact copies from rows that are equal by chance.
//!
//! Chance makes rows equal where the table is crowded, and leaves its loneliest rows single.
//! Copying does not care where a row lies. So the loneliest rows show how often a case was copied.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use irv_table::{Table, Values};
use rayon::prelude::*;

use super::subjects::Subjects;
use super::vicinity::{BLOCK, Likeness, Vicinity, describing_columns, entropy, sample_by_class};
use crate::cases::pick;
use crate::{Error, Structure};

/// Fewer different rows show nothing.
const FEWEST_SETS: usize = 8;

/// The columns must allow about four times more rows than there are, as a logarithm.
const LEAST_ROOM: f64 = 1.3;

/// The rows by which loneliness and room are judged.
const SAMPLE: usize = 1500;

/// A row is as lonely as its nearest so many are far, and one row in so many is lonely.
const NEIGHBOURS: usize = 5;
const LONELY_ONE_IN: usize = 4;

/// Copies show in so many lonely rows at least, and either in this share of a class's, or in this
/// share of what the other rows have.
const FEWEST_COPIED: usize = 3;
const COPIED_SHARE: f64 = 0.35;
const AS_OFTEN: f64 = 0.6;

/// Equal rows that come by the dozen, and this often differ in class, are kinds of case.
const KIND_SIZE: f64 = 8.0;
const KIND_CONFLICTS: f64 = 0.15;

/// Where crowded rows come so many times as often as lonely ones, chance has a part in it.
const CROWDED: f64 = 1.3;

/// The rows of a table, in sets with equal attributes.
pub struct EqualRows {
    /// In an order that looks random, and does not depend on the table's.
    rows: Vec<usize>,
    starts: Vec<usize>,
}

/// What some sets of equal rows are like.
#[derive(Default, Clone, Copy)]
struct Tally {
    sets: usize,
    rows: usize,
    repeated: usize,
    conflicting: usize,
}

impl Tally {
    fn add(&mut self, set: &[usize], labels: &[u32]) {
        self.sets += 1;
        self.rows += set.len();
        self.repeated += usize::from(set.len() > 1);
        self.conflicting += usize::from(set.iter().any(|&row| labels[row] != labels[set[0]]));
    }

    fn repeated_share(&self) -> f64 {
        self.repeated as f64 / self.sets.max(1) as f64
    }

    fn mean_size(&self) -> f64 {
        (self.rows as f64 / self.sets.max(1) as f64).max(1.0)
    }
}

impl EqualRows {
    pub fn new(table: &Table, labels: &[u32], rows: Vec<usize>) -> Self {
        let ranks = crate::split::class_ranks(table, labels);
        let hashes = hash_rows(table);
        let mut keyed: Vec<_> =
            rows.iter().map(|&row| (hashes[row], ranks[labels[row] as usize], row)).collect();
        keyed.par_sort_unstable();
        let mut starts = vec![0];
        for set in keyed.chunk_by(|a, b| a.0 == b.0) {
            starts.push(starts[starts.len() - 1] + set.len());
        }
        Self { rows: keyed.into_iter().map(|(.., row)| row).collect(), starts }
    }

    /// Within a set, the rows come class by class.
    pub fn sets(&self) -> impl Iterator<Item = &[usize]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// One row of each set.
    pub fn firsts(&self) -> Vec<usize> {
        self.sets().map(|set| set[0]).collect()
    }

    /// Whether the columns could make many more rows than there are. If not, every row is like
    /// some other, and that says nothing.
    pub fn leave_room(&self, table: &Table) -> bool {
        let firsts = self.firsts();
        let Ok(sample) = table.take(&firsts[..firsts.len().min(SAMPLE)]) else { return false };
        let needed = (firsts.len() as f64).ln() + LEAST_ROOM;
        let mut room = 0.0;
        let is_enough = |column: &irv_table::Column| {
            room += entropy(column) + room_between_values(column.values());
            room >= needed
        };
        firsts.len() >= FEWEST_SETS && sample.columns().iter().any(is_enough)
    }

    /// For each class, how many equal rows make one case, unless chance explains them all. It is
    /// infinite where chance explains none.
    pub fn copies_per_case(
        &self,
        table: &Table,
        labels: &[u32],
    ) -> Result<Option<Vec<f64>>, Error> {
        let sets: Vec<&[usize]> = self.sets().collect();
        if self.rows.len() < sets.len() + FEWEST_COPIED {
            return Ok(None);
        }
        let class_of = |set: usize| labels[sets[set][0]];
        let sample = sample_by_class(&Vec::from_iter(0..sets.len()), class_of, SAMPLE.min(BLOCK));
        let loneliness = loneliness(table, &pick(&self.firsts(), &sample))?;

        let classes = self.rows.iter().map(|&row| labels[row] as usize + 1).max().unwrap_or(0);
        let mut places: Vec<usize> = (0..sample.len()).collect();
        places.sort_by(|&a, &b| loneliness[b].total_cmp(&loneliness[a]));
        let mut all = vec![Tally::default(); classes + 1];
        let mut lonely = all.clone();
        for &set in &sample {
            all[class_of(set) as usize].add(sets[set], labels);
            all[classes].add(sets[set], labels);
        }
        for set in pick(&sample, &places) {
            let class = class_of(set) as usize;
            if lonely[class].sets < all[class].sets.div_ceil(LONELY_ONE_IN).max(FEWEST_COPIED + 1) {
                lonely[class].add(sets[set], labels);
                lonely[classes].add(sets[set], labels);
            }
        }

        let shows_copies = |(lonely, all): (&Tally, &Tally)| {
            lonely.repeated >= FEWEST_COPIED
                && lonely.repeated_share() >= COPIED_SHARE.min(AS_OFTEN * all.repeated_share())
        };
        let pooled = lonely[classes];
        let are_kinds = pooled.mean_size() > KIND_SIZE
            && pooled.conflicting as f64 > KIND_CONFLICTS * pooled.repeated as f64;
        if are_kinds || !lonely.iter().zip(&all).any(shows_copies) {
            return Ok(None);
        }
        let per_case = |(lonely, all): (&Tally, &Tally)| {
            let is_crowded = all.mean_size() > CROWDED * lonely.mean_size();
            if is_crowded { lonely.mean_size() } else { f64::INFINITY }
        };
        Ok(Some(lonely.iter().zip(&all).take(classes).map(per_case).collect()))
    }

    /// Joins each set, and leaves it as many rows as it has cases. The others get the share 0.
    pub fn thin(
        &self,
        labels: &[u32],
        structure: &Structure,
        copies_per_case: &[f64],
        shares: &mut [f64],
        subjects: &mut Subjects,
    ) {
        for set in self.sets().filter(|set| set.len() > 1) {
            for of_class in set.chunk_by(|&a, &b| labels[a] == labels[b]) {
                let per_case = copies_per_case[labels[of_class[0]] as usize].min(set.len() as f64);
                let cases = of_class.len() as f64 / per_case;
                let kept = cases.round().max(1.0);
                // Whatever the order of the table, the earliest and heaviest copy stays.
                let time = |row: usize| structure.times.as_ref().map_or(0.0, |times| times[row]);
                let mut rows = of_class.to_vec();
                rows.sort_by(|&a, &b| {
                    time(a)
                        .total_cmp(&time(b))
                        .then(structure.weight(b).total_cmp(&structure.weight(a)))
                });
                for (place, row) in rows.into_iter().enumerate() {
                    shares[row] = if (place as f64) < kept { (cases / kept).min(1.0) } else { 0.0 };
                    subjects.join(set[0], row);
                }
            }
        }
    }
}

fn loneliness(table: &Table, rows: &[usize]) -> Result<Vec<f32>, Error> {
    let describing = describing_columns(table);
    let table = if describing.columns().is_empty() { table } else { &describing };
    let vicinity =
        Vicinity::new(table, rows, &Likeness::Closeness(vec![1.0; table.columns().len()]))?;
    let nearest = vicinity.nearest(&Vec::from_iter(0..rows.len()), NEIGHBOURS);
    Ok(nearest.iter().map(|found| found.iter().map(|other| other.distance.sqrt()).sum()).collect())
}

/// A measurement could also lie between the values that were seen. This is the logarithm of how
/// many of its finest steps fit in a usual one.
fn room_between_values(values: &Values) -> f64 {
    let Values::Numeric { numbers, .. } = values else { return 0.0 };
    let mut sorted: Vec<f64> = numbers.iter().copied().filter(|x| !x.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let steps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    let mut steps: Vec<f64> = steps.filter(|&step| step > 0.0 && step.is_finite()).collect();
    steps.sort_unstable_by(f64::total_cmp);
    if steps.len() < FEWEST_SETS { 0.0 } else { (steps[steps.len() / 2] / steps[0]).ln() }
}

/// Among a billion rows, two that differ share a hash once in forty tables.
fn hash_rows(table: &Table) -> Vec<u64> {
    const CHUNK: usize = 8192;
    let hasher = FixedState::default();
    let of_labels = |column: &irv_table::Column| {
        Vec::from_iter(column.categories().unwrap_or_default().iter().map(|l| hasher.hash_one(l)))
    };
    let of_labels: Vec<Vec<u64>> = table.columns().iter().map(of_labels).collect();
    let mut hashes = vec![0; table.rows()];
    hashes.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, hashes)| {
        for (column, of_labels) in table.columns().iter().zip(&of_labels) {
            for (hash, row) in hashes.iter_mut().zip(chunk * CHUNK..) {
                let cell = match column.values() {
                    _ if column.is_missing(row) => u64::MAX,
                    Values::Numeric { numbers, .. } => (numbers[row] + 0.0).to_bits(),
                    Values::Nominal { codes, .. } => of_labels[codes[row] as usize],
                    _ => hasher.hash_one(column.text(row)),
                };
                *hash = hasher.hash_one((*hash, cell));
            }
        }
    });
    hashes
}
