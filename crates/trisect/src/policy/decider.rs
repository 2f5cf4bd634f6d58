use crate::model::Predictions;
use crate::{Error, Rule, Verdict};

/// A [`Policy`](crate::Policy), resolved for the classes of one table or model.
#[derive(Debug, Clone, PartialEq)]
pub struct Decider {
    names: Vec<String>,
    classes: Vec<usize>,
    rules: Vec<Rule>,
}

impl Decider {
    /// Decides about `classes`, which are places among `names`, given a rule for every name.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] unless there is a class, and the three fit each other.
    pub fn new(names: Vec<String>, classes: Vec<usize>, rules: Vec<Rule>) -> Result<Self, Error> {
        let are_known = classes.iter().all(|&class| class < names.len());
        if classes.is_empty() || !are_known || rules.len() != names.len() {
            return Err(Error::Mismatch);
        }
        Ok(Self { names, classes, rules })
    }

    /// The names of all classes.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The classes that it decides about.
    pub fn classes(&self) -> &[usize] {
        &self.classes
    }

    /// The rule of a class. Panics if there is no such class.
    pub fn rule(&self, class: usize) -> &Rule {
        &self.rules[class]
    }

    /// The same, about one class alone. Panics if there is no such class.
    pub fn about(&self, class: usize) -> Self {
        assert!(class < self.names.len(), "there is no class number {class}");
        Self { classes: vec![class], ..self.clone() }
    }

    /// The same classes, all under one rule.
    pub fn with_rule(&self, rule: Rule) -> Self {
        Self { rules: vec![rule; self.names.len()], ..self.clone() }
    }

    /// Decides about a row and a class. Panics if there is no such row or class.
    pub fn decide<'a>(
        &self,
        predictions: &'a Predictions,
        row: usize,
        class: usize,
    ) -> Verdict<'a> {
        predictions.decide(row, class, self.rule(class))
    }

    /// The one class to show for a row: the likeliest of those that are accepted, or else of those
    /// deferred, or else of all. Panics if there is no such row.
    pub fn headline(&self, predictions: &Predictions, row: usize) -> usize {
        if let [only] = self.classes[..] {
            return only;
        }
        let action = |class| self.decide(predictions, row, class).action as usize;
        let probabilities = predictions.probabilities(row);
        let ranked = self.classes.iter().map(|&class| (action(class), class));
        let best = ranked
            .min_by(|a, b| a.0.cmp(&b.0).then(probabilities[b.1].total_cmp(&probabilities[a.1])));
        best.map_or(0, |(_, class)| class)
    }

    /// Two classes that could both be accepted for one row, if there are any.
    pub(crate) fn overlap(&self) -> Option<[&str; 2]> {
        let alpha = |class: usize| self.rule(class).thresholds().alpha();
        let mut classes = self.classes.clone();
        classes.sort_by(|&a, &b| alpha(a).total_cmp(&alpha(b)));
        let pair = classes.first_chunk().filter(|&&[a, b]| alpha(a) + alpha(b) <= 1.0)?;
        Some(pair.map(|class| self.names[class].as_str()))
    }
}
