//! One piece of code as a list of lines: its instructions, with what the records say in between.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use hotstep_records::{CodeKind, CodeOffset, CodeRecord, Origin};

use crate::decode::{Decoded, decode};
use crate::text::{WIDTH, excerpt, printable};
use crate::{Catalog, states};

/// Lines at one offset come in this order. A safepoint is first, since it belongs to the call before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineKind {
    Safepoint,
    /// A branch target, the entry of an exit, or the start of a stub.
    Label,
    /// A line of source, with its function and inline stack.
    Source,
    /// The expression or statement in that line which the next instructions belong to.
    Expression,
    Comment,
    StopSite,
    Guard,
    /// One virtual frame of the guard or safepoint above it, innermost first.
    FrameState,
    Instruction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub at: CodeOffset,
    pub kind: LineKind,
    /// One line, free of control characters.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Instructions, labels, source lines, stop sites and guards: for a pane, or a profile.
    Brief,
    Full,
}

/// The lines of `code` in order of offset. An instruction reaches up to the next one.
pub fn lines(catalog: &Catalog, code: &CodeRecord, detail: Detail) -> Vec<Line> {
    let instructions = decode(code);
    let labels = labels(code, &instructions);
    let mut notes = Notes::default();
    for (&at, name) in &labels {
        notes.add(at, LineKind::Label, name.clone());
    }
    add_sources(&mut notes, catalog, code, detail);
    for site in &code.stop_sites {
        let origin = Origin {
            frame: site.frame,
            offset: Some(site.offset),
        };
        notes.add(
            site.at,
            LineKind::StopSite,
            format!("stop site at {}", describe_origin(catalog, code, origin)),
        );
    }
    if detail == Detail::Full {
        for (at, comment) in &code.comments {
            notes.add(*at, LineKind::Comment, printable(comment));
        }
    }
    states::add_notes(&mut notes, catalog, code, detail);
    for Decoded {
        at, text, target, ..
    } in instructions
    {
        let target = target.map(|address| {
            let label = code
                .offset_of(address)
                .and_then(|offset| labels.get(&offset))
                .cloned();
            let name = label.or_else(|| catalog.stub_name(code, address).map(printable));
            name.unwrap_or_else(|| format!("{address:#x}"))
        });
        notes.add(
            at,
            LineKind::Instruction,
            text + &target.unwrap_or_default(),
        );
    }
    notes.into_lines()
}

/// Lines in any order, each with the kind that decides its place.
#[derive(Default)]
pub(crate) struct Notes(Vec<(LineKind, Line)>);

impl Notes {
    pub fn add(&mut self, at: CodeOffset, kind: LineKind, text: String) {
        self.0.push((kind, Line { at, kind, text }));
    }

    /// Adds a line that stays under the one added last.
    pub fn attach(&mut self, kind: LineKind, text: String) {
        let &(rank, Line { at, .. }) = self.0.last().expect("there is a line to attach to");
        self.0.push((rank, Line { at, kind, text }));
    }

    fn into_lines(mut self) -> Vec<Line> {
        self.0.sort_by_key(|(rank, line)| (line.at, *rank));
        self.0.into_iter().map(|(_, line)| line).collect()
    }
}

fn labels(code: &CodeRecord, instructions: &[Decoded]) -> BTreeMap<CodeOffset, String> {
    let mut labels = BTreeMap::new();
    let mut targets: BTreeSet<_> = instructions
        .iter()
        .filter_map(|instruction| code.offset_of(instruction.target?))
        .collect();
    match &code.kind {
        CodeKind::Stubs(names) => {
            labels.extend(names.iter().map(|(at, name)| (*at, printable(name))))
        }
        CodeKind::Baseline(_) => {}
        CodeKind::Optimized(tables) => {
            let entries = instructions
                .iter()
                .skip_while(|instruction| instruction.at < tables.jump_table);
            labels.extend(
                entries
                    .zip(0..tables.exits.len())
                    .map(|(entry, exit)| (entry.at, format!("exit{exit}"))),
            );
            targets.extend(
                tables
                    .safepoints
                    .iter()
                    .filter_map(|safepoint| safepoint.handler),
            );
        }
    }
    targets.retain(|at| !labels.contains_key(at));
    labels.extend(
        targets
            .into_iter()
            .zip(1..)
            .map(|(at, number)| (at, format!("L{number}"))),
    );
    labels
}

