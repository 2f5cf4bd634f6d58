/// Why rules could not be mined or a condition not be read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
#[non_exhaustive]
pub enum Error {
    #[error("the {name} must be {range}, not {value}")]
    Threshold { name: &'static str, range: &'static str, value: f64 },
    #[error("the decision {0:?} must hold labels, one for each row of the table")]
    Decision(String),
    #[error("column {column:?} must hold {expected}")]
    Kind { column: String, expected: &'static str },
    #[error("the cuts of {0:?} must be finite numbers")]
    Cuts(String),
    #[error("cannot read {part:?} in the condition: {problem}")]
    Syntax { part: String, problem: String },
    #[error(
        "the search explodes at length {length}, with more than {limit} {what}; nothing is listed. \
         Raise the support, keep fewer columns or one class{}",
        if *length > 1 { format!(", or set the greatest length to {}", length - 1) } else { String::new() }
    )]
    Explosion { length: usize, limit: usize, what: &'static str },
    #[error(transparent)]
    Table(#[from] irv_table::Error),
    #[error(transparent)]
    Cancelled(#[from] trisect_progress::Cancelled),
}
