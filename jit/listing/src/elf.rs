//! Code as an ELF file, at the addresses where it ran, with symbols and DWARF.

use std::collections::BTreeMap;
use std::fmt;

use hotstep_records::{CodeRecord, Isa};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use crate::{Catalog, dwarf, routines};

/// Smaller gaps between pieces of code are written too. After a larger one, as between two arenas, a new section begins.
const LARGEST_GAP: u64 = 1 << 20;

#[derive(Debug)]
pub enum ElfError {
    NoCode,
    MixedIsas,
    NoInstructions,
    Dwarf(gimli::write::Error),
    Object(object::write::Error),
}

impl fmt::Display for ElfError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ElfError::NoCode => f.write_str("there is no machine code to write"),
            ElfError::MixedIsas => {
                f.write_str("one ELF file cannot hold code for two instruction sets")
            }
            ElfError::NoInstructions => {
                f.write_str("the code was recorded without its instructions")
            }
            ElfError::Dwarf(error) => write!(f, "cannot write DWARF: {error}"),
            ElfError::Object(error) => write!(f, "cannot write ELF: {error}"),
        }
    }
}

impl std::error::Error for ElfError {}

/// An ELF file that holds `codes`. Where two overlap, because memory was used again, it holds the later one.
pub fn elf<'a>(
    catalog: &Catalog,
    codes: impl IntoIterator<Item = &'a CodeRecord>,
) -> Result<Vec<u8>, ElfError> {
    let codes = surviving(codes);
    let first = codes.first().ok_or(ElfError::NoCode)?;
    if codes.iter().any(|code| code.isa != first.isa) {
        return Err(ElfError::MixedIsas);
    }
    if codes
        .iter()
        .any(|code| code.bytes.len() != code.size as usize)
    {
        return Err(ElfError::NoInstructions);
    }
    let (mut texts, mut symbols) = (Vec::new(), Vec::new());
    for near in codes.chunk_by(|before, after| after.address - end(before) <= LARGEST_GAP) {
        let (address, mut bytes) = (near[0].address, Vec::new());
        for code in near {
            bytes.resize((code.address - address) as usize, 0);
            bytes.extend(&code.bytes);
            symbols.extend(
                routines(catalog, code)
                    .into_iter()
                    .map(|(range, name)| Symbol {
                        name,
                        text: texts.len(),
                        address: code.address + u64::from(range.start.0),
                        size: u64::from(range.end.0 - range.start.0),
                    }),
            );
        }
        texts.push(Text { address, bytes });
    }
    let debug = dwarf::sections(catalog, first.isa, &codes).map_err(ElfError::Dwarf)?;
    let image = Image {
        isa: first.isa,
        texts,
        symbols,
        debug,
    };
    image.write().map_err(ElfError::Object)
}

fn end(code: &CodeRecord) -> u64 {
    code.address + u64::from(code.size)
}

/// In order of address.
fn surviving<'a>(codes: impl IntoIterator<Item = &'a CodeRecord>) -> Vec<&'a CodeRecord> {
    let mut by_address = BTreeMap::<u64, &CodeRecord>::new();
    for code in codes.into_iter().filter(|code| code.size > 0) {
        while let Some((&start, older)) = by_address.range(..end(code)).next_back()
            && end(older) > code.address
        {
            by_address.remove(&start);
        }
        by_address.insert(code.address, code);
    }
    by_address.into_values().collect()
}

struct Symbol {
    name: String,
    /// The index of its text.
    text: usize,
    address: u64,
    size: u64,
}

struct Text {
    address: u64,
    bytes: Vec<u8>,
}

struct Image {
    isa: Isa,
    texts: Vec<Text>,
    symbols: Vec<Symbol>,
    debug: Vec<(&'static str, Vec<u8>)>,
}

impl Image {
    /// The writer wants everything reserved first, and then written in the same order.
    fn write(&self) -> object::write::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        writer.reserve_file_header();
        writer.reserve_program_headers(self.texts.len() as u32);
        writer.reserve_null_section_index();
        let debug = self.debug.iter().map(|(name, bytes)| (*name, bytes));
        let texts = self.texts.iter().map(|text| (".text", &text.bytes));
        let sections: Vec<_> = texts
            .chain(debug)
            .map(|(name, bytes)| {
                let index = writer.reserve_section_index();
                (
                    index,
                    writer.add_section_name(name.as_bytes()),
                    writer.reserve(bytes.len() as u64, 1),
                    bytes,
                )
            })
            .collect();
        writer.reserve_null_symbol_index();
        let names: Vec<_> = (self.symbols.iter())
            .map(|symbol| {
                writer.reserve_symbol_index(Some(sections[symbol.text].0));
                writer.add_string(symbol.name.as_bytes())
            })
            .collect();
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&self.file_header())?;
        writer.write_align_program_headers();
        for (text, &(_, _, offset, _)) in self.texts.iter().zip(&sections) {
            writer.write_program_header(&text.program_header(offset));
        }
        for (.., bytes) in &sections {
            writer.write(bytes);
        }
        writer.write_null_symbol();
        for (symbol, name) in self.symbols.iter().zip(names) {
            writer.write_symbol(&Sym {
                section: Some(sections[symbol.text].0.0),
                st_name: writer.string_offset(Some(name)),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                st_other: Default::default(),
                st_shndx: elf::SHN_UNDEF,
                st_value: symbol.address,
                st_size: symbol.size,
            });
        }
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        for (position, (_, name, offset, bytes)) in sections.into_iter().enumerate() {
            let text = self.texts.get(position);
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: elf::SHT_PROGBITS,
                sh_flags: if text.is_some() {
                    elf::SHF_ALLOC | elf::SHF_EXECINSTR
                } else {
                    Default::default()
                },
                sh_addr: text.map_or(0, |text| text.address),
                sh_offset: offset,
                sh_size: bytes.len() as u64,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: 1,
                sh_entsize: 0,
            });
        }
        // Only the null symbol is local.
        writer.write_symtab_section_header(1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(file)
    }

    fn file_header(&self) -> FileHeader {
        FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine: match self.isa {
                Isa::Aarch64 => elf::EM_AARCH64,
                Isa::X86_64 => elf::EM_X86_64,
            },
            e_entry: 0,
            e_flags: Default::default(),
        }
    }
}

impl Text {
    fn program_header(&self, text_offset: u64) -> ProgramHeader {
        ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: elf::PF_R | elf::PF_X,
            p_offset: text_offset,
            p_vaddr: self.address,
            p_paddr: self.address,
            p_filesz: self.bytes.len() as u64,
            p_memsz: self.bytes.len() as u64,
            p_align: 1,
        }
    }
}
