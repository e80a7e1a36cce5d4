//! What covers the panes: the help, a long answer, a deopt's frames, and the pickers of files and functions.

use hotstep_messages::{Command, Found, MovedSlot, RebuiltFrame, Reply, Survey, Tier};
use ratatui::layout::Size;

use super::{hanging, page_of};
use crate::keys::GROUPS;
use crate::list::{Page, Row, Subject};
use crate::model::Model;
use crate::prompt::Purpose;
use crate::text::{matches, width, wrap};
use crate::theme;
use crate::view::{Cover, View};

/// Of a column of the help.
const COLUMN: usize = 39;
const MOST_PICKS: usize = 500;

const OTHER_KEYS: [(&str, &str); 6] = [
    ("1…9 0 Tab", "choose a pane; the mouse does too"),
    ("↑↓←→ hjkl", "move; also PgUp, PgDn, Home or g, End or G"),
    (
        "Enter",
        "open a value, print the word at the cursor, or go where the row leads",
    ),
    ("Esc", "end a zoom or a search"),
    ("Ctrl-C", "interrupt the script; Ctrl-L redraws"),
    (
        "Margin",
        "● breakpoint  ◉ with a condition  ◆ logpoint  ○ pending  ! deopt  ▶ the frame  │ baseline code  ┃ optimized code",
    ),
];

/// With its title, if there is an overlay.
pub fn page(size: Size, model: &Model, view: &View) -> Option<(&'static str, Page)> {
    if let Some(typed) = view.prompt.text_for(Purpose::File) {
        return Some(("Files", files(typed, model)));
    }
    if let Some(typed) = view.prompt.text_for(Purpose::Function) {
        return Some(("Functions", functions(typed, model)));
    }
    Some(match view.cover.as_ref()? {
        Cover::Help => ("Help", help(size)),
        Cover::Landing => ("Deopt", landing(size, model)),
        Cover::Answer(text) => {
            let pieces = text.lines().flat_map(|line| wrap(line, size.width.into()));
            (
                "Answer",
                Page::of(pieces.map(|it| Row::new(it, theme::PLAIN)).collect()),
            )
        }
    })
}

fn help(size: Size) -> Page {
    let (mut rows, columns) = (Vec::new(), (usize::from(size.width) / COLUMN).max(1));
    let mut cells = Vec::new();
    for (title, keys) in GROUPS {
        cells.push((*title, ' ', ""));
        cells.extend(keys.iter().map(|it| ("", it.key, it.help)));
    }
    let height = cells.len().div_ceil(columns);
    for first in 0..height {
        let cells = cells.iter().skip(first).step_by(height);
        rows.push(cells.fold(Row::default(), |row, &(title, key, help)| {
            match title {
                "" => row
                    .and(format!("  {key}  "), theme::FOCUS)
                    .and(format!("{help:<0$}", COLUMN - 5), theme::PLAIN),
                _ => row.and(format!("{title:<COLUMN$}"), theme::STRONG),
            }
        }));
    }
    rows.push(Row::default());
    for (keys, help) in OTHER_KEYS {
        let pieces = wrap(help, usize::from(size.width).saturating_sub(13));
        let labels = [keys].into_iter().chain(std::iter::repeat(""));
        rows.extend(labels.zip(pieces).map(|(keys, piece)| {
            Row::new(format!("  {keys:<11}"), theme::FOCUS).and(piece, theme::PLAIN)
        }));
    }
    rows.extend([
        Row::default(),
        Row::new(
            "Commands, after :  (Tab completes, ↑ recalls)",
            theme::STRONG,
        ),
    ]);
    let commands = hotstep_messages::help(None).expect("no topic is no wrong topic");
    rows.extend(
        commands
            .lines()
            .flat_map(|line| hanging(line, 0, size, theme::PLAIN)),
    );
    Page::of(rows)
}

fn landing(size: Size, model: &Model) -> Page {
    let answer = model.stop().and_then(|_| model.answer(Command::Landing));
    page_of(answer, size, |reply| match reply {
        Reply::Landing { frames } => Some(Page::of(
            frames.iter().flat_map(|it| rebuilt(it, size)).collect(),
        )),
        _ => None,
    })
}

