use irv_table::Interval;

use crate::{Action, Error, Loss, Losses};

/// How interval risks are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Order {
    /// An action must be the best wherever in their ranges the probability and the losses lie.
    #[default]
    Robust,
    /// Both ends of its risk must be at most those of the others'.
    Partial,
    /// Its risk has the least midpoint, and on a tie is the narrowest. This always decides.
    Total,
}

/// Six losses that are known only as ranges.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IntervalLosses {
    low: Losses,
    high: Losses,
}

impl IntervalLosses {
    /// The lower ends must be valid [`Losses`], and so must the upper ends.
    ///
    /// # Errors
    ///
    /// Those of [`Losses::new`], at either end.
    pub fn new(
        accept: Loss<Interval>,
        defer: Loss<Interval>,
        reject: Loss<Interval>,
    ) -> Result<Self, Error> {
        let at = |end: fn(Interval) -> f64| {
            let [accept, defer, reject] = [accept, defer, reject]
                .map(|loss| Loss { inside: end(loss.inside), outside: end(loss.outside) });
            Losses::new(accept, defer, reject)
        };
        Ok(Self { low: at(Interval::low)?, high: at(Interval::high)? })
    }

    /// Whether every range is a single number.
    pub fn is_exact(&self) -> bool {
        self.low == self.high
    }

    /// The losses at the middle of their ranges.
    pub fn midpoints(&self) -> Losses {
        self.low.midway_to(&self.high)
    }

    /// A range that encloses the expected cost of an action, for a probability between two ends.
    pub fn risk(&self, action: Action, [least, most]: [f64; 2]) -> [f64; 2] {
        let (low, high) = (self.low.of(action), self.high.of(action));
        [
            low.inside * least + low.outside * (1.0 - most),
            high.inside * most + high.outside * (1.0 - least),
        ]
    }

    /// The probabilities at which two actions' risks cross, at either end of the losses or at their
    /// midpoints. Under no order does the action for one probability change anywhere else.
    pub fn crossings(&self) -> Vec<f64> {
        let (low, high, middle) = (self.low, self.high, self.midpoints());
        let mut crossings = Vec::new();
        for (first, second) in
            [(low, low), (low, high), (high, low), (high, high), (middle, middle)]
        {
            for (place, &action) in Action::ALL.iter().enumerate() {
                for &other in &Action::ALL[..place] {
                    let [at_0, at_1] =
                        [0.0, 1.0].map(|p| first.risk(action, p) - second.risk(other, p));
                    crossings.push(at_0 / (at_0 - at_1));
                }
            }
        }
        crossings.retain(|&probability| 0.0 < probability && probability < 1.0);
        crossings
    }

    /// The best action for a probability between two ends, unless the order finds none. Ties go
    /// to accept, then to reject.
    pub fn action(&self, probability: [f64; 2], order: Order) -> Option<Action> {
        // Thresholds say the same with less rounding.
        if self.is_exact() && (order == Order::Robust || probability[0] == probability[1]) {
            return self.low.thresholds().action_between(probability);
        }
        // Risks that differ by rounding alone are tied.
        let slack =
            1e-14 * self.high.of(Action::Accept).outside.max(self.high.of(Action::Reject).inside);
        let is_no_worse = |action: Action, other: Action| {
            let ([low, high], [other_low, other_high]) =
                (self.risk(action, probability), self.risk(other, probability));
            match order {
                Order::Robust => probability
                    .iter()
                    .all(|&end| self.high.risk(action, end) <= self.low.risk(other, end) + slack),
                Order::Partial => low <= other_low + slack && high <= other_high + slack,
                Order::Total if ((low + high) - (other_low + other_high)).abs() <= slack => {
                    high <= other_high + slack
                }
                Order::Total => low + high < other_low + other_high,
            }
        };
        let is_best = |&action: &Action| {
            Action::ALL.into_iter().all(|other| other == action || is_no_worse(action, other))
        };
        [Action::Accept, Action::Reject, Action::Defer].into_iter().find(is_best)
    }
}

impl From<Losses> for IntervalLosses {
    fn from(losses: Losses) -> Self {
        Self { low: losses, high: losses }
    }
}
