//! Dates as they are typed, to days since 1970-01-01.

use std::collections::BTreeSet;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::DateOrder;

/// As in POSIX, two digits stand for the years from this one.
pub(super) const FIRST_YEAR: i16 = 1969;

/// Databases write this year for "no end".
const NEVER: i16 = 9999;

/// As Git and e-mail write a moment.
const WITH_WEEKDAY: [&str; 2] = ["%a %b %e %H:%M:%S %Y %z", "%a, %e %b %Y %H:%M:%S %z"];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A date with an optional time. `order` matters only if the date could be read both ways.
pub(super) fn parse(cell: &str, order: DateOrder) -> Option<f64> {
    parse_from(cell, order, FIRST_YEAR)
}

/// How a column's years of two digits are read.
#[derive(Clone, Copy)]
pub(super) struct Years {
    /// The first of the hundred that they may stand for.
    pub first: i16,
    /// The first and the last that they then do.
    pub span: [i16; 2],
}

/// The century that keeps a column's span shortest and out of the far future, unless an earlier
/// table has `settled` it. It is absent if no year has two digits.
pub(super) fn years<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    settled: Option<i16>,
) -> Option<Years> {
    /// Fixed rather than today's, so that one file always reads the same.
    const PRESENT: i16 = 2026;
    const FAR_FUTURE: i16 = 2040;
    let has_four_digits =
        |cell: &str| cell.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_digit));
    let year = |cell: &str, first| {
        let days = [DateOrder::DayFirst, DateOrder::MonthFirst]
            .into_iter()
            .find_map(|order| parse_from(cell, order, first))?;
        Some(
            Date::constant(1970, 1, 1)
                .checked_add(jiff::Span::new().days(days.floor() as i64))
                .ok()?
                .year(),
        )
    };
    let short = cells.clone().filter(|cell| !has_four_digits(cell));
    let short = BTreeSet::from_iter(short.filter_map(|cell| Some(year(cell, 2000)? - 2000)));
    short.first()?;
    let long = cells.filter(|cell| has_four_digits(cell)).filter_map(|cell| year(cell, 2000));
    let long = BTreeSet::from_iter(long.filter(|&year| year != NEVER));
    let under = |first: i16| {
        let years = || {
            short
                .iter()
                .map(|digits| first.saturating_add(digits.saturating_sub(first).rem_euclid(100)))
        };
        Years { first, span: [years().min().unwrap_or(first), years().max().unwrap_or(first)] }
    };
    let cost = |Years { span: [from, to], .. }: &Years| {
        let width = long.last().unwrap_or(to).max(to) - long.first().unwrap_or(from).min(from);
        (width, (to - PRESENT).abs())
    };
    settled.map(under).or_else(|| (1900..=FAR_FUTURE - 99).map(under).min_by_key(cost))
}

/// The same as [`parse`], where a year of two digits is one of the hundred from `first_year`.
pub(super) fn parse_from(cell: &str, order: DateOrder, first_year: i16) -> Option<f64> {
    if cell.len() > 45 || !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if cell.contains(':')
        && cell.starts_with(char::is_alphabetic)
        && let Some(days) = WITH_WEEKDAY.iter().find_map(|format| parse_as(cell, format))
    {
        return Some(days);
    }
    let (date, seconds) = match cell.find(':') {
        None => (cell, 0.0),
        Some(colon) => {
            let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date.strip_suffix([' ', 'T'])?, seconds(&cell[date.len()..])?)
        }
    };
    let parts: Vec<&str> =
        date.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let is_named = |part: &str| month_name(part).is_some();
    // A date in digits has one kind of separator, twice: 1.2.20, but not 1.2-20.
    let uniform = ['-', '/', '.']
        .into_iter()
        .find(|&mark| date.matches(mark).count() == parts.len().max(1) - 1);
    let (year, month, day) = match parts[..] {
        [month, year] if is_named(month) && year.len() == 4 => (year, month, "1"),
        [year, month] if year.len() == 4 && month.len() == 2 && uniform == Some('-') => {
            (year, month, "1")
        }
        [month, day, year] if is_named(month) => (year, month, day),
        [_, month, _] if !is_named(month) && uniform.is_none() => return None,
        [year, month, day] if year.len() == 4 => (year, month, day),
        // Nobody who writes dates with points puts the month first.
        [day, month, year] if is_named(month) || uniform == Some('.') => (year, month, day),
        [day, month, year] if order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, year) => first_year.checked_add(year.checked_sub(first_year)?.rem_euclid(100))?,
        (4, year @ (1000..3000 | NEVER)) => year,
        _ => return None,
    };
    let month = month_name(month).or_else(|| month.parse().ok())?;
    Some(days(Date::new(year, month, day.parse().ok()?).ok()?, seconds))
}

/// A date in a declared `strptime` format.
pub(super) fn parse_as(cell: &str, format: &str) -> Option<f64> {
    if let Some(format) = format.strip_suffix("%z") {
        let (local, offset) = split_offset(cell);
        return Some(parse_as(local, format.trim_end())? - offset / 86_400.0);
    }
    let fields = BrokenDownTime::parse(format, cell).ok()?;
    let date = Date::new(
        fields.year().unwrap_or(1970),
        fields.month().unwrap_or(1),
        fields.day().unwrap_or(1),
    );
    let offset = fields.offset().map_or(0, |offset| offset.seconds());
    Some(days(date.ok()?, since_midnight(fields.to_time().ok()?) - f64::from(offset)))
}

fn month_name(part: &str) -> Option<i8> {
    let abbreviates =
        |name: &&str| name.get(..part.len()).is_some_and(|start| start.eq_ignore_ascii_case(part));
    MONTHS.iter().position(abbreviates).filter(|_| part.len() >= 3).map(|place| place as i8 + 1)
}

/// A time of day in seconds, in UTC if it has an offset.
fn seconds(time: &str) -> Option<f64> {
    let (time, offset) = split_offset(time);
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    let days = formats.into_iter().find_map(|format| parse_as(time, format))?;
    Some((days * 86_400.0).round() - offset)
}

/// What stands before `Z`, `UTC`, `+02`, `+0200` or `+02:00`, and that offset in seconds.
fn split_offset(text: &str) -> (&str, f64) {
    let signed = || {
        let at = text.rfind(['+', '-'])?;
        let digits = text[at + 1..].replace(':', "");
        let number: u32 = digits.parse().ok().filter(|_| text[..at].contains(':'))?;
        let minutes = match digits.len() {
            2 => 60 * number,
            4 => 60 * (number / 100) + number % 100,
            _ => return None,
        };
        Some((
            &text[..at],
            f64::from(minutes) * if text[at..].starts_with('-') { -60.0 } else { 60.0 },
        ))
    };
    let (local, offset) = signed().unwrap_or((text, 0.0));
    (local.trim_end_matches("UTC").trim_end_matches("GMT").trim_end_matches('Z').trim_end(), offset)
}

fn since_midnight(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64()
}

fn days(date: Date, seconds: f64) -> f64 {
    (date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64() + seconds) / 86_400.0
}
