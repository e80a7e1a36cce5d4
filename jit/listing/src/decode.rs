//! Machine code as instructions, for either ISA on any host. Code holds no data, so one linear pass is right.

use hotstep_records::{CodeOffset, CodeRecord, Fpr, Gpr, Isa, Place};
use iced_x86::{Formatter, IntelFormatter, OpKind};
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64;

/// One instruction.
pub struct Decoded {
    pub at: CodeOffset,
    /// Without the last operand, if that is `target`.
    pub text: String,
    /// The address that a pc-relative operand stands for.
    pub target: Option<u64>,
}

/// Where an instruction passes control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// To the next one.
    Onward,
    /// To the next one or to its target.
    Branch,
    Jump,
    Call,
    Return,
}

impl Decoded {
    /// False only if the instruction is sure to leave the place alone. It is one that our assembler emits.
    pub fn may_write(&self, isa: Isa, place: Place) -> bool {
        let (mnemonic, operands) = self.text.split_once(' ').unwrap_or((&self.text, ""));
        let has_hidden_operands = matches!(
            mnemonic,
            "cdq" | "cqo" | "div" | "idiv" | "mul" | "xchg" | "push" | "pop" | "leave"
        );
        if self.passage() == Passage::Call || isa == Isa::X86_64 && has_hidden_operands {
            return true;
        }
        if matches!(
            mnemonic,
            "cmp" | "cmn" | "test" | "tst" | "ucomisd" | "fcmp" | "nop"
        ) {
            return false;
        }
        let is_arm_store = isa == Isa::Aarch64 && mnemonic.starts_with("st");
        let mut written = operands
            .split(", ")
            .take(if mnemonic == "ldp" { 2 } else { 1 });
        match place {
            Place::Stack(_) => is_arm_store || written.any(|it| it.contains('[')),
            _ if is_arm_store || self.passage() != Passage::Onward => false,
            _ => written
                .any(|it| !it.contains('[') && register(isa, it).is_none_or(|it| it == place)),
        }
    }

    pub fn passage(&self) -> Passage {
        match self.text.split(' ').next().unwrap_or_default() {
            "jmp" | "b" | "br" => Passage::Jump,
            "call" | "bl" | "blr" => Passage::Call,
            "ret" => Passage::Return,
            "lea" | "adr" | "adrp" => Passage::Onward,
            _ if self.target.is_some() => Passage::Branch,
            _ => Passage::Onward,
        }
    }
}

/// The register that a name of any width is a part of.
fn register(isa: Isa, name: &str) -> Option<Place> {
    let name = name.split('.').next()?;
    let number = name
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok();
    let legacy = ["a", "c", "d", "b", "sp", "bp", "si", "di"];
    Some(match (isa, number) {
        (Isa::X86_64, Some(number)) if name.starts_with("xmm") => Place::Fpr(Fpr(number)),
        (Isa::X86_64, Some(number)) => Place::Gpr(Gpr(number)),
        (Isa::X86_64, None) => {
            let core = name
                .trim_start_matches(['r', 'e'])
                .trim_end_matches(['x', 'l']);
            Place::Gpr(Gpr(legacy.iter().position(|&it| it == core)? as u8))
        }
        (Isa::Aarch64, number) if name.starts_with(['x', 'w']) => Place::Gpr(Gpr(number?)),
        (Isa::Aarch64, number) => Place::Fpr(Fpr(number?)),
    })
}

const UNKNOWN: &str = "(unknown instruction)";

pub(crate) fn decode(code: &CodeRecord) -> Vec<Decoded> {
    disassemble(code.isa, &code.bytes, code.address)
}

/// The instructions in `bytes`, which start at `address`.
pub fn disassemble(isa: Isa, bytes: &[u8], address: u64) -> Vec<Decoded> {
    match isa {
        Isa::Aarch64 => aarch64(bytes, address),
        Isa::X86_64 => x86_64(bytes, address),
    }
}

fn aarch64(bytes: &[u8], address: u64) -> Vec<Decoded> {
    let decoder = a64::InstDecoder::default();
    let decode = |(at, word): (u32, &[u8])| {
        let instruction = decoder.decode(&mut U8Reader::new(word)).ok();
        let mut text =
            instruction.map_or_else(|| UNKNOWN.to_owned(), |instruction| instruction.to_string());
        let target = instruction
            .iter()
            .flat_map(|instruction| instruction.operands)
            .find_map(|operand| match operand {
                a64::Operand::PCOffset(distance) => Some(
                    address
                        .wrapping_add(at.into())
                        .wrapping_add_signed(distance),
                ),
                _ => None,
            });
        if let Some(relative) = text.find('$') {
            text.truncate(relative);
        }
        Decoded {
            at: CodeOffset(at),
            text,
            target,
        }
    };
    (0..).step_by(4).zip(bytes.chunks(4)).map(decode).collect()
}

fn x86_64(bytes: &[u8], address: u64) -> Vec<Decoded> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    options.set_signed_immediate_operands(true);
    options.set_show_branch_size(false);
    let decode = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        let target = if instruction.is_invalid() {
            text.push_str(UNKNOWN);
            None
        } else {
            formatter.format(&instruction, &mut text);
            if instruction.op0_kind() == OpKind::NearBranch64 {
                Some(instruction.near_branch64())
            } else {
                instruction
                    .is_ip_rel_memory_operand()
                    .then(|| instruction.ip_rel_memory_address())
            }
        };
        if target.is_some() {
            text.truncate(text.rfind(' ').map_or(0, |space| space + 1));
        }
        let at = CodeOffset(instruction.ip().wrapping_sub(address) as u32);
        Decoded { at, text, target }
    };
    let decoder = iced_x86::Decoder::with_ip(64, bytes, address, iced_x86::DecoderOptions::NONE);
    decoder.into_iter().map(decode).collect()
}
