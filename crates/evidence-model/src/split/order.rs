//! A shuffle that does not depend on how the table was ordered.

use std::cmp::Ordering;

use fastrand::Rng;
use foldhash::HashMap;
use irv_table::{MISSING, Table};
use rayon::prelude::*;

use crate::Structure;

/// The rows that count, unit by unit, and where each unit starts and the last one ends. Without
/// `units`, each row is its own.
pub(super) fn shuffle(
    table: &Table,
    labels: &[u32],
    structure: &Structure,
    units: Option<&[u32]>,
    rng: &mut Rng,
) -> (Vec<usize>, Vec<usize>) {
    let ranks = class_ranks(table, labels);
    let rank = |&label: &u32| if label == MISSING { MISSING } else { ranks[label as usize] };
    let labels: Vec<u32> = labels.iter().map(rank).collect();
    let counts = |&row: &usize| labels[row] != MISSING && structure.weight(row) > 0.0;
    let mut rows: Vec<usize> = (0..table.rows()).filter(counts).collect();
    rows.par_sort_by(|&a, &b| {
        let by_weight = || structure.weight(a).total_cmp(&structure.weight(b));
        labels[a].cmp(&labels[b]).then_with(|| compare_rows(table, a, b)).then_with(by_weight)
    });

    let Some(units) = units else {
        let order = stratify(rows, |row| labels[row], rng);
        let starts = (0..=order.len()).collect();
        return (order, starts);
    };
    let mut members = gather(&rows, units);
    // A unit's last row has its last class.
    let class_of: Vec<u32> = members.iter().map(|rows| labels[rows[rows.len() - 1]]).collect();
    let mut by_class: Vec<usize> = (0..members.len()).collect();
    by_class.sort_by_key(|&unit| class_of[unit]);

    let mut order = Vec::with_capacity(rows.len());
    let mut starts = vec![0];
    for unit in stratify(by_class, |unit| class_of[unit], rng) {
        rng.shuffle(&mut members[unit]);
        order.append(&mut members[unit]);
        starts.push(order.len());
    }
    (order, starts)
}

/// Each class's place in an order that does not depend on what the classes are called: by their
/// least rows. It goes up to the last class that has a row.
pub fn class_ranks(table: &Table, labels: &[u32]) -> Vec<u32> {
    let known = labels.iter().enumerate().filter(|&(_, &label)| label != MISSING);
    let count = known.clone().map(|(_, &label)| label as usize + 1).max().unwrap_or(0);
    let mut members = vec![Vec::new(); count];
    known.for_each(|(row, &label)| members[label as usize].push(row));
    let least = |rows: &Vec<usize>| rows.iter().copied().min_by(|&a, &b| compare_rows(table, a, b));
    let least: Vec<Option<usize>> = members.iter().map(least).collect();

    let mut classes: Vec<usize> = (0..count).collect();
    classes.sort_by(|&a, &b| {
        let by_rows = match (least[a], least[b]) {
            (Some(a), Some(b)) => compare_rows(table, a, b),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        by_rows.then(members[b].len().cmp(&members[a].len()))
    });
    let mut ranks = vec![0; count];
    classes.into_iter().zip(0..).for_each(|(class, rank)| ranks[class] = rank);
    ranks
}

/// Orders two rows by their cells, from the left.
pub fn compare_rows(table: &Table, a: usize, b: usize) -> Ordering {
    let mut orders = table.columns().iter().map(|column| column.compare(a, b));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The rows of each unit, with the units in the order of their first rows.
fn gather(rows: &[usize], units: &[u32]) -> Vec<Vec<usize>> {
    let mut place_of: HashMap<u32, usize> = HashMap::default();
    let mut members: Vec<Vec<usize>> = Vec::new();
    for &row in rows {
        let place = *place_of.entry(units[row]).or_insert_with(|| {
            members.push(Vec::new());
            members.len() - 1
        });
        members[place].push(row);
    }
    members
}

/// Shuffles items that come class by class, and spreads each class evenly over the result.
fn stratify(mut items: Vec<usize>, class_of: impl Fn(usize) -> u32, rng: &mut Rng) -> Vec<usize> {
    let mut keyed = Vec::with_capacity(items.len());
    for class in items.chunk_by_mut(|&a, &b| class_of(a) == class_of(b)) {
        rng.shuffle(class);
        let offset = rng.f64();
        let size = class.len() as f64;
        let spread = |(rank, &item): (usize, &usize)| ((rank as f64 + offset) / size, item);
        keyed.extend(class.iter().enumerate().map(spread));
    }
    keyed.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}
