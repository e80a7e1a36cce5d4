//! The debugger's screen, driven through a pseudo-terminal: its picture, and the time from a key to the next screen.

// A link to the tests' terminal, so that the packaged crate has it too.
#[path = "terminal.rs"]
mod terminal;

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use portable_pty::CommandBuilder;
use vt100::{Cell, Color};

use self::terminal::Terminal;
use crate::{Result, project};

const STEPS: usize = 200;
const LIMIT: Duration = Duration::from_millis(16);
/// After so long without output, the screen has all that it fetches by itself.
const SILENCE: Duration = Duration::from_millis(600);

/// Of a cell, in the picture's units.
const CELL: (usize, usize) = (9, 19);
const BORDER: usize = 12;
const BACKGROUND: &str = "#16181d";
const FOREGROUND: &str = "#d7dae0";
const PALETTE: [&str; 8] = [
    "#3f4451", "#f0717a", "#98c379", "#e5c07b", "#61afef", "#d38aea", "#56c2cf", FOREGROUND,
];

fn debug(hotstep: &Path, script: &Path, (columns, rows): (u16, u16)) -> Terminal {
    let mut command = CommandBuilder::new(hotstep);
    command.args(["debug", "-e", "continue"]);
    command.arg(script);
    command.env_remove("NO_COLOR");
    let mut terminal = Terminal::spawn(command, columns, rows);
    terminal.expect(&[" debugger "]);
    terminal
}

/// Writes the README's picture: the example, at its deopt.
pub fn picture(hotstep: &Path) -> Result<bool> {
    let mut terminal = debug(
        hotstep,
        &project::root().join("examples/hot_stop.js"),
        (104, 34),
    );
    terminal.press("kbss", &[" deopt: overflow "]);
    terminal.drain(SILENCE);
    let path = project::root().join("docs/tui.svg");
    std::fs::write(&path, svg(terminal.screen())?)?;
    println!("{}", path.display());
    Ok(true)
}

/// A cell's background, and the attributes of its text.
fn look(cell: &Cell) -> (&'static str, String) {
    let colour = match cell.fgcolor() {
        Color::Idx(index) => PALETTE[usize::from(index) % PALETTE.len()],
        _ => FOREGROUND,
    };
    let (back, fore) = if cell.inverse() {
        (colour, BACKGROUND)
    } else {
        (BACKGROUND, colour)
    };
    let effects = [
        (cell.bold(), " font-weight='bold'"),
        (cell.dim(), " opacity='.6'"),
        (cell.italic(), " font-style='italic'"),
    ];
    let effects: String = effects
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, it)| *it)
        .collect();
    (back, format!("fill='{fore}'{effects}"))
}

/// Which halves of a cell a character's lines cross, as left, right, up and down; and how thick they are.
fn strokes(symbol: &str) -> Option<([usize; 4], usize)> {
    Some(match symbol {
        "─" => ([1, 1, 0, 0], 1),
        "━" => ([1, 1, 0, 0], 2),
        "│" => ([0, 0, 1, 1], 1),
        "┃" => ([0, 0, 1, 1], 3),
        "┬" => ([1, 1, 0, 1], 1),
        "┼" => ([1, 1, 1, 1], 1),
        "├" => ([0, 1, 1, 1], 1),
        "┤" => ([1, 0, 1, 1], 1),
        _ => return None,
    })
}

/// Each character is placed by itself, and lines are drawn, so that the grid holds in any font.
fn svg(screen: &vt100::Screen) -> Result<String> {
    let (rows, columns) = screen.size();
    let (across, down) = CELL;
    let (width, height) = (
        usize::from(columns.get()) * across + 2 * BORDER,
        usize::from(rows.get()) * down + 2 * BORDER,
    );
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' font-size='15' \
         font-family='\"DejaVu Sans Mono\",Menlo,Consolas,monospace' shape-rendering='crispEdges'>\n\
         <rect width='{width}' height='{height}' rx='8' fill='{BACKGROUND}' shape-rendering='auto'/>\n"
    );
    for row in 0..rows.get() {
        let cells = (0..columns.get()).filter_map(|column| screen.cell(row, column));
        let cells: Vec<_> = cells.zip((BORDER..).step_by(across)).collect();
        let y = BORDER + usize::from(row) * down;
        let is_alike = |a: &Cell, b: &Cell| {
            look(a) == look(b) && strokes(a.contents()) == strokes(b.contents())
        };
        for run in cells.chunk_by(|a, b| is_alike(a.0, b.0)) {
            let ((first, x), length) = (run[0], run.len() * across);
            let (back, fore) = look(first);
            let mut rectangle = |x, y, width, height, paint: &str| {
                writeln!(
                    svg,
                    "<rect x='{x}' y='{y}' width='{width}' height='{height}' {paint}/>"
                )
            };
            if back != BACKGROUND {
                rectangle(x, y, length, down, &format!("fill='{back}'"))?;
            }
            if let Some(([left, right, up, below], thickness)) = strokes(first.contents()) {
                let (half_across, half_down) = (across / 2, down / 2);
                if left + right > 0 {
                    let lacking = (2 - left - right) * half_across;
                    rectangle(
                        x + (1 - left) * half_across,
                        y + half_down,
                        length - lacking,
                        thickness,
                        &fore,
                    )?;
                }
                if below > 0 {
                    let lacking = (1 - up) * half_down;
                    rectangle(
                        x + half_across - thickness / 2,
                        y + lacking,
                        thickness,
                        down - lacking,
                        &fore,
                    )?;
                }
                continue;
            }
            let inked = || {
                run.iter()
                    .filter(|(cell, _)| !cell.contents().trim().is_empty())
            };
            let places: Vec<_> = inked().map(|(_, x)| x.to_string()).collect();
            let text: String = inked().map(|(cell, _)| cell.contents()).collect();
            if !text.is_empty() {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                writeln!(
                    svg,
                    "<text x='{}' y='{}' {fore}>{text}</text>",
                    places.join(" "),
                    y + down * 3 / 4
                )?;
            }
        }
    }
    Ok(svg + "</svg>\n")
}

