use std::borrow::Cow;

use dtrs_model::Action;
use evidence_model::Doubt;

/// What to do about one row and class, and why.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict<'a> {
    /// Accept, defer or reject.
    pub action: Action,
    /// Why.
    pub reason: Reason<'a>,
}

/// Why an action was chosen.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Reason<'a> {
    /// The probability is high enough to accept.
    Likely,
    /// It is low enough to reject.
    Unlikely,
    /// It is neither.
    Uncertain,
    /// The action depends on where in their ranges the probability or the costs lie.
    NotRobust,
    /// The partial order finds no least risk.
    Incomparable,
    /// The data cannot keep this action within the error budget.
    Unsupported,
    /// No known row is related to it.
    Unrelated,
    /// The probability cannot be relied on.
    Doubt(&'a Doubt),
}

impl Reason<'_> {
    /// The reason in words.
    pub fn text(self) -> Cow<'static, str> {
        match self {
            Self::Likely => "likely enough".into(),
            Self::Unlikely => "unlikely enough".into(),
            Self::Uncertain => "too uncertain".into(),
            Self::NotRobust => {
                "not robust: the action depends on where in the ranges the truth lies".into()
            }
            Self::Incomparable => "incomparable: no action has the least risk at both ends".into(),
            Self::Unsupported => "the data cannot support the error budget".into(),
            Self::Unrelated => "no evidence: no known row is related".into(),
            Self::Doubt(doubt) => doubt.to_string().into(),
        }
    }

    /// Whether it defers for lack of evidence.
    pub fn lacks_evidence(self) -> bool {
        matches!(self, Self::Unrelated | Self::Doubt(_))
    }
}
