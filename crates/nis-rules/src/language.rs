//! The descriptors that a search may use, and a table's cells in their terms.

use std::ops::{Bound, Range};

use foldhash::HashMap;
use irv_table::{Column, MISSING, Table, Unit, Values};
use rayon::prelude::*;

use crate::binning::{self, FEW_VALUES, Point};
use crate::counts::Groups;
use crate::{Binning, Condition, Descriptor, Error, Test};

/// The values that an attribute is told apart by. Each is one descriptor.
#[derive(Debug, Clone, PartialEq)]
pub enum Domain {
    /// Its categories.
    Labels(Vec<String>),
    /// Its few numbers, ascending.
    Numbers(Vec<f64>, Unit),
    /// The bins between these cuts, ascending. Each cut is the upper end of a bin. Without a cut
    /// there is no descriptor.
    Cuts(Vec<f64>, Unit),
}

impl Domain {
    fn tests(&self) -> Vec<Test> {
        match self {
            Self::Labels(labels) => labels.iter().cloned().map(Test::Is).collect(),
            Self::Numbers(numbers, unit) => numbers
                .iter()
                .map(|&n| Test::Within(Bound::Included(n), Bound::Included(n), *unit))
                .collect(),
            Self::Cuts(cuts, _) if cuts.is_empty() => Vec::new(),
            Self::Cuts(cuts, unit) => {
                let lows =
                    [Bound::Unbounded].into_iter().chain(cuts.iter().copied().map(Bound::Excluded));
                let highs = cuts.iter().copied().map(Bound::Included).chain([Bound::Unbounded]);
                lows.zip(highs).map(|(low, high)| Test::Within(low, high, *unit)).collect()
            }
        }
    }

    fn learn(column: &Column, groups: &Groups, binning: &Binning) -> Result<Self, Error> {
        let given = binning.cuts.iter().rfind(|(name, _)| name == column.name());
        let (numbers, unit): (Vec<f64>, _) = match column.values() {
            Values::Numeric { numbers, unit } => (numbers.clone(), *unit),
            Values::Interval(ranges) => (
                ranges
                    .iter()
                    .map(|range| range.map_or(f64::NAN, |range| range.midpoint()))
                    .collect(),
                Unit::Plain,
            ),
            _ if given.is_some() => {
                return Err(Error::Kind {
                    column: column.name().to_owned(),
                    expected: "numbers, to be cut",
                });
            }
            Values::Nominal { categories, .. } | Values::Set { categories, .. } => {
                return Ok(Self::Labels(categories.clone()));
            }
        };
        if let Some((_, cuts)) = given {
            let mut cuts = cuts.clone();
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
            return Ok(Self::Cuts(cuts, unit));
        }
        let class = |&group: &u32| ((group as usize) < groups.classes).then_some(group);
        let points =
            numbers.into_iter().map(|number| number + 0.0).zip(groups.of_row.iter().map(class));
        let mut points: Vec<Point> = points.filter(|point| !point.0.is_nan()).collect();
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let values: Vec<f64> =
            points.chunk_by(|a, b| a.0 == b.0).map(|run| run[0].0).take(FEW_VALUES + 1).collect();
        Ok(match binning.equal_frequency {
            _ if values.len() <= FEW_VALUES
                && matches!(column.values(), Values::Numeric { .. }) =>
            {
                Self::Numbers(values, unit)
            }
            Some(bins) => Self::Cuts(binning::equal_frequency(&points, bins, unit), unit),
            None => Self::Cuts(binning::guided(&points, groups.classes, unit), unit),
        })
    }
}

/// Numbered descriptors, attribute by attribute. A condition is an ascending list of those numbers.
#[derive(Debug, Clone)]
pub struct Language {
    attributes: Vec<(String, Domain)>,
    descriptors: Vec<Descriptor>,
    /// The first descriptor of each attribute, and then their number.
    starts: Vec<usize>,
}

