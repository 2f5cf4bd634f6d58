use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::output::Destination;

/// Print a script for tab completion
#[derive(Args)]
#[command(after_help = "Example:\n  source <(trisect completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "trisect", &mut script);
        Destination::Output.put(script)
    }
}
