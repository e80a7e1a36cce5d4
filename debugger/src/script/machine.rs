//! The machine's side of a stop: registers, and what an address stands for.

use hotstep_engine::{Inspector, Location, StopPoint, VirtualFrame};
use hotstep_listing::Catalog;
use hotstep_messages::{Register, Reply};
use hotstep_records::CodeRecord;

use super::describe;
use super::places::Target;
use super::sources::Sources;

/// `frames` are those that share one machine frame.
pub fn registers(inspector: &mut Inspector, frames: &[&VirtualFrame], saved: bool) -> Reply {
    let mut held = Vec::new();
    for frame in frames {
        let named = |name| match frames.len() {
            1 => format!("{name}"),
            _ => format!("{name} of {}", frame.name()),
        };
        held.extend(
            inspector
                .slots(frame)
                .into_iter()
                .map(|slot| (slot.location, named(slot.name))),
        );
    }
    let registers = inspector
        .registers(frames[0], saved)
        .into_iter()
        .map(|register| Register {
            name: register.name,
            value: format!("{:#018x}", register.bits),
            holds: match register.place {
                Ok(place) => held
                    .iter()
                    .filter(|(at, _)| *at == Some(Location::Machine(place)))
                    .map(|(_, name)| name.clone())
                    .collect(),
                Err(job) => vec![job.to_owned()],
            },
        });
    Reply::Registers {
        registers: registers.collect(),
    }
}

pub fn code_at(catalog: &Catalog, pc: u64) -> Result<&CodeRecord, String> {
    let found = catalog.codes().find(|code| code.offset_of(pc).is_some());
    found.ok_or_else(|| format!("{pc:#x} is in no code that the JIT has made"))
}

/// `is_return` if it is the instruction before `pc` that matters.
pub fn locate(
    sources: &Sources,
    catalog: &Catalog,
    pc: u64,
    is_return: bool,
) -> Result<Reply, String> {
    let address = pc - u64::from(is_return);
    let code = code_at(catalog, address)?;
    let at = code.offset_of(address).expect("the code holds it");
    let stack: Vec<_> = code
        .origin_at(at)
        .into_iter()
        .flat_map(|origin| code.inline_stack(origin))
        .collect();
    let frames = stack
        .iter()
        .enumerate()
        .filter_map(|(depth, &(id, offset))| {
            let (function, source) = (catalog.function(id)?, catalog.source(id.source)?);
            let (span, is_inlined) = (function.span_at(offset), depth + 1 < stack.len());
            let frame = describe::frame_at(&function.name, source, span, code, is_inlined, pc);
            Some(sources.original_frame(frame, function.span, span))
        });
    Ok(Reply::Pc {
        pc: format!("{pc:#x}"),
        code: code.stub_at(at).map_or_else(
            || catalog.code_name(code),
            |stub| format!("the stub {stub}"),
        ),
        offset: (pc - code.address) as u32,
        frames: frames.collect(),
    })
}

/// Only at a stop site does the code say where every value is, and only there can a variable be set.
pub fn target_at(catalog: &Catalog, pc: u64) -> Result<Target, String> {
    let code = code_at(catalog, pc)?;
    let at = code.offset_of(pc).expect("the code holds it");
    let origin = code
        .origin_at(at)
        .and_then(|it| code.inline_stack(it).next());
    let (function, offset) = origin.ok_or_else(|| format!("{pc:#x} is in a stub"))?;
    let site = code.stop_sites.iter().find(|site| site.at == at);
    let record = catalog
        .function(function)
        .expect("a function is prepared before it is compiled");
    Ok(Target::Pc {
        pc,
        code: code.id,
        function,
        span: record.span_at(offset),
        site: site.map(|site| StopPoint {
            function,
            offset: site.offset,
        }),
    })
}