impl Language {
    /// A descriptor for each category, and for each number or bin.
    ///
    /// # Errors
    ///
    /// [`Error::Decision`] unless the decision has a label for each row. For own cuts,
    /// [`Error::Cuts`] if one is not finite, [`Error::Table`] for an absent column, and
    /// [`Error::Kind`] for one of another kind.
    pub fn learn(table: &Table, decision: &Column, binning: &Binning) -> Result<Self, Error> {
        binning.cuts.iter().try_for_each(|(name, _)| table.position(name).map(drop))?;
        let groups = Groups::new(decision, table.rows())?;
        let learn = |column: &Column| {
            Ok((column.name().to_owned(), Domain::learn(column, &groups, binning)?))
        };
        Self::new(table.columns().par_iter().map(learn).collect::<Result<_, Error>>()?)
    }

    /// From each attribute's name and values.
    ///
    /// # Errors
    ///
    /// [`Error::Cuts`] for numbers that are not finite.
    pub fn new(attributes: Vec<(String, Domain)>) -> Result<Self, Error> {
        let (mut descriptors, mut starts) = (Vec::new(), vec![0]);
        for (name, values) in &attributes {
            if let Domain::Numbers(numbers, _) | Domain::Cuts(numbers, _) = values
                && !(numbers.iter().all(|number| number.is_finite())
                    && numbers.is_sorted_by(|a, b| a < b))
            {
                return Err(Error::Cuts(name.clone()));
            }
            descriptors.extend(
                values.tests().into_iter().map(|test| Descriptor { attribute: name.clone(), test }),
            );
            starts.push(descriptors.len());
        }
        Ok(Self { attributes, descriptors, starts })
    }

    /// Each attribute's name and values.
    pub fn attributes(&self) -> &[(String, Domain)] {
        &self.attributes
    }

    /// All the descriptors, by number.
    pub fn descriptors(&self) -> &[Descriptor] {
        &self.descriptors
    }

    /// The numbers of an attribute's descriptors. Panics if there is no such attribute.
    pub fn descriptors_of(&self, attribute: usize) -> Range<usize> {
        self.starts[attribute]..self.starts[attribute + 1]
    }

    /// The attribute that a descriptor is about.
    pub fn attribute_of(&self, descriptor: usize) -> usize {
        self.starts.partition_point(|&start| start <= descriptor) - 1
    }

    /// Spells numbered descriptors out. Panics if there is no such descriptor.
    pub fn condition(&self, descriptors: &[usize]) -> Condition {
        Condition(descriptors.iter().map(|&number| self.descriptors[number].clone()).collect())
    }

    /// The cells of each attribute in a table, whose columns are matched by name.
    ///
    /// # Errors
    ///
    /// [`Error::Table`] for an absent column, and [`Error::Kind`] for one of another kind.
    pub fn cells(&self, table: &Table) -> Result<Vec<Cells>, Error> {
        let encode = |((name, values), &first): (&(String, Domain), &usize)| {
            Cells::new(table.column(name)?, values, first)
        };
        self.attributes.par_iter().zip(&self.starts).map(encode).collect()
    }
}

/// One attribute's cells, as the descriptors that each satisfies.
#[derive(Debug, Clone)]
pub struct Cells {
    descriptors: Range<usize>,
    /// Below the number of descriptors, the one that the row certainly satisfies. From there up,
    /// a place in `options`.
    pub(crate) codes: Vec<u32>,
    /// The descriptors that an uncertain cell possibly satisfies. The first is a missing cell's,
    /// and the second, which is empty, that of a value which has no descriptor.
    options: Vec<Vec<usize>>,
}

