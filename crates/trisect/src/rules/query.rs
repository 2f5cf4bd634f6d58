//! The paper's decision support: answer from the rules, and where none applies, count.

use std::sync::Arc;

use dtrs_model::Action;
use irv_table::Table;
use nis_rules::{Condition, Counts, DecisionRule, Descriptor, Domain, Match, Matcher, Tally};
use rayon::prelude::*;

use super::calibration::Curve;
use super::weighing::Weighing;
use super::{Rulebook, Spelled, Support};
use crate::{Doubt, Error, Rule};

/// A condition with this many rows in the table is judged by them, even if rules apply.
const ENOUGH_ROWS: u32 = 10;

/// Rules conflict unless those for one class weigh over so many times as much as any other's.
const OUTWEIGHS: f64 = 2.0;

/// The factor by which the best class is at least likelier than the next.
const LIFT: f64 = 1.01;

/// What an answer rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// Rules apply, and all name one class.
    Rules,
    /// Rules for different classes apply, and those for this one weigh far more.
    Outweighed(usize),
    /// Rules for different classes apply, and none weigh far more.
    Conflict,
    /// No rule applies, but the table has rows like this. It holds the class that beats the others
    /// in every completion, if one does.
    Count(Option<usize>),
    /// Neither rules nor rows say anything.
    Nothing,
}

/// What is known about one row or condition and one class.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer<'a> {
    /// The estimate that it is in the class, unless there is no evidence.
    pub probability: Option<f64>,
    /// What that rests on.
    pub basis: Basis,
    /// The most reliable few of the rules for this class that apply.
    pub rules: Vec<&'a DecisionRule>,
    /// How many apply.
    pub applying: usize,
    /// Those of the condition in the table, or for a row that rules answer, of the first rule.
    pub counts: Option<Counts>,
    /// The least and the greatest estimate over the completions, where rows were counted.
    range: Option<[f64; 2]>,
    /// Why the row is deferred whatever the rules say.
    doubt: Option<&'a Doubt>,
}

impl Answer<'_> {
    /// The action. Where rules apply, accepting takes one for the class, and rejecting one against.
    pub fn action(&self, rule: &Rule) -> Action {
        let ends = self
            .range
            .or(self.probability.map(|probability| [probability; 2]))
            .unwrap_or([f64::NAN; 2]);
        match (ends.map(|end| rule.decide([end; 2]).action), self.basis, self.applying) {
            _ if self.doubt.is_some() => Action::Defer,
            ([Action::Accept, _], Basis::Rules | Basis::Outweighed(_) | Basis::Conflict, 0)
            | ([Action::Reject, _], Basis::Rules, 1..) => Action::Defer,
            ([low, high], ..) if low == high => low,
            _ => Action::Defer,
        }
    }

    /// At most so many of the rules that apply, each with its kind, and the number of the others.
    pub fn name_rules(&self, spelled: &Spelled, most: usize) -> String {
        let name = |rule: &&DecisionRule| {
            format!("{} ({})", spelled.condition(&rule.condition), rule.kind.name())
        };
        let mut names: Vec<String> = self.rules.iter().take(most).map(name).collect();
        names.extend(
            (self.applying > names.len())
                .then(|| format!("and {} more", self.applying - names.len())),
        );
        names.join("; ")
    }

    /// The basis in words.
    pub fn reason(&self, classes: &[String]) -> String {
        if let Some(doubt) = self.doubt {
            return doubt.to_string();
        }
        match self.basis {
            Basis::Outweighed(class) => {
                format!("rules for {:?} outweigh the others", classes[class])
            }
            Basis::Rules if self.applying > 0 => "rules apply".to_owned(),
            Basis::Rules => "rules for another class apply".to_owned(),
            Basis::Conflict => "rules conflict".to_owned(),
            Basis::Count(None) => {
                "no rule applies; in the table no class leads in every completion".to_owned()
            }
            Basis::Count(Some(class)) => format!(
                "no rule applies; in the table {:?} leads in every completion",
                classes[class]
            ),
            Basis::Nothing => {
                "no evidence: no rule applies, and no row of the table matches".to_owned()
            }
        }
    }
}

/// The answers for some rows.
#[derive(Debug, Clone)]
pub struct Answers {
    book: Arc<Rulebook>,
    support: Vec<Support>,
    /// For each row that was counted in the table.
    tallies: Vec<Option<(Vec<Counts>, Option<usize>)>>,
    /// Row by row. They sum to 1, or are NaN without evidence.
    probabilities: Vec<f64>,
    /// For each row, once they have been guarded.
    doubts: Vec<Option<Doubt>>,
}

