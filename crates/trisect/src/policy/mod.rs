//! What the user wants, and how that becomes an action.
//!
//! A [`Policy`] is what the user says. Once the classes are known, it resolves to a [`Decider`],
//! which has a [`Rule`] for each. A rule is a plain function from a probability to a [`Verdict`].

mod budget;
mod decider;
mod rule;
mod verdict;

use dtrs_model::{Order, Thresholds};
use irv_table::UnknownName;
use table_io::Want;
use trisect_progress::Silent;

pub use self::budget::{Budget, Promise};
pub use self::decider::Decider;
pub use self::rule::Rule;
pub use self::verdict::{Reason, Verdict};
use crate::error::{exclude, require};
use crate::evaluate::Trial;
use crate::input::blame;
use crate::{Error, Listener, Source};

/// How to decide, and about which class. The default accepts from 0.8 and rejects up to 0.2.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Policy {
    /// The one class to decide about, rather than all.
    pub class: Option<String>,
    /// For the classes that have no costs of their own.
    pub costs: Option<Rule>,
    /// By the name of the class.
    pub class_costs: Vec<(String, Rule)>,
    /// How risks that are ranges are compared.
    pub order: Order,
    /// In place of costs: accept from this probability up. Only `regions` takes several.
    pub alpha: Vec<f64>,
    /// And reject from this one down.
    pub beta: Vec<f64>,
    /// In place of either: the greatest share that may be wrong among the accepted, and among the
    /// rejected.
    pub max_error: Option<f64>,
    /// How sure that promise must be, or else 0.95.
    pub confidence: Option<f64>,
}

impl Policy {
    /// Adds the costs of a table with a row per class: a column `class`, and a column per cost.
    ///
    /// # Errors
    ///
    /// [`Error::Reading`] with the line, if the table cannot be read or a row's costs are not valid.
    pub fn read_class_costs(&mut self, mut source: Source) -> Result<(), Error> {
        source.options.header = Some(true);
        let sheet = source.open(&Silent)?;
        let names = sheet.names().iter().map(|name| name.to_lowercase());
        let class =
            UnknownName::find("column", "class", names).map_err(|error| blame(&sheet, error))?;
        let others = (0..sheet.names().len()).filter(|&column| column != class);
        let table =
            sheet.read(&Vec::from_iter(others.map(|column| (column, Want::Numbers))))?.table;
        for row in 0..sheet.rows() {
            let costs = table
                .columns()
                .iter()
                .filter_map(|column| Some((column.name(), column.cell(row)?.range()?)));
            let rule = Rule::from_ranges(costs).map_err(|error| sheet.fault(row, None, error))?;
            self.class_costs.push((sheet.cell(row, class).into_owned(), rule));
        }
        Ok(())
    }

    /// Refuses settings that contradict each other, before any table is read.
    ///
    /// # Errors
    ///
    /// Those for which [`Error::is_usage`] holds.
    pub fn check(&self) -> Result<(), Error> {
        let costs = ("--costs", self.costs.is_some());
        let class_costs = ("--costs-file", !self.class_costs.is_empty());
        let thresholds = [("--alpha", !self.alpha.is_empty()), ("--beta", !self.beta.is_empty())];
        let budget = ("--max-error", self.max_error.is_some());
        exclude(costs, &thresholds)?;
        exclude(budget, &[costs, class_costs, thresholds[0], thresholds[1]])?;
        require(("--confidence", self.confidence.is_some()), budget)?;
        require(("--order", self.order != Order::Robust), ("--costs", costs.1 || class_costs.1))?;
        self.budget()?;
        self.usual_rules().map(drop)
    }

