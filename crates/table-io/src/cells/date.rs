//! Dates as they are typed, to days since 1970-01-01.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::DateOrder;

/// As in POSIX, two digits stand for the years from this one.
pub(super) const FIRST_YEAR: i16 = 1969;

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

/// The same, where a year of two digits is one of the hundred from `first_year`.
pub(super) fn parse_from(cell: &str, order: DateOrder, first_year: i16) -> Option<f64> {
    if cell.len() > 45 || !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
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
        (4, year @ 1000..3000) => year,
        _ => return None,
    };
    let month = month_name(month).or_else(|| month.parse().ok())?;
    Some(days(Date::new(year, month, day.parse().ok()?).ok()?, seconds))
}

/// A date in a declared `strptime` format.
pub(super) fn parse_as(cell: &str, format: &str) -> Option<f64> {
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
    let time = time.trim_end_matches(" UTC").trim_end_matches('Z');
    let formats =
        ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%:z", "%H:%M:%S%.f%z"];
    formats
        .into_iter()
        .find_map(|format| parse_as(time, format))
        .map(|days| (days * 86_400.0).round())
}

fn since_midnight(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64()
}

fn days(date: Date, seconds: f64) -> f64 {
    (date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64() + seconds) / 86_400.0
}
