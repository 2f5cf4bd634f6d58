//! Saves and loads a rulebook.

use std::path::Path;

use irv_table::{Column, Interval, MISSING, Table, Unit, Values};
use nis_rules::{Counts, DecisionRule, Kind, Language};

use super::calibration::{Curve, Step};
use super::weighing::Weighing;
use super::{Mined, Rulebook};
use crate::Error;
use crate::files::{Format, load};

const FORMAT: Format = Format { kind: "rules", version: 2, remedy: "make one with rules --save" };

/// The fields of the file. Released files have them, so they never change. Those with a default came
/// with version 2.
mod saved {
    use serde::{Deserialize, Serialize};

    #[derive(Serialize, Deserialize)]
    pub struct Rulebook {
        pub attributes: Vec<(Column, Descriptors)>,
        pub decision: Column,
        pub identifiers: Vec<String>,
        /// Whether it is certain, its descriptors, its class, and the rows that are surely right,
        /// maybe right, surely wrong and maybe wrong.
        pub rules: Vec<(bool, Vec<usize>, usize, [u32; 4])>,
        /// For each class, steps of their scores, members and rows.
        pub curves: Vec<Vec<([f64; 2], usize, usize)>>,
        /// In log-odds: for each rule, and for each class. Without them, rules count by their odds.
        #[serde(default)]
        pub weights: Option<(Vec<f64>, Vec<f64>)>,
        #[serde(default)]
        pub habits: crate::Habits,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Column {
        pub name: String,
        pub cells: Cells,
    }

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Cells {
        Numbers(Vec<Option<f64>>),
        Dates(Vec<Option<f64>>),
        Intervals(Vec<Option<[f64; 2]>>),
        Labels(Vec<String>, Vec<Option<u32>>),
        Sets(Vec<String>, Vec<Vec<u32>>),
    }

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Descriptors {
        /// One for each of the column's categories.
        Labels,
        Numbers(Vec<f64>),
        Cuts(Vec<f64>),
    }
}

impl Rulebook {
    /// Reads a rules file.
    ///
    /// # Errors
    ///
    /// [`Error::Open`], or those of [`from_bytes`](Self::from_bytes) in an [`Error::InFile`].
    pub fn load(path: &Path) -> Result<Self, Error> {
        load(path, Self::from_bytes)
    }

    /// The content of a rules file, which holds the whole table.
    ///
    /// # Errors
    ///
    /// [`Error::SavedFile`] if the rules cannot be written as JSON.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let descriptors =
            self.mined.language.attributes().iter().map(|(_, values)| match values.clone() {
                nis_rules::Domain::Labels(_) => saved::Descriptors::Labels,
                nis_rules::Domain::Numbers(numbers, _) => saved::Descriptors::Numbers(numbers),
                nis_rules::Domain::Cuts(cuts, _) => saved::Descriptors::Cuts(cuts),
            });
        let rule = |DecisionRule { kind, condition, class, counts: c }: &DecisionRule| {
            (
                *kind == Kind::Certain,
                condition.clone(),
                *class,
                [c.surely_right, c.maybe_right, c.surely_wrong, c.maybe_wrong],
            )
        };
        FORMAT.write(&saved::Rulebook {
            attributes: self.table.columns().iter().map(pack).zip(descriptors).collect(),
            decision: pack(&self.decision),
            identifiers: self.identifiers.clone(),
            habits: self.habits.clone(),
            weights: match self.weighing.clone() {
                Weighing::Odds => None,
                Weighing::Learned { rules, offsets } => Some((rules, offsets)),
            },
            rules: self.mined.rules.iter().map(rule).collect(),
            curves: self
                .curves
                .iter()
                .map(|curve| {
                    curve.0.iter().map(|step| (step.scores, step.members, step.rows)).collect()
                })
                .collect(),
        })
    }

