/// Why settings were refused or degrees could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
#[non_exhaustive]
pub enum Error {
    #[error("the thresholds need 0 ≤ β < α ≤ 1, but α = {alpha} and β = {beta}")]
    Thresholds { alpha: f64, beta: f64 },
    #[error("the cost {name} is {loss}; give a number from 0 to 1e300")]
    Loss { name: &'static str, loss: f64 },
    #[error(
        "the costs are out of order: {} ({}) must be {relation} {} ({})",
        lesser.0, lesser.1, greater.0, greater.1
    )]
    LossOrder { lesser: (&'static str, f64), relation: &'static str, greater: (&'static str, f64) },
    #[error("the membership of row {} is not from 0 to 1", row + 1)]
    Membership { row: usize },
    #[error(
        "an exact relation has one end and an interval relation two, of one shape, summed over the estimator's weights"
    )]
    Ends,
    #[cfg(feature = "relations")]
    #[error(transparent)]
    Relation(#[from] fuzzy_relation::Error),
}
