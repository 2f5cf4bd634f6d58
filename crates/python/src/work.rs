//! Runs a job off the interpreter's thread, where Ctrl-C can stop it, and passes on what it says.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use trisect::{Cancelled, Error, Listener, Note, Notebook, Observer};

use crate::TrisectError;

/// How often signals are looked for.
const PULSE: Duration = Duration::from_millis(50);

/// The module that turns the command line's words into Python's.
const NOTES: &str = "trisect._notes";

#[derive(Default)]
struct Caller {
    has_interrupted: AtomicBool,
    notebook: Notebook,
}

impl Observer for Caller {
    fn advance(&self, _: u64) -> Result<(), Cancelled> {
        if self.has_interrupted.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
}

impl Listener for Caller {
    fn note(&self, note: Note) {
        self.notebook.note(note);
    }
}

/// Any of the workspace's errors, as a Python exception. One of the system is an `OSError`.
pub fn refuse(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    if let Error::Open { cause, .. } | Error::Write { cause, .. } = &error {
        return std::io::Error::new(cause.kind(), error.to_string()).into();
    }
    let respell =
        |py: Python| py.import(NOTES)?.call_method1("spell", (error.to_string(),))?.extract();
    Python::attach(respell).map_or_else(|failure| failure, TrisectError::new_err::<String>)
}

/// Threads do not survive a fork, so each process gets a pool of its own, and rayon's global one
/// is never used. The interpreter lock is held here, so no fork finds the mutex locked.
fn pool(_: Python) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = current.filter(|&(process, _)| process == std::process::id()) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .build()
        .map_err(|cause| TrisectError::new_err(cause.to_string()))?;
    Ok(current.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

/// Does `work` without the interpreter lock, and then warns of its notes.
pub fn run<T: Send>(
    py: Python,
    work: impl FnOnce(&dyn Listener) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let pool = pool(py)?;
    let caller = &Caller::default();
    let result = py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = channel();
            scope.spawn(move |_| _ = sender.send(work(caller)));
            loop {
                match receiver.recv_timeout(PULSE) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(TrisectError::new_err("the work was lost"));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        let stop =
                            |_: &PyErr| caller.has_interrupted.store(true, Ordering::Relaxed);
                        Python::attach(|py| py.check_signals()).inspect_err(stop)?;
                    }
                }
            }
        })
    })?;
    let notes =
        Vec::from_iter(caller.notebook.take().into_iter().map(|note| (note.text, note.is_caution)));
    if !notes.is_empty() {
        py.import(NOTES)?.call_method1("warn", (notes,))?;
    }
    result.map_err(refuse)
}
