//! ELF files, read back by addr2line and gimli, and verified by LLVM.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use addr2line::gimli::{self, EndianSlice, EvaluationResult, LittleEndian, UnwindSection};
use hotstep_layout::Value;
use hotstep_listing::{Catalog, ElfError, elf};
use hotstep_records::*;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::fixture::{ISAS, Run, function_id, origin};

type Reader<'a> = EndianSlice<'a, LittleEndian>;

const CFA: u64 = 0x1000;

fn file_of(run: &Run) -> Vec<u8> {
    let catalog = run.catalog();
    elf(&catalog, catalog.codes()).unwrap()
}

fn section<'a>(file: &'a [u8], name: &str) -> Reader<'a> {
    let file = object::File::parse(file).unwrap();
    Reader::new(
        file.section_by_name(name)
            .map_or(&[], |section| section.data().unwrap()),
        LittleEndian,
    )
}

fn dwarf(file: &[u8]) -> gimli::Dwarf<Reader<'_>> {
    gimli::Dwarf::load(|id| Ok::<_, ()>(section(file, id.name()))).unwrap()
}

fn frames(file: &[u8], pc: u64) -> Vec<String> {
    let context = addr2line::Context::from_dwarf(dwarf(file)).unwrap();
    let mut frames = context.find_frames(pc).skip_all_loads().unwrap();
    let describe = |frame: addr2line::Frame<Reader>| {
        let place = frame.location.map(|at| {
            format!(
                " {}:{}:{}",
                at.file.unwrap(),
                at.line.unwrap(),
                at.column.unwrap()
            )
        });
        frame.function.unwrap().raw_name().unwrap().into_owned() + &place.unwrap_or_default()
    };
    std::iter::from_fn(|| frames.next().unwrap())
        .map(describe)
        .collect()
}

/// The variables that have a location at `pc`, when `machine` gives the contents of each register and address.
fn variables(file: &[u8], pc: u64, machine: impl Fn(u64) -> u64) -> String {
    let dwarf = dwarf(file);
    let mut found = BTreeMap::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next().unwrap() {
        let unit = dwarf.unit(header).unwrap();
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs().unwrap() {
            let Some(list) = entry.attr_value(gimli::DW_AT_location) else {
                continue;
            };
            let name = dwarf
                .attr_string(&unit, entry.attr_value(gimli::DW_AT_name).unwrap())
                .unwrap();
            let mut list = dwarf.attr_locations(&unit, list).unwrap().unwrap();
            while let Some(location) = list.next().unwrap() {
                if (location.range.begin..location.range.end).contains(&pc) {
                    let bits = evaluate(location.data.evaluation(unit.encoding()), &machine);
                    found.insert(name.to_string_lossy(), Value::from_bits(bits));
                }
            }
        }
    }
    found
        .iter()
        .map(|(name, value)| format!("{name}={value:?}"))
        .collect::<Vec<_>>()
        .join(" ")
}

fn evaluate(mut evaluation: gimli::Evaluation<Reader>, machine: impl Fn(u64) -> u64) -> u64 {
    let mut step = evaluation.evaluate();
    loop {
        step = match step.unwrap() {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresFrameBase => evaluation.resume_with_frame_base(CFA),
            EvaluationResult::RequiresBaseType(_) => {
                evaluation.resume_with_base_type(gimli::ValueType::Generic)
            }
            EvaluationResult::RequiresRegister { register, .. } => {
                evaluation.resume_with_register(gimli::Value::Generic(machine(register.0.into())))
            }
            EvaluationResult::RequiresMemory { address, .. } => {
                evaluation.resume_with_memory(gimli::Value::Generic(machine(address)))
            }
            other => panic!("{other:?}"),
        };
    }
    match evaluation.result()[0].location {
        gimli::Location::Register { register } => machine(register.0.into()),
        gimli::Location::Address { address } => machine(address),
        gimli::Location::Value { value } => value.to_u64(u64::MAX).unwrap(),
        gimli::Location::Bytes { value } => u64::from_le_bytes(value.slice().try_into().unwrap()),
        other => panic!("{other:?}"),
    }
}

