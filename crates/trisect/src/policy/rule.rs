//! From a probability to an action, by thresholds or by costs.

use std::fmt;

use dtrs_model::{Action, IntervalLosses, Loss, Losses, Order, Thresholds};
use irv_table::{Interval, UnknownName};

use crate::{Error, Reason, Verdict};

/// How to decide about one class.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// By α and β.
    Thresholds(Thresholds),
    /// At least expected cost. The order matters only if costs or probabilities are ranges.
    Costs(IntervalLosses, Order),
    /// By the α and the β that a [`Budget`](crate::Budget) supports. Without one, it defers instead.
    Budget([Option<f64>; 2]),
}

impl Default for Rule {
    fn default() -> Self {
        Self::Thresholds(Thresholds::default())
    }
}

impl Rule {
    const COSTS: [&str; 7] = [
        "false-accept",
        "false-reject",
        "defer",
        "true-accept",
        "true-reject",
        "defer-member",
        "defer-other",
    ];

    /// From exact costs by name, as [`from_ranges`](Self::from_ranges) takes them.
    ///
    /// # Errors
    ///
    /// Those of [`from_ranges`](Self::from_ranges).
    pub fn from_costs<'a>(costs: impl IntoIterator<Item = (&'a str, f64)>) -> Result<Self, Error> {
        let ranges = costs.into_iter().map(|(name, cost)| Ok((name, Interval::new(cost, cost)?)));
        Self::from_ranges(ranges.collect::<Result<Vec<_>, Error>>()?)
    }

    /// From costs by name. `false-accept`, `false-reject` and `defer` are needed. `true-accept`
    /// and `true-reject` are 0 unless given. `defer-member` and `defer-other` stand for `defer`
    /// when the row is in the class and when it is not.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`], [`Error::CostTwice`] and [`Error::CostMissing`] for the names, and
    /// [`Error::Model`] for costs that are negative or out of order.
    pub fn from_ranges<'a>(
        costs: impl IntoIterator<Item = (&'a str, Interval)>,
    ) -> Result<Self, Error> {
        let free = Interval::new(0.0, 0.0)?;
        let mut given = [None; Self::COSTS.len()];
        for (name, cost) in costs {
            let place = UnknownName::find(
                "cost",
                &name.to_lowercase().replace(['_', ' '], "-"),
                Self::COSTS,
            )?;
            if given[place].replace(cost).is_some() {
                return Err(Error::CostTwice(name.to_owned()));
            }
        }
        let [false_accept, false_reject, defer, true_accept, true_reject, member, other] = given;
        let needed = |cost: Option<Interval>, name| cost.ok_or(Error::CostMissing(name));
        let losses = IntervalLosses::new(
            Loss {
                inside: true_accept.unwrap_or(free),
                outside: needed(false_accept, "false-accept")?,
            },
            Loss {
                inside: needed(member.or(defer), "defer")?,
                outside: needed(other.or(defer), "defer")?,
            },
            Loss {
                inside: needed(false_reject, "false-reject")?,
                outside: true_reject.unwrap_or(free),
            },
        )?;
        Ok(Self::Costs(losses, Order::default()))
    }

    /// The same costs under another order. Thresholds have none.
    pub fn ordered(self, order: Order) -> Self {
        if let Self::Costs(losses, _) = self { Self::Costs(losses, order) } else { self }
    }

    /// Whether some cost is a range.
    pub fn has_ranges(&self) -> bool {
        matches!(self, Self::Costs(losses, _) if !losses.is_exact())
    }

    /// Decides for a probability that lies between two ends, which may be equal.
    pub fn decide(&self, probability: [f64; 2]) -> Verdict<'static> {
        let (action, otherwise) = match self {
            Self::Thresholds(thresholds) => {
                (thresholds.action_between(probability), Reason::NotRobust)
            }
            Self::Budget(edges) => {
                let is_backed = |action: &Action| {
                    *action == Action::Defer
                        || edges[usize::from(*action == Action::Reject)].is_some()
                };
                (
                    self.thresholds().action_between(probability).filter(is_backed),
                    Reason::Unsupported,
                )
            }
            Self::Costs(losses, order @ Order::Robust) => {
                (losses.action(probability, *order), Reason::NotRobust)
            }
            Self::Costs(losses, order) => {
                (losses.action(probability, *order), Reason::Incomparable)
            }
        };
        let reason = action.map_or(otherwise, |action| {
            [Reason::Likely, Reason::Uncertain, Reason::Unlikely][action as usize]
        });
        Verdict { action: action.unwrap_or(Action::Defer), reason }
    }

    /// Between two neighbours among these probabilities, the verdict is the same.
    pub(crate) fn edges(&self) -> Vec<f64> {
        let mut edges = vec![self.thresholds().alpha(), self.thresholds().beta()];
        if let Self::Costs(losses, _) = self
            && self.has_ranges()
        {
            edges.extend(losses.crossings());
        }
        edges
    }

    /// The thresholds in force, or for ranges those of their midpoints.
    pub fn thresholds(&self) -> Thresholds {
        match self {
            Self::Thresholds(thresholds) => *thresholds,
            Self::Costs(losses, _) => losses.midpoints().thresholds(),
            Self::Budget([alpha, beta]) => {
                Thresholds::new(alpha.unwrap_or(1.0), beta.unwrap_or(0.0))
                    .unwrap_or(Thresholds::PAWLAK)
            }
        }
    }

    /// The costs at their midpoints, or for thresholds those that imply them when deferring costs
    /// 1. There are none for α = 1 or β = 0.
    pub fn losses(&self) -> Option<Losses> {
        // Twelve digits turn 1 / (1 − 0.8) into 5.
        let cost = |share: f64| (1e12 / share).round() / 1e12;
        match (self, self.thresholds()) {
            (Self::Costs(losses, _), _) => Some(losses.midpoints()),
            (_, t) => Losses::of_mistakes(cost(1.0 - t.alpha()), cost(t.beta()), 1.0).ok(),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thresholds = self.thresholds();
        let [alpha, beta] =
            [thresholds.alpha(), thresholds.beta()].map(|edge| (edge * 1e6).round() / 1e6);
        if let (true, Self::Costs(_, order)) = (self.has_ranges(), self) {
            let order = ["robust rule", "partial order", "total order"][*order as usize];
            write!(f, "the costs are ranges, under the {order}; at their midpoints, ")?;
        }
        if thresholds.can_defer() {
            write!(f, "accept from α = {alpha} up, reject from β = {beta} down")
        } else {
            write!(
                f,
                "deferring never pays at these costs, so accept from {alpha} up and reject below"
            )
        }
    }
}
