use super::batch::{Batch, Leeway};
use crate::explain::Explanation;
use crate::model::Model;
use crate::{Error, Listener, Policy, Source};

/// What [`explain`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExplainRequest<'a> {
    /// What decides.
    pub model: &'a Model,
    /// New rows.
    pub rows: Source,
    /// The one to explain, from 0.
    pub row: usize,
    /// What the user says about the new rows.
    pub leeway: Leeway,
    /// How to decide.
    pub policy: Policy,
    /// What it costs to find out an attribute.
    pub prices: Vec<(String, f64)>,
}

impl<'a> ExplainRequest<'a> {
    /// With the default policy.
    pub fn new(model: &'a Model, rows: Source, row: usize) -> Self {
        Self {
            model,
            rows,
            row,
            leeway: Leeway::default(),
            policy: Policy::default(),
            prices: Vec::new(),
        }
    }
}

/// Says why one row got its action, and what would settle it.
///
/// # Errors
///
/// Those of [`predict`](super::predict()), and [`Error::Table`] if there is no such row.
pub fn explain(request: ExplainRequest, listener: &dyn Listener) -> Result<Explanation, Error> {
    let ExplainRequest { model, rows, row, leeway, policy, prices } = request;
    policy.check()?;
    let mut batch = Batch::read(model, rows, &leeway, &prices, listener)?;
    batch.rows.table = batch.rows.table.take(&[row])?;
    let (forecast, decider) = batch.decide(&policy, listener)?;
    Explanation::of_forecast(model, &batch.rows.table, &forecast, &decider, &prices, listener)
}
