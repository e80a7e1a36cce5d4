//! The command language. One table gives each command its names, its help and its parser.
//!
//! As in gdb, a command is known by its name, by a short form, or by any start of its name that no other shares.

use std::fmt::Write;
use std::str::FromStr;

use crate::{
    Aspect, BreakpointId, BreakpointKind, Command, FileChoice, FrameChoice, Location, Motion,
    TimeCommand, time,
};

pub(crate) type Parsed<T = Command> = Result<T, String>;

struct Syntax {
    /// The name, then the arguments.
    usage: &'static str,
    short: &'static [&'static str],
    summary: &'static str,
    parse: fn(&str) -> Parsed,
}

impl Syntax {
    fn name(&self) -> &'static str {
        split_word(self.usage).0
    }
}

const COMMANDS: &[Syntax] = &[
    Syntax {
        usage: "break [LOC] [if EXPR]",
        short: &["b"],
        summary: "stop at FILE:LINE[:COLUMN], LINE, FUNCTION or *PC",
        parse: breakpoint,
    },
    Syntax {
        usage: "log LOC TEXT",
        short: &[],
        summary: "show TEXT, with each {EXPR}'s value, and go on",
        parse: |arguments| match split_word(arguments) {
            (_, "") => Err("a place and a text are needed".to_owned()),
            (place, text) => Ok(Command::Break {
                location: location(place)?,
                condition: None,
                log: Some(text.to_owned()),
            }),
        },
    },
    Syntax {
        usage: "watch EXPR",
        short: &[],
        summary: "stop when its value has changed",
        parse: |text| expression(text).map(Command::Watch),
    },
    Syntax {
        usage: "catch WHAT",
        short: &[],
        summary: "stop at each `deopt`, `throw` or `uncaught` throw",
        parse: |what| match what {
            "deopt" | "deopts" => Ok(Command::Catch(BreakpointKind::Deopt)),
            "throw" => Ok(Command::Catch(BreakpointKind::Throw)),
            "uncaught" => Ok(Command::Catch(BreakpointKind::Uncaught)),
            _ => Err("`deopt`, `throw` and `uncaught` can be caught".to_owned()),
        },
    },
    Syntax {
        usage: "ignore N COUNT",
        short: &[],
        summary: "let breakpoint N's next COUNT hits pass",
        parse: |arguments| match split_word(arguments) {
            (_, "") => Err("two numbers are needed".to_owned()),
            (id, count) => Ok(Command::Ignore(BreakpointId(number(id)?), number(count)?)),
        },
    },
    Syntax {
        usage: "delete [N...]",
        short: &["d"],
        summary: "remove these breakpoints, or all",
        parse: |ids| {
            let ids = ids
                .split_whitespace()
                .map(|id| number(id).map(BreakpointId));
            ids.collect::<Parsed<_>>().map(Command::Delete)
        },
    },
    Syntax {
        usage: "continue",
        short: &["c"],
        summary: "run until something stops the script",
        parse: |rest| bare(rest, Command::Resume(Motion::Continue)),
    },
    Syntax {
        usage: "step",
        short: &["s"],
        summary: "run to the next statement or failing guard",
        parse: |rest| bare(rest, Command::Resume(Motion::Step)),
    },
    Syntax {
        usage: "next",
        short: &["n"],
        summary: "step, but over calls",
        parse: |rest| bare(rest, Command::Resume(Motion::Next)),
    },
    Syntax {
        usage: "finish",
        short: &["fin"],
        summary: "run until the selected frame has returned",
        parse: |rest| bare(rest, Command::Resume(Motion::Finish)),
    },
    Syntax {
        usage: "stepi",
        short: &["si"],
        summary: "run one machine instruction",
        parse: |rest| bare(rest, Command::Resume(Motion::Instruction)),
    },
    Syntax {
        usage: "skip PATTERN",
        short: &[],
        summary: "never step into files like `node_modules` or `*.min.js`",
        parse: |pattern| match pattern.trim_matches(['"', '\'']) {
            "" => Err("a pattern is missing".to_owned()),
            pattern => Ok(Command::Skip(pattern.to_owned())),
        },
    },
    Syntax {
        usage: "reverse-continue",
        short: &["rc"],
        summary: "run backwards until something stops the script",
        parse: |rest| bare(rest, Command::Time(TimeCommand::Reverse(Motion::Continue))),
    },
    Syntax {
        usage: "reverse-step",
        short: &["rs"],
        summary: "go back to the last statement or failing guard",
        parse: |rest| bare(rest, Command::Time(TimeCommand::Reverse(Motion::Step))),
    },
    Syntax {
        usage: "reverse-next",
        short: &["rn"],
        summary: "reverse-step, but over calls",
        parse: |rest| bare(rest, Command::Time(TimeCommand::Reverse(Motion::Next))),
    },
    Syntax {
        usage: "reverse-finish",
        short: &["rf"],
        summary: "go back to the call of the selected frame",
        parse: |rest| bare(rest, Command::Time(TimeCommand::Reverse(Motion::Finish))),
    },
    Syntax {
        usage: "goto WHERE",
        short: &[],
        summary: "jump to MOMENT, deopt N, hit N, BOOKMARK, start or end",
        parse: |text| Ok(Command::Time(TimeCommand::Goto(time::destination(text)?))),
    },
    Syntax {
        usage: "bookmark [NAME]",
        short: &[],
        summary: "name this moment, for `goto`",
        parse: |name| {
            let name = optional(name, time::bookmark_name)?;
            Ok(Command::Time(TimeCommand::Bookmark(name)))
        },
    },
    Syntax {
        usage: "hits [N]",
        short: &[],
        summary: "list every hit of a breakpoint or logpoint, past ones too",
        parse: |id| {
            let id = optional(id, number)?.map(BreakpointId);
            Ok(Command::Time(TimeCommand::Hits(id)))
        },
    },
    Syntax {
        usage: "timeline",
        short: &[],
        summary: "list the run's compiles, deopts and bookmarks",
        parse: |rest| bare(rest, Command::Time(TimeCommand::Timeline)),
    },
    Syntax {
        usage: "save [TRACE]",
        short: &[],
        summary: "write the run so far as a recording",
        parse: |path| {
            let path = optional(path, |path| Ok(path.trim_matches(['"', '\'']).to_owned()))?;
            Ok(Command::Time(TimeCommand::Save(path)))
        },
    },
    Syntax {
        usage: "restart",
        short: &["r", "run"],
        summary: "start the script again, with the same breakpoints",
        parse: |rest| bare(rest, Command::Restart),
    },
    Syntax {
        usage: "backtrace [N]",
        short: &["bt", "where"],
        summary: "list the frames, or the innermost N",
        parse: |limit| optional(limit, number).map(Command::Backtrace),
    },
    Syntax {
        usage: "frame [N]",
        short: &["f"],
        summary: "select a frame, and show its values and places",
        parse: |index| {
            let choice = optional(index, number)?.map_or(FrameChoice::Selected, FrameChoice::Index);
            Ok(Command::Frame(choice))
        },
    },
    Syntax {
        usage: "up [N]",
        short: &[],
        summary: "select the caller",
        parse: |by| Ok(Command::Frame(FrameChoice::Up(count(by)?))),
    },
    Syntax {
        usage: "down [N]",
        short: &[],
        summary: "select the callee",
        parse: |by| Ok(Command::Frame(FrameChoice::Down(count(by)?))),
    },
    Syntax {
        usage: "print EXPR",
        short: &["p"],
        summary: "evaluate in the selected frame; changes nothing",
        parse: |text| expression(text).map(Command::Print),
    },
    Syntax {
        usage: "display EXPR",
        short: &[],
        summary: "print it at every stop",
        parse: |text| expression(text).map(Command::Display),
    },
    Syntax {
        usage: "set NAME = EXPR",
        short: &[],
        summary: "change a variable or a property",
        parse: assignment,
    },
    Syntax {
        usage: "list [LOC]",
        short: &["l"],
        summary: "show source lines",
        parse: |place| optional(place, location).map(Command::List),
    },
    Syntax {
        usage: "disasm [N|FUNCTION]",
        short: &["disas", "disassemble"],
        summary: "show the machine code, or N lines around the pc",
        parse: |what| match what.is_empty() || is_digits(what) {
            true => optional(what, number).map(Command::Disasm),
            false => study(what, Aspect::Code),
        },
    },
    Syntax {
        usage: "bytecode [LOC]",
        short: &[],
        summary: "list a function's bytecode",
        parse: |place| study(place, Aspect::Bytecode),
    },
    Syntax {
        usage: "ir [LOC] [after PASS]",
        short: &[],
        summary: "list a function's optimized graph",
        parse: |arguments| {
            let (before, pass) = arguments.rsplit_once(' ').unwrap_or_default();
            match before.strip_suffix("after") {
                Some(place) if place.is_empty() || place.ends_with(' ') => {
                    study(place.trim(), Aspect::Ir(Some(pass.to_owned())))
                }
                _ => study(arguments, Aspect::Ir(None)),
            }
        },
    },
    Syntax {
        usage: "deopts",
        short: &[],
        summary: "list where and why optimized code was left",
        parse: |rest| bare(rest, Command::Deopts),
    },
    Syntax {
        usage: "info WHAT",
        short: &["i"],
        summary: "breakpoints, bookmarks, locals, registers, deopt, pc [ADDR], function [LOC]",
        parse: info,
    },
    Syntax {
        usage: "help [COMMAND]",
        short: &["h", "?"],
        summary: "list the commands, or explain one",
        parse: |topic| optional(topic, |topic| Ok(topic.to_owned())).map(Command::Help),
    },
    Syntax {
        usage: "quit",
        short: &["q", "exit"],
        summary: "end the script and the debugger",
        parse: |rest| bare(rest, Command::Quit),
    },
];

