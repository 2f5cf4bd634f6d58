//! Finds the rows that are not cases of their own.
//!
//! A model that learns from one row of a subject and is tested on another looks far better than it
//! is. So before anything is held out, rows are joined into subjects in three ways: by a column of
//! repeating ids, as [exact copies](copies), and as [near-copies](near). Equal or similar rows also
//! arise by chance, and are then real evidence. So the last two first decide for the whole table
//! whether chance can explain them, and join nothing if it can.

mod copies;
mod kin;
mod near;
mod subjects;
mod vicinity;

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use irv_table::{Column, MISSING};
use trisect_progress::Observer;

pub use self::kin::Kin;
use self::subjects::Subjects;
use crate::cases::has_many_labels;
use crate::{Cases, Error};

/// A division of the rows explains another if it holds this share of the other's pairs.
const EXPLAINED: f64 = 0.7;

/// A class is repeated if it has so many rows to a case.
const REPEATED: f64 = 1.5;

/// A class is a major one if it has this share of the largest one's rows.
const MAJOR: f64 = 0.6;

/// What was found among rows that were not declared independent.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Repeats {
    /// The column whose repeating values name subjects, if there is one.
    pub id_column: Option<String>,
    /// The rows that are exact copies of another, and so do not count.
    pub copies: usize,
    /// The rows that are much like another of their subject, and share its weight.
    pub near_copies: usize,
    /// The subjects that the rows with a class make up.
    pub subjects: usize,
    /// Whether near-copies are all that joins them, so that the rows alone can show it again.
    pub(crate) can_be_found_again: bool,
}

impl Repeats {
    /// Whether any row repeats another.
    pub fn is_any(&self) -> bool {
        self.id_column.is_some() || self.copies + self.near_copies > 0
    }
}

impl Cases {
    /// The same cases, with repeated rows joined into subjects and counted once. Everything that
    /// holds rows out calls this, and a second call does nothing. It takes about linear time.
    ///
    /// # Errors
    ///
    /// [`Error::Cancelled`] if the observer cancels.
    pub fn with_repeats_found(&self, observer: &dyn Observer) -> Result<Cow<'_, Self>, Error> {
        if self.structure.independent || self.repeats.is_some() {
            return Ok(Cow::Borrowed(self));
        }
        let labels = self.labels();
        let counts = |&row: &usize| labels[row] != MISSING && self.structure.weight(row) > 0.0;
        let rows: Vec<usize> = (0..self.rows()).filter(counts).collect();
        let mut found = Repeats::default();
        let mut named = self.structure.groups.clone();
        if let (None, Some(column)) = (&named, &self.subject_ids) {
            found.id_column = Some(column.name().to_owned());
            named = Some(groups_of(column));
        }

        let mut alike = Subjects::new(self.rows());
        let mut shares = vec![1.0; self.rows()];
        let equal = copies::EqualRows::new(&self.attributes, &labels, rows.clone());
        if equal.leave_room(&self.attributes) {
            if let Some(per_class) = equal.copies_per_case(&self.attributes, &labels)? {
                equal.thin(&labels, &self.structure, &per_class, &mut shares, &mut alike);
                found.copies = shares.iter().filter(|&&share| share == 0.0).count();
            }
            let mut links = near::links(&self.attributes, &labels, &equal.firsts(), observer)?;
            if let Some(named) = &named {
                let is_within = |link: &near::Link| named[link.rows[0]] == named[link.rows[1]];
                let surest = &links.list[..links.list.len() / 2];
                let within = surest.iter().filter(|link| is_within(link)).count();
                if within as f64 >= EXPLAINED * surest.len() as f64 {
                    links.list.retain(is_within);
                }
            }
            if let Some(clusters) = links.clusters(&self.attributes, &equal.firsts())? {
                let before = shares.clone();
                found.near_copies = share_out(&clusters, &equal, &mut shares, &mut alike);
                keep_base_rates(&rows, &labels, &before, &mut shares);
            }
        }

