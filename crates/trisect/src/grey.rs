//! From a buyer's table of ratings to what the grey tools take.

use foldhash::HashMap;
use grey_lattice::{Grey, RankCriterion, Scale, Value};
use irv_table::{Cell, Column, Interval, Table};
use nis_rules::{Condition, Descriptor, Test};

use crate::policy::find_label;
use crate::{Error, Roles};

/// How a table of ratings is laid out.
#[derive(Debug, Clone, Default)]
pub struct RatingLayout {
    /// For the columns of words.
    pub scale: Scale,
    /// The column that names the raters, if each has a row of their own for each object.
    pub rater: Option<String>,
    /// Which columns are ignored or trusted. The decision is no attribute, if one is named.
    pub roles: Roles,
}

/// Objects with their ratings.
#[derive(Debug, Clone)]
pub struct Ratings {
    /// A row per object. Words have become intervals, and raters are averaged.
    pub table: Table,
    /// The first row of each object in the original table.
    pub origins: Vec<usize>,
    /// The columns that name the objects.
    pub identifiers: Vec<String>,
    /// The columns of words.
    pub graded: Vec<String>,
    scale: Scale,
}

impl Ratings {
    /// Reads words as grades, sets names aside, and averages the raters.
    ///
    /// # Errors
    ///
    /// [`Error::Cell`] for a word that is no grade among grades, and [`Error::UnnamedObjects`] for
    /// raters without a column of names.
    pub fn new(
        original: &Table,
        RatingLayout { scale, rater, roles }: &RatingLayout,
    ) -> Result<Self, Error> {
        rater.iter().try_for_each(|name| original.position(name).map(drop))?;
        let is_trusted = |column: &Column| roles.trusted.iter().any(|name| name == column.name());
        let is_rating =
            |column: &&Column| ![rater, &roles.decision].contains(&&Some(column.name().to_owned()));
        // A column that is mostly grades has a slip in it, and is not a list of labels.
        let is_graded = |column: &Column| {
            let words = column.categories().filter(|_| !is_trusted(column)).unwrap_or_default();
            2 * words.iter().filter(|word| scale.rating(word).is_some()).count() > words.len()
        };
        let is_clear = |column: &Column| {
            let words = column.categories().unwrap_or_default();
            // Single letters among other codes, such as g, p and s, are no grades.
            let is_whole = words.iter().all(|word| scale.rating(word).is_some());
            let is_plain = |word: &String| {
                scale.rating(word).is_some()
                    && !scale.is_ambiguous(word)
                    && (is_whole || word.len() > 1)
            };
            is_graded(column) && words.iter().any(is_plain)
        };
        let has_grades = original.columns().iter().filter(is_rating).any(is_clear);
        let mut columns = Vec::new();
        let mut graded = Vec::new();
        for column in original.columns().iter().filter(is_rating) {
            if has_grades && is_graded(column) {
                let slip = |row| {
                    Error::cell(
                        column,
                        row,
                        "is not on the scale of grades; correct it, or give your own scale",
                    )
                };
                columns.push(scale.read(column).map_err(slip)?);
                graded.push(column.name().to_owned());
            } else {
                columns.push(column.clone());
            }
        }
        // In a short list, a first column of different labels names the objects.
        let names = |first: &&Column| {
            first.categories().is_some()
                && first.is_exact()
                && (rater.is_some() || first.distinct() == first.rows())
        };
        // It may follow a column that numbers them.
        let numbered = roles.identifiers(&Table::new(columns.clone())?);
        let is_serial = |first: &&Column| {
            first.categories().is_none() && numbered.iter().any(|name| name == first.name())
        };
        let place = usize::from(columns.first().filter(is_serial).is_some());
        let name = columns
            .get(place)
            .filter(names)
            .filter(|name| columns.len() > place + 1 && !is_trusted(name));
        let name = name.map(|column| column.name().to_owned());
        columns.retain(|column| Some(column.name()) != name.as_deref());
        let (table, mut identifiers) = roles.attributes(&Table::new(columns)?)?;
        identifiers.splice(..0, name);

        let mut ratings = Self {
            origins: (0..table.rows()).collect(),
            table,
            identifiers,
            graded,
            scale: scale.clone(),
        };
        if rater.is_some() {
            let names = ratings.identifiers.first().ok_or(Error::UnnamedObjects)?;
            ratings.average(original.column(names)?)?;
        }
        Ok(ratings)
    }

