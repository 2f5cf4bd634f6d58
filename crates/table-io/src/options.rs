/// What the reader is told rather than left to work out. The default suits nearly every file.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The worksheet of a workbook.
    pub sheet: Option<String>,
    /// The encoding of text, by its name in the Encoding Standard.
    pub encoding: Option<String>,
    /// A column that the right worksheet has.
    pub landmark: Option<String>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// Whether the file has a row of column names.
    pub header: Option<bool>,
    /// Names that a header would have, which helps to recognise it above very few rows.
    pub expected_names: Vec<String>,
    /// Keep the rows that have separators but only empty cells. Empty lines are never rows.
    pub keep_blank_rows: bool,
    /// What means missing, besides an empty cell. Among labels these replace the usual tokens.
    /// Among numbers and dates, where the usual ones could mean nothing else, they add to them.
    pub missing: Option<Vec<String>>,
    /// The decimal mark.
    pub decimal: Option<Mark>,
    /// How to read a date such as 03/04/2020.
    pub dates: Option<DateOrder>,
    /// Keep labels apart that differ only in letter case.
    pub keep_case: bool,
    /// How an earlier table of this kind was read.
    pub habits: crate::Habits,
}

/// What stands between the cells of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// One tab.
    Tab,
    /// `;`
    Semicolon,
    /// `|`
    Pipe,
    /// `,`
    Comma,
    /// Any run of spaces and tabs.
    Spaces,
}

impl Separator {
    /// From the least likely to occur inside a cell to the most.
    pub(crate) const ALL: [Self; 5] =
        [Self::Tab, Self::Semicolon, Self::Pipe, Self::Comma, Self::Spaces];

    pub(crate) fn byte(self) -> u8 {
        b"\t;|, "[self as usize]
    }

    pub(crate) fn plural(self) -> &'static str {
        ["tabs", "semicolons", "pipes", "commas", "spaces"][self as usize]
    }
}

/// A decimal mark. The other one may then separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Which comes first in a date that does not start with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// 31/12/2020
    DayFirst,
    /// 12/31/2020
    MonthFirst,
}
