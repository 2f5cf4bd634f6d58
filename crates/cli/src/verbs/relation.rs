use anyhow::{Result, bail};
use clap::Args;
use trisect::jobs::{CrispKind, RelationRequest, TNormKind, relation};

use crate::console::Console;
use crate::flags::{TableFlags, choice};
use crate::output::OutputFlags;

/// Print how alike every two rows are, or check the laws of that relation
///
/// The matrix has a line and a column per row, and takes 8 bytes per pair. A check prints
/// law,holds,counterexample, and exits with 1 if a law fails.
#[derive(Args)]
#[command(after_help = "Example:\n  trisect relation cars.csv --delta 0.5 --check cosine")]
pub struct Relation {
    /// The width of the Gaussian kernel, as a share of each attribute's range
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    delta: Option<f64>,
    /// Use a classical relation in place of the kernel
    #[arg(long, value_parser = choice::<CrispKind>())]
    crisp: Option<CrispKind>,
    /// Print distances in place of degrees
    #[arg(long)]
    distance: bool,
    /// Check reflexivity, symmetry, and transitivity under this t-norm
    #[arg(long, value_name = "TNORM", value_parser = choice::<TNormKind>())]
    check: Option<TNormKind>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Relation {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open([&*self.table.path])?;
        let mut request = RelationRequest::new(self.table.input()?);
        request.delta = self.delta;
        request.crisp = self.crisp;
        request.distance = self.distance;
        request.check = self.check;
        let table = relation(request, console)?;
        output.list(table.listing, console)?;
        match table.broken_law {
            Some(law) => bail!("the relation is not {law}"),
            None => Ok(()),
        }
    }
}
