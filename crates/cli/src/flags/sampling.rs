use anyhow::Result;
use clap::Args;
use trisect::Input;

use super::TableFlags;

/// How the rows of a table were gathered.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Rows")]
pub struct SamplingFlags {
    /// Rows with one value in this column are one subject, and are held out together
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Earlier rows learn and later ones test; the column is no attribute
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// How much each row counts, such as a survey weight
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// Equal or similar rows are separate cases: do not look for repeats
    #[arg(long)]
    independent: bool,
}

impl SamplingFlags {
    pub fn input(&self, table: &TableFlags) -> Result<Input> {
        let mut input = table.input()?;
        input.sampling.group.clone_from(&self.group);
        input.sampling.time.clone_from(&self.time);
        input.sampling.weight.clone_from(&self.weight);
        input.sampling.independent = self.independent;
        Ok(input)
    }
}
