//! Names addresses in this process's executable and libraries, from their ELF symbol tables.
//!
//! A file is read at its first address, and then only its symbol table and the names asked for. For a stripped
//! file that is the table of its debug symbols, if they are installed.

use hotstep_trace::Symbol;
use object::{
    Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, ReadCache, SymbolIndex, SymbolKind,
};
use std::cell::OnceCell;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

struct Module {
    path: PathBuf,
    /// What the loader added to the file's addresses.
    bias: u64,
    segments: Vec<Range<u64>>,
    table: OnceCell<Option<Table>>,
}

/// The functions of one ELF file.
pub(crate) struct Table {
    file: ReadCache<File>,
    /// The start, size and index of each function, by start.
    functions: Vec<(u64, u64, SymbolIndex)>,
    /// The offset and size of each in the file, and its address.
    segments: Vec<((u64, u64), u64)>,
}

type Elf<'a> = object::read::elf::ElfFile64<'a, object::Endianness, &'a ReadCache<File>>;

fn open(path: &Path) -> Option<ReadCache<File>> {
    Some(ReadCache::new(
        path.is_file().then(|| File::open(path).ok())??,
    ))
}

/// The file that a distribution keeps a stripped one's symbols in.
fn debug_file(elf: &Elf) -> Option<ReadCache<File>> {
    let (first, rest) = elf.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    let file = open(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").as_ref())?;
    let has_table = Elf::parse(&file).ok()?.symbol_table().is_some();
    has_table.then_some(file)
}

impl Table {
    pub fn read(path: &Path) -> Option<Table> {
        let file = open(path)?;
        let elf = Elf::parse(&file).ok()?;
        let segments = elf
            .segments()
            .map(|it| (it.file_range(), it.address()))
            .collect();
        let separate = elf.symbol_table().is_none().then(|| debug_file(&elf));
        let file = separate.flatten().unwrap_or(file);
        let elf = Elf::parse(&file).ok()?;
        let symbols = elf.symbol_table().or(elf.dynamic_symbol_table())?.symbols();
        let mut functions: Vec<_> = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
            .map(|symbol| (symbol.address(), symbol.size(), symbol.index()))
            .collect();
        functions.sort_unstable_by_key(|&(start, ..)| start);
        Some(Table {
            file,
            functions,
            segments,
        })
    }

    /// The function around a byte of the file.
    pub fn find_by_offset(&self, offset: u64) -> Option<Symbol> {
        self.segments.iter().find_map(|&((start, size), address)| {
            let inside = offset.checked_sub(start).filter(|&inside| inside < size)?;
            self.find(address.wrapping_add(inside))
        })
    }

    fn find(&self, address: u64) -> Option<Symbol> {
        let after = self
            .functions
            .partition_point(|&(start, ..)| start <= address);
        let &(start, size, index) = self.functions[..after]
            .last()
            .filter(|f| address - f.0 < f.1)?;
        let elf = Elf::parse(&self.file).ok()?;
        let symbol = elf
            .symbol_table()
            .or(elf.dynamic_symbol_table())?
            .symbol_by_index(index)
            .ok()?;
        // A version may follow, as in `memcpy@@GLIBC_2.14`.
        let name = symbol.name().ok()?.split('@').next()?;
        let name = addr2line::demangle_auto(name.into(), None).into_owned();
        Some(Symbol {
            address: start,
            size,
            name,
        })
    }
}

pub(crate) struct Symbols {
    modules: Vec<Module>,
}

impl Symbols {
    pub fn of_this_process() -> Symbols {
        unsafe extern "C" fn add(
            info: *mut libc::dl_phdr_info,
            _: usize,
            list: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader passes a valid description, with a C string and `dlpi_phnum`
            // program headers; `list` is the vector below, which nothing else borrows meanwhile.
            let (modules, bias, name, headers) = unsafe {
                let info = &*info;
                let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
                let name = CStr::from_ptr(info.dlpi_name).to_bytes();
                (
                    &mut *list.cast::<Vec<Module>>(),
                    info.dlpi_addr,
                    name,
                    headers,
                )
            };
            let segments = headers
                .iter()
                .filter(|header| header.p_type == libc::PT_LOAD);
            let path = match name {
                [] => std::env::current_exe().unwrap_or_default(),
                _ => OsStr::from_bytes(name).into(),
            };
            let segments = segments
                .map(|load| load.p_vaddr..load.p_vaddr + load.p_memsz)
                .collect();
            modules.push(Module {
                path,
                bias,
                segments,
                table: OnceCell::new(),
            });
            0
        }
        let mut modules = Vec::<Module>::new();
        // SAFETY: `add` expects this vector, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut modules).cast()) };
        Symbols { modules }
    }

    /// The function around `pc`. An address that has no symbol is named after its file.
    pub fn find(&self, pc: u64) -> Option<Symbol> {
        let (module, address) = self.modules.iter().find_map(|module| {
            let address = pc.checked_sub(module.bias)?;
            module
                .segments
                .iter()
                .any(|range| range.contains(&address))
                .then_some((module, address))
        })?;
        let table = module.table.get_or_init(|| Table::read(&module.path));
        Some(match table.as_ref().and_then(|table| table.find(address)) {
            Some(symbol) => Symbol {
                address: symbol.address + module.bias,
                ..symbol
            },
            None => {
                let name = format!("[{}]", module.path.file_name()?.to_string_lossy());
                Symbol {
                    address: pc,
                    size: 1,
                    name,
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_of_this_executable_is_named() {
        let address = Symbols::of_this_process as fn() -> Symbols as usize as u64;
        let symbols = Symbols::of_this_process();
        let symbol = symbols.find(address + 4).unwrap();
        assert!(symbol.name.contains("Symbols") && symbol.name.ends_with("::of_this_process"));
        assert_eq!(symbol.address, address);
        assert_eq!(symbols.find(8), None);
    }
}
