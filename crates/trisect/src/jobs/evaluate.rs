use dtrs_model::Action;
use evidence_model::TestCase;
use irv_table::Column;
use table_io::Want;

use super::batch::{Batch, Leeway};
use super::learning::{Learning, open_cases};
use super::periods::{by_arrival, by_period};
use crate::error::exclude;
use crate::evaluate::{CALIBRATION_BANDS, Leaks, Strategy, Trial};
use crate::input::{Declared, Expected, NewRows, blame};
use crate::listing::FieldKind::{Count, Number, Text};
use crate::listing::{Field, Listing};
use crate::model::{Method, Model};
use crate::words::count;
use crate::{
    Cases, Decider, Error, Habits, Input, Listener, Policy, Roles, Sampling, Source, Table,
    labels_among,
};

const FOLDS: usize = 5;

/// The paper's kernel takes time quadratic in the rows, so it gets a sample of at most so many.
const KERNEL_ROWS: usize = 50_000;

/// Keeps that sample apart from the folds.
const SAMPLE_SEED: u64 = 2;

/// What [`evaluate`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EvaluateRequest {
    /// The known cases.
    pub input: Input,
    /// How to learn.
    pub learning: Learning,
    /// How to decide.
    pub policy: Policy,
    /// The number of folds, or else five.
    pub folds: Option<usize>,
    /// Rows to score in place of folds, after learning from the whole table.
    pub test: Option<Source>,
    /// Whether to list bands of probability in place of policies.
    pub calibration: bool,
}

impl EvaluateRequest {
    /// With five folds, and the default method and policy.
    pub fn new(input: Input) -> Self {
        Self {
            input,
            learning: Learning::default(),
            policy: Policy::default(),
            folds: None,
            test: None,
            calibration: false,
        }
    }
}

/// Measures what the decisions will cost, beside simple policies and the paper's kernel.
///
/// # Errors
///
/// Those of [`fit`](super::fit()), and [`Error::Evidence`] if there cannot be so many folds.
pub fn evaluate(
    request: EvaluateRequest,
    listener: &dyn Listener,
) -> Result<Listing<'static>, Error> {
    let EvaluateRequest { input, learning, policy, folds, test, calibration } = request;
    exclude(("--folds", folds.is_some()), &[("--test", test.is_some())])?;
    let method = learning.method()?;
    policy.check()?;
    let sampling = input.sampling.clone();
    let (cases, known) = open_cases(input, listener)?;
    let decider = policy.resolve(cases.classes(), None, listener)?;
    // Three groups make three folds.
    let groups = cases.repeats().filter(|_| cases.structure().times.is_none());
    let folds = folds.unwrap_or(groups.map_or(FOLDS, |groups| groups.subjects.clamp(2, FOLDS)));

    let test = test
        .map(|source| TestRows::read(source, &cases, &known.habits, &sampling, listener))
        .transpose()?;
    let try_out = |cases: &Cases, method: &Method| match &test {
        Some(test) => test.score(
            &Model::fit(cases, method, listener).map_err(|error| known.blame(error))?,
            listener,
        ),
        None => Trial::cross_validate(cases, method, folds, listener)
            .map_err(|error| known.blame(error)),
    };
    let ours = try_out(&cases, &method)?;
    let scored = count(ours.rows(), "row");
    listener
        .inform(format!("scored {scored} that were not learned from; costs are per row and class"));
    let leaks = Leaks::new(&cases.likely_leaks()?, &cases, |cases| try_out(cases, &method))?;
    leaks.iter().for_each(|leaks| listener.caution(leaks.describe(&decider)));
    if calibration {
        return Ok(bands(&ours, &decider));
    }
    let paper = match method {
        Method::Paper(_) => ours.clone(),
        _ => try_out(&sample_for_kernel(&cases, listener)?, &Method::Paper(None))?,
    };
    let mut others = Vec::new();
    if test.is_none() && sampling.time.is_some() {
        others = by_period(&ours, &cases, folds, known.declared.time_unit)?;
    } else if test.is_none()
        && let Some((name, timed)) = by_arrival(&cases)?
    {
        listener.inform(format!(
            "{name:?} looks like the order of arrival, so the line \"out of time\" predicts later rows from earlier ones; --time does so throughout"
        ));
        others.push(("out of time".to_owned(), try_out(&timed, &method)?));
    }
    others
        .extend(leaks.and_then(|leaks| Some(("without likely leaks".to_owned(), leaks.without?))));
    Ok(policies(&ours, &paper, &others, &decider))
}

/// The mean cost per row and class of what a model does with rows whose classes are `decision`.
///
/// # Errors
///
/// Those of [`predict`](super::predict()), [`Error::NothingToScore`] unless there is a class for
/// each row, and [`Error::NoCosts`] if the policy implies none.
pub fn cost(
    model: &Model,
    rows: Source,
    decision: Column,
    leeway: &Leeway,
    policy: &Policy,
    listener: &dyn Listener,
) -> Result<f64, Error> {
    let (forecast, decider) =
        Batch::read(model, rows, leeway, &[], listener)?.decide(policy, listener)?;
    let sheet = Source::from(Table::new(vec![decision])?).open(listener)?;
    let decision = sheet.read(&[(0, Want::Labels(model.classes()))])?.table;
    let labels = labels_among(&decision.columns()[0], model.classes());
    let trial = Trial::of_labels(forecast.predictions, &labels)?;
    Ok(trial.outcome(Strategy::ThreeWay, &decider).cost.ok_or(Error::NoCosts)?.mean)
}

