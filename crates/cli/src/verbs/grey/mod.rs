//! The verbs for interval data, and the reading of ratings that they share.

mod concepts;
mod rank;
mod reduce;
mod screen;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use trisect::Options;
use trisect::jobs::{RatingsInput, read_scale};

use crate::console::Console;
use crate::flags::{TableFlags, source};

/// Screen, group, reduce and rank objects whose ratings are ranges or words
///
/// A number is a range of one point, and a missing cell is its column's whole range. Words from
/// very poor to very good are ranges from 0 to 10. No column is the decision unless it is named.
#[derive(Args)]
#[command(after_help = "Example:\n  trisect grey rank suppliers.csv --weights quality=2")]
pub struct Grey {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    Screen(screen::Screen),
    Concepts(concepts::Concepts),
    Reduce(reduce::Reduce),
    Rank(rank::Rank),
}

impl Grey {
    pub fn run(self, console: &Console) -> Result<()> {
        match self.verb {
            Verb::Screen(verb) => verb.run(console),
            Verb::Concepts(verb) => verb.run(console),
            Verb::Reduce(verb) => verb.run(console),
            Verb::Rank(verb) => verb.run(console),
        }
    }
}

#[derive(Args)]
struct RatingFlags {
    /// Your own grades: a table with a word and its range in each row
    #[arg(long, value_name = "FILE", help_heading = "Ratings")]
    scale: Option<PathBuf>,
    /// The column that names the raters, if each has a row for each object. Raters can also share
    /// a cell, as in good/fair
    #[arg(long, value_name = "NAME", help_heading = "Ratings")]
    rater: Option<String>,
    #[command(flatten)]
    table: TableFlags,
}

impl RatingFlags {
    fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&*self.table.path].into_iter().chain(self.scale.as_deref())
    }

    fn ratings(&self) -> Result<RatingsInput> {
        let mut ratings = RatingsInput::new(self.table.input()?);
        ratings.rater.clone_from(&self.rater);
        if let Some(path) = &self.scale {
            ratings.scale = read_scale(source(path, Options::default())?)?;
        }
        Ok(ratings)
    }
}