fn verify(file: &[u8]) {
    let mut command = Command::new("llvm-dwarfdump");
    let mut child = match command
        .args(["--verify", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
    {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return eprintln!("not verified: llvm-dwarfdump is not installed");
        }
        child => child.unwrap(),
    };
    // Under qemu-user, a missing program shows only in the exit status.
    let written = child.stdin.take().unwrap().write_all(file);
    let output = child.wait_with_output().unwrap();
    if output.status.code() != Some(127) {
        written.unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !report.contains("warning"),
            "{report}"
        );
    }
}

fn guard_pc(run: &mut Run) -> u64 {
    run.optimized.address + u64::from(run.tables().exits[1].at.0)
}

#[test]
fn every_pc_has_its_inline_stack_or_stub() {
    for isa in ISAS {
        let mut run = Run::new(isa);
        let (file, guard) = (file_of(&run), guard_pc(&mut run));
        assert_eq!(
            frames(&file, guard),
            ["mix /app/a.js:2:10", "main /app/a.js:5:11"]
        );
        assert_eq!(frames(&file, guard - 1), ["main /app/a.js:5:3"]);
        assert_eq!(frames(&file, run.baseline.address), ["main /app/a.js:4:1"]);
        assert_eq!(frames(&file, run.stubs.address + 16), ["call_function"]);
        verify(&file);
    }
}

#[test]
fn symbols_cover_the_instructions() {
    let run = Run::new(Isa::Aarch64);
    let bytes = file_of(&run);
    let file = object::File::parse(&*bytes).unwrap();
    assert_eq!(file.architecture(), object::Architecture::Aarch64);
    let names: Vec<_> = file
        .symbols()
        .map(|symbol| symbol.name().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "deoptimize",
            "call_function",
            "main [baseline]",
            "main [optimized]"
        ]
    );
    let symbol = file.symbols().last().unwrap();
    let text = file
        .section_by_index(symbol.section_index().unwrap())
        .unwrap();
    assert_eq!(
        text.data_range(symbol.address(), symbol.size())
            .unwrap()
            .unwrap(),
        run.optimized.bytes
    );
}

#[test]
fn variables_are_found_where_the_records_say_and_nowhere_else() {
    // Each register holds its DWARF number, and each stack word its distance from `sp`.
    let machine =
        |place: u64| Value::int32(place.checked_sub(CFA - 16 - 48).unwrap_or(place) as i32).bits();
    for isa in ISAS {
        let mut run = Run::new(isa);
        let (file, guard) = (file_of(&run), guard_pc(&mut run));
        assert_eq!(
            variables(&file, guard, machine),
            "a=3 b=1 n=3 this=undefined x=undefined"
        );
        assert_eq!(
            variables(&file, guard - 4, machine),
            "n=3 this=8 x=undefined"
        );
        assert_eq!(
            variables(
                &file,
                run.optimized.address + u64::from(run.tables().points[2].0),
                machine
            ),
            ""
        );

        let baseline = &run.baseline;
        assert_eq!(variables(&file, baseline.address, machine), "");
        assert_eq!(
            variables(&file, baseline.address + 16, machine),
            "n=24 this=8 x=32"
        );
        assert_eq!(
            variables(
                &file,
                baseline.address + u64::from(baseline.size) - 1,
                machine
            ),
            ""
        );

        run.tables().exits[1].hoisted = true;
        assert_eq!(variables(&file_of(&run), guard, machine), "");
    }
}

#[test]
fn unboxed_values_read_as_the_values_they_stand_for() {
    let cases = [
        (
            Representation::Int32,
            Place::Stack(0),
            0x1234_ffff_fffe,
            "-2",
        ),
        (
            Representation::Uint32,
            Place::Gpr(Gpr(1)),
            0x1234_0000_0007,
            "7",
        ),
        (
            Representation::Uint32,
            Place::Stack(0),
            0x1234_ffff_fffe,
            "4294967294",
        ),
        (Representation::Boolean, Place::Gpr(Gpr(1)), 1, "true"),
        (
            Representation::Double,
            Place::Fpr(Fpr(2)),
            1.5_f64.to_bits(),
            "1.5",
        ),
        (
            Representation::Double,
            Place::Stack(0),
            (-0.0_f64).to_bits(),
            "-0",
        ),
    ];
    for (representation, place, bits, expected) in cases {
        let mut run = Run::new(Isa::X86_64);
        run.tables().values[2] = StateValue::Live {
            representation,
            places: vec![(Point(0), Some(place))],
        };
        let file = file_of(&run);
        let found = variables(&file, guard_pc(&mut run), |_| bits);
        assert!(found.starts_with(&format!("a={expected} ")), "{found}");
        verify(&file);
    }
}

