//! From new rows to probabilities and doubts.
//!
//! The parts are only asked about rows like those that they learned from. A row with a gap that
//! the known cases lack stands for several *variants*, filled in from similar cases, and gets
//! their mean. A row with an unseen category, an interval or a set is also tried with each value
//! that the cell might have, which bounds its probabilities.

use std::ops::Range;

use irv_table::{Table, Values};
use rayon::prelude::*;
use trisect_progress::Observer;

use crate::attribute::Scale;
use crate::known::Batch;
use crate::rows::{Reader, Rows};
use crate::{Caveat, Doubt, Error, Estimates, EvidenceModel, StrangeCell};

/// The rows in a batch. A tree serves a whole batch while it is in the cache, and the paper's
/// kernel packs its cases once for each.
const SMALLEST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 1024;
const LARGEST_KERNEL_BATCH: usize = 4096;

/// How cells that the parts cannot read are filled in.
#[derive(Debug, Clone, Copy)]
pub struct Filling {
    /// The similar cases that fill a row's gaps.
    pub donors: usize,
}

impl Default for Filling {
    fn default() -> Self {
        Self { donors: 12 }
    }
}

const STAND_INS: usize = 12;
const MAX_DOUBTS: usize = 8;

/// Where a row's variants are in a batch, and what is known of it besides.
pub struct Plan {
    /// The variants whose mean is the row's probability.
    pub central: Range<usize>,
    /// Each doubtful cell, with the variants that try its values.
    trials: Vec<(Doubt, Range<usize>)>,
    /// A doubt that no variant can lift.
    fatal: Option<Doubt>,
}

impl EvidenceModel {
    /// The probabilities of every row, in order. Columns are matched by name, and others ignored.
    ///
    /// # Errors
    ///
    /// [`Error::Absent`] if the table lacks an attribute, [`Error::Kind`] if it has labels for
    /// numbers or numbers for labels, and [`Error::Cancelled`] if the observer cancels.
    pub fn estimate(&self, table: &Table, observer: &dyn Observer) -> Result<Estimates, Error> {
        let readers = Reader::all(self.attributes(), table)?;
        let largest = if self.bandwidth().is_some() { LARGEST_KERNEL_BATCH } else { LARGEST_BATCH };
        let size =
            table.rows().div_ceil(2 * rayon::current_num_threads()).clamp(SMALLEST_BATCH, largest);
        observer.begin("deciding", table.rows() as u64);
        let batches = (0..table.rows()).into_par_iter().step_by(size).map(|first| {
            let rows = first..table.rows().min(first + size);
            observer.advance(rows.len() as u64)?;
            self.estimate_batch(&readers, rows)
        });
        let mut all = Estimates::certain(self.classes.len(), Vec::new());
        batches.collect::<Result<Vec<_>, Error>>()?.into_iter().for_each(|batch| all.append(batch));
        all.doubt_skill(self.without_skill.as_deref());
        Ok(all)
    }

    fn estimate_batch(&self, readers: &[Reader], rows: Range<usize>) -> Result<Estimates, Error> {
        let classes = self.classes.len();
        let mut variants = Vec::new();
        let plans: Vec<Plan> = rows.map(|row| self.plan(readers, row, &mut variants)).collect();
        let variants = Rows::new(self.attributes(), variants);
        let batch = Batch::new(&self.known, &variants);
        let probabilities = self.probabilities(&batch)?;
        let of = |variants: &Range<usize>, class: usize| {
            let of_variants = &probabilities[variants.start * classes..variants.end * classes];
            of_variants.iter().skip(class).step_by(classes).copied()
        };
        let ends = |variants: &Range<usize>, class| {
            of(variants, class)
                .fold([1.0, 0.0], |[low, high]: [f64; 2], p| [low.min(p), high.max(p)])
        };
        let width = |variants: &Range<usize>| {
            (0..classes)
                .map(|class| ends(variants, class))
                .map(|[low, high]| high - low)
                .sum::<f64>()
        };
        let horizon = self.known.index.metric.horizon;
        let is_far = |variant: usize| {
            batch.neighbours()[variant].first().is_some_and(|nearest| nearest.distance > horizon)
        };

        let mut estimates = Estimates::certain(classes, Vec::new());
        for Plan { central, trials, fatal } in plans {
            let probability = |class: usize| match fatal {
                Some(Doubt::Blank) => self.known.prior[self.numbering.inner(class)],
                _ => of(&central, class).sum::<f64>() / central.len() as f64,
            };
            let means: Vec<f64> = (0..classes).map(probability).collect();
            let fatal = fatal.or(central.clone().all(is_far).then_some(Doubt::Far(None)));
            let tried = central.end..trials.last().map_or(central.end, |(_, last)| last.end);
            let widest =
                trials.into_iter().rev().max_by(|a, b| width(&a.1).total_cmp(&width(&b.1)));
            let bounds = || Some((0..classes).map(|class| ends(&tried, class)).collect());
            let bounded = widest.map(|(doubt, _)| Caveat { doubt, bounds: bounds() });
            estimates.push(means, fatal.map(|doubt| Caveat { doubt, bounds: None }).or(bounded));
        }
        Ok(estimates)
    }

