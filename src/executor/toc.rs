//! The value of r2, the TOC pointer, after a call of the global entry point of an ELFv2 function.

use std::collections::HashMap;

use object::{Architecture, Object, ObjectSymbol, SymbolKind};

/// The position of the local entry point's field in `st_other`.
const LOCAL_ENTRY_SHIFT: u8 = 5;

#[derive(Debug, Clone, Copy)]
pub enum TocRule {
    /// The function has one entry point, and its symbol declares that it preserves r2.
    Preserved,
    /// The global entry point sets r2 to this TOC base, which a caller of the local entry point relies on afterwards.
    Base(u32),
}

/// The rule of each function by address. A function whose symbol declares r2 caller-saved has none.
pub(super) fn read_toc_rules(file: &object::File) -> HashMap<u32, TocRule> {
    let (object::File::Elf64(elf), Architecture::PowerPc64) = (file, file.architecture()) else {
        return HashMap::new();
    };
    let toc_base = elf.symbol_by_name(".TOC.").map(|symbol| symbol.address() as u32);
    let functions = elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let rules = functions.filter_map(|symbol| {
        let rule = match symbol.elf_symbol().st_other.0 >> LOCAL_ENTRY_SHIFT {
            0 => TocRule::Preserved,
            1 => return None,
            _ => TocRule::Base(toc_base?),
        };
        Some((symbol.address() as u32, rule))
    });
    rules.collect()
}
