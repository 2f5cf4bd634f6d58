use std::fmt;

/// Why a table or a column could not be built or looked up.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
#[non_exhaustive]
pub enum Error {
    #[error("column {column:?} is infinite in row {}; give a finite number or leave it missing", row + 1)]
    Infinite { column: String, row: usize },
    #[error("{low}..{high} is not an interval; give two finite numbers, the smaller first")]
    BadInterval { low: f64, high: f64 },
    #[error("column {column:?} refers to a category that it does not list, in row {}", row + 1)]
    UnknownCode { column: String, row: usize },
    #[error("column {column:?} lists the category {category:?} twice")]
    DuplicateCategory { column: String, category: String },
    #[error("two columns are named {0:?}; rename one")]
    DuplicateColumn(String),
    #[error("column {column:?} has {found} rows, but the first column has {expected}")]
    UnequalLength { column: String, expected: usize, found: usize },
    #[error("there is no row {} in a table of {rows} rows", row + 1)]
    NoSuchRow { row: usize, rows: usize },
    #[error(transparent)]
    UnknownColumn(#[from] UnknownName),
}

/// A name that matches nothing, with the names that the user may have meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownName {
    what: &'static str,
    name: String,
    nearest: Option<String>,
    listed: Vec<String>,
    unlisted: usize,
}

impl UnknownName {
    /// Looks `name` up among `known`. `what` says what they name, such as "column".
    ///
    /// # Errors
    ///
    /// This type, if no name is exactly `name`.
    pub fn find<S: AsRef<str>>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Result<usize, Self> {
        const LISTED: usize = 12;
        const ALIKE: f64 = 0.75;
        let known: Vec<S> = known.into_iter().collect();
        let names = || known.iter().map(AsRef::as_ref);
        names().position(|other| other == name).ok_or_else(|| {
            let wanted = name.to_lowercase();
            let nearest = names()
                .map(|other| (strsim::jaro_winkler(&wanted, &other.to_lowercase()), other))
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|(likeness, _)| *likeness >= ALIKE);
            Self {
                what,
                name: name.to_owned(),
                nearest: nearest.map(|(_, other)| other.to_owned()),
                listed: names().take(LISTED).map(str::to_owned).collect(),
                unlisted: known.len().saturating_sub(LISTED),
            }
        })
    }
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is no {} {:?}; ", self.what, self.name)?;
        if let Some(nearest) = &self.nearest {
            return write!(f, "did you mean {nearest:?}?");
        }
        let listed: Vec<_> = self.listed.iter().map(|name| format!("{name:?}")).collect();
        write!(f, "choose from {}", listed.join(", "))?;
        match self.unlisted {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

impl std::error::Error for UnknownName {}
