use anyhow::Result;
use clap::Args;
use trisect::jobs::{ScreenRequest, screen};

use super::RatingFlags;
use crate::console::Console;
use crate::output::OutputFlags;

/// Shortlist the objects that meet a target
///
/// Accepts an object whose every range lies within the target, rejects one with a range that
/// misses it, and defers the rest. Prints row,action,reason and whether the object is in the
/// minimum and maximum lower and upper approximations.
#[derive(Args)]
#[command(
    after_help = "Example:\n  trisect grey screen suppliers.csv --target 'quality = 5..8 & delivery >= medium good'"
)]
pub struct Screen {
    /// What is wanted, as in 'price <= 10 & quality = 5..8 & service >= good & land = {DE|FR}'
    #[arg(long, value_name = "CONDITION")]
    target: String,
    /// Columns to copy to the output, besides the identifiers
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    #[command(flatten)]
    ratings: RatingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Screen {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open(self.ratings.inputs())?;
        let mut request = ScreenRequest::new(self.ratings.ratings()?, self.target);
        request.keep = self.keep;
        output.list(screen(request, console)?, console)
    }
}
