//! Saved files: their envelope, and the one way in which any file is written.

mod envelope;
mod writer;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use self::envelope::Format;
pub use self::writer::Writer;
use crate::Error;

/// Whether a path holds a model or rules, rather than a table. A pipe must not be read twice, so
/// it counts as a table.
pub fn is_saved_file(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && envelope::starts_envelope(&start)
}

/// Reads a saved file, and names it in any error.
pub(crate) fn load<T>(path: &Path, parse: impl Fn(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
    let file = path.display().to_string();
    match std::fs::read(path) {
        Ok(bytes) => parse(&bytes).map_err(|error| error.in_file(&file)),
        Err(cause) => Err(Error::Open { file, cause }),
    }
}
