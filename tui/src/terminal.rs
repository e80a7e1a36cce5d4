//! Takes the terminal, and gives it back on a return, an error or a panic.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui::backend::CrosstermBackend;

/// The alternate screen.
const ENTER: &str = "\x1b[?1049h\x1b[2J";
/// Plain text, the main screen, and a visible cursor.
pub const RESET: &str = "\x1b[0m\x1b[?1049l\x1b[?25h";

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

type Terminal = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

pub fn with_terminal(run: impl FnOnce(&mut Terminal) -> io::Result<()>) -> io::Result<()> {
    // A hook, not a guard: a release build aborts without unwinding, and the message must come after the reset.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
    }));
    enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::Relaxed);
    let result = io::stdout().write_all(ENTER.as_bytes()).and_then(|()| {
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        run(&mut Terminal::new(backend)?)
    });
    give_back();
    result
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::Relaxed) {
        // A terminal that fails here has gone, and needs no restoring.
        let _ = io::stdout().write_all(RESET.as_bytes());
        let _ = io::stdout().flush();
        let _ = disable_raw_mode();
    }
}