    /// Merges the rows of each name. A rater who leaves a cell blank is left out of its mean.
    fn average(&mut self, names: &Column) -> Result<(), Error> {
        let (codes, count) = names.equality_codes();
        let mut groups = vec![Vec::new(); count];
        for (row, code) in codes.into_iter().enumerate() {
            groups
                .get_mut(code as usize)
                .ok_or_else(|| Error::cell(names, row, "names no object; fill it in"))?
                .push(row);
        }
        self.origins = groups.iter().map(|rows| rows[0]).collect();
        let merge = |column: &Column| {
            let cells =
                |rows: &'_ [usize]| Vec::from_iter(rows.iter().filter_map(|&row| column.cell(row)));
            if column.categories().is_none() {
                let mean = |rows: &Vec<usize>| {
                    Scale::average(cells(rows).iter().filter_map(Cell::range).collect())
                };
                return Column::interval(column.name(), groups.iter().map(mean));
            }
            let labels = |cell| match cell {
                Cell::Category(label) => vec![label],
                Cell::Set(labels) => labels,
                _ => Vec::new(),
            };
            Column::set(
                column.name(),
                groups.iter().map(|rows| cells(rows).into_iter().flat_map(labels).collect()),
            )
        };
        self.table = Table::new(self.table.columns().iter().map(merge).collect())?;
        Ok(())
    }

    /// Reads a target such as `price <= 10 & quality = 5..8 & service >= good & land = {DE|FR}`.
    ///
    /// # Errors
    ///
    /// [`Error::Rules`] for a part that cannot be read, and [`Error::Unknown`] for a label.
    pub fn target(&self, text: &str) -> Result<Vec<(String, Value)>, Error> {
        let part = |Descriptor { attribute, test }| {
            let value = match test {
                Test::Is(text) => {
                    let known = self.table.column(&attribute)?.categories().unwrap_or_default();
                    let inside = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
                    let labels =
                        inside.map_or(vec![&*text], |inside| inside.split(['|', ',']).collect());
                    Value::Labels(
                        labels
                            .iter()
                            .map(|label| Ok(find_label("value", known, label.trim())? as u32))
                            .collect::<Result<_, Error>>()?,
                    )
                }
                range => range.span().map_or(Value::Range(Grey::EMPTY), |[low, high]| {
                    Value::Range(Grey::new(low, high))
                }),
            };
            Ok((attribute, value))
        };
        Condition::parse_with(text, &self.table, &|word| self.scale.grade(word))?
            .0
            .into_iter()
            .map(part)
            .collect()
    }

    /// The table to rank, in which yes and no are 1 and 0, and its criteria. A column without a
    /// weight has 1, and a weight that is a range counts as its midpoint.
    ///
    /// # Errors
    ///
    /// [`Error::Table`] for an unknown column, and [`Error::Cell`] for a label that cannot be
    /// ranked.
    pub fn criteria(
        &self,
        weights: &[(String, Interval)],
        costs: &[String],
    ) -> Result<(Table, Vec<RankCriterion>), Error> {
        weights
            .iter()
            .map(|(name, _)| name)
            .chain(costs)
            .try_for_each(|name| self.table.position(name).map(drop))?;
        let weights: HashMap<&str, f64> =
            weights.iter().map(|(name, weight)| (name.as_str(), weight.midpoint())).collect();
        let [no, yes] = [Interval::new(0.0, 0.0)?, Interval::new(1.0, 1.0)?];
        let answers = Scale::new([
            ("no", no),
            ("n", no),
            ("false", no),
            ("yes", yes),
            ("y", yes),
            ("true", yes),
        ])?;
        let read = |column: &Column| {
            answers.read(column).map_err(|row| {
                Error::cell(
                    column,
                    row,
                    "is no number, grade or range such as 5..7; give a scale that has it, or leave the column out",
                )
            })
        };
        let criterion = |column: &Column| RankCriterion {
            weight: weights.get(column.name()).copied().unwrap_or(1.0),
            is_cost: costs.iter().any(|name| name == column.name()),
        };
        let columns = self.table.columns();
        Ok((
            Table::new(columns.iter().map(read).collect::<Result<_, _>>()?)?,
            columns.iter().map(criterion).collect(),
        ))
    }
}