fn find(word: &str) -> Parsed<&'static Syntax> {
    let is_called = |name: &str, short: &[&str]| name == word || short.contains(&word);
    if let Some(syntax) = COMMANDS.iter().find(|it| is_called(it.name(), it.short)) {
        return Ok(syntax);
    }
    match complete(word)[..] {
        [name] => find(name),
        [] => Err(format!(
            "`{word}` is not a command: `help` lists them, and `print EXPR` evaluates JavaScript"
        )),
        ref names => Err(format!("`{word}` could be {}", names.join(" or "))),
    }
}

/// The commands whose names begin with `start`.
pub fn complete(start: &str) -> Vec<&'static str> {
    let names = COMMANDS.iter().map(Syntax::name);
    names.filter(|name| name.starts_with(start)).collect()
}

/// A line for each command, or for the one that `topic` names.
pub fn help(topic: Option<&str>) -> Parsed<String> {
    let topic = topic.map(|topic| find(split_word(topic).0)).transpose()?;
    let mut text = String::new();
    for syntax in topic.map_or(COMMANDS, std::slice::from_ref) {
        let short = syntax.short.first().unwrap_or(&"");
        let _ = writeln!(text, "{:<24}{short:<6}{}", syntax.usage, syntax.summary);
    }
    text.pop();
    Ok(text)
}

