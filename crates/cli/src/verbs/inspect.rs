use anyhow::Result;
use clap::Args;
use trisect::jobs::inspect;

use crate::console::Console;
use crate::flags::TableFlags;
use crate::output::OutputFlags;

/// Show how a file is read
///
/// Prints column,type,role,rows,missing,distinct. The role is attribute, decision, identifier or
/// ignored.
#[derive(Args)]
#[command(after_help = "Example:\n  trisect inspect loans.xlsx --sheet 2024")]
pub struct Inspect {
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Inspect {
    pub fn run(self, console: &Console) -> Result<()> {
        let output = self.output.open([&*self.table.path])?;
        output.list(inspect(self.table.input()?, console)?, console)
    }
}
