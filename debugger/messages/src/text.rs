//! Messages in words, for every front end that people read. Use [`Message::text`], which is safe for a terminal.

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use crate::{
    Breakpoint, BreakpointKind, CodeLine, CodeLineKind, Content, DeoptSite, Event, Excerpt, Exit,
    Frame, JitEvent, JitEventKind, Message, Position, RebuiltFrame, Reply, Slot, SlotKind, Stop,
    StopReason, Tier, printable, shortened,
};

/// Of a value in a table, in characters. `print` shows all of it.
const LONGEST_VALUE: usize = 160;

impl Message {
    /// Lines without a last line feed; but the script's output ends as it was written.
    pub fn text(&self) -> String {
        printable(&match self {
            Message::Event(Event::Stopped(stop)) => stop_lines(stop).join("\n"),
            Message::Event(Event::Log {
                text,
                hit: Some(at),
            }) => format!("{text}  [goto hit {}]", at.hit),
            Message::Event(
                Event::Output { text, .. } | Event::Log { text, .. } | Event::Notice { text },
            ) => text.clone(),
            Message::Event(Event::Jit(event)) => event.to_string(),
            Message::Event(Event::Exited(exit)) => exit.to_string(),
            Message::Reply(reply) => reply_lines(reply).join("\n"),
            Message::Error { error } => format!("error: {error}"),
        })
    }
}

fn stop_lines(stop: &Stop) -> Vec<String> {
    let mut lines = match stop.frame.as_ref().zip(stop.excerpt.as_ref()) {
        Some((frame, excerpt)) => place_lines(stop, frame, excerpt),
        None if stop.reason == StopReason::End => {
            let code = stop.code.map(|code| format!(", with code {code}"));
            vec![format!(
                "Stopped at the end of the run{}",
                code.unwrap_or_default()
            )]
        }
        None => vec![format!(
            "Stopped ({}) while the event loop waits",
            stop.cause()
        )],
    };
    lines.extend(stop.instruction.iter().map(code_line));
    lines.extend(stop.explanation());
    lines
}

fn place_lines(stop: &Stop, frame: &Frame, excerpt: &Excerpt) -> Vec<String> {
    let title = format!("Stopped ({}) in {frame}", stop.cause());
    let lines = excerpt.lines(frame.start.line);
    [title].into_iter().chain(lines).collect()
}

impl Excerpt {
    /// Its text behind its line's number, and its span underlined.
    pub fn lines(&self, line: u32) -> [String; 2] {
        let shown = |text: &str| printable(text).replace('\t', "    ");
        let (before, span) = (shown(&self.before), shown(&self.span));
        let margin = format!("{line:>5} | ");
        let indent = " ".repeat(margin.len() + before.width());
        [
            format!("{margin}{before}{span}{}", shown(&self.after)),
            format!("{indent}{}", "^".repeat(span.width().max(1))),
        ]
    }
}

