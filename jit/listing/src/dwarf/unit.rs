//! The compilation unit of one piece of code: its line table, its function, and the tree of what was inlined.

use std::collections::{HashMap, HashSet};

use gimli::write::{
    Address, AttributeValue, Expression, FileId, LineProgram, LineString, Location, LocationList,
    Range, RangeList, StringTable, Unit, UnitEntryId,
};
use gimli::*;
use hotstep_bytecode::{BytecodeOffset, FunctionId, LineColumn};
use hotstep_records::{CodeOffset, CodeRecord, InlineId};

use super::ENCODING;
use super::locations::{Locations, RECEIVER, extend};
use super::values::Types;
use crate::text::escaped;
use crate::{Catalog, ranges, routines};

type CodeRange = std::ops::Range<CodeOffset>;

struct Builder<'a> {
    catalog: &'a Catalog,
    code: &'a CodeRecord,
    strings: &'a mut StringTable,
    unit: Unit,
    /// The entry that names each inlined function, for all its copies.
    abstract_functions: HashMap<FunctionId, UnitEntryId>,
}

pub(super) fn build(catalog: &Catalog, code: &CodeRecord, strings: &mut StringTable) -> Unit {
    let source = code
        .function()
        .and_then(|function| catalog.source(function.source));
    let name = source.map_or_else(|| catalog.code_name(code), |source| file_name(&source.name));
    let lines = match source {
        Some(_) => LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            line_string("."),
            None,
            line_string(&name),
            None,
        ),
        None => LineProgram::none(),
    };
    let unit = Unit::new(ENCODING, lines);
    let root = unit.root();
    let mut builder = Builder {
        catalog,
        code,
        strings,
        unit,
        abstract_functions: HashMap::new(),
    };
    builder.set_text(
        root,
        DW_AT_producer,
        concat!("hotstep ", env!("CARGO_PKG_VERSION")),
    );
    builder.set_text(root, DW_AT_name, &name);
    builder.set_extent(root, &builder.whole());
    match code.function() {
        Some(function) => {
            builder.add_lines();
            builder.add_frames(function);
        }
        None => {
            for (range, name) in routines(catalog, code) {
                let stub = builder.unit.add(root, DW_TAG_subprogram);
                builder.set_text(stub, DW_AT_name, &name);
                builder.set_extent(stub, &range);
            }
        }
    }
    builder.unit
}

fn file_name(name: &str) -> String {
    escaped(if name.is_empty() { "<unnamed>" } else { name })
}

fn line_string(text: &str) -> LineString {
    LineString::String(text.into())
}

impl<'a> Builder<'a> {
    fn whole(&self) -> CodeRange {
        CodeOffset(0)..CodeOffset(self.code.size)
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(attribute, value);
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        let text = self.strings.add(escaped(text));
        self.set(entry, attribute, AttributeValue::StringRef(text));
    }

    fn set_extent(&mut self, entry: UnitEntryId, range: &CodeRange) {
        let start = Address::Constant(self.code.address + u64::from(range.start.0));
        self.set(entry, DW_AT_low_pc, AttributeValue::Address(start));
        self.set(
            entry,
            DW_AT_high_pc,
            AttributeValue::Udata((range.end.0 - range.start.0).into()),
        );
    }

    fn position(
        &mut self,
        function: FunctionId,
        offset: Option<BytecodeOffset>,
    ) -> Option<(FileId, LineColumn)> {
        let lines = &mut self.unit.line_program;
        let site = self
            .catalog
            .site(function, offset)
            .filter(|_| !lines.is_none())?;
        let file = lines.add_file(
            line_string(&file_name(&site.source.name)),
            lines.default_directory(),
            None,
        );
        Some((file, site.line_column()))
    }

    fn set_position(
        &mut self,
        entry: UnitEntryId,
        attributes: [DwAt; 3],
        function: FunctionId,
        offset: Option<BytecodeOffset>,
    ) {
        if let Some((file, LineColumn { line, column })) = self.position(function, offset) {
            self.set(entry, attributes[0], AttributeValue::FileIndex(Some(file)));
            self.set(entry, attributes[1], AttributeValue::Udata(line.into()));
            self.set(entry, attributes[2], AttributeValue::Udata(column.into()));
        }
    }

    fn add_lines(&mut self) {
        let code = self.code;
        let mut in_prologue = true;
        for (range, origin) in ranges(&code.positions, code.size) {
            let innermost = code.inline_stack(*origin).next();
            let Some((file, at)) =
                innermost.and_then(|(function, offset)| self.position(function, offset))
            else {
                continue;
            };
            let lines = &mut self.unit.line_program;
            if !lines.in_sequence() {
                lines.begin_sequence(Some(Address::Constant(code.address)));
            }
            let row = lines.row();
            row.address_offset = range.start.0.into();
            (row.file, row.line, row.column) = (file, at.line.into(), at.column.into());
            row.prologue_end = in_prologue && origin.offset.is_some();
            in_prologue &= origin.offset.is_none();
            lines.generate_row();
        }
        if self.unit.line_program.in_sequence() {
            self.unit.line_program.end_sequence(code.size.into());
        }
    }

