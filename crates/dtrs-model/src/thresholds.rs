use std::fmt;

use crate::Error;

/// What to do about the claim that a row belongs to a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Take it to be true.
    Accept,
    /// Find out more.
    Defer,
    /// Take it to be false.
    Reject,
}

impl Action {
    /// The actions, in the order in which they are shown.
    pub const ALL: [Self; 3] = [Self::Accept, Self::Defer, Self::Reject];

    /// `accept`, `defer` or `reject`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Defer => "defer",
            Self::Reject => "reject",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Accept from α up, reject from β down, and defer between.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    pub(crate) alpha: f64,
    pub(crate) beta: f64,
}

impl Thresholds {
    /// α = 1 and β = 0: only certainty decides.
    pub const PAWLAK: Self = Self { alpha: 1.0, beta: 0.0 };

    /// Requires 0 ≤ β < α ≤ 1. Only [losses](crate::Losses::thresholds) can make the two equal.
    ///
    /// # Errors
    ///
    /// [`Error::Thresholds`] for any other pair.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, Error> {
        if 0.0 <= beta && beta < alpha && alpha <= 1.0 {
            Ok(Self { alpha, beta })
        } else {
            Err(Error::Thresholds { alpha, beta })
        }
    }

    /// The least degree that is accepted.
    pub fn alpha(self) -> f64 {
        self.alpha
    }

    /// The greatest degree that is rejected, unless it is also α.
    pub fn beta(self) -> f64 {
        self.beta
    }

    /// Whether any degree is deferred.
    pub fn can_defer(self) -> bool {
        self.beta < self.alpha
    }

    /// The action for a degree. NaN is no evidence, and is deferred.
    pub fn action(self, degree: f64) -> Action {
        if degree >= self.alpha {
            Action::Accept
        } else if degree <= self.beta {
            Action::Reject
        } else {
            Action::Defer
        }
    }

    /// The action for a degree that lies between two ends, if it is the same for both.
    pub fn action_between(self, [low, high]: [f64; 2]) -> Option<Action> {
        Some(self.action(low)).filter(|&action| action == self.action(high))
    }
}

/// α = 0.8 and β = 0.2, as when a mistake costs five deferrals.
impl Default for Thresholds {
    fn default() -> Self {
        Self { alpha: 0.8, beta: 0.2 }
    }
}