/// Such as `a.js:2:15`.
pub(crate) fn describe_origin(catalog: &Catalog, code: &CodeRecord, origin: Origin) -> String {
    let innermost = code.inline_stack(origin).next();
    innermost.map_or_else(
        || "<unknown>".to_owned(),
        |(function, offset)| catalog.describe_site(function, offset),
    )
}

fn add_sources(notes: &mut Notes, catalog: &Catalog, code: &CodeRecord, detail: Detail) {
    let (mut shown_line, mut shown_span) = (None, None);
    for (range, origin) in crate::ranges(&code.positions, code.size) {
        let mut stack = code.inline_stack(*origin);
        let Some((function, offset)) = stack.next() else {
            continue;
        };
        let Some(site) = catalog.site(function, offset) else {
            continue;
        };
        let line = site.source.line_of(site.span.start);
        let whole_line = site
            .source
            .line_span(line)
            .map_or("", |span| site.source.slice(span));
        // A minified line says nothing. There, each expression stands in for it.
        let whole_line = (whole_line.len() <= 4 * WIDTH).then(|| whole_line.trim());
        let expression = site.source.slice(site.span);
        let new_span =
            shown_span.replace((origin.frame, site.span)) != Some((origin.frame, site.span));
        let new_line = shown_line.replace((origin.frame, line)) != Some((origin.frame, line));
        if new_line || (new_span && whole_line.is_none()) {
            let mut text = match whole_line {
                Some(whole_line) => format!("{}:{line}  {}", site.file(), printable(whole_line)),
                None => format!(
                    "{}  {}",
                    catalog.describe_site(function, offset),
                    excerpt(expression)
                ),
            };
            let mut callee = function;
            for (caller, call) in stack {
                text += &format!(
                    "  [{} inlined at {}]",
                    catalog.function_name(callee),
                    catalog.describe_site(caller, call)
                );
                callee = caller;
            }
            notes.add(range.start, LineKind::Source, text);
        }
        if detail == Detail::Full
            && new_span
            && offset.is_some()
            && whole_line.is_some_and(|text| text != expression)
        {
            let column = site.line_column().column;
            notes.add(
                range.start,
                LineKind::Expression,
                format!("{line}:{column}  {}", excerpt(expression)),
            );
        }
    }
}

impl Line {
    /// The line as `hotstep disasm` prints it.
    pub fn render(&self, code: &CodeRecord) -> String {
        let text = &self.text;
        match self.kind {
            LineKind::Label => format!("{text}:"),
            LineKind::Source => format!("  ; {text}"),
            LineKind::Expression => format!("  ;   {text}"),
            LineKind::FrameState => format!("{:20};   {text}", ""),
            LineKind::Instruction => format!(
                "    {:#014x}  {text}",
                code.address.wrapping_add(self.at.0.into())
            ),
            _ => format!("{:20}; {text}", ""),
        }
    }
}

/// The text of `hotstep disasm` for one piece of code: a heading, then every line.
pub struct Listing<'a> {
    pub catalog: &'a Catalog,
    pub code: &'a CodeRecord,
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let &Listing { catalog, code } = self;
        write!(f, "== {}", catalog.code_name(code))?;
        if let Some(function) = code.function() {
            write!(
                f,
                " {}, frame of {} bytes",
                catalog.describe_site(function, None),
                code.frame_size
            )?;
        }
        writeln!(f, ", {} bytes of {}", code.size, code.isa.name())?;
        lines(catalog, code, Detail::Full)
            .iter()
            .try_for_each(|line| writeln!(f, "{}", line.render(code)))
    }
}
