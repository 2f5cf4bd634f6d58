//! Each row's nearest others, in about linear time. A large table is cut into blocks of similar
//! rows, and only the rows of one block are compared.

use std::cmp::Ordering;

use fastrand::Rng;
use irv_table::{Column, Table};
use rayon::prelude::*;

use crate::attribute::Scale;
use crate::cases::has_many_labels;
use crate::index::{CaseIndex, Metric, Neighbour};
use crate::rows::{Reader, Rows};
use crate::{Attribute, Error};

/// The most rows that are compared with each other.
pub const BLOCK: usize = 4096;

/// The columns that are tried for a cut. The one that halves the rows best is taken.
const TRIED_CUTS: usize = 6;

/// The rows by which a cut is placed.
const CUT_SAMPLE: usize = 255;

/// Of a wider table, so many columns tell enough about which rows are alike.
const MOST_COLUMNS: usize = 200;

/// A column that never changes within a subject counts as changing by this share.
const LEAST_CHANGE: f32 = 0.01;

/// Both sums of differences start from this, so that a few equal pairs prove little.
const PRIOR_CHANGE: f32 = 0.3;

/// How two rows are compared.
#[derive(Debug, Clone)]
pub enum Likeness {
    /// By how far apart their values are, which finds a subject that was measured again. Each
    /// column has a weight.
    Closeness(Vec<f32>),
    /// By which cells are equal, which finds a subject with some fixed cells and some changing.
    Matches,
}

/// One block of rows. Neighbours are known by their place in it.
pub struct Vicinity {
    attributes: Vec<Attribute>,
    values: Rows,
    index: CaseIndex,
}

/// The columns that say how alike two rows are. Sharing a shop or a town does not make two rows
/// one subject, so columns with many labels are left out.
pub fn describing_columns(table: &Table) -> Table {
    let stride = table.columns().len().div_ceil(MOST_COLUMNS).max(1);
    table.select(|place, column| place % stride == 0 && !has_many_labels(column))
}

/// Weighs each column by how little it differs within pairs of rows, against between pairs.
pub fn column_weights(table: &Table, pairs: &[[usize; 2]]) -> Result<Vec<f32>, Error> {
    Ok(changes(table, pairs)?.iter().map(|change| 1.0 / (LEAST_CHANGE + change)).collect())
}

/// The logarithm of how many clusters the table has room for, where each pair spans one.
pub fn room_for_clusters(table: &Table, pairs: &[[usize; 2]]) -> Result<f64, Error> {
    let both = table.take(pairs.as_flattened())?;
    let room = |(column, change): (&Column, f32)| {
        let change = f64::from(change).min(1.0);
        match column.categories() {
            Some(_) => entropy(column) * (1.0 - change),
            None => entropy(column).min(-change.ln() / 2.0),
        }
    };
    Ok(both.columns().iter().zip(changes(table, pairs)?).map(room).sum())
}

/// For each column, its squared differences within the pairs as a share of those between them.
fn changes(table: &Table, pairs: &[[usize; 2]]) -> Result<Vec<f32>, Error> {
    let both = table.take(pairs.as_flattened())?;
    let change = |column: &Column| {
        let attribute = [Attribute::learn(column)];
        let reader = &Reader::all(&attribute, &both)?[0];
        let apart =
            |a: usize, b: usize| match (&attribute[0].scale, reader.value(a), reader.value(b)) {
                (_, a, b) if a.is_nan() || b.is_nan() => f32::from(a.is_nan() != b.is_nan()),
                (Scale::Numeric(scale), a, b) => {
                    (scale.standardised(a) - scale.standardised(b)).powi(2)
                }
                (Scale::Nominal(_), a, b) => f32::from(a != b),
            };
        let firsts = (0..both.rows()).step_by(2);
        let within: f32 = firsts.clone().map(|row| apart(row, row + 1)).sum();
        let between: f32 = firsts.map(|row| apart(row, (row + pairs.len()) % both.rows())).sum();
        Ok((within + PRIOR_CHANGE) / (between + PRIOR_CHANGE))
    };
    both.columns().iter().map(change).collect()
}

