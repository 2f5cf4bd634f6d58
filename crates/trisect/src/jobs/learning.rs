//! What the jobs that learn have in common.

use evidence_model::{Bandwidth, Method, PartSettings};

use crate::error::require;
use crate::input::{KnownSheet, find_repeats, note_undecided};
use crate::words::list;
use crate::{Cases, Choice, Error, Input, Listener, Named};

/// A way to find probabilities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum MethodKind {
    /// [`Method::Mixed`].
    #[default]
    Mixed,
    /// [`Method::Paper`].
    Paper,
}

impl Choice for MethodKind {
    const WHAT: &'static str = "method";
    const ALL: &'static [Named<Self>] = &[
        Named::new(
            "mixed",
            Self::Mixed,
            "Several kinds of evidence, weighted by how well each does on unseen rows",
        ),
        Named::new("paper", Self::Paper, "The kernel paper's plain Gaussian kernel"),
    ];
}

/// How to learn.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Learning {
    /// How probabilities are found.
    pub method: MethodKind,
    /// The kernel's width under the paper's method. Without it, held-out cases pick it.
    pub delta: Option<f64>,
    /// The names of the parts to mix, or else all.
    pub parts: Vec<String>,
}

impl Learning {
    pub(super) fn method(&self) -> Result<Method, Error> {
        let is_paper = self.method == MethodKind::Paper;
        require(("--delta", self.delta.is_some()), ("--method paper", is_paper))?;
        require(("--parts", !self.parts.is_empty()), ("--method mixed", !is_paper))?;
        if is_paper {
            return Ok(Method::Paper(
                self.delta.map(Bandwidth::new).transpose().map_err(Error::invalid)?,
            ));
        }
        for name in &self.parts {
            PartSettings::named(name).map_err(Error::invalid)?;
        }
        let is_wanted = |part: &PartSettings| {
            self.parts.is_empty() || self.parts.iter().any(|name| name == part.name())
        };
        Ok(Method::Mixed(PartSettings::all().into_iter().filter(is_wanted).collect()))
    }
}

/// The cases to learn from, and the sheet that they come from.
pub(super) fn open_cases(
    input: Input,
    listener: &dyn Listener,
) -> Result<(Cases, KnownSheet), Error> {
    let mut known = KnownSheet::open(input, listener)?;
    let cases = known.cases(listener)?;
    note_undecided(&cases, "they are left out", listener);
    let cases = find_repeats(&cases, listener)?;
    note_rare_classes(&cases, listener);
    Ok((cases, known))
}

fn note_rare_classes(cases: &Cases, listener: &dyn Listener) {
    let mut sizes = vec![0.0; cases.classes().len()];
    for (row, label) in cases.labels().into_iter().enumerate() {
        sizes
            .get_mut(label as usize)
            .into_iter()
            .for_each(|size| *size += cases.structure().share(row));
    }
    let is_alone = |&(_, size): &(&String, f64)| size.round() == 1.0;
    let alone = cases.classes().iter().zip(sizes).filter(is_alone).map(|(class, _)| class);
    let alone: Vec<&String> = alone.collect();
    if !alone.is_empty() {
        listener.caution(format!(
            "only one case of {}, which cannot be both learned from and tested; gather more",
            list(&alone)
        ));
    }
}