/// The share of a class among counted rows, as if two more were spread over all classes.
fn share(right: u32, wrong: u32, classes: usize) -> f64 {
    (f64::from(right) + 2.0 / classes as f64) / f64::from(right + wrong + 2)
}

impl Answers {
    fn new(
        book: &Arc<Rulebook>,
        support: Vec<Support>,
        tallies: Vec<Option<(Vec<Counts>, Option<usize>)>>,
    ) -> Self {
        let mut answers = Self {
            book: book.clone(),
            support,
            tallies,
            probabilities: Vec::new(),
            doubts: Vec::new(),
        };
        answers.probabilities = (0..answers.rows())
            .into_par_iter()
            .flat_map_iter(|row| answers.estimate(row))
            .collect();
        answers
    }

    pub(crate) fn doubting(self, doubts: Vec<Option<Doubt>>) -> Self {
        Self { doubts, ..self }
    }

    fn support(&self, row: usize) -> &[Support] {
        let classes = self.book.classes().len();
        &self.support[row * classes..][..classes]
    }

    fn basis(&self, row: usize) -> Basis {
        let support = self.support(row);
        let mut classes: Vec<usize> =
            (0..support.len()).filter(|&class| support[class].count > 0).collect();
        classes.sort_by(|&a, &b| support[b].weight.total_cmp(&support[a].weight));
        match (&classes[..], &self.tallies[row]) {
            ([], Some((counts, leader))) if counts.iter().any(|counts| counts.maybe_right > 0) => {
                Basis::Count(*leader)
            }
            ([], _) => Basis::Nothing,
            ([_], _) => Basis::Rules,
            (&[first, second, ..], _)
                if support[first].weight > OUTWEIGHS * support[second].weight =>
            {
                Basis::Outweighed(first)
            }
            _ => Basis::Conflict,
        }
    }

    /// Each class's counts, if the row is judged by the table rather than by rules.
    fn counted(&self, row: usize) -> Option<&[Counts]> {
        let (counts, _) = self.tallies[row].as_ref()?;
        let matched: u32 = counts.iter().map(|counts| counts.surely_right).sum();
        (matched >= ENOUGH_ROWS || matches!(self.basis(row), Basis::Count(_))).then_some(counts)
    }

    fn estimate(&self, row: usize) -> Vec<f64> {
        let classes = self.book.classes().len();
        let shares: Vec<f64> =
            match (self.counted(row), Support::scores(self.support(row), &self.book.weighing)) {
                (Some(counts), _) => counts
                    .iter()
                    .map(|own| share(own.surely_right, own.surely_wrong, classes))
                    .collect(),
                (None, Some(scores)) => self.book.calibrated(&scores),
                (None, None) => vec![f64::NAN; classes],
            };
        let total: f64 = shares.iter().sum();
        shares.iter().map(|share| share / total).collect()
    }

    /// The rules that answered.
    pub fn book(&self) -> &Rulebook {
        &self.book
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.tallies.len()
    }

    /// Panics if there is no such row or class.
    pub fn get(&self, row: usize, class: usize) -> Answer<'_> {
        let classes = self.book.classes().len();
        let own = self.support(row)[class];
        let rules: Vec<_> = own
            .named
            .iter()
            .take(own.count)
            .map(|&place| &self.book.mined.rules[place as usize])
            .collect();
        let range = self.counted(row).map(|counts| {
            let Counts { surely_right, maybe_right, surely_wrong, maybe_wrong, .. } = counts[class];
            [share(surely_right, maybe_wrong, classes), share(maybe_right, surely_wrong, classes)]
        });
        let tallied = self.tallies[row].as_ref().map(|(counts, _)| counts[class]);
        Answer {
            probability: Some(self.probabilities[row * classes + class]).filter(|p| !p.is_nan()),
            basis: self.basis(row),
            counts: tallied.or(rules.first().map(|rule| rule.counts)),
            rules,
            applying: own.count,
            range,
            doubt: self.doubts.get(row).and_then(Option::as_ref),
        }
    }

    /// The class to show if only one is: the likeliest.
    pub fn headline(&self, row: usize) -> usize {
        let probability = |class| self.get(row, class).probability.unwrap_or(0.0);
        (0..self.book.classes().len())
            .rev()
            .max_by(|&a, &b| probability(a).total_cmp(&probability(b)))
            .unwrap_or(0)
    }
}

