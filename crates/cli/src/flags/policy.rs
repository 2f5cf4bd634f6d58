use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use trisect::{Options, Order, Policy, Rule};

use super::{choice, named_range, source};

#[derive(Args)]
#[command(next_help_heading = "Deciding")]
pub struct PolicyFlags {
    /// Decide only about this class
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    class: Option<String>,
    /// What each outcome costs, as in false-accept=10,false-reject=3,defer=1. The others are
    /// true-accept, true-reject, defer-member and defer-other. A cost may be a range such as 9..11
    #[arg(long, value_parser = costs)]
    costs: Option<Rule>,
    /// A table of costs with a row per class: a column "class", and a column per cost
    #[arg(long, value_name = "FILE")]
    costs_file: Option<PathBuf>,
    /// How to compare risks that are ranges
    #[arg(long, default_value = "robust", value_parser = choice::<Order>())]
    order: Order,
    /// Accept from this probability up [default: 0.8]
    #[arg(long, value_name = "A", value_delimiter = ',', allow_negative_numbers = true)]
    alpha: Vec<f64>,
    /// Reject from this probability down [default: 0.2]
    #[arg(long, value_name = "B", value_delimiter = ',', allow_negative_numbers = true)]
    beta: Vec<f64>,
}

/// Costs, thresholds or an error budget.
#[derive(Args)]
pub struct BudgetFlags {
    #[command(flatten)]
    policy: PolicyFlags,
    /// In place of costs: the greatest share that may be wrong among the accepted, and among the
    /// rejected
    #[arg(long, value_name = "E", help_heading = "Deciding")]
    max_error: Option<f64>,
    /// How sure that promise must be [default: 0.95]
    #[arg(long, value_name = "C", help_heading = "Deciding")]
    confidence: Option<f64>,
}

#[derive(Args)]
pub struct PriceFlags {
    /// What it costs to find out an attribute, as in income=0.2,scan=3; such a column is pending
    /// [default: nothing]
    #[arg(long, value_delimiter = ',', value_parser = price, help_heading = "Deciding")]
    pub prices: Vec<(String, f64)>,
}

fn costs(text: &str) -> Result<Rule> {
    let costs: Vec<_> = text.split(',').map(named_range).collect::<Result<_>>()?;
    Ok(Rule::from_ranges(costs.iter().map(|(name, cost)| (name.as_str(), *cost)))?)
}

fn price(item: &str) -> Result<(String, f64)> {
    named_range(item).map(|(name, range)| (name, range.high()))
}

impl PolicyFlags {
    pub fn policy(self) -> Result<Policy> {
        let mut policy = Policy::default();
        policy.class = self.class;
        policy.costs = self.costs;
        policy.order = self.order;
        policy.alpha = self.alpha;
        policy.beta = self.beta;
        if let Some(path) = &self.costs_file {
            policy.read_class_costs(source(path, Options::default())?)?;
        }
        Ok(policy)
    }

    /// The files that these flags read.
    pub fn inputs(&self) -> Option<&Path> {
        self.costs_file.as_deref()
    }
}

impl BudgetFlags {
    pub fn policy(self) -> Result<Policy> {
        let mut policy = self.policy.policy()?;
        policy.max_error = self.max_error;
        policy.confidence = self.confidence;
        Ok(policy)
    }

    pub fn inputs(&self) -> Option<&Path> {
        self.policy.inputs()
    }
}
