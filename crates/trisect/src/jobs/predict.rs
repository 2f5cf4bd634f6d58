use dtrs_model::Action;

use super::batch::{Batch, Leeway};
use crate::error::require;
use crate::input::{Carried, NewRows};
use crate::listing::FieldKind::{Class, Number, Row, Text};
use crate::listing::{Field, Listing};
use crate::model::{Forecast, Model, Predictions};
use crate::next::{Suggestion, suggest};
use crate::words::count;
use crate::{Decider, Error, Listener, Policy, Source};

/// What [`predict`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PredictRequest<'a> {
    /// What decides.
    pub model: &'a Model,
    /// The rows to decide.
    pub rows: Source,
    /// What the user says about the new rows.
    pub leeway: Leeway,
    /// How to decide.
    pub policy: Policy,
    /// Whether to add the missing cell that is most worth finding out.
    pub next: bool,
    /// What it costs to find out an attribute.
    pub prices: Vec<(String, f64)>,
    /// Columns to copy to the result, besides the identifiers.
    pub keep: Vec<String>,
    /// One line per row, for its likeliest class, rather than one per row and class.
    pub brief: bool,
}

impl<'a> PredictRequest<'a> {
    /// With the default policy.
    pub fn new(model: &'a Model, rows: Source) -> Self {
        Self {
            model,
            rows,
            leeway: Leeway::default(),
            policy: Policy::default(),
            next: false,
            prices: Vec::new(),
            keep: Vec::new(),
            brief: false,
        }
    }
}

/// Decides new rows: `row,class,probability,action,reason`, and with `next` also
/// `next,saving,outcomes`.
///
/// # Errors
///
/// Those of [`probabilities`], [`Policy::resolve`] and [`suggest`].
pub fn predict(
    request: PredictRequest,
    listener: &dyn Listener,
) -> Result<Listing<'static>, Error> {
    let PredictRequest { model, rows, leeway, policy, next, prices, keep, brief } = request;
    require(("--prices", !prices.is_empty()), ("--next", next))?;
    policy.check()?;
    let batch = Batch::read(model, rows, &leeway, &prices, listener)?;
    let (Forecast { predictions, .. }, decider) = batch.decide(&policy, listener)?;
    let NewRows { sheet, table } = batch.rows;
    let carried = Carried::new(sheet, model.identifiers(), &keep)?;
    summarise(&predictions, &decider, listener);
    let suggestions = next
        .then(|| suggest(model, &table, &predictions, &decider, &prices, listener))
        .transpose()?;
    Ok(carried.onto(listing(predictions, decider, suggestions, brief)))
}

/// The probabilities of new rows, without any action.
///
/// # Errors
///
/// [`Error::Reading`] for a cell that does not fit its column, and [`Error::Evidence`] for a
/// column that is absent, and [`Error::Shift`].
pub fn probabilities(
    model: &Model,
    rows: Source,
    leeway: &Leeway,
    listener: &dyn Listener,
) -> Result<Predictions, Error> {
    Batch::read(model, rows, leeway, &[], listener)?.predict(listener)
}

fn summarise(predictions: &Predictions, decider: &Decider, listener: &dyn Listener) {
    let mut taken = [0; 3];
    let mut doubted = 0;
    let mut accepted_twice = 0;
    for row in 0..predictions.rows() {
        let verdict = decider.decide(predictions, row, decider.headline(predictions, row));
        taken[verdict.action as usize] += 1;
        doubted += usize::from(verdict.reason.lacks_evidence());
        let accepts =
            |&&class: &&usize| decider.decide(predictions, row, class).action == Action::Accept;
        accepted_twice += usize::from(decider.classes().iter().filter(accepts).count() > 1);
    }
    let [accepted, deferred, rejected] = taken;
    let about = match *decider.classes() {
        [only] => format!("{:?}", decider.names()[only]),
        _ => "their likeliest class".to_owned(),
    };
    let rows = count(predictions.rows(), "row");
    listener.inform(format!(
        "{rows} as {about}: {accepted} accepted, {deferred} deferred, {rejected} rejected"
    ));
    if doubted > 0 {
        listener.inform(format!(
            "{} deferred for lack of evidence; see the reason",
            count(doubted, "row")
        ));
    }
    if accepted_twice > 0 {
        listener
            .caution(format!("{} accepted as more than one class", count(accepted_twice, "row")));
    }
}

fn listing(
    predictions: Predictions,
    decider: Decider,
    suggestions: Option<Vec<Option<Suggestion>>>,
    brief: bool,
) -> Listing<'static> {
    let mut headings = vec![
        ("row", Row),
        ("class", Class),
        ("probability", Number),
        ("action", Text),
        ("reason", Text),
    ];
    if suggestions.is_some() {
        headings.extend([("next", Text), ("saving", Number), ("outcomes", Text)]);
    }
    let per_row = if brief { 1 } else { decider.classes().len() };
    Listing::new(headings, move |sink| {
        Ok(sink.lines(predictions.rows() * per_row, &|place, fields| {
            let row = place / per_row;
            let class = if brief {
                decider.headline(&predictions, row)
            } else {
                decider.classes()[place % per_row]
            };
            let verdict = decider.decide(&predictions, row, class);
            fields.extend([
                Field::Row(row),
                decider.names()[class].as_str().into(),
                predictions.probabilities(row)[class].into(),
                verdict.action.name().into(),
                Field::Text(verdict.reason.text()),
            ]);
            if let Some(next) = suggestions.as_ref().map(|all| all[row].as_ref()) {
                fields.extend([
                    next.map_or("", |next| &next.attribute).into(),
                    next.map(|next| next.saving).into(),
                    next.map(|next| next.outcomes(class, decider.rule(class)))
                        .unwrap_or_default()
                        .into(),
                ]);
            }
        })?)
    })
}
