//! The styles. Only the terminal's own sixteen colours are used, so light and dark schemes both work.
//!
//! Nothing is told by colour alone: with `NO_COLOR`, marks, words and attributes say the same.

use hotstep_messages::Tier;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use crate::highlight::Class;

pub const PLAIN: Style = Style::new();
pub const FAINT: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();
pub const FOCUS: Style = Style::new().fg(Color::Cyan).bold();
pub const BADGE: Style = Style::new().reversed().bold();
pub const CURRENT: Style = Style::new().fg(Color::Yellow).bold();
pub const SPAN: Style = Style::new().fg(Color::Yellow).reversed();
/// What the cursor of another pane stands for.
pub const POINTED: Style = Style::new().fg(Color::Cyan).reversed();
pub const CURSOR: Style = Style::new().reversed();
pub const MATCH: Style = Style::new().fg(Color::Green).reversed();
/// A value that differs from that at the last stop.
pub const CHANGED: Style = Style::new().fg(Color::Yellow).bold();
pub const IN_LINE: Style = Style::new().fg(Color::Yellow).dim().italic();
pub const DEOPT: Style = Style::new().fg(Color::Magenta).bold();
pub const ERROR: Style = Style::new().fg(Color::Red);
pub const BREAKPOINT: Style = Style::new().fg(Color::Red).bold();
pub const NOTICE: Style = Style::new().fg(Color::Cyan);

pub fn tier(tier: Tier) -> Style {
    match tier {
        Tier::Baseline => Style::new().fg(Color::Blue),
        Tier::Optimized => Style::new().fg(Color::Green),
    }
}

pub fn token(class: Class) -> Style {
    match class {
        Class::Plain => PLAIN,
        Class::Keyword => PLAIN.fg(Color::Magenta),
        Class::Constant => PLAIN.fg(Color::Cyan),
        Class::Text => PLAIN.fg(Color::Green),
        Class::Comment => FAINT,
        Class::Callee => PLAIN.fg(Color::Blue),
    }
}

/// See <https://no-color.org>.
pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn remove_colour(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.set_fg(Color::Reset).set_bg(Color::Reset);
    }
}
