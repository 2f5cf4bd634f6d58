use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trisect::jobs::{FitRequest, fit};

use crate::console::Console;
use crate::flags::{BudgetFlags, MethodFlags, SamplingFlags, TableFlags};
use crate::output::Destination;

/// Learn a model from rows whose decisions are known
///
/// It needs no settings, and says which attributes matter and what cost to expect. Costs serve
/// only that estimate: predict takes its own. The model file holds up to 20,000 of the rows.
#[derive(Args)]
#[command(after_help = "Example:\n  trisect fit loans.csv -o loans.model")]
pub struct Fit {
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    policy: BudgetFlags,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    sampling: SamplingFlags,
}

impl Fit {
    pub fn run(self, console: &Console) -> Result<()> {
        let inputs = [&*self.table.path].into_iter().chain(self.policy.inputs());
        let file = Destination::open(Some(&self.output), inputs)?;
        let mut request = FitRequest::new(self.sampling.input(&self.table)?);
        request.learning = self.method.learning();
        request.policy = self.policy.policy()?;
        let model = fit(request, console)?;
        file.put(model.to_bytes()?)?;
        console.remark(format!(
            "wrote {}; it holds {} rows of your table, so guard it like the table",
            self.output.display(),
            model.evidence().kept()
        ));
        Ok(())
    }
}
