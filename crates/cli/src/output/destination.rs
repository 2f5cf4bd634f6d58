//! Standard output, or a file that appears whole or not at all.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::Result;
use trisect::{Error, Writer, printable};

pub enum Destination {
    Output,
    File(Writer),
}

impl Destination {
    /// Opens `path` before any work is done, and refuses one of the `inputs`.
    pub fn open<'a>(
        path: Option<&Path>,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let dash = Path::new("-");
        let Some(path) = path.filter(|&path| path != dash) else { return Ok(Self::Output) };
        crate::signals::discard_drafts_when_stopped();
        let inputs = inputs
            .into_iter()
            .map(|input| if input == dash { Path::new("/dev/stdin") } else { input });
        Ok(Self::File(Writer::open(path, inputs)?))
    }

    /// The file that will be replaced, if there is one.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Output => None,
            Self::File(writer) => writer.file(),
        }
    }

    pub fn write(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        match self {
            Self::Output => Ok(io::stdout().write_all(text.as_ref()).map_err(cannot_print)?),
            Self::File(writer) => Ok(writer.write(text.as_ref())?),
        }
    }

    /// Writes lines that must stay verbatim, unless a terminal would obey their control
    /// characters, and finishes.
    pub fn put_text(mut self, text: &str) -> Result<()> {
        if self.file().is_none() && io::stdout().is_terminal() {
            self.write(Vec::from_iter(text.split('\n').map(printable)).join("\n"))?;
        } else {
            self.write(text)?;
        }
        self.finish()
    }

    /// Writes the whole content, and finishes.
    pub fn put(mut self, content: impl AsRef<[u8]>) -> Result<()> {
        self.write(content)?;
        self.finish()
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Output => Ok(io::stdout().flush().map_err(cannot_print)?),
            Self::File(writer) => Ok(writer.finish()?),
        }
    }
}

fn cannot_print(cause: io::Error) -> Error {
    Error::Write { file: "standard output".to_owned(), cause }
}