fn sample_for_kernel(cases: &Cases, listener: &dyn Listener) -> Result<Cases, Error> {
    if cases.rows() <= KERNEL_ROWS {
        return Ok(cases.clone());
    }
    let splitter = cases.splitter(SAMPLE_SEED);
    let sample = &splitter.order()[..splitter.order().len().min(KERNEL_ROWS)];
    listener.inform(format!("the paper's kernel gets a sample of {}", count(sample.len(), "row")));
    Ok(cases.take(sample)?)
}

/// Rows with known classes that are not learned from.
struct TestRows {
    rows: NewRows,
    cases: Vec<TestCase>,
}

impl TestRows {
    fn read(
        source: Source,
        cases: &Cases,
        habits: &Habits,
        sampling: &Sampling,
        listener: &dyn Listener,
    ) -> Result<Self, Error> {
        let decision = cases.decision().name();
        let expected = Expected::like(cases.attributes(), cases.identifiers(), habits)
            .with_decision(decision, cases.classes());
        let rows = expected.read(source, listener)?;
        let labels = labels_among(rows.table.column(decision)?, cases.classes());
        let mut found = rows.table.column(decision)?.categories().unwrap_or_default().to_vec();
        found.retain(|label| !cases.classes().contains(label));
        if !found.is_empty() {
            return Err(blame(
                &rows.sheet,
                Error::UnknownClasses { found, known: cases.classes().to_vec() },
            ));
        }
        // Each row is scored, but repeats among them must not narrow the interval.
        let declared = Declared::read(&sampling.within(&rows.sheet), &rows.sheet)?.structure;
        let mut roles = Roles::default();
        roles.trusted =
            rows.table.columns().iter().map(|column| column.name().to_owned()).collect();
        let own = Cases::new(&rows.table, &roles).map_err(|error| blame(&rows.sheet, error))?;
        let own = own.with_structure(declared.clone())?;
        let own = own.with_repeats_found(listener)?;
        let case = |(row, label): (usize, u32)| {
            let mut case = TestCase::new(row, label);
            case.subject = own.structure().subject(row);
            case.weight = declared.weight(row);
            case
        };
        let cases = labels.into_iter().enumerate().map(case).collect();
        Ok(Self { rows, cases })
    }

    fn score(&self, model: &Model, listener: &dyn Listener) -> Result<Trial, Error> {
        let table = &self.rows.table;
        let predictions =
            model.predict_pending(table, &model.implausibly_empty(table), listener)?;
        Trial::new(predictions, &self.cases).map_err(|error| blame(&self.rows.sheet, error))
    }
}

/// A line for our policy, one for each simple policy, and one for ours in each other trial.
fn policies(
    ours: &Trial,
    paper: &Trial,
    others: &[(String, Trial)],
    decider: &Decider,
) -> Listing<'static> {
    let mut lines = vec![
        policy_line("trisect", ours, Strategy::ThreeWay, decider),
        policy_line("forced yes or no", ours, Strategy::Forced, decider),
        policy_line("always defer", ours, Strategy::AlwaysDefer, decider),
        policy_line("paper's kernel", paper, Strategy::ThreeWay, decider),
    ];
    for (name, trial) in others {
        lines.push(policy_line(name, trial, Strategy::ThreeWay, decider));
    }
    let figures = "cost,cost_low,cost_high,accepted,deferred,rejected,accept_error,reject_error,calibration_error,brier";
    Listing::of(
        [("policy", Text)].into_iter().chain(figures.split(',').map(|name| (name, Number))),
        lines,
    )
}

fn policy_line(
    name: &str,
    trial: &Trial,
    strategy: Strategy,
    decider: &Decider,
) -> Vec<Field<'static>> {
    let outcome = trial.outcome(strategy, decider);
    let mut fields = vec![name.to_owned().into()];
    fields.extend(
        outcome
            .cost
            .map_or([f64::NAN; 3], |cost| [cost.mean, cost.low, cost.high])
            .map(Field::Number),
    );
    fields.extend(Action::ALL.map(|action| outcome.share(action).into()));
    fields.extend([Action::Accept, Action::Reject].map(|action| outcome.error_rate(action).into()));
    let figures = [trial.calibration_error(decider.classes()), trial.brier(decider.classes())];
    fields
        .extend(figures.map(|figure| (strategy != Strategy::AlwaysDefer).then_some(figure).into()));
    fields
}

/// A line for each band of probability.
fn bands(trial: &Trial, decider: &Decider) -> Listing<'static> {
    let mut lines = Vec::new();
    for (place, band) in trial.bands(decider.classes(), CALIBRATION_BANDS).into_iter().enumerate() {
        let edge = |place: usize| Field::Number(place as f64 / CALIBRATION_BANDS as f64);
        lines.push(vec![
            edge(place),
            edge(place + 1),
            Field::Count(band.size().round() as usize),
            (band.size() > 0.0).then_some(band.predicted).into(),
            (band.counts[1] / band.size()).into(),
        ]);
    }
    Listing::of(
        [
            ("from", Number),
            ("to", Number),
            ("decisions", Count),
            ("predicted", Number),
            ("observed", Number),
        ],
        lines,
    )
}
