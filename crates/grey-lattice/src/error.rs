/// Why a grey table could not be worked on.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
#[non_exhaustive]
pub enum Error {
    #[error(
        "the lattice has more than {0} concepts; set a greater minimum extent, keep fewer columns, or round the numbers"
    )]
    TooManyConcepts(usize),
    #[error(
        "the table has too many different numbers for a lattice; set a greater minimum extent, or round them"
    )]
    ContextTooLarge,
    #[error("this is only for small tables, with at most {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("column {column:?} must hold {expected}")]
    Kind { column: String, expected: &'static str },
    #[error("there are {found} {what}, but {expected} are needed")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("weights must be finite and not negative, and one must be above 0")]
    Weights,
    #[error("the scale has the grade {0:?} twice")]
    Scale(String),
    #[error(transparent)]
    Table(#[from] irv_table::Error),
    #[error(transparent)]
    Cancelled(#[from] trisect_progress::Cancelled),
}

pub(crate) fn expect_count(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}