#[test]
fn call_frames_follow_the_prologue_and_epilogue() {
    let expected = [
        [(31, 0), (31, 16), (29, 16), (31, 0), (29, 16)],
        [(7, 8), (7, 16), (6, 16), (7, 8), (6, 16)],
    ];
    for (isa, expected) in ISAS.into_iter().zip(expected) {
        let run = Run::new(isa);
        let file = file_of(&run);
        let table = gimli::DebugFrame::from(section(&file, ".debug_frame"));
        let cfa = |&(at, _): &(CodeOffset, UnwindRule)| {
            let (pc, mut context) = (
                run.optimized.address + u64::from(at.0),
                gimli::UnwindContext::new(),
            );
            let row = table.unwind_info_for_address(
                &Default::default(),
                &mut context,
                pc,
                gimli::DebugFrame::cie_from_offset,
            );
            let &gimli::CfaRule::RegisterAndOffset { register, offset } = row.unwrap().cfa() else {
                panic!()
            };
            (register.0, offset)
        };
        assert_eq!(
            run.optimized.unwind.iter().map(cfa).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn many_functions_and_deep_inlining_verify() {
    const DEPTH: u32 = 60;
    let mut run = Run::new(Isa::X86_64);
    run.functions[0].name = "nul\0".into();
    let mut deep = run.optimized.clone();
    deep.frames.truncate(1);
    deep.frames.extend((0..DEPTH).map(|caller| InlineFrame {
        function: function_id(1),
        call: Some(origin(caller, Some(1))),
    }));
    deep.positions = (0..deep.size)
        .map(|at| {
            (
                CodeOffset(at),
                origin(DEPTH - at * 7 % (DEPTH + 1), Some(at % 2)),
            )
        })
        .collect();
    let bare = CodeRecord {
        positions: Vec::new(),
        ..run.baseline.clone()
    };
    let copy = |(index, code): (u64, &CodeRecord)| CodeRecord {
        address: deep.address + 64 * index,
        ..code.clone()
    };
    let codes: Vec<_> = (0..300)
        .zip([&deep, &bare, &run.optimized].into_iter().cycle())
        .map(copy)
        .collect();
    let file = elf(&run.catalog(), &codes).unwrap();
    assert_eq!(frames(&file, codes[297].address).len(), DEPTH as usize + 1);
    verify(&file);
    verify(&elf(&Catalog::default(), &codes[..3]).unwrap());
}

#[test]
fn later_code_replaces_what_was_at_its_address() {
    let mut run = Run::new(Isa::X86_64);
    run.optimized.address = run.baseline.address + 8;
    let file = file_of(&run);
    assert!(frames(&file, run.baseline.address).is_empty());
    assert_eq!(frames(&file, guard_pc(&mut run)).len(), 2);
    verify(&file);
}

#[test]
fn what_cannot_be_written_is_an_error() {
    let [arm, x86] = ISAS.map(Run::new);
    let error = |codes: &[&CodeRecord]| elf(&arm.catalog(), codes.iter().copied()).unwrap_err();
    assert!(matches!(error(&[]), ElfError::NoCode));
    assert!(matches!(
        error(&[&arm.stubs, &x86.baseline]),
        ElfError::MixedIsas
    ));
    assert!(matches!(
        error(&[&CodeRecord {
            bytes: Vec::new(),
            ..arm.stubs.clone()
        }]),
        ElfError::NoInstructions
    ));
}

#[test]
fn code_that_lies_far_apart_gets_sections_of_its_own() {
    let mut run = Run::new(Isa::X86_64);
    run.stubs.address = 0x1000;
    let file = file_of(&run);
    let parsed = object::File::parse(&*file).unwrap();
    let texts = parsed.sections().filter(|it| it.name() == Ok(".text"));
    let addresses: Vec<_> = texts.map(|it| it.address()).collect();
    assert_eq!(addresses, [0x1000, run.baseline.address]);
    assert_eq!(frames(&file, guard_pc(&mut run)).len(), 2);
    verify(&file);
}