    /// Reads the content of a rules file of any released version.
    ///
    /// # Errors
    ///
    /// [`Error::SavedFile`], with what is wrong.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let saved: saved::Rulebook = FORMAT.parse(FORMAT.read(bytes)?.json)?;
        let (mut columns, mut attributes) = (Vec::new(), Vec::new());
        for (column, descriptors) in saved.attributes {
            let column = unpack(column)?;
            let unit =
                if column.kind() == irv_table::ColumnKind::Date { Unit::Days } else { Unit::Plain };
            let values = match descriptors {
                saved::Descriptors::Labels => {
                    nis_rules::Domain::Labels(column.categories().unwrap_or_default().to_vec())
                }
                saved::Descriptors::Numbers(numbers) => nis_rules::Domain::Numbers(numbers, unit),
                saved::Descriptors::Cuts(cuts) => nis_rules::Domain::Cuts(cuts, unit),
            };
            attributes.push((column.name().to_owned(), values));
            columns.push(column);
        }
        let language = Language::new(attributes).map_err(|cause| FORMAT.damaged(cause))?;
        let (table, decision) =
            (Table::new(columns).map_err(|cause| FORMAT.damaged(cause))?, unpack(saved.decision)?);
        let (rows, classes) = (table.rows() as u32, decision.categories().map_or(0, <[_]>::len));
        FORMAT.expect(
            classes > 0 && saved.curves.len() == classes && decision.rows() == table.rows(),
            "classes",
        )?;
        let is_step =
            |&(_, members, size): &(_, usize, usize)| members <= size && size <= table.rows() + 2;
        FORMAT.expect(saved.curves.iter().flatten().all(is_step), "estimates")?;
        let rule = |(certain, condition, class, counts): (bool, Vec<usize>, usize, [u32; 4])| {
            let known =
                condition.iter().all(|&descriptor| descriptor < language.descriptors().len());
            FORMAT.expect(
                known && class < classes && counts.iter().all(|&count| count <= rows),
                "rules",
            )?;
            let ([surely_right, maybe_right, surely_wrong, maybe_wrong], kind) =
                (counts, if certain { Kind::Certain } else { Kind::Possible });
            Ok(DecisionRule {
                kind,
                condition,
                class,
                counts: Counts { surely_right, maybe_right, surely_wrong, maybe_wrong, rows },
            })
        };
        let weighing = match saved.weights {
            None => Weighing::Odds,
            Some((rules, offsets)) => {
                FORMAT.expect(
                    rules.len() == saved.rules.len() && offsets.len() == classes,
                    "weights",
                )?;
                Weighing::Learned { rules, offsets }
            }
        };
        let rules = saved.rules.into_iter().map(rule).collect::<Result<_, Error>>()?;
        let curve = |steps: Vec<_>| {
            Curve(
                steps
                    .into_iter()
                    .map(|(scores, members, rows)| Step { scores, members, rows })
                    .collect(),
            )
        };
        let curves = saved.curves.into_iter().map(curve).collect();
        Ok(Self {
            mined: Mined { language, rules },
            weighing,
            habits: saved.habits,
            guard: std::sync::OnceLock::new(),
            curves,
            table,
            decision,
            identifiers: saved.identifiers,
        })
    }
}

fn pack(column: &Column) -> saved::Column {
    let known = |numbers: Vec<f64>| {
        numbers.into_iter().map(|number| (!number.is_nan()).then_some(number)).collect()
    };
    let cells = match column.values().clone() {
        Values::Numeric { numbers, unit: Unit::Plain } => saved::Cells::Numbers(known(numbers)),
        Values::Numeric { numbers, unit: Unit::Days } => saved::Cells::Dates(known(numbers)),
        Values::Interval(ranges) => saved::Cells::Intervals(
            ranges.iter().map(|cell| cell.map(|range| [range.low(), range.high()])).collect(),
        ),
        Values::Nominal { categories, codes } => saved::Cells::Labels(
            categories,
            codes.iter().map(|&code| (code != MISSING).then_some(code)).collect(),
        ),
        Values::Set { categories, members } => saved::Cells::Sets(categories, members),
    };
    saved::Column { name: column.name().to_owned(), cells }
}

fn unpack(saved::Column { name, cells }: saved::Column) -> Result<Column, Error> {
    let numeric = |numbers: Vec<Option<f64>>, unit| Values::Numeric {
        numbers: numbers.iter().map(|cell| cell.unwrap_or(f64::NAN)).collect(),
        unit,
    };
    let values = match cells {
        saved::Cells::Numbers(numbers) => numeric(numbers, Unit::Plain),
        saved::Cells::Dates(days) => numeric(days, Unit::Days),
        saved::Cells::Intervals(ranges) => {
            let ranges = ranges
                .into_iter()
                .map(|cell| cell.map(|[low, high]| Interval::new(low, high)).transpose());
            Values::Interval(
                ranges.collect::<Result<_, _>>().map_err(|cause| FORMAT.damaged(cause))?,
            )
        }
        saved::Cells::Labels(categories, codes) => Values::Nominal {
            categories,
            codes: codes.iter().map(|code| code.unwrap_or(MISSING)).collect(),
        },
        saved::Cells::Sets(categories, members) => Values::Set { categories, members },
    };
    Column::new(name, values).map_err(|cause| FORMAT.damaged(cause))
}