impl Vicinity {
    /// The table needs a column.
    pub fn new(table: &Table, rows: &[usize], likeness: &Likeness) -> Result<Self, Error> {
        let block = table.take(rows)?;
        let mut attributes: Vec<Attribute> =
            block.columns().par_iter().map(Attribute::learn).collect();
        let all: Vec<usize> = (0..rows.len()).collect();
        let values = Rows::read(&attributes, &Reader::all(&attributes, &block)?, &all);
        let mut metric = Metric::new(&vec![1.0; attributes.len()]);
        match likeness {
            Likeness::Closeness(weights) => metric.weights.clone_from(weights),
            Likeness::Matches => {
                // The index compares categories by equality alone, whatever their values.
                attributes.iter_mut().for_each(|own| own.scale = Scale::Nominal(Vec::new()));
                metric.weights =
                    block.columns().par_iter().map(|column| entropy(column) as f32).collect();
            }
        }
        let index = CaseIndex::new(metric, &attributes, &values, rows.len());
        Ok(Self { attributes, values, index })
    }

    /// For each of some rows, its `count` nearest others.
    pub fn nearest(&self, places: &[usize], count: usize) -> Vec<Vec<Neighbour>> {
        let of_place = |&place: &usize| {
            let values = self.values.values(place);
            self.index.nearest(&self.attributes, values, |_| true, count, place..place + 1)
        };
        places.par_iter().with_min_len(64).map(of_place).collect()
    }
}

/// In nats, with a gap as one more value.
pub fn entropy(column: &Column) -> f64 {
    let (codes, count) = column.equality_codes();
    let mut sizes = vec![0.0; count + 1];
    codes.iter().for_each(|&code| sizes[count.min(code as usize)] += 1.0);
    let shares = sizes.iter().filter(|&&size| size > 0.0).map(|size| size / codes.len() as f64);
    shares.map(|share: f64| -share * share.ln()).sum()
}

/// Cuts rows into blocks, in an order that looks random, and keeps their order within each. Another
/// seed cuts elsewhere. A block is only cut out when it is asked for.
pub fn blocks(table: &Table, rows: &[usize], seed: u64) -> impl Iterator<Item = Vec<usize>> {
    let mut rng = Rng::with_seed(seed);
    let mut waiting = vec![rows.to_vec()];
    std::iter::from_fn(move || {
        let mut rows = waiting.pop()?;
        while rows.len() > BLOCK {
            let mut halves = halve(table, &rows, &mut rng);
            rng.shuffle(&mut halves);
            let [now, later] = halves;
            waiting.push(later);
            rows = now;
        }
        Some(rows)
    })
}

fn halve(table: &Table, rows: &[usize], rng: &mut Rng) -> [Vec<usize>; 2] {
    let mut sample: Vec<usize> = (0..CUT_SAMPLE).map(|_| rows[rng.usize(..rows.len())]).collect();
    let mut try_cut = |_| {
        let column = &table.columns()[rng.usize(..table.columns().len())];
        sample.sort_by(|&a, &b| column.compare(a, b));
        let starts =
            (1..CUT_SAMPLE).filter(|&at| column.compare(sample[at - 1], sample[at]).is_lt());
        let at = starts.min_by_key(|at| at.abs_diff(CUT_SAMPLE / 2))?;
        Some((at.abs_diff(CUT_SAMPLE / 2), column, sample[at]))
    };
    match (0..TRIED_CUTS).filter_map(&mut try_cut).min_by_key(|cut| cut.0) {
        Some((_, column, pivot)) => {
            rows.iter().partition(|&&row| column.compare(row, pivot) == Ordering::Less).into()
        }
        None => <[&[usize]; 2]>::from(rows.split_at(rows.len() / 2)).map(<[_]>::to_vec),
    }
}

/// About `count` of some items, evenly spread. A rare class matters as much as a common one, so
/// each gives in proportion to the root of its size.
pub fn sample_by_class(
    items: &[usize],
    class_of: impl Fn(usize) -> u32,
    count: usize,
) -> Vec<usize> {
    let mut sorted = items.to_vec();
    if items.len() <= count {
        return sorted;
    }
    sorted.sort_by_key(|&item| class_of(item));
    let classes = || sorted.chunk_by(|&a, &b| class_of(a) == class_of(b));
    let roots: f64 = classes().map(|class| (class.len() as f64).sqrt()).sum();
    let mut chosen = foldhash::HashSet::default();
    for class in classes() {
        let quota = (count as f64 * (class.len() as f64).sqrt() / roots).ceil() as usize;
        chosen.extend((0..quota).map(|turn| class[turn * class.len() / quota]));
    }
    items.iter().copied().filter(|item| chosen.contains(item)).collect()
}