        found.can_be_found_again = named.is_none() && found.near_copies > 0;
        let mut cases = self.clone();
        if found.copies + found.near_copies > 0 {
            named.iter().for_each(|named| alike.join_groups(named));
            named = Some(alike.into_groups());
            cases.structure.shares = Some(shares);
        }
        found.subjects = match &named {
            Some(groups) => HashSet::from_iter(rows.iter().map(|&row| groups[row])).len(),
            None => rows.len(),
        };
        cases.structure.groups = named;
        cases.repeats = Some(found);
        cases.set_subject_names_aside();
        Ok(Cow::Owned(cases))
    }

    /// A column whose labels each belong to one subject can tell nothing about a new one.
    fn set_subject_names_aside(&mut self) {
        let Some(groups) = &self.structure.groups else { return };
        let names_subjects = |column: &&Column| {
            let mut first_group: HashMap<u32, u32> = HashMap::default();
            let [mut repeated, mut within] = [0.0; 2];
            for (label, &group) in groups_of(column).into_iter().zip(groups) {
                if let Some(first) = first_group.insert(label, group) {
                    repeated += 1.0;
                    within += f64::from(first == group);
                }
            }
            within >= EXPLAINED * repeated
        };
        let columns = self.attributes.columns().iter();
        let named = columns.filter(|column| has_many_labels(column)).filter(names_subjects);
        let named = named.map(|column| column.name().to_owned());
        let named: Vec<String> = named.filter(|name| !self.trusted.contains(name)).collect();
        if named.len() < self.attributes.columns().len() {
            self.attributes =
                self.attributes.select(|_, column| !named.iter().any(|name| name == column.name()));
            self.identifiers.extend(named);
        }
    }
}

/// A group for each value of a column. A row without a value is a group of its own.
pub fn groups_of(column: &Column) -> Vec<u32> {
    let (mut groups, count) = column.equality_codes();
    let blanks = groups.iter_mut().filter(|group| **group == MISSING);
    blanks.zip(count as u32..).for_each(|(group, own)| *group = own);
    groups
}

/// Joins the rows of each cluster, and lets it count as one case. Returns the rows beyond one to a
/// cluster.
fn share_out(
    clusters: &Subjects,
    equal: &copies::EqualRows,
    shares: &mut [f64],
    alike: &mut Subjects,
) -> usize {
    let mut joined = 0;
    for set in equal.sets() {
        let size = clusters.size(set[0]);
        let root = clusters.root(set[0]);
        joined += usize::from(root != set[0]);
        for &row in set {
            shares[row] /= size as f64;
            alike.join(root, row);
        }
    }
    joined
}

/// Oversampling leaves a major class alone and repeats others, and counting cases undoes it.
/// Otherwise subjects simply come back, some classes more often, and new rows will too. The classes
/// then keep their shares of the rows.
fn keep_base_rates(rows: &[usize], labels: &[u32], before: &[f64], shares: &mut [f64]) {
    let mut sums: BTreeMap<u32, [f64; 2]> = BTreeMap::new();
    for &row in rows {
        let [rows, cases] = sums.entry(labels[row]).or_default();
        *rows += before[row];
        *cases += shares[row];
    }
    let largest = sums.values().map(|sum| sum[0]).fold(0.0, f64::max);
    if sums.values().any(|&[rows, cases]| rows >= MAJOR * largest && rows < REPEATED * cases) {
        return;
    }
    let [all_rows, all_cases] = [0, 1].map(|side| sums.values().map(|sum| sum[side]).sum::<f64>());
    for &row in rows {
        let [rows, cases] = sums[&labels[row]];
        // Single precision hides the order in which the sums were taken.
        let factor = f64::from((rows / cases * all_cases / all_rows) as f32);
        shares[row] = (shares[row] * factor).min(1.0);
    }
}
