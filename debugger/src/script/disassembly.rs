//! A frame's machine code. Listings are kept, since a screen asks for one at every step and a large one takes 20 ms.

use std::collections::VecDeque;

use hotstep_engine::Inspector;
use hotstep_listing::{Catalog, Detail, Line, LineKind};
use hotstep_messages::{CodeLine, CodeLineKind, Reply};
use hotstep_records::{CodeId, CodeRecord};

use super::describe;

const KEPT_LISTINGS: usize = 16;

/// The one used last is first.
#[derive(Default)]
pub struct Listings(VecDeque<(CodeId, Vec<Line>)>);

impl Listings {
    fn lines(
        &mut self,
        catalog: &Catalog,
        inspector: Option<&Inspector>,
        code: &CodeRecord,
    ) -> &[Line] {
        let known = self.0.iter().position(|(id, _)| *id == code.id);
        let listing = known.and_then(|index| self.0.remove(index));
        self.0.push_front(listing.unwrap_or_else(|| {
            let commented = inspector.and_then(|it| it.with_comments(code.id));
            (
                code.id,
                hotstep_listing::lines(catalog, commented.as_ref().unwrap_or(code), Detail::Full),
            )
        }));
        self.0.truncate(KEPT_LISTINGS);
        &self.0[0].1
    }

    pub fn instruction(
        &mut self,
        catalog: &Catalog,
        inspector: &Inspector,
        code: &CodeRecord,
        pc: u64,
    ) -> Option<CodeLine> {
        match self.disassemble(catalog, Some(inspector), code, pc, Some(0)) {
            Reply::Disasm { mut lines, .. } => lines.pop(),
            _ => None,
        }
    }

    /// With `around`, only so many lines on each side of the pc, and none of those that would fill a pane.
    pub fn disassemble(
        &mut self,
        catalog: &Catalog,
        inspector: Option<&Inspector>,
        code: &CodeRecord,
        pc: u64,
        around: Option<usize>,
    ) -> Reply {
        let all = self.lines(catalog, inspector, code);
        let address = |line: &Line| code.address + u64::from(line.at.0);
        // An instruction is the last of the lines at its address.
        let (up_to_pc, after) = all.split_at(all.partition_point(|line| address(line) <= pc));
        let is_shown = |line: &&Line| {
            around.is_none()
                || !matches!(
                    line.kind,
                    LineKind::Expression | LineKind::FrameState | LineKind::Safepoint
                )
        };
        let around = around.unwrap_or(all.len());
        let mut shown: Vec<_> = up_to_pc
            .iter()
            .rev()
            .filter(is_shown)
            .take(around.saturating_add(1))
            .collect();
        shown.reverse();
        shown.extend(after.iter().filter(is_shown).take(around));
        let lines = shown.into_iter().map(|line| {
            let address = (line.kind == LineKind::Instruction).then(|| address(line));
            CodeLine {
                kind: match line.kind {
                    LineKind::Instruction => CodeLineKind::Instruction,
                    LineKind::Source => CodeLineKind::Source,
                    LineKind::Label => CodeLineKind::Label,
                    LineKind::Guard => CodeLineKind::Guard,
                    _ => CodeLineKind::Comment,
                },
                address: address.map(|address| format!("{address:#x}")),
                text: line.text.clone(),
                current: address == Some(pc),
            }
        });
        Reply::Disasm {
            function: code
                .function()
                .map(|id| catalog.function_name(id))
                .unwrap_or_default(),
            tier: describe::tier(code),
            isa: code.isa.name().to_owned(),
            lines: lines.collect(),
        }
    }
}