/// Whether a line is empty or a comment, and so no command.
pub fn is_blank(line: &str) -> bool {
    let line = trim(line);
    line.is_empty() || line.starts_with('#') || line.starts_with("//")
}

/// The commands in the text of a file.
pub fn command_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r'])
        .filter(|line| !is_blank(line))
        .map(trim)
}

fn trim(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

impl FromStr for Command {
    type Err = String;

    fn from_str(line: &str) -> Parsed {
        let (word, rest) = split_word(trim(line));
        let syntax = find(word)?;
        (syntax.parse)(rest).map_err(|why| format!("{why}; usage: {}", syntax.usage))
    }
}

pub(crate) fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn bare(rest: &str, command: Command) -> Parsed {
    match rest {
        "" => Ok(command),
        _ => Err(format!("unexpected `{rest}`")),
    }
}

fn optional<T>(text: &str, parse: fn(&str) -> Parsed<T>) -> Parsed<Option<T>> {
    (!text.is_empty()).then(|| parse(text)).transpose()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn number<T: FromStr>(text: &str) -> Parsed<T> {
    text.parse().map_err(|_| match is_digits(text) {
        true => format!("{text} is too large"),
        false => format!("`{text}` is not a number from 0 up"),
    })
}

fn count(text: &str) -> Parsed<usize> {
    Ok(optional(text, number)?.unwrap_or(1))
}

fn expression(text: &str) -> Parsed<String> {
    match text {
        "" => Err("an expression is missing".to_owned()),
        _ => Ok(text.to_owned()),
    }
}

/// In hexadecimal, as pcs are shown.
pub fn address(text: &str) -> Parsed<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16)
        .map_err(|_| format!("`{text}` is no address in hexadecimal"))
}

fn assignment(arguments: &str) -> Parsed {
    // gdb wants `set var x = 1`.
    let arguments = match split_word(arguments) {
        ("var" | "variable", rest) if !rest.starts_with('=') => rest,
        _ => arguments,
    };
    let (target, value) = arguments.split_once('=').ok_or("`=` is missing")?;
    let target = target.trim();
    if !target.ends_with(|c: char| c.is_alphanumeric() || "_$]".contains(c))
        || value.starts_with('=')
    {
        return Err("a variable or a property must stand before a plain `=`".to_owned());
    }
    Ok(Command::Set {
        target: target.to_owned(),
        expression: expression(value.trim())?,
    })
}

fn info(arguments: &str) -> Parsed {
    let (subject, rest) = split_word(arguments);
    let starts = |names: &[&str]| names.iter().any(|name| name.starts_with(subject));
    if subject.is_empty() {
        Err("say what to show".to_owned())
    } else if starts(&["breakpoints"]) {
        bare(rest, Command::Breakpoints)
    } else if starts(&["bookmarks"]) {
        bare(rest, Command::Time(TimeCommand::Bookmarks))
    } else if starts(&["locals", "args", "frame"]) {
        bare(rest, Command::Frame(FrameChoice::Selected))
    } else if starts(&["registers"]) {
        bare(rest, Command::Registers)
    } else if starts(&["function"]) {
        study(rest, Aspect::Summary)
    } else if starts(&["deopt"]) {
        bare(rest, Command::Landing)
    } else if starts(&["pc"]) {
        optional(rest, address).map(Command::Pc)
    } else {
        Err(format!("there is no information on `{subject}`"))
    }
}

