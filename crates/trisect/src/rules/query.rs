//! The paper's decision support: answer from the rules, and where none applies, count.

use std::sync::Arc;

use dtrs_model::Action;
use irv_table::Table;
use nis_rules::{Condition, Counts, DecisionRule, Descriptor, Domain, Match, Matcher, Tally};
use rayon::prelude::*;

use super::{Rulebook, Spelled, Support, reliability};
use crate::{Error, Rule};

/// A condition with this many rows in the table is judged by them, even if rules apply.
const ENOUGH_ROWS: u32 = 10;

/// What an answer rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// Rules apply, and all name one class.
    Rules,
    /// Rules apply, and name different classes.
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
}

impl Answer<'_> {
    /// The action. Where rules apply, accepting takes one for the class, and rejecting one against.
    pub fn action(&self, rule: &Rule) -> Action {
        let ends = self
            .range
            .or(self.probability.map(|probability| [probability; 2]))
            .unwrap_or([f64::NAN; 2]);
        match (ends.map(|end| rule.decide([end; 2]).action), self.basis, self.applying) {
            ([Action::Accept, _], Basis::Rules | Basis::Conflict, 0)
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
        match self.basis {
            Basis::Rules if self.applying > 0 => "rules apply".to_owned(),
            Basis::Rules => "rules for another class apply".to_owned(),
            Basis::Conflict => "rules conflict".to_owned(),
            Basis::Count(None) => {
                "no rule applies; in the table no class leads in every completion".to_owned()
            }
            Basis::Count(Some(class)) => format!(
                "no rule applies; in the table {} leads in every completion",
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
}

impl Answers {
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
        let support = &self.support[row * self.book.classes().len()..][..self.book.classes().len()];
        let own = support[class];
        let rules: Vec<_> = own
            .named
            .iter()
            .take(own.count)
            .map(|&place| &self.book.mined.rules[place as usize])
            .collect();
        let tally = self.tallies[row].as_ref();
        let matched =
            |counts: &[Counts]| counts.iter().map(|counts| counts.surely_right).sum::<u32>();
        let basis = match (support.iter().filter(|support| support.count > 0).count(), tally) {
            (0, Some((counts, leader))) if counts.iter().any(|counts| counts.maybe_right > 0) => {
                Basis::Count(*leader)
            }
            (0, _) => Basis::Nothing,
            (1, _) => Basis::Rules,
            _ => Basis::Conflict,
        };
        let by_rules = Support::scores(support).and_then(|mut scores| scores.nth(class));
        let counted = tally.filter(|(counts, _)| {
            matches!(basis, Basis::Count(_)) || matched(counts) >= ENOUGH_ROWS
        });
        let (probability, range) = match counted.map(|(counts, _)| counts[class]) {
            Some(counts) => {
                let best = Counts {
                    surely_right: counts.maybe_right,
                    maybe_wrong: counts.surely_wrong,
                    ..counts
                };
                let seen = Counts { maybe_wrong: counts.surely_wrong, ..counts };
                (Some(reliability(&seen)), Some([reliability(&counts), reliability(&best)]))
            }
            None => (by_rules.map(|score| self.book.curves[class].probability(score)), None),
        };
        let counts =
            tally.map(|(counts, _)| counts[class]).or(rules.first().map(|rule| rule.counts));
        Answer { probability, basis, rules, applying: own.count, counts, range }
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
    /// Answers for new rows, whose columns are matched by name. A rule applies if the row
    /// certainly satisfies it. Otherwise the rows like it in all its known cells are counted.
    ///
    /// # Errors
    ///
    /// [`Error::Rules`] for a column that is absent or of another kind.
    pub fn answer_rows(self: &Arc<Self>, new: &Table) -> Result<Answers, Error> {
        let (language, classes) = (&self.mined.language, self.classes().len());
        let support = self.mined.support(new, classes)?;
        let (own, known) = (language.cells(new)?, language.cells(&self.table)?);
        let (matcher, blank) = (Matcher::new(language, &known), Tally::new(&self.decision)?);
        let tally = |(row, support): (usize, &[Support])| {
            let is_strange = |(attribute, cells): (usize, &nis_rules::Cells)| {
                !language.descriptors_of(attribute).is_empty()
                    && cells.certain(row).is_none()
                    && cells.possible(row).is_empty()
            };
            if Support::scores(support).is_some() || own.iter().enumerate().any(is_strange) {
                return None;
            }
            let (condition, mut tally) =
                (Vec::from_iter(own.iter().filter_map(|cells| cells.certain(row))), blank.clone());
            matcher.for_each(&condition, |row, found| tally.add(row, found));
            Some((tally.counts(), tally.leader()))
        };
        Ok(Answers {
            book: self.clone(),
            tallies: support.par_chunks(classes).enumerate().map(tally).collect(),
            support,
        })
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
                support[rule.class].add(place, super::weight(&rule.counts));
            }
        }
        let mut tally = Tally::new(&self.decision)?;
        let matches = condition.matches(&self.table)?.into_iter().enumerate();
        matches
            .filter(|&(_, found)| found != Match::Never)
            .for_each(|(row, found)| tally.add(row, found));
        Ok(Answers {
            book: self.clone(),
            support,
            tallies: vec![Some((tally.counts(), tally.leader()))],
        })
    }
}
