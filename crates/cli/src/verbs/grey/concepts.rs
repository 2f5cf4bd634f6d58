use anyhow::Result;
use clap::Args;
use trisect::Choice;
use trisect::jobs::{ConceptsRequest, DiagramFormat, concepts, diagram};

use super::RatingFlags;
use crate::console::Console;
use crate::flags::choice;
use crate::output::OutputFlags;

/// List the natural groups: every set of objects that some ranges single out
///
/// Prints extent,intent: the rows of each concept, and what they have in common. A Burmeister
/// .cxt file gives its classical concepts. There may be very many; --min-extent keeps the large.
#[derive(Args)]
#[command(
    after_help = "Example:\n  trisect grey concepts suppliers.csv --diagram svg -o groups.svg"
)]
pub struct Concepts {
    /// Describe a group by the ranges that all its objects share, not by those that cover them
    #[arg(long)]
    meet: bool,
    /// Only the concepts with at least so many objects
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_extent: usize,
    /// Give objects by their names, not their row numbers
    #[arg(long)]
    names: bool,
    /// Add the cover relation: each concept's number, and those of the concepts directly below it
    #[arg(long)]
    covers: bool,
    /// Draw the Hasse diagram instead [default: by the ending of -o]
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["covers", "format"], value_parser = choice::<DiagramFormat>())]
    diagram: Option<DiagramFormat>,
    #[command(flatten)]
    ratings: RatingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Concepts {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open(self.ratings.inputs())?;
        let mut request = ConceptsRequest::new(self.ratings.ratings()?);
        request.meet = self.meet;
        request.min_extent = self.min_extent;
        request.names = self.names;
        request.covers = self.covers;
        let by_ending = || DiagramFormat::named(&self.output.ending()?.to_lowercase()).ok();
        match self.diagram.or_else(by_ending) {
            Some(format) => output
                .into_destination()
                .put(trisect_report::hasse(&diagram(request, format, console)?)?),
            None => output.list(concepts(request, console)?, console),
        }
    }
}
