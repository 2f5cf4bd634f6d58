use std::fmt;

use crate::Error;

/// One cell, borrowed from its column.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    /// Nothing is known.
    Missing,
    /// A finite number, or a date as days since 1970-01-01.
    Number(f64),
    /// A label.
    Category(&'a str),
    /// A number known to lie in a range.
    Interval(Interval),
    /// The possible labels, one of which is true.
    Set(Vec<&'a str>),
}

impl Cell<'_> {
    /// An interval, or a number as the interval that holds only it.
    pub fn range(&self) -> Option<Interval> {
        match *self {
            Self::Number(number) => Some(Interval { low: number, high: number }),
            Self::Interval(range) => Some(range),
            _ => None,
        }
    }
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnKind {
    /// Numbers.
    Numeric,
    /// Dates and times, which are ordered like numbers.
    Date,
    /// Labels.
    Nominal,
    /// Ranges of numbers.
    Interval,
    /// Sets of possible labels.
    Set,
}

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Numeric => "numeric",
            Self::Date => "date",
            Self::Nominal => "nominal",
            Self::Interval => "interval",
            Self::Set => "set",
        })
    }
}

/// What the numbers of a numeric column stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Themselves.
    Plain,
    /// Days since 1970-01-01, with the time of day as the fraction.
    Days,
}

impl Unit {
    /// Reads what [`format`](Self::format) writes.
    pub fn parse(self, text: &str) -> Option<f64> {
        match self {
            Self::Plain => text.parse().ok().filter(|number: &f64| number.is_finite()),
            Self::Days => {
                let epoch = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);
                Some(
                    text.parse::<jiff::civil::DateTime>().ok()?.duration_since(epoch).as_secs_f64()
                        / 86_400.0,
                )
            }
        }
    }

    /// A number as its user would write it: dates in ISO 8601, to the second.
    pub fn format(self, number: f64) -> String {
        // A timestamp would end a day short of 9999-12-31.
        let seconds = || jiff::SignedDuration::from_secs((number * 86_400.0).round() as i64);
        let moment = || jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0).checked_add(seconds());
        match (self == Self::Days).then(moment) {
            Some(Ok(day)) if number.fract() == 0.0 => day.strftime("%F").to_string(),
            Some(Ok(moment)) => moment.strftime("%FT%T").to_string(),
            // Whole numbers are far quicker to write as integers, which also turns -0 into 0.
            _ if number.abs() < 1e15 && number == number as i64 as f64 => {
                (number as i64).to_string()
            }
            _ => number.to_string(),
        }
    }
}

/// A closed range between two finite numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    /// The range from `low` to `high`, which may be equal.
    ///
    /// # Errors
    ///
    /// [`Error::BadInterval`] unless both ends are finite and in order.
    pub fn new(low: f64, high: f64) -> Result<Self, Error> {
        if low.is_finite() && high.is_finite() && low <= high {
            Ok(Self { low, high })
        } else {
            Err(Error::BadInterval { low, high })
        }
    }

    /// The lower end.
    pub fn low(self) -> f64 {
        self.low
    }

    /// The upper end.
    pub fn high(self) -> f64 {
        self.high
    }

    /// The centre.
    pub fn midpoint(self) -> f64 {
        self.low.midpoint(self.high)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.low == self.high {
            write!(f, "{}", self.low)
        } else {
            write!(f, "{}..{}", self.low, self.high)
        }
    }
}
