//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::Error;

/// The links that are followed from a path, which is the limit of Linux itself.
const MOST_LINKS: usize = 40;

/// Writes to a hidden draft beside a file, and puts it in the file's place when it is finished.
/// The file keeps its permissions, and a link to it stays a link.
#[derive(Debug)]
pub struct Writer {
    name: String,
    target: Target,
}

#[derive(Debug)]
enum Target {
    /// Such as a named pipe or `/dev/stdout`, which cannot be replaced.
    Stream(File),
    /// The draft comes with the first write, so that a run which is killed before leaves nothing.
    File { path: PathBuf, draft: Option<Draft> },
}

#[derive(Debug)]
struct Draft(NamedTempFile);

/// The drafts that this process has made. Those that are finished or dropped no longer exist.
fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Draft {
    fn beside(path: &Path) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut known = drafts();
        let file = tempfile::Builder::new()
            .prefix(".trisect-")
            .make_in(folder, |path| File::create_new(path))?;
        known.retain(|draft| draft.exists());
        known.push(file.path().to_owned());
        if let Ok(existing) = fs::metadata(path) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self(file))
    }
}

impl Writer {
    /// Makes sure that `path` can be written, before any work is done.
    ///
    /// # Errors
    ///
    /// [`Error::OverwritesInput`] if it is one of `inputs`, and [`Error::Write`] if it is read-only
    /// or its folder takes no file.
    pub fn open<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, Error> {
        let name = path.display().to_string();
        let is_this_file = |input: &Path| {
            fs::canonicalize(input).is_ok_and(|input| {
                input.is_file() && fs::canonicalize(path).is_ok_and(|path| path == input)
            })
        };
        if inputs.into_iter().any(is_this_file) {
            return Err(Error::OverwritesInput(name));
        }
        match Target::open(path) {
            Ok(target) => Ok(Self { name, target }),
            Err(cause) => Err(Error::Write { file: name, cause }),
        }
    }

    /// Writes a whole file at once.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn save(path: &Path, content: &[u8]) -> Result<(), Error> {
        let mut writer = Self::open(path, [])?;
        writer.write(content)?;
        writer.finish()
    }

    /// Removes the drafts of all unfinished files. A signal skips destructors, so its handler
    /// should call this.
    pub fn discard_drafts() {
        drafts().iter().for_each(|draft| _ = fs::remove_file(draft));
    }

    /// The file that will be replaced, unless it is a stream.
    pub fn file(&self) -> Option<&Path> {
        match &self.target {
            Target::Stream(_) => None,
            Target::File { path, .. } => Some(path),
        }
    }

    /// Adds to the content.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut write = || match &mut self.target {
            Target::Stream(stream) => stream.write_all(bytes),
            Target::File { draft: Some(draft), .. } => draft.0.as_file().write_all(bytes),
            Target::File { path, draft } => {
                draft.insert(Draft::beside(path)?).0.as_file().write_all(bytes)
            }
        };
        write().map_err(|cause| Error::Write { file: self.name.clone(), cause })
    }

    /// Puts the content in place. Without this, the old file stays as it was.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn finish(self) -> Result<(), Error> {
        let Target::File { path, draft } = self.target else { return Ok(()) };
        let finish = || {
            let Draft(draft) = draft.map_or_else(|| Draft::beside(&path), Ok)?;
            draft.as_file().sync_all()?;
            draft.persist(&path).map(drop).map_err(io::Error::from)
        };
        finish().map_err(|cause| Error::Write { file: self.name, cause })
    }
}

impl Target {
    fn open(given: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(given)?;
        for _ in 0..MOST_LINKS {
            let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
            // A file that the caller has opened for us may hold a log, so it is only added to.
            let is_descriptor = folder.starts_with("/proc") || folder == Path::new("/dev/fd");
            if is_descriptor || fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
                return File::options().append(true).open(given).map(Self::Stream);
            }
            match fs::read_link(&path) {
                Ok(link) => path = folder.join(link),
                Err(_) => {
                    let path = folder.join(path.file_name().unwrap_or_default());
                    if fs::metadata(&path).is_ok_and(|existing| existing.permissions().readonly()) {
                        return Err(io::Error::other(
                            "it is read-only; allow writing, or name another file",
                        ));
                    }
                    Draft::beside(&path)?;
                    return Ok(Self::File { path, draft: None });
                }
            }
        }
        Err(io::Error::other("its links form a circle"))
    }
}