    /// Adds a row's variants to a batch.
    pub(crate) fn plan(&self, readers: &[Reader], row: usize, variants: &mut Vec<f64>) -> Plan {
        let attributes = self.attributes();
        let width = attributes.len();
        let values: Vec<f64> = readers.iter().map(|reader| reader.value(row)).collect();
        let mut open: Vec<_> = (0..width)
            .filter_map(|place| Some((place, self.alternatives(place, &readers[place], row)?)))
            .collect();
        let weights = &self.known.index.metric.weights;
        open.sort_by(|a, b| weights[b.0].total_cmp(&weights[a.0]));

        let start = variants.len() / width;
        let is_open = |place: usize| open.iter().any(|(other, _)| *other == place);
        self.add_filled(&values, is_open, variants);
        let central = start..variants.len() / width;
        let mut trials = Vec::new();
        for (place, (doubt, alternatives)) in open.iter().take(MAX_DOUBTS) {
            let first = variants.len() / width;
            for &alternative in alternatives {
                variants.extend_from_within(start * width..(start + 1) * width);
                let cell = variants.len() - width + place;
                variants[cell] = alternative;
            }
            trials.push((doubt.clone(), first..variants.len() / width));
        }

        let is_wild = |&place: &usize| match &attributes[place].scale {
            Scale::Numeric(numeric) => {
                values[place] < numeric.plausible[0] || values[place] > numeric.plausible[1]
            }
            Scale::Nominal(_) => false,
        };
        let tells_nothing = |place: usize| values[place].is_nan() || !attributes[place].varies();
        let is_imprecise = open.iter().any(|(_, (doubt, _))| matches!(doubt, Doubt::Imprecise(..)));
        let fatal = if (0..width).all(tells_nothing) && !is_imprecise {
            let is_blank = readers.iter().all(|reader| reader.column.is_missing(row));
            let could_tell = attributes.iter().any(|attribute| attribute.varies());
            let unseen = open.into_iter().next().map(|(_, (doubt, _))| doubt);
            unseen.or((is_blank || could_tell).then_some(Doubt::Blank))
        } else {
            (0..width)
                .find(is_wild)
                .map(|place| Doubt::Far(Some(strange_cell(&readers[place], row))))
        };
        Plan { central, trials, fatal }
    }

    /// The values to try for a cell that is known, but not as one value that the model has seen.
    fn alternatives(&self, place: usize, reader: &Reader, row: usize) -> Option<(Doubt, Vec<f64>)> {
        let attribute = &self.attributes()[place];
        let codes = match reader.column.values() {
            _ if !attribute.varies() || reader.column.is_missing(row) => return None,
            Values::Numeric { .. } => return None,
            Values::Interval(ranges) => {
                let range = ranges[row].filter(|range| range.low() < range.high())?;
                let along = [0.0, 0.25, 0.5, 0.75, 1.0]
                    .map(|share| range.low() * (1.0 - share) + range.high() * share);
                return Some((Doubt::Imprecise(strange_cell(reader, row)), along.to_vec()));
            }
            _ if !reader.value(row).is_nan() => return None,
            Values::Nominal { codes, .. } => &codes[row..=row],
            Values::Set { members, .. } => &members[row][..],
        };
        let places: Vec<f64> = codes.iter().map(|&code| reader.place(code)).collect();
        Some(if places.iter().any(|place| place.is_nan()) {
            let stand_ins = 0..attribute.categories().map_or(0, <[_]>::len).min(STAND_INS);
            (
                Doubt::Unseen(strange_cell(reader, row)),
                stand_ins.map(|place| place as f64).collect(),
            )
        } else {
            (Doubt::Imprecise(strange_cell(reader, row)), places)
        })
    }

    /// Adds a row as it is, or if it has gaps that the parts cannot read, a copy for each of some
    /// similar cases with those gaps filled from it. `hides_value` marks cells that are no gaps.
    pub(crate) fn add_filled(
        &self,
        values: &[f64],
        hides_value: impl Fn(usize) -> bool,
        variants: &mut Vec<f64>,
    ) {
        let attributes = self.attributes();
        let is_strange = |&place: &usize| {
            let attribute = &attributes[place];
            values[place].is_nan()
                && attribute.varies()
                && (!attribute.knows_gaps || hides_value(place))
        };
        let gaps: Vec<usize> = (0..values.len()).filter(is_strange).collect();
        // The paper has its own rule for gaps.
        if gaps.is_empty() || self.bandwidth().is_some() {
            return variants.extend(values);
        }
        for donor in self.known.index.similar(attributes, values, self.filling.donors) {
            let start = variants.len();
            let theirs = self.known.cases.rows.values(donor.case as usize);
            variants.extend(values);
            gaps.iter().for_each(|&place| variants[start + place] = theirs[place]);
        }
    }
}

fn strange_cell(reader: &Reader, row: usize) -> StrangeCell {
    StrangeCell { column: reader.column.name().to_owned(), text: reader.column.text(row) }
}
