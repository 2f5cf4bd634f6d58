use anyhow::Result;
use clap::Args;
use trisect::jobs::{ReduceRequest, reduce};

use super::RatingFlags;
use crate::console::Console;
use crate::output::OutputFlags;

/// Find the attributes that matter: a few that tell the objects apart as well as all do
///
/// Prints attribute,core,reduct,significance,gain. The significance counts the pairs that an
/// attribute tells apart, and the gain those that the attributes above it do not. With
/// --decision, only pairs with different decisions count.
#[derive(Args)]
#[command(after_help = "Example:\n  trisect grey reduce suppliers.csv --all")]
pub struct Reduce {
    /// Print reduct,size,preserves_lattice for every reduct of a small table instead
    #[arg(long)]
    all: bool,
    /// Print the discernibility matrix instead: a line per pair, with 1 where the cells differ
    #[arg(long)]
    matrix: bool,
    #[command(flatten)]
    ratings: RatingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Reduce {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open(self.ratings.inputs())?;
        let mut request = ReduceRequest::new(self.ratings.ratings()?);
        request.all = self.all;
        request.matrix = self.matrix;
        output.list(reduce(request, console)?, console)
    }
}
