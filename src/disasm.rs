//! `hotstep disasm`

use std::cell::RefCell;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use std::rc::Rc;

use clap::{Args, ValueEnum};
use hotstep_engine::{Engine, Observer, Options, SystemHost};
use hotstep_listing::{Catalog, Listing, elf};
use hotstep_records::{CodeRecord, Event, Isa};

use crate::Outcome;
use crate::script::ScriptArgs;

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Aarch64,
    #[value(name = "x86-64")]
    X86_64,
}

#[derive(Args)]
pub struct Disasm {
    /// List only the code of functions of this name, and the code that they were inlined into
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The instruction set [default: this machine's]
    #[arg(long, value_enum)]
    target: Option<Target>,
    /// Compile as the debugger does, with stop sites and the clock
    #[arg(long)]
    observable: bool,
    /// Write the code as an ELF file with DWARF, in place of the listing
    #[arg(long, value_name = "OUT")]
    emit_elf: Option<PathBuf>,
    #[command(flatten)]
    tuning: crate::tuning::TuningArgs,
    #[command(flatten)]
    script: ScriptArgs,
}

#[derive(Default)]
struct Collector(RefCell<Catalog>);

impl Observer for Collector {
    fn event(&self, event: &Event) {
        self.0.borrow_mut().observe(event);
    }
}

impl Disasm {
    pub fn execute(self) -> Outcome {
        let (program, collector) = (self.script.program()?, Rc::new(Collector::default()));
        let recorded_isa = self.target.map(|target| match target {
            Target::Aarch64 => Isa::Aarch64,
            Target::X86_64 => Isa::X86_64,
        });
        let options = Options {
            details: true,
            comments: true,
            observable: self.observable,
            recorded_isa,
            ..self.tuning.apply(self.script.options())
        };
        let status = Engine::new(
            options,
            Box::new(SystemHost::new(&program)),
            Some(collector.clone()),
        )?
        .run(&program);

        let catalog = collector.0.borrow();
        let codes: Vec<_> = catalog
            .codes()
            .filter(|code| self.selects(&catalog, code))
            .collect();
        if let (Some(name), true) = (&self.function, codes.is_empty()) {
            return Err(format!("no function named {name} was called").into());
        }
        if let Some(path) = &self.emit_elf {
            let written = std::fs::write(path, elf(&catalog, undisplaced(codes))?);
            return written
                .map(|()| status)
                .map_err(|error| format!("cannot write {}: {error}", path.display()).into());
        }
        let mut out = BufWriter::new(io::stdout().lock());
        let listed = codes.into_iter().try_for_each(|code| {
            writeln!(
                out,
                "{}",
                Listing {
                    catalog: &catalog,
                    code
                }
            )
        });
        match listed.and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(format!("cannot write the listing: {error}").into())
            }
            _ => Ok(status),
        }
    }

    /// The shared stubs go only into an ELF file. `A.f` also goes by `f`, and every regular expression by `RegExp`.
    fn selects(&self, catalog: &Catalog, code: &CodeRecord) -> bool {
        let is_pattern =
            code.function().is_none() && catalog.code_name(code).starts_with("RegExp /");
        let Some(wanted) = &self.function else {
            return self.emit_elf.is_some() || code.function().is_some() || is_pattern;
        };
        if is_pattern {
            return wanted == "RegExp";
        }
        let mut names = code
            .frames
            .iter()
            .map(|frame| catalog.function_name(frame.function));
        names.any(|name| name == *wanted || name.rsplit('.').next() == Some(wanted))
    }
}

/// In one file, an address can mean only the last code that had it.
fn undisplaced(mut codes: Vec<&CodeRecord>) -> Vec<&CodeRecord> {
    let mut ends = std::collections::BTreeMap::new();
    codes.reverse();
    codes.retain(|code| {
        let end = code.address + u64::from(code.size);
        let below = ends.range(..end).next_back();
        let is_displaced = below.is_some_and(|(_, &other)| other > code.address);
        !is_displaced && ends.insert(code.address, end).is_none()
    });
    codes.reverse();
    codes
}
