//! Messages in words, for every front end that people read. Use [`Message::text`], which is safe for a terminal.

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use crate::{
    Breakpoint, CodeLine, CodeLineKind, Content, DeoptSite, Event, Excerpt, Exit, Frame, JitEvent,
    JitEventKind, Message, Position, Reply, Slot, SlotKind, Stop, StopReason, Tier, printable,
    shortened,
};

/// Of a value in a table, in characters. `print` shows all of it.
const LONGEST_VALUE: usize = 160;

impl Message {
    /// Lines without a last line feed; but the script's output ends as it was written.
    pub fn text(&self) -> String {
        printable(&match self {
            Message::Event(Event::Stopped(stop)) => stop_lines(stop).join("\n"),
            Message::Event(Event::Output { text, .. }) => text.clone(),
            Message::Event(Event::Jit(event)) => event.to_string(),
            Message::Event(Event::Exited(exit)) => exit.to_string(),
            Message::Reply(reply) => reply_lines(reply).join("\n"),
            Message::Error { error } => format!("error: {error}"),
        })
    }
}

fn stop_lines(stop: &Stop) -> Vec<String> {
    let Excerpt {
        before,
        span,
        after,
    } = &stop.excerpt;
    let shown = |text: &str| printable(text).replace('\t', "    ");
    let (before, span) = (shown(before), shown(span));
    let margin = format!("{:>5} | ", stop.frame.start.line);
    let indent = " ".repeat(margin.len() + before.width());
    let mut lines = vec![
        format!("Stopped ({}) in {}", stop.cause(), stop.frame),
        format!("{margin}{before}{span}{}", shown(after)),
        format!("{indent}{}", "^".repeat(span.width().max(1))),
    ];
    lines.extend(stop.explanation().map(str::to_owned));
    lines
}

fn reply_lines(reply: &Reply) -> Vec<String> {
    match reply {
        Reply::Break(breakpoint) | Reply::Catch(breakpoint) => vec![breakpoint.to_string()],
        Reply::Delete { deleted } => {
            let lines = deleted.iter().map(|id| format!("Deleted {}", id.0));
            or_else(lines, "There were no breakpoints.")
        }
        Reply::Breakpoints { breakpoints } => {
            let lines = breakpoints
                .iter()
                .map(|it| format!("{it}; hits: {}", it.hits));
            or_else(lines, "No breakpoints.")
        }
        Reply::Backtrace { frames, depth } => {
            let lines = (0..)
                .zip(frames)
                .map(|(index, frame)| format!("#{index:<2} {frame}"));
            let rest =
                (*depth > frames.len()).then(|| format!("… and {} more", depth - frames.len()));
            lines.chain(rest).collect()
        }
        Reply::Frame {
            index,
            frame,
            slots,
        } => {
            let title = format!("#{index:<2} {frame}");
            [title].into_iter().chain(slot_table(slots)).collect()
        }
        Reply::Print { value: text } | Reply::Help { text } => vec![text.clone()],
        Reply::Disasm {
            function,
            tier,
            isa,
            lines,
        } => {
            let title = format!("{function}, {tier}, {isa}:");
            [title]
                .into_iter()
                .chain(lines.iter().map(code_line))
                .collect()
        }
        Reply::Deopts { deopts } => or_else(deopts.iter().map(deopt_line), "No deopts."),
        Reply::List { lines, .. } => lines
            .iter()
            .map(|it| format!("{}{:>5} | {}", arrow(it.current), it.line, it.text))
            .collect(),
        Reply::Source { lines, .. } => lines.clone(),
        Reply::Quit => Vec::new(),
    }
}

fn or_else(lines: impl Iterator<Item = String>, nothing: &str) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        lines.push(nothing.to_owned());
    }
    lines
}

fn arrow(current: bool) -> &'static str {
    if current { "=>" } else { "  " }
}

fn slot_table(slots: &[Slot]) -> impl Iterator<Item = String> {
    let places = slots
        .iter()
        .map(|slot| slot.location.len())
        .max()
        .unwrap_or(0);
    slots.iter().map(
        move |Slot {
                  name,
                  kind,
                  content,
                  location,
              }| { format!("    {kind:<9}  {location:<places$}  {name} = {content}") },
    )
}

fn code_line(line: &CodeLine) -> String {
    match (&line.address, line.kind) {
        (Some(address), _) => format!("{} {address}  {}", arrow(line.current), line.text),
        (None, CodeLineKind::Source) => line.text.clone(),
        (None, CodeLineKind::Label) => format!("{}:", line.text),
        (None, _) => format!("     ; {}", line.text),
    }
}

fn deopt_line(site: &DeoptSite) -> String {
    let DeoptSite {
        function,
        position,
        reason,
        count,
    } = site;
    format!("{count:>4}x  {reason} in {function} at {position}")
}

impl Stop {
    /// The reason, with the breakpoint's number or the deopt's own reason.
    pub fn cause(&self) -> String {
        match (&self.deopt, self.breakpoint) {
            (Some(deopt), _) => format!("{}: {}", self.reason, deopt.reason),
            (None, Some(id)) => format!("{} {}", self.reason, id.0),
            (None, None) => self.reason.to_string(),
        }
    }

    pub fn explanation(&self) -> Option<&str> {
        let detail = self.deopt.as_ref().map(|deopt| &deopt.detail);
        detail.or(self.note.as_ref()).map(String::as_str)
    }
}

/// A file's name without its folders.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

impl Frame {
    /// Its tier, and whether it is inlined.
    pub fn marks(&self) -> String {
        format!(
            "{}{}",
            self.tier,
            if self.inlined { ", inlined" } else { "" }
        )
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", file_name(&self.file), self.line, self.column)
    }
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {} [{}]", self.function, self.start, self.marks())
    }
}

/// On one line.
impl Display for Content {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Content::Value(value) => {
                let joined = value
                    .lines()
                    .map(str::trim_start)
                    .collect::<Vec<_>>()
                    .join(" ");
                f.write_str(&shortened(&joined, LONGEST_VALUE))
            }
            Content::Unavailable(why) => write!(f, "<{why}>"),
        }
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.signal {
            Some(signal) => write!(f, "The script's process was killed by {signal}."),
            None => write!(f, "The script exited with status {}.", self.code),
        }
    }
}

impl Display for Breakpoint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let id = self.id.0;
        match (&self.location, &self.positions[..]) {
            (None, _) => write!(f, "Catchpoint {id} on every deopt")?,
            (Some(location), []) => write!(f, "Breakpoint {id} at {location}")?,
            (Some(_), [only]) => write!(f, "Breakpoint {id} at {only}")?,
            (Some(_), [first, rest @ ..]) => {
                write!(f, "Breakpoint {id} at {first} and {} more", rest.len())?;
            }
        }
        if let Some(condition) = &self.condition {
            write!(f, " if {condition}")?;
        }
        self.note
            .as_ref()
            .map_or(Ok(()), |note| write!(f, " ({note})"))
    }
}

impl Display for JitEvent {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let JitEvent {
            kind,
            function,
            position,
            detail,
        } = self;
        write!(f, "{kind} {function}:{}", position.line)?;
        match detail.is_empty() {
            true => Ok(()),
            false => write!(f, " {detail}"),
        }
    }
}

/// Displays each variant as its name in lower case, which is how JSON has it too.
macro_rules! display_by_name {
    ($($name:ty),*) => {$(
        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}

display_by_name!(JitEventKind, SlotKind, StopReason, Tier);
