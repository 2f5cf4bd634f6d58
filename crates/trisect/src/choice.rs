//! Options that take one of a few words. Both front ends read the words from here.

use dtrs_model::{Division, Order};
use irv_table::UnknownName;
use structured_approx::{Empty, Measure};
use table_io::{DateOrder, Mark, Separator};

/// One value of an option.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Named<T> {
    /// The word for it.
    pub name: &'static str,
    /// Another way to type it.
    pub alias: Option<&'static str>,
    /// What it means, unless the word says it all.
    pub meaning: Option<&'static str>,
    /// The value.
    pub value: T,
}

impl<T: Copy> Named<T> {
    pub(crate) const fn bare(name: &'static str, value: T) -> Self {
        Self { name, alias: None, meaning: None, value }
    }

    pub(crate) const fn new(name: &'static str, value: T, meaning: &'static str) -> Self {
        Self { name, alias: None, meaning: Some(meaning), value }
    }

    pub(crate) const fn or(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }
}

/// A type whose values have words.
pub trait Choice: Copy + Send + Sync + 'static {
    /// What is chosen, for messages.
    const WHAT: &'static str;

    /// Every value.
    const ALL: &'static [Named<Self>];

    /// The value of a word.
    ///
    /// # Errors
    ///
    /// [`UnknownName`], which suggests the nearest word.
    fn named(word: &str) -> Result<Self, UnknownName> {
        if let Some(named) = Self::ALL.iter().find(|named| named.alias == Some(word)) {
            return Ok(named.value);
        }
        let names = Self::ALL.iter().map(|named| named.name);
        Ok(Self::ALL[UnknownName::find(Self::WHAT, word, names)?].value)
    }
}

impl Choice for Order {
    const WHAT: &'static str = "order";
    const ALL: &'static [Named<Self>] = &[
        Named::new(
            "robust",
            Self::Robust,
            "Defer unless one action is best wherever in the ranges the truth lies",
        ),
        Named::new(
            "partial",
            Self::Partial,
            "Defer unless one action has the least risk at both ends",
        ),
        Named::new(
            "total",
            Self::Total,
            "Take the least midpoint, and on a tie the narrowest range",
        ),
    ];
}

impl Choice for Division {
    const WHAT: &'static str = "division";
    const ALL: &'static [Named<Self>] = &[
        Named::new(
            "tight",
            Self::Tight,
            "The least and the greatest degree that the intervals allow",
        ),
        Named::new(
            "paired",
            Self::Paired,
            "The degrees at the two ends of the relation, which are no bounds",
        ),
    ];
}

impl Choice for Measure {
    const WHAT: &'static str = "measure";
    const ALL: &'static [Named<Self>] = &[
        Named::new("m1", Self::M1, "The share of the set that is in the class"),
        Named::new("m2", Self::M2, "The class over its union with the set"),
        Named::new("m3", Self::M3, "The share of all rows that are not counterexamples"),
        Named::new(
            "m4",
            Self::M4,
            "The rows outside the set over those outside its part in the class",
        ),
        Named::new("m5", Self::M5, "The share of the other rows that the set avoids"),
    ];
}

impl Choice for Empty {
    const WHAT: &'static str = "treatment";
    const ALL: &'static [Named<Self>] = &[
        Named::new("strict", Self::Strict, "It fails"),
        Named::new("skip", Self::Skip, "It does not count"),
        Named::new("vacuous", Self::Vacuous, "It passes"),
    ];
}

impl Choice for Separator {
    const WHAT: &'static str = "separator";
    const ALL: &'static [Named<Self>] = &[
        Named::bare("comma", Self::Comma).or(","),
        Named::bare("semicolon", Self::Semicolon).or(";"),
        Named::bare("tab", Self::Tab).or("\t"),
        Named::bare("pipe", Self::Pipe).or("|"),
        Named::bare("spaces", Self::Spaces).or(" "),
    ];
}

impl Choice for Mark {
    const WHAT: &'static str = "decimal mark";
    const ALL: &'static [Named<Self>] =
        &[Named::bare("point", Self::Point).or("."), Named::bare("comma", Self::Comma).or(",")];
}

impl Choice for DateOrder {
    const WHAT: &'static str = "order of dates";
    const ALL: &'static [Named<Self>] =
        &[Named::bare("dmy", Self::DayFirst), Named::bare("mdy", Self::MonthFirst)];
}