fn study(place: &str, aspect: Aspect) -> Parsed {
    let place = optional(place, location)?.unwrap_or(Location::Here);
    Ok(Command::Study(place, aspect))
}

fn breakpoint(arguments: &str) -> Parsed {
    let is_keyword = |&at: &usize| {
        let (before, after) = (&arguments[..at], &arguments[at + "if".len()..]);
        before.chars().next_back().is_none_or(char::is_whitespace)
            && after
                .chars()
                .next()
                .is_none_or(|c| c.is_whitespace() || c == '(')
    };
    let keyword = arguments
        .match_indices("if")
        .map(|(at, _)| at)
        .find(is_keyword);
    let place = arguments[..keyword.unwrap_or(arguments.len())].trim();
    let condition = keyword.map(|at| arguments[at + "if".len()..].trim().to_owned());
    if condition.as_ref().is_some_and(String::is_empty) {
        return Err("a condition is missing after `if`".to_owned());
    }
    let location = optional(place, location)?.unwrap_or(Location::Here);
    Ok(Command::Break {
        location,
        condition,
        log: None,
    })
}

/// Takes a number from the end of `FILE:1` or `1`.
fn split_number(text: &str) -> Option<(&str, &str)> {
    let (before, last) = text.rsplit_once(':').unwrap_or(("", text));
    is_digits(last).then_some((before, last))
}

fn location(text: &str) -> Parsed<Location> {
    if let Some(pc) = text.strip_prefix('*') {
        return address(pc).map(Location::Pc);
    }
    let Some((before, last)) = split_number(text) else {
        let in_name = |c: char| c.is_alphanumeric() || "_$.#<>".contains(c);
        let is_file = [".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".tsx"]
            .iter()
            .any(|end| text.ends_with(end));
        let is_name = text.chars().all(in_name) && !text.starts_with(|c: char| c.is_ascii_digit());
        return match is_name && !is_file {
            true => Ok(Location::Function(text.to_owned())),
            false => Err(format!(
                "`{text}` is not FILE:LINE[:COLUMN], LINE or FUNCTION"
            )),
        };
    };
    let (file, line, column) = match split_number(before) {
        Some((file, line)) => (file, number(line)?, Some(number(last)?)),
        None => (before, number(last)?, None),
    };
    if line == 0 || column == Some(0) {
        return Err("lines and columns count from 1".to_owned());
    }
    let file = match file.trim_matches(['"', '\'']) {
        "" => FileChoice::Current,
        name => FileChoice::Named(name.to_owned()),
    };
    Ok(Location::Line { file, line, column })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(line: &str) -> String {
        line.parse::<Command>().unwrap_err()
    }

    #[test]
    fn short_forms_and_unique_starts_name_commands() {
        for (short, long) in [
            ("c", "continue"),
            ("cont", "continue"),
            ("i b", "info breakpoints"),
        ] {
            assert_eq!(short.parse(), Ok(long.parse::<Command>().unwrap()));
        }
        assert_eq!(error("de"), "`de` could be delete or deopts");
    }

    #[test]
    fn a_location_ends_at_the_word_if() {
        let location = Location::Line {
            file: FileChoice::Named("my diff:if.js".to_owned()),
            line: 3,
            column: Some(7),
        };
        let condition = Some("(a) if b".to_owned());
        let parsed = "b my diff:if.js:3:7 if(a) if b".parse();
        assert_eq!(
            parsed,
            Ok(Command::Break {
                location,
                condition,
                log: None
            })
        );
    }

    #[test]
    fn mistakes_name_their_cause() {
        assert!(error("break a.js").starts_with("`a.js` is not FILE:LINE"));
        assert!(error("break 0").starts_with("lines and columns count from 1"));
        assert!(error("break 99999999999").starts_with("99999999999 is too large"));
        assert!(error("break 3 if").starts_with("a condition is missing"));
        assert_eq!(
            error("frame -1"),
            "`-1` is not a number from 0 up; usage: frame [N]"
        );
        assert!(error("goto 1.2").starts_with("`1.2` is no moment"));
    }

    #[test]
    fn a_file_may_have_a_mark_comments_and_any_line_ends() {
        let lines: Vec<_> = command_lines("\u{feff}# set up\r\n b 3\r\n\r\n// go\nc").collect();
        assert_eq!(lines, ["b 3", "c"]);
    }
}