impl Rulebook {
    /// What each class's score was worth on held-out rows.
    fn calibrated(&self, scores: &[f64]) -> Vec<f64> {
        let by_curve = |(&score, curve): (&f64, &Curve)| curve.probability(score);
        let mut shares: Vec<f64> = scores.iter().zip(&self.curves).map(by_curve).collect();
        if matches!(self.weighing, Weighing::Learned { .. }) {
            // A curve has coarse steps, and a rare class's stays low. So the class with the best score
            // is lifted to just above the others.
            let best = (0..scores.len())
                .rev()
                .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
                .unwrap_or(0);
            let others =
                (0..scores.len()).filter(|&class| class != best).map(|class| shares[class]);
            shares[best] = shares[best].max(LIFT * others.fold(0.0, f64::max));
        }
        shares
    }

    /// Answers for new rows, whose columns are matched by name. A rule applies if the row
    /// certainly satisfies it. Otherwise the rows like it in all its known cells are counted.
    ///
    /// # Errors
    ///
    /// [`Error::Rules`] for a column that is absent or of another kind.
    pub fn answer_rows(self: &Arc<Self>, new: &Table) -> Result<Answers, Error> {
        let (language, classes) = (&self.mined.language, self.classes().len());
        let support = self.mined.support(&self.weighing, new, classes)?;
        let (own, known) = (language.cells(new)?, language.cells(&self.table)?);
        let (matcher, blank) = (Matcher::new(language, &known), Tally::new(&self.decision)?);
        let tally = |(row, support): (usize, &[Support])| {
            let is_strange = |(attribute, cells): (usize, &nis_rules::Cells)| {
                !language.descriptors_of(attribute).is_empty()
                    && cells.certain(row).is_none()
                    && cells.possible(row).is_empty()
            };
            if support.iter().any(|own| own.count > 0) || own.iter().enumerate().any(is_strange) {
                return None;
            }
            let (condition, mut tally) =
                (Vec::from_iter(own.iter().filter_map(|cells| cells.certain(row))), blank.clone());
            matcher.for_each(&condition, |row, found| tally.add(row, found));
            Some((tally.counts(), tally.leader()))
        };
        let tallies = support.par_chunks(classes).enumerate().map(tally).collect();
        Ok(Answers::new(self, support, tallies))
    }

    /// Reads a condition. A single number of a binned attribute stands for its bin, and a label
    /// may differ from the table's in letter case.
    ///
    /// # Errors
    ///
    /// [`Error::Rules`] for a part that cannot be read, and [`Error::Unknown`] for a label.
    pub fn parse(&self, text: &str) -> Result<Condition, Error> {
        let (mut condition, language) =
            (Condition::parse(text, &self.table)?, &self.mined.language);
        for Descriptor { attribute, test } in &mut condition.0 {
            let place = self.table.position(attribute)?;
            match (&language.attributes()[place].1, &mut *test) {
                (Domain::Labels(labels), nis_rules::Test::Is(label)) => {
                    label.clone_from(&labels[crate::policy::find_label("value", labels, label)?]);
                }
                (Domain::Cuts(..), test) if test.number().is_some() => {
                    let mut bins = language.descriptors()[language.descriptors_of(place)]
                        .iter()
                        .map(|bin| &bin.test);
                    *test = bins.find(|bin| test.implies(bin)).unwrap_or(test).clone();
                }
                _ => {}
            }
        }
        Ok(condition)
    }

    /// Answers for a condition, as one row. A rule applies if the condition implies it.
    ///
    /// # Errors
    ///
    /// [`Error::Rules`] for a column that the table lacks.
    pub fn answer(self: &Arc<Self>, condition: &Condition) -> Result<Answers, Error> {
        let is_implied = |descriptor: &Descriptor| {
            condition.0.iter().any(|own| {
                own.attribute == descriptor.attribute && own.test.implies(&descriptor.test)
            })
        };
        let implied: Vec<bool> = self.mined.language.descriptors().iter().map(is_implied).collect();
        let mut support = vec![Support::default(); self.classes().len()];
        for (place, rule) in self.mined.rules.iter().enumerate() {
            if rule.condition.iter().all(|&descriptor| implied[descriptor]) {
                support[rule.class].add(place, self.weighing.of(&self.mined, place));
            }
        }
        let mut tally = Tally::new(&self.decision)?;
        let matches = condition.matches(&self.table)?.into_iter().enumerate();
        matches
            .filter(|&(_, found)| found != Match::Never)
            .for_each(|(row, found)| tally.add(row, found));
        Ok(Answers::new(self, support, vec![Some((tally.counts(), tally.leader()))]))
    }
}