fn reply_lines(reply: &Reply) -> Vec<String> {
    match reply {
        Reply::Break(it)
        | Reply::Catch(it)
        | Reply::Log(it)
        | Reply::Ignore(it)
        | Reply::Skip(it) => {
            vec![it.to_string()]
        }
        Reply::Watch { breakpoint, value } | Reply::Display { breakpoint, value } => {
            vec![format!("{breakpoint} = {value}")]
        }
        Reply::Set {
            target,
            value,
            deoptimized,
        } => {
            let names = deoptimized.join(", ");
            let note = format!("Deoptimized (debugger write), to go on in the baseline: {names}");
            [format!("{target} = {value}")]
                .into_iter()
                .chain((!names.is_empty()).then_some(note))
                .collect()
        }
        Reply::Peek(member) => vec![member.content.to_string()],
        Reply::Open { members } => members
            .iter()
            .map(|it| format!("{}: {}", it.name, it.content))
            .collect(),
        Reply::Registers { registers } => registers
            .iter()
            .map(|it| {
                let line = format!("{:<6}{}  {}", it.name, it.value, it.holds.join(", "));
                line.trim_end().to_owned()
            })
            .collect(),
        Reply::Pc {
            pc,
            code,
            offset,
            frames,
        } => {
            let title = format!("{pc} is at +{offset} in {code}");
            let spans = frames
                .iter()
                .map(|it| format!("    {it}, up to {}:{}", it.end_line, it.end_column));
            [title].into_iter().chain(spans).collect()
        }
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
        Reply::Backtrace {
            frames,
            depth,
            awaiters,
        } => {
            let lines = (0..)
                .zip(frames)
                .map(|(index, frame)| format!("#{index:<2} {frame}"));
            let rest =
                (*depth > frames.len()).then(|| format!("… and {} more", depth - frames.len()));
            let awaiters = awaiters
                .iter()
                .map(|it| format!("    awaited by {} at {}", it.function, it.position));
            or_else(
                lines.chain(rest).chain(awaiters),
                "No frames: the event loop is waiting.",
            )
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
        Reply::Function(summary) => summary.lines(),
        Reply::Bytecode(listing) | Reply::Ir(listing) => listing.text_lines(),
        Reply::Landing { frames } => frames.iter().flat_map(RebuiltFrame::lines).collect(),
        Reply::Bookmark(bookmark) => vec![bookmark.line()],
        Reply::Bookmarks { bookmarks } => {
            or_else(bookmarks.iter().map(|it| it.line()), "No bookmarks.")
        }
        Reply::Hits { count } => vec![format!("Hits: {count}")],
        Reply::Timeline(timeline) => timeline.lines(),
        Reply::Save { path } => vec![format!("Recording written to {path}")],
        Reply::Survey { .. } | Reply::Quit => Vec::new(),
    }
}

fn or_else(lines: impl Iterator<Item = String>, nothing: &str) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    if lines.is_empty() {
        lines.push(nothing.to_owned());
    }
    lines
}

pub(crate) fn arrow(current: bool) -> &'static str {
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
                  ..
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

    /// What else there is to say, a line for each thing.
    pub fn explanation(&self) -> Vec<String> {
        let detail = self.deopt.iter().map(|deopt| deopt.detail.clone());
        let exception = self.exception.iter().map(|it| format!("throws {it}"));
        let changes = self
            .changes
            .iter()
            .map(|it| format!("{} was {}, and is {}", it.expression, it.old, it.new));
        let displays = self
            .displays
            .iter()
            .map(|it| format!("{}: {} = {}", it.id.0, it.expression, it.value));
        detail
            .chain(exception)
            .chain(changes)
            .chain(self.note.clone())
            .chain(displays)
            .collect()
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
        match self.kind {
            BreakpointKind::Break => write!(f, "Breakpoint {id}")?,
            BreakpointKind::Log => write!(f, "Logpoint {id}")?,
            BreakpointKind::Watch => write!(f, "Watchpoint {id}")?,
            BreakpointKind::Display => write!(f, "Display {id}")?,
            BreakpointKind::Skip => write!(f, "Skip {id}")?,
            BreakpointKind::Deopt => write!(f, "Catchpoint {id} on every deopt")?,
            BreakpointKind::Throw => write!(f, "Catchpoint {id} on every throw")?,
            BreakpointKind::Uncaught => write!(f, "Catchpoint {id} on uncaught exceptions")?,
        }
        match (&self.location, &self.positions[..]) {
            (None, _) => {}
            (Some(location), []) => write!(f, " at {location}")?,
            (Some(_), [only]) => write!(f, " at {only}")?,
            (Some(_), [first, rest @ ..]) => write!(f, " at {first} and {} more", rest.len())?,
        }
        if let Some(text) = &self.text {
            write!(f, ": {text}")?;
        }
        if let Some(condition) = &self.condition {
            write!(f, " if {condition}")?;
        }
        if self.ignore > 0 {
            write!(f, ", ignoring the next {}", self.ignore)?;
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
