//! Costs on rows that came later than all those learned from.

use irv_table::{Column, Unit, Values};

use crate::evaluate::Trial;
use crate::{Cases, Error};

/// A date orders the rows if this share of the steps from row to row go one way.
const IN_ORDER: f64 = 0.95;

/// Otherwise it must not be one of these, and must span at most so many days.
const OTHER_DATES: [&str; 7] = ["birth", "born", "dob", "expir", "due", "matur", "since"];
const LONGEST_SPAN: f64 = 15.0 * 365.25;

/// Fewer different days make no periods.
const FEWEST_DAYS: usize = 3;

/// The parts of a trial by period, each with its first and last time in words.
pub(super) fn by_period(
    trial: &Trial,
    cases: &Cases,
    folds: usize,
    unit: Unit,
) -> Result<Vec<(String, Trial)>, Error> {
    let Some(times) = &cases.structure().times else { return Ok(Vec::new()) };
    let mut periods = Vec::new();
    for fold in cases.splitter(0).folds(folds)? {
        let own = || fold.held_out.iter().map(|&row| times[row]);
        let [first, last] = [f64::min, f64::max].map(|end| own().fold(f64::NAN, end));
        let part = trial.about_rows(|row| (first..=last).contains(&times[row]));
        if part.rows() > 0 {
            periods.push((format!("{} to {}", unit.format(first), unit.format(last)), part));
        }
    }
    Ok(periods)
}

/// The date that looks like the order of arrival, and the cases as if it had been declared so.
pub(super) fn by_arrival(cases: &Cases) -> Result<Option<(String, Cases)>, Error> {
    let dates =
        cases.attributes().columns().iter().filter_map(|column| Some((column, days(column)?)));
    let is_in_order = |days: &[f64]| {
        let steps =
            |step: fn(&f64, &f64) -> bool| days.windows(2).filter(|w| step(&w[0], &w[1])).count();
        steps(f64::le).max(steps(f64::ge)) as f64 >= IN_ORDER * (days.len() - 1) as f64
    };
    let may_be_arrival = |(column, days): &(&Column, &[f64])| {
        let name = column.name().to_lowercase();
        let [first, last] =
            [f64::min, f64::max].map(|end| days.iter().copied().fold(f64::NAN, end));
        last - first <= LONGEST_SPAN && !OTHER_DATES.iter().any(|word| name.contains(word))
    };
    let chosen = dates.clone().find(|(_, days)| is_in_order(days));
    let Some((column, days)) = chosen.or_else(|| dates.clone().find(may_be_arrival)) else {
        return Ok(None);
    };
    let Ok(others) = cases.without(&[column.name()]) else { return Ok(None) };
    let mut structure = cases.structure().clone();
    structure.times = Some(days.to_vec());
    // The repeats have been found, and are in the structure.
    structure.independent = true;
    let timed = others.with_structure(structure)?;
    Ok((timed.splitter(0).most_folds() > 0).then(|| (column.name().to_owned(), timed)))
}

/// The days of a column of dates without gaps.
fn days(column: &Column) -> Option<&[f64]> {
    let Values::Numeric { numbers, unit: Unit::Days } = column.values() else { return None };
    (column.missing() == 0 && column.distinct() >= FEWEST_DAYS).then_some(numbers)
}
