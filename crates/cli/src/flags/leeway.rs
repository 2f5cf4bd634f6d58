use clap::Args;
use trisect::jobs::Leeway;

/// What the user says about a batch of new rows.
#[derive(Args)]
#[command(next_help_heading = "New rows")]
pub struct LeewayFlags {
    /// Columns in which a blank is not measured yet, and so is no evidence; they may be absent
    #[arg(long, value_name = "NAMES")]
    pending: Vec<String>,
    /// Decide although a column is plainly unlike the known one
    #[arg(long)]
    allow_shift: bool,
}

impl From<LeewayFlags> for Leeway {
    fn from(flags: LeewayFlags) -> Self {
        let mut leeway = Self::default();
        leeway.pending = flags.pending;
        leeway.allow_shift = flags.allow_shift;
        leeway
    }
}
