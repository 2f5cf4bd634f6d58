//! A grey table as sets of rows whose intersections are the extents.

use std::collections::BTreeSet;

use crate::table::Attribute;
use crate::{Error, Grey, GreyTable, Value};

/// The most bytes of sets.
const MAX_BYTES: usize = 2_000_000_000;

/// What a group of rows has in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Variant {
    /// The ranges that cover all of them.
    #[default]
    Hull,
    /// The ranges that each of them covers.
    Meet,
    /// The attributes in which each has a 1, as in classical concept analysis.
    Binary,
}

/// Ever smaller sets of rows, such as those with `price >= 2`, `price >= 5` and so on.
#[derive(Debug, Clone)]
pub(crate) struct Chain {
    /// What the rows of each set have in common.
    pub labels: Vec<String>,
    /// The bits of each set in turn.
    sets: Vec<u64>,
}

/// What the concepts of a table are enumerated from.
#[derive(Debug, Clone)]
pub struct Context {
    pub(crate) chains: Vec<Chain>,
    pub(crate) rows: usize,
    pub(crate) min_extent: usize,
    /// Whether the empty set is an extent that is wanted.
    pub(crate) has_empty: bool,
}

/// A chain before its sets are built: the steps' labels, and how many steps each value takes.
type Plan = (Vec<String>, Vec<usize>);

impl Context {
    /// For the concepts that have at least `min_extent` rows.
    ///
    /// # Errors
    ///
    /// [`Error::ContextTooLarge`] if the table has too many different numbers.
    pub fn new(table: &GreyTable, variant: Variant, min_extent: usize) -> Result<Self, Error> {
        let (rows, mut chains, mut bytes) = (table.rows(), Vec::new(), 0);
        let words = rows.div_ceil(64);
        for attribute in &table.attributes {
            for (mut labels, heights) in plans(attribute, variant) {
                let mut sizes = vec![0; labels.len() + 1];
                attribute.codes.iter().for_each(|&code| sizes[heights[code as usize]] += 1);
                (0..labels.len()).rev().for_each(|step| sizes[step] += sizes[step + 1]);
                labels.truncate(sizes[1..].partition_point(|&size| size >= min_extent.max(1)));
                bytes += labels.len() * words * 8;
                if bytes > MAX_BYTES {
                    return Err(Error::ContextTooLarge);
                }
                let mut sets = vec![0; labels.len() * words];
                for (row, &code) in attribute.codes.iter().enumerate() {
                    if let Some(step) = heights[code as usize].min(labels.len()).checked_sub(1) {
                        sets[step * words + row / 64] |= 1 << (row % 64);
                    }
                }
                (words..sets.len()).rev().for_each(|place| sets[place - words] |= sets[place]);
                chains.extend((!labels.is_empty()).then_some(Chain { labels, sets }));
            }
        }
        let has_all =
            |row| table.attributes.iter().all(|attribute| *attribute.value(row) == Value::ONE);
        let has_empty = min_extent == 0 && !(variant == Variant::Binary && (0..rows).any(has_all));
        Ok(Self { chains, rows, min_extent, has_empty })
    }

    /// A chain's set after so many steps, unless it has no more.
    #[inline]
    pub(crate) fn next_set(&self, chain: usize, steps: u32) -> Option<&[u64]> {
        let words = self.rows.div_ceil(64);
        self.chains[chain].sets.get(steps as usize * words..(steps as usize + 1) * words)
    }
}

/// The chains of one attribute, made as they are asked for.
fn plans(attribute: &Attribute, variant: Variant) -> Box<dyn Iterator<Item = Plan> + '_> {
    let (name, values) = (attribute.column.name(), &attribute.values);
    let single = move |label: String, has: &dyn Fn(&Value) -> bool| {
        (vec![label], values.iter().map(|value| usize::from(has(value))).collect())
    };
    let ends: Vec<[f64; 2]> = values
        .iter()
        .filter_map(|value| if let Value::Range(range) = value { range.ends() } else { None })
        .collect();
    let sorted = |mut numbers: Vec<f64>| {
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        numbers
    };
    match (variant, attribute.column.categories()) {
        (Variant::Binary, _) => {
            Box::new([single(name.to_owned(), &|value| *value == Value::ONE)].into_iter())
        }
        _ if values.len() < 2 => Box::new([].into_iter()),
        (_, Some(categories)) => {
            Box::new(categories.iter().zip(0..).map(move |(category, code)| {
                let (label, wanted) =
                    (Value::Labels(BTreeSet::from([code])), variant == Variant::Meet);
                single(
                    format!("{name} {} {category}", if wanted { "∋" } else { "≠" }),
                    &|value| label.is_within(value) == wanted,
                )
            }))
        }
        (Variant::Meet, None) => Box::new(sorted(ends.concat()).into_iter().map(move |point| {
            single(format!("{name} ∋ {}", attribute.number(point)), &|value| {
                Value::Range(Grey::new(point, point)).is_within(value)
            })
        })),
        // Upper ends are negated, so that both chains rise.
        (Variant::Hull, None) => Box::new([(0, 1.0, "≥"), (1, -1.0, "≤")].into_iter().map(
            move |(side, sign, symbol)| {
                let steps = sorted(ends.iter().map(|ends| sign * ends[side]).collect());
                let labels = steps[1..]
                    .iter()
                    .map(|&step| format!("{name} {symbol} {}", attribute.number(sign * step)));
                (
                    labels.collect(),
                    ends.iter()
                        .map(|ends| steps.partition_point(|&step| step < sign * ends[side]))
                        .collect(),
                )
            },
        )),
    }
}
