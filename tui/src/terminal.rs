//! Takes the terminal, and gives it back on a return, an error or a panic.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use crate::theme;

/// The alternate screen, marked pastes, and the mouse's buttons and drags. Its other moves would only load the link.
const ENTER: &str = "\x1b[?1049h\x1b[2J\x1b[?2004h\x1b[?1002h\x1b[?1006h";
/// Undoes that, and leaves plain text and a visible cursor.
pub const RESET: &str = "\x1b[?1006l\x1b[?1002l\x1b[?2004l\x1b[0m\x1b[?1049l\x1b[?25h";

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub type Terminal = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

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

/// Sends the cells that have changed. If the terminal has another size by now, the event that says so is on its way.
pub fn show(terminal: &mut Terminal, canvas: &Buffer, cursor: Option<Position>) -> io::Result<()> {
    let drawn = terminal.draw(|frame| {
        if frame.area() == canvas.area {
            frame.buffer_mut().content.clone_from(&canvas.content);
            cursor.inspect(|&cursor| frame.set_cursor_position(cursor));
        }
        if !theme::wants_colour() {
            theme::remove_colour(frame.buffer_mut());
        }
    });
    drawn.map(|_| ())
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::Relaxed) {
        // A terminal that fails here has gone, and needs no restoring.
        let _ = io::stdout().write_all(RESET.as_bytes());
        let _ = io::stdout().flush();
        let _ = disable_raw_mode();
    }
}
