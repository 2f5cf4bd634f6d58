//! Leaves no draft behind when a run is stopped. A hang-up is left alone, so that `nohup` works.

use std::io::{self, Write};
use std::sync::Once;

use trisect::Writer;

/// Without a handler, the worst that can happen is a stray draft. So a failure to set one passes.
pub fn discard_drafts_when_stopped() {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| {
        _ = ctrlc::set_handler(stop);
        #[cfg(unix)]
        {
            use signal_hook::consts::{SIGTERM, SIGXFSZ};
            // Once a limit on file size no longer kills, the write fails and its draft is dropped.
            if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGTERM, SIGXFSZ]) {
                std::thread::spawn(move || {
                    signals.forever().any(|signal| signal == SIGTERM).then(stop)
                });
            }
        }
    });
}

fn stop() {
    Writer::discard_drafts();
    _ = writeln!(io::stderr(), "error: interrupted; no unfinished file was written");
    std::process::exit(130);
}