    fn add_function(&mut self, function: FunctionId) -> UnitEntryId {
        let entry = self.unit.add(self.unit.root(), DW_TAG_subprogram);
        let name = self.catalog.function_name(function);
        self.set_text(entry, DW_AT_name, &name);
        // Without this, binutils names an inlined function after the symbol that it lies in.
        self.set_text(entry, DW_AT_linkage_name, &name);
        self.set_position(
            entry,
            [DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column],
            function,
            None,
        );
        entry
    }

    fn abstract_function(&mut self, function: FunctionId) -> UnitEntryId {
        if let Some(&entry) = self.abstract_functions.get(&function) {
            return entry;
        }
        let entry = self.add_function(function);
        self.set(entry, DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
        self.abstract_functions.insert(function, entry);
        entry
    }

    /// For each frame, the code that belongs to it or to something inlined into it.
    fn frame_extents(&self) -> Vec<Vec<(CodeRange, ())>> {
        let code = self.code;
        let mut extents = vec![Vec::new(); code.frames.len()];
        for (range, origin) in ranges(&code.positions, code.size) {
            let caller = |frame: &InlineId| {
                Some(code.frames[frame.0 as usize].call?.frame).filter(|caller| caller < frame)
            };
            for frame in std::iter::successors(Some(origin.frame), caller) {
                extend(&mut extents[frame.0 as usize], range.clone(), ());
            }
        }
        extents
    }

    fn add_frames(&mut self, function: FunctionId) {
        let code = self.code;
        let types = Types::add_to(&mut self.unit);
        let mut locations = Locations::of(self.catalog, code);
        let outermost = self.add_function(function);
        self.set_extent(outermost, &self.whole());
        let mut frame_base = Expression::new();
        frame_base.op(DW_OP_call_frame_cfa);
        self.set(
            outermost,
            DW_AT_frame_base,
            AttributeValue::Exprloc(frame_base),
        );
        self.add_variables(outermost, InlineId::ROOT, types, &mut locations);

        let mut entries = HashMap::from([(InlineId::ROOT, outermost)]);
        for ((id, frame), extent) in (0..)
            .map(InlineId)
            .zip(&code.frames)
            .zip(self.frame_extents())
        {
            // A copy that was optimized away has no code, and so no entry.
            let Some(call) = frame.call.filter(|_| !extent.is_empty()) else {
                continue;
            };
            let Some(&caller) = entries.get(&call.frame) else {
                continue;
            };
            let entry = self.unit.add(caller, DW_TAG_inlined_subroutine);
            entries.insert(id, entry);
            let origin = self.abstract_function(frame.function);
            self.set(
                entry,
                DW_AT_abstract_origin,
                AttributeValue::UnitRef(origin),
            );
            let pairs = extent.iter().map(|(range, ())| Range::OffsetPair {
                begin: range.start.0.into(),
                end: range.end.0.into(),
            });
            let list = self.unit.ranges.add(RangeList(pairs.collect()));
            self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
            let calling = code.frames[call.frame.0 as usize].function;
            self.set_position(
                entry,
                [DW_AT_call_file, DW_AT_call_line, DW_AT_call_column],
                calling,
                call.offset,
            );
            self.add_variables(entry, id, types, &mut locations);
        }
    }

    fn add_variables(
        &mut self,
        parent: UnitEntryId,
        frame: InlineId,
        types: Types,
        locations: &mut Locations<'a>,
    ) {
        let Some(function) = self
            .catalog
            .function(self.code.frames[frame.0 as usize].function)
        else {
            return;
        };
        let mut variables: Vec<_> = function.variables.iter().collect();
        variables.sort_by_key(|variable| (!variable.is_parameter, variable.slot));
        let variables = variables
            .into_iter()
            .map(|variable| (variable.name.as_str(), variable.is_parameter));
        let mut seen = HashSet::new();
        for (name, is_parameter) in variables
            .chain([(RECEIVER, false)])
            .filter(|&(name, _)| seen.insert(name))
        {
            let entry = self.unit.add(
                parent,
                if is_parameter {
                    DW_TAG_formal_parameter
                } else {
                    DW_TAG_variable
                },
            );
            self.set_text(entry, DW_AT_name, name);
            self.set(entry, DW_AT_type, AttributeValue::UnitRef(types.value));
            let list: Vec<_> = (locations.take(frame, name).into_iter())
                .map(|(range, location)| Location::OffsetPair {
                    begin: range.start.0.into(),
                    end: range.end.0.into(),
                    data: types.expression(self.code, location),
                })
                .collect();
            if !list.is_empty() {
                let list = self.unit.locations.add(LocationList(list));
                self.set(entry, DW_AT_location, AttributeValue::LocationListRef(list));
            }
        }
    }
}
