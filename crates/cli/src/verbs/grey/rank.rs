use anyhow::Result;
use clap::Args;
use trisect::Interval;
use trisect::jobs::{RankRequest, rank};

use super::RatingFlags;
use crate::console::Console;
use crate::flags::named_range;
use crate::output::OutputFlags;

/// Order the objects by their weighted distance from the ideal
///
/// Prints rank,row,score,blanks and the score in each criterion. Less is better. A blank counts as
/// the worst value in its column.
#[derive(Args)]
#[command(
    after_help = "Example:\n  trisect grey rank suppliers.csv --weights quality=2,delivery=1..2 --cost price"
)]
pub struct Rank {
    /// Weights or ranges of them, as in quality=2,price=1..2 [default: 1 each]
    #[arg(long, value_delimiter = ',', value_parser = named_range)]
    weights: Vec<(String, Interval)>,
    /// The criteria in which less is better
    #[arg(long, value_name = "NAMES")]
    cost: Vec<String>,
    /// Score by the possibility degree, which ignores by how much the ideal is missed
    #[arg(long)]
    possibility: bool,
    /// Columns to copy to the output, besides the identifiers
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    #[command(flatten)]
    ratings: RatingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Rank {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open(self.ratings.inputs())?;
        let mut request = RankRequest::new(self.ratings.ratings()?);
        request.weights = self.weights;
        request.cost = self.cost;
        request.possibility = self.possibility;
        request.keep = self.keep;
        output.list(rank(request, console)?, console)
    }
}
