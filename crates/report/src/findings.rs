use trisect::model::Method;
use trisect::report::{Assessment, Report};
use trisect::{Cases, Decider, Observer, Rule};

use crate::{Error, page};

/// An assessment of some cases, from which a page can be drawn under any rules.
#[derive(Debug, Clone)]
pub struct Findings(Assessment);

impl Findings {
    /// Has `trisect` assess the cases.
    ///
    /// # Errors
    ///
    /// Those of [`Assessment::of_cases`].
    pub fn new(
        cases: &Cases,
        method: &Method,
        observer: &dyn Observer,
    ) -> Result<Self, trisect::Error> {
        Assessment::of_cases(cases, method, observer).map(Self)
    }

    /// The [page](page()) for the [`Decider`] of these classes and rules.
    ///
    /// # Errors
    ///
    /// [`Error::Trisect`] with those of [`Decider::new`].
    pub fn page(&self, title: &str, classes: &[usize], rules: &[Rule]) -> Result<String, Error> {
        let decider =
            Decider::new(self.0.trial.classes().to_vec(), classes.to_vec(), rules.to_vec())?;
        page(&Report::new(title, self.0.clone(), decider)?)
    }
}