/// Scripts that stop at a `debugger` statement, each with the key to repeat from there.
fn cases() -> Result<[(&'static str, &'static str, String); 6]> {
    let typescript = project::programs()?.join("typescript/lib/typescript.js");
    let typescript = format!(
        "const ts = require({typescript:?});
const compile = () => ts.transpile('class A<T> {{ constructor(private a: T) {{}} }}');
for (let i = 0; i < 50; i++) compile();
debugger;
compile();"
    );
    let walk = "for (let i = 0, sum = 0; ; i++) sum += i;";
    let deep = format!(
        "function down(n) {{\n  if (n) return down(n - 1) + 1;\n  debugger;\n  {walk}\n}}\ndown(10000);"
    );
    let array = format!("const many = new Array(1e7).fill(1);\ndebugger;\n{walk}");
    let minified = format!(
        "var a=0,b='é';function f(){{{}}};debugger;{walk}",
        "a=a+'x'.length;".repeat(70_000)
    );
    Ok([
        ("typescript.js, step", "s", typescript.clone()),
        ("typescript.js, stepi", "i", typescript),
        ("10,000 frames, step", "s", deep.clone()),
        ("10,000 frames, next", "n", deep),
        ("ten million items, step", "s", array),
        ("a line of 1 MB, step", "s", minified),
    ])
}

/// What a process and its descendants have used.
fn cpu_time(pid: &str) -> Duration {
    let read = |name| {
        std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/{name}")).unwrap_or_default()
    };
    let own = read("schedstat")
        .split(' ')
        .next()
        .and_then(|it| it.parse().ok());
    let below: Duration = read("children").split_whitespace().map(cpu_time).sum();
    Duration::from_nanos(own.unwrap_or(0)) + below
}

/// Times each step from its key to the last byte of its screen. Says whether nineteen in twenty keep to the limit.
pub fn bench(hotstep: &Path) -> Result<bool> {
    println!(
        "{:<26}{:>9}{:>9}{:>9}{:>9}{:>10}{:>8}",
        "ms", "size", "median", "95%", "slowest", "mean CPU", "bytes"
    );
    let mut is_fast = true;
    for (name, key, text) in cases()? {
        let script = project::generate_text("screen.cjs", &text)?;
        for size in [(80, 24), (200, 50)] {
            let mut terminal = debug(hotstep, &script, size);
            terminal.drain(SILENCE);
            let (before, pid) = (terminal.all_bytes.len(), terminal.pid().to_string());
            let cpu_before = cpu_time(&pid);
            let step = |_| {
                let start = Instant::now();
                terminal.press_for_screen(key);
                start.elapsed()
            };
            let mut times: Vec<_> = (0..STEPS).map(step).collect();
            let cpu =
                cpu_time(&pid).saturating_sub(cpu_before).as_secs_f64() * 1000.0 / STEPS as f64;
            times.sort();
            let ranked = [STEPS / 2, STEPS * 19 / 20, STEPS - 1].map(|rank| times[rank]);
            let [median, most, slowest] = ranked.map(|time| time.as_secs_f64() * 1000.0);
            let (size, bytes) = (
                format!("{}x{}", size.0, size.1),
                (terminal.all_bytes.len() - before) / STEPS,
            );
            println!(
                "{name:<26}{size:>9}{median:>9.1}{most:>9.1}{slowest:>9.1}{cpu:>10.1}{bytes:>8}"
            );
            is_fast &= ranked[1] < LIMIT;
            terminal.press("q", &[]);
            terminal.ends_restored();
        }
    }
    Ok(is_fast)
}