/// One virtual frame: on the left as the optimized code has it, on the right as the baseline will.
fn rebuilt(
    RebuiltFrame {
        optimized,
        resumes,
        slots,
    }: &RebuiltFrame,
    size: Size,
) -> Vec<Row> {
    let half = usize::from(size.width / 2).min(60);
    let fitted = |text: String, columns: usize| {
        let kept = match head(&text, columns) {
            kept if kept.len() < text.len() => {
                format!("{}…", head(kept, columns.saturating_sub(1)))
            }
            _ => text,
        };
        format!("{kept}{}", " ".repeat(columns.saturating_sub(width(&kept))))
    };
    let widest = |place: fn(&MovedSlot) -> &String| {
        slots.iter().map(|it| width(place(it))).max().unwrap_or(0)
    };
    let (from, to) = (widest(|it| &it.from), widest(|it| &it.to));
    let (name, marks) = (&optimized.function, optimized.marks());
    let left = format!("{name}:{} [{marks}]", optimized.start.line);
    let title = Row::new(
        fitted(left, half.saturating_sub(2)),
        theme::tier(Tier::Optimized).bold(),
    )
    .and(" → ", theme::FAINT)
    .and(
        format!("{name}:{}:{} [baseline]", resumes.line, resumes.column),
        theme::tier(Tier::Baseline).bold(),
    );
    let slots = slots.iter().map(|it| {
        let value = format!("{} = {}", it.name, it.content);
        Row::new(format!("  {:<from$}  ", it.from), theme::NOTICE)
            .and(
                fitted(value.clone(), half.saturating_sub(from + 6)),
                theme::PLAIN,
            )
            .and(" → ", theme::FAINT)
            .and(format!("  {:<to$}  ", it.to), theme::NOTICE)
            .and(value, theme::PLAIN)
    });
    [title].into_iter().chain(slots).collect()
}

/// As much of a text as fits.
fn head(text: &str, columns: usize) -> &str {
    &text[..crate::text::byte_of_cell(0, text, columns)]
}

/// Lower is better: a match in the name, then one in the path, then the letters in order.
fn rank(path: &str, name: &str, typed: &str) -> Option<usize> {
    let mut letters = path.chars().map(|c| c.to_ascii_lowercase());
    let is_scattered = typed
        .chars()
        .all(|c| letters.any(|it| it == c.to_ascii_lowercase()));
    match (
        matches(name, typed).first(),
        matches(path, typed).is_empty(),
    ) {
        (Some(found), _) => Some(found.start.min(1)),
        (None, false) => Some(2),
        (None, true) => is_scattered.then_some(3),
    }
}

fn files(typed: &str, model: &Model) -> Page {
    let files = model.files().into_iter();
    let mut ranked: Vec<_> = files
        .filter_map(|(path, file)| Some((rank(&path, file.name(), typed)?, path, file)))
        .collect();
    ranked.sort_by_key(|&(rank, ..)| rank);
    let rows = ranked.into_iter().take(MOST_PICKS).map(|(_, path, file)| {
        let folder = path.strip_suffix(file.name()).unwrap_or_default();
        Row::new(format!(" {folder}"), theme::FAINT)
            .and(file.name(), theme::PLAIN)
            .note(
                if file.source.is_some() {
                    ""
                } else {
                    "not loaded"
                },
                theme::FAINT,
            )
            .about(Subject::File(file))
    });
    Page::of(rows.collect())
}

fn functions(typed: &str, model: &Model) -> Page {
    let Some(Found::Functions(found)) = model.survey(Survey::Functions(typed.to_owned())) else {
        return Page::default();
    };
    let rows = found.iter().map(|(name, at)| {
        let row = Row::new(format!(" {name}"), theme::PLAIN);
        row.note(at.to_string(), theme::FAINT).at(Some(at))
    });
    Page::of(rows.collect())
}
