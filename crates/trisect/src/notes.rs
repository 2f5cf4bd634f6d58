//! What a job says besides its result.

use std::sync::{Mutex, PoisonError};

use trisect_progress::{Observer, Silent};

/// A sentence for the user. It names an option as the command line spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// Without a full stop.
    pub text: String,
    /// Whether the user should check it, as when something was assumed or left out. The other
    /// notes restate the settings or sum up the result.
    pub is_caution: bool,
}

/// Follows a job. Notes come as they arise, so those before an error are not lost.
pub trait Listener: Observer {
    /// Takes a note.
    fn note(&self, note: Note);
}

impl dyn Listener + '_ {
    pub(crate) fn inform(&self, text: impl Into<String>) {
        self.note(Note { text: text.into(), is_caution: false });
    }

    pub(crate) fn caution(&self, text: impl Into<String>) {
        self.note(Note { text: text.into(), is_caution: true });
    }
}

impl Listener for Silent {
    fn note(&self, _: Note) {}
}

/// A listener that keeps the notes.
#[derive(Debug, Default)]
pub struct Notebook(Mutex<Vec<Note>>);

impl Notebook {
    /// Takes out the notes so far.
    pub fn take(&self) -> Vec<Note> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Observer for Notebook {}

impl Listener for Notebook {
    fn note(&self, note: Note) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(note);
    }
}