    /// The decider for some classes, after saying what it is. A budget is met on `held_out`.
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check), [`Error::Unknown`] for a class that is none of these, and
    /// [`Error::Unsupported`] if the held-out rows cannot support the budget.
    pub fn resolve(
        &self,
        names: &[String],
        held_out: Option<&Trial>,
        listener: &dyn Listener,
    ) -> Result<Decider, Error> {
        if let (Some(budget), Some(trial)) = (self.budget()?, held_out) {
            self.check()?;
            return budget.decider(trial, self.classes(names)?, listener);
        }
        let mut deciders = self.levels(names)?;
        require(("a list for --alpha or --beta", deciders.len() > 1), ("regions", false))?;
        let decider = deciders.swap_remove(0);
        self.describe(&decider, listener);
        Ok(decider)
    }

    /// A decider for each pair of α and β.
    pub(crate) fn levels(&self, names: &[String]) -> Result<Vec<Decider>, Error> {
        self.check()?;
        require(("--max-error", self.max_error.is_some()), ("the verbs of a model", false))?;
        let mut own = vec![None; names.len()];
        for (name, rule) in &self.class_costs {
            if own[find_class(names, name)?].replace(rule.ordered(self.order)).is_some() {
                return Err(Error::ClassCostsTwice(name.clone()));
            }
        }
        let level = |usual: Rule| {
            let rules = own.iter().map(|rule| rule.unwrap_or(usual)).collect();
            Decider::new(names.to_vec(), self.classes(names)?, rules)
        };
        self.usual_rules()?.into_iter().map(level).collect()
    }

    /// Says which rules a decider of this policy has.
    pub(crate) fn describe(&self, decider: &Decider, listener: &dyn Listener) {
        for (class, rule) in &self.class_costs {
            listener.inform(format!("class {class:?}: {}", rule.ordered(self.order)));
        }
        let usual = self.usual_rules().unwrap_or_default();
        if let Some(usual) =
            usual.first().filter(|_| self.class_costs.len() < decider.names().len())
        {
            let others = if self.class_costs.is_empty() { "" } else { "any other class: " };
            listener.inform(format!("{others}{usual}"));
        }
        if let Some([a, b]) = decider.overlap() {
            listener.caution(format!("these thresholds can accept one row as both {a:?} and {b:?}; use --class, or raise α"));
        }
    }

    /// The classes to decide about.
    pub(crate) fn classes(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        match &self.class {
            Some(name) => Ok(vec![find_class(names, name)?]),
            None => Ok((0..names.len()).collect()),
        }
    }

    fn budget(&self) -> Result<Option<Budget>, Error> {
        let confidence = self.confidence.unwrap_or(Budget::CONFIDENCE);
        self.max_error.map(|max_error| Budget::new(max_error, confidence)).transpose()
    }

    /// The rule of the classes that have none of their own, for each pair of α and β.
    fn usual_rules(&self) -> Result<Vec<Rule>, Error> {
        if let Some(costs) = self.costs {
            return Ok(vec![costs.ordered(self.order)]);
        }
        let or = |given: &[f64], usual| if given.is_empty() { vec![usual] } else { given.to_vec() };
        let mut rules = Vec::new();
        for alpha in or(&self.alpha, Thresholds::default().alpha()) {
            for beta in or(&self.beta, Thresholds::default().beta()) {
                rules.push(Rule::Thresholds(Thresholds::new(alpha, beta).map_err(Error::invalid)?));
            }
        }
        Ok(rules)
    }
}

/// The class that a user means: the one of that name, or the only one that is equal to it as a
/// number or but for letter case.
///
/// # Errors
///
/// [`Error::Unknown`], which suggests the nearest name.
pub fn find_class(classes: &[String], name: &str) -> Result<usize, Error> {
    find_label("class", classes, name)
}

pub(crate) fn find_label(
    what: &'static str,
    labels: &[String],
    name: &str,
) -> Result<usize, Error> {
    let as_number = |text: &str| text.parse::<f64>().ok();
    let is_alike = |label: &String| {
        label.to_lowercase() == name.to_lowercase()
            || as_number(label).is_some_and(|n| Some(n) == as_number(name))
    };
    match Vec::from_iter((0..labels.len()).filter(|&place| is_alike(&labels[place])))[..] {
        [only] => Ok(only),
        _ => Ok(UnknownName::find(what, name, labels)?),
    }
}
