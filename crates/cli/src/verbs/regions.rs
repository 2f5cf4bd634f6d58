use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trisect::jobs::{CrispKind, RegionsRequest, regions};
use trisect::{Division, Options};

use crate::console::Console;
use crate::flags::{LeewayFlags, PolicyFlags, SamplingFlags, TableFlags, choice, source};
use crate::output::OutputFlags;

/// Sort a table's own rows into accept, defer and reject, by the kernel paper's method
///
/// Prints row,class,inclusion,action: a line per row and class. The inclusion is the share of
/// similar rows that are in the class. With a list for --delta, --alpha or --beta, the lines start
/// with delta,alpha,beta. Interval data adds low,high, and any range adds the reason. Time grows
/// with the square of the rows, and memory with the rows.
#[derive(Args)]
#[command(
    after_help = "Example:\n  trisect regions cars.csv --delta 0.55,0.77 --alpha 0.6,0.8 --beta 0.2,0.4"
)]
pub struct Regions {
    /// The width of the kernel, as a share of each attribute's range. With it, a row votes for
    /// itself, as in the paper [default: picked by leave-one-out]
    #[arg(long, value_name = "D", value_delimiter = ',', allow_negative_numbers = true)]
    delta: Vec<f64>,
    /// Judge each row by the other rows alone
    #[arg(long)]
    leave_one_out: bool,
    /// Let each degree be off by at most this much, to save time on a large table. Every action is
    /// still that of the exact pass
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Use a classical relation in place of the kernel, for Pawlak's and Ziarko's models
    #[arg(long, value_parser = choice::<CrispKind>())]
    crisp: Option<CrispKind>,
    /// How low and high follow from interval data
    #[arg(long, default_value = "tight", value_parser = choice::<Division>())]
    division: Division,
    /// Columns to copy to the output, besides the identifiers
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    /// A column of degrees from 0 to 1, or ranges of them, to use in place of a decision
    #[arg(long, value_name = "COLUMN")]
    membership: Option<String>,
    /// Sort the rows of this file by those of the table
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Your own relation: degrees or ranges, with a line per row to sort and a column per row of
    /// the table
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    sampling: SamplingFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    leeway: LeewayFlags,
}

impl Regions {
    pub fn run(self, console: &Console) -> Result<()> {
        let inputs = [
            Some(&*self.table.path),
            self.queries.as_deref(),
            self.matrix.as_deref(),
            self.policy.inputs(),
        ];
        let output = self.output.open(inputs.into_iter().flatten())?;
        let mut request = RegionsRequest::new(self.sampling.input(&self.table)?);
        request.policy = self.policy.policy()?;
        request.delta = self.delta;
        request.leave_one_out = self.leave_one_out;
        request.tolerance = self.tolerance;
        request.crisp = self.crisp;
        request.division = self.division;
        request.membership = self.membership;
        request.keep = self.keep;
        request.leeway = self.leeway.into();
        request.queries = self.table.other(self.queries.as_deref())?;
        request.matrix = self.matrix.map(|path| source(&path, Options::default())).transpose()?;
        request.brief = output.is_brief();
        let listing = regions(request, console)?.listing;
        // A table of risk has no rows, and is of no use unless it is all shown.
        let has_rows = listing.headings().iter().any(|heading| heading.name == "row");
        if has_rows { output } else { output.whole() }.list(listing, console)
    }
}