impl Cells {
    fn new(column: &Column, values: &Domain, first: usize) -> Result<Self, Error> {
        let count = values.tests().len();
        let (missing, strange) = (count as u32, count as u32 + 1);
        let (mut options, mut known) =
            (vec![Vec::from_iter(first..first + count), Vec::new()], HashMap::default());
        let mut uncertain = |mut own: Vec<u32>| {
            own.sort_unstable();
            *known.entry(own).or_insert_with_key(|own| {
                options.push(
                    own.iter()
                        .filter(|&&code| code < missing)
                        .map(|&code| first + code as usize)
                        .collect(),
                );
                (count + options.len() - 1) as u32
            })
        };
        let of_number = |number: f64| match values {
            _ if number.is_nan() || count == 0 => missing,
            Domain::Cuts(cuts, _) => cuts.partition_point(|&cut| cut < number) as u32,
            Domain::Numbers(numbers, _) => numbers
                .iter()
                .position(|&known| known == number)
                .map_or(strange, |code| code as u32),
            Domain::Labels(_) => strange,
        };
        let recode = |labels: &[String], categories: &[String]| {
            let code_of: HashMap<&String, u32> = labels.iter().zip(0..).collect();
            Vec::from_iter(
                categories.iter().map(|label| code_of.get(label).copied().unwrap_or(strange)),
            )
        };
        let codes = match (column.values(), values) {
            (Values::Nominal { categories, codes }, Domain::Labels(labels)) => {
                let recoded = recode(labels, categories);
                codes
                    .iter()
                    .map(|&code| if code == MISSING { missing } else { recoded[code as usize] })
                    .collect()
            }
            (Values::Set { categories, members }, Domain::Labels(labels)) => {
                let recoded = recode(labels, categories);
                let code = |members: &Vec<u32>| match members[..] {
                    [] => missing,
                    [only] => recoded[only as usize],
                    _ => {
                        uncertain(members.iter().map(|&member| recoded[member as usize]).collect())
                    }
                };
                members.iter().map(code).collect()
            }
            (Values::Numeric { numbers, .. }, Domain::Cuts(..) | Domain::Numbers(..)) => {
                numbers.iter().copied().map(of_number).collect()
            }
            (Values::Interval(ranges), Domain::Cuts(..) | Domain::Numbers(..)) => {
                let code = |range: &Option<irv_table::Interval>| match (
                    range.map(|range| (range.low(), range.high())),
                    values,
                ) {
                    (None, _) => missing,
                    (Some((low, high)), Domain::Numbers(numbers, _)) if low < high => uncertain(
                        numbers
                            .iter()
                            .filter(|number| (low..=high).contains(*number))
                            .copied()
                            .map(of_number)
                            .collect(),
                    ),
                    (Some((low, high)), _) if of_number(low) == of_number(high) => of_number(low),
                    (Some((low, high)), _) => {
                        uncertain((of_number(low)..=of_number(high)).collect())
                    }
                };
                ranges.iter().map(code).collect()
            }
            _ if count == 0 || column.missing() == column.rows() => vec![missing; column.rows()],
            _ => {
                let expected =
                    if matches!(values, Domain::Labels(_)) { "labels" } else { "numbers" };
                return Err(Error::Kind { column: column.name().to_owned(), expected });
            }
        };
        Ok(Self { descriptors: first..first + count, codes, options })
    }

    /// The descriptor that a row certainly satisfies, if any. Panics if there is no such row.
    #[inline]
    pub fn certain(&self, row: usize) -> Option<usize> {
        Some(self.descriptors.start + self.codes[row] as usize)
            .filter(|descriptor| self.descriptors.contains(descriptor))
    }

    /// The descriptors that a row satisfies in only some completions. Panics if there is no such row.
    #[inline]
    pub fn possible(&self, row: usize) -> &[usize] {
        (self.codes[row] as usize)
            .checked_sub(self.descriptors.len())
            .map_or(&[], |place| &self.options[place])
    }

    /// The number of different codes.
    pub(crate) fn variety(&self) -> usize {
        self.descriptors.len() + self.options.len()
    }

    /// For each descriptor, the rows that possibly satisfy it.
    pub(crate) fn reach(&self) -> Vec<usize> {
        let mut counts = vec![0; self.variety()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        let uncertain = counts.split_off(self.descriptors.len());
        for (options, rows) in self.options.iter().zip(uncertain) {
            options
                .iter()
                .for_each(|descriptor| counts[descriptor - self.descriptors.start] += rows);
        }
        counts
    }
}
