use std::sync::Arc;

use super::Leeway;
use crate::input::Carried;
use crate::listing::FieldKind::{Class, Number, Row, Text};
use crate::listing::{Field, Listing};
use crate::rules::{Answers, BOUNDS, Basis, Rulebook, Spelled};
use crate::words::count;
use crate::{Decider, Error, Listener, Policy, Source};

/// What rules are asked about.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant)] // There is one to a job, so a box would only burden the caller.
pub enum Question {
    /// A condition, such as `job = cook & age > 30`.
    Condition(String),
    /// New rows.
    Rows(Source),
}

/// What [`query`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct QueryRequest {
    /// What answers.
    pub rulebook: Arc<Rulebook>,
    /// What is asked.
    pub question: Question,
    /// What the user says about the new rows.
    pub leeway: Leeway,
    /// How to decide.
    pub policy: Policy,
    /// Columns of the new rows to copy to the result, besides the identifiers.
    pub keep: Vec<String>,
    /// For several rows: one line each, with one rule and no bounds.
    pub brief: bool,
}

impl QueryRequest {
    /// With the default policy.
    pub fn new(rulebook: Arc<Rulebook>, question: Question) -> Self {
        Self {
            rulebook,
            question,
            leeway: Leeway::default(),
            policy: Policy::default(),
            keep: Vec::new(),
            brief: false,
        }
    }
}

/// Decides a condition or new rows by rules: `row,class,probability,action,reason,rules`, and the
/// four bounds.
///
/// # Errors
///
/// Those of [`Policy::resolve`], [`Error::Rules`] for a condition that cannot be read, and
/// [`Error::Reading`] for rows that cannot.
pub fn query(request: QueryRequest, listener: &dyn Listener) -> Result<Listing<'static>, Error> {
    let QueryRequest { rulebook, question, leeway, policy, keep, brief } = request;
    let decider = policy.resolve(rulebook.classes(), None, listener)?;
    match question {
        Question::Rows(source) => {
            answer_rows(&rulebook, source, &leeway, decider, &keep, brief, listener)
        }
        Question::Condition(text) => {
            let condition = rulebook.parse(&text)?;
            listener.inform(format!("answering for {condition}"));
            Ok(listing(rulebook.answer(&condition)?, decider, false, listener))
        }
    }
}

pub(super) fn answer_rows(
    book: &Arc<Rulebook>,
    source: Source,
    leeway: &Leeway,
    decider: Decider,
    keep: &[String],
    brief: bool,
    listener: &dyn Listener,
) -> Result<Listing<'static>, Error> {
    // To a rule, no gap is evidence. So pending columns only have leave to be absent.
    let names = Vec::from_iter(book.table().columns().iter().map(|column| column.name()));
    let pending = leeway.pending_among(&names, &[])?;
    let mut rows = book.expected().or_blank(&pending).read(source, listener)?;
    let doubts = rows.guard(book.guard().clone(), leeway.allow_shift, listener)?;
    let answers = book.answer_rows(&rows.table)?.doubting(doubts);
    let carried = Carried::new(rows.sheet, book.identifiers(), keep)?;
    Ok(carried.onto(listing(answers, decider, brief && rows.table.rows() > 1, listener)))
}

fn listing(
    answers: Answers,
    decider: Decider,
    brief: bool,
    listener: &dyn Listener,
) -> Listing<'static> {
    let conflicts =
        (0..answers.rows()).filter(|&row| answers.get(row, 0).basis == Basis::Conflict).count();
    if conflicts > 0 {
        listener.inform(format!(
            "rules for different classes weigh about the same for {}",
            count(conflicts, "row")
        ));
    }
    let mut headings = vec![
        ("row", Row),
        ("class", Class),
        ("probability", Number),
        ("action", Text),
        ("reason", Text),
        ("rules", Text),
    ];
    if !brief {
        headings.extend(BOUNDS.map(|name| (name, Number)));
    }
    let per_row = if brief { 1 } else { decider.classes().len() };
    Listing::new(headings, move |sink| {
        let spelled = Spelled::new(&answers.book().mined().language);
        Ok(sink.lines(answers.rows() * per_row, &|place, fields| {
            let row = place / per_row;
            let class = if per_row == decider.classes().len() {
                decider.classes()[place % per_row]
            } else {
                answers.headline(row)
            };
            let answer = answers.get(row, class);
            fields.extend([
                Field::Row(row),
                decider.names()[class].as_str().into(),
                answer.probability.into(),
                answer.action(decider.rule(class)).name().into(),
                answer.reason(decider.names()).into(),
                answer.name_rules(&spelled, if brief { 1 } else { usize::MAX }).into(),
            ]);
            if !brief {
                fields.extend(
                    answer
                        .counts
                        .map_or([f64::NAN; 4], |counts| counts.bounds())
                        .map(Field::Number),
                );
            }
        })?)
    })
}
