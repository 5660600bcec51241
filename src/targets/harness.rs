//! Assembles the sources in `harness-c` for an architecture.

use super::{Arch, DUMP_LINK, DUMP_SP};

static HARNESS_FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/harness-c");

/// A translation unit that includes no other file.
pub struct HarnessSource {
    pub file_name: &'static str,
    pub text: String,
}

fn find_file(path: &str) -> Option<&'static str> {
    HARNESS_FILES.get_file(path)?.contents_utf8()
}

fn get_file(path: &str) -> &'static str {
    find_file(path).unwrap_or_else(|| panic!("harness-c/{path} is not embedded"))
}

impl Arch {
    /// The sources of the harness executable. The caller defines the addresses of the memory map.
    pub fn list_harness_sources(&'static self) -> [HarnessSource; 2] {
        let trampoline = get_file(&format!("{}/trampoline.S", self.harness_directory));
        let offset_macros = format!("#define DUMP_SP {DUMP_SP}\n#define DUMP_LINK {DUMP_LINK}\n");
        [
            HarnessSource { file_name: "trampoline.S", text: self.generate_offset_symbols() + trampoline },
            HarnessSource { file_name: "harness.c", text: offset_macros + &self.generate_c_text("harness.c") },
        ]
    }

    /// The runtime functions that compilers call implicitly, such as `memcpy`.
    pub fn generate_support_source(&self) -> HarnessSource {
        HarnessSource { file_name: "support.c", text: self.generate_c_text("support.c") }
    }

    /// The entry point of a reproducer.
    pub fn generate_startup_source(&self) -> HarnessSource {
        HarnessSource { file_name: "start.c", text: self.generate_c_text("start.c") }
    }

    /// Concatenates `arch.h`, the portable `file_name`, and the architecture's `file_name` if it exists.
    fn generate_c_text(&self, file_name: &str) -> String {
        let mut parts = vec![get_file(&format!("{}/arch.h", self.harness_directory)), get_file(file_name)];
        parts.extend(find_file(&format!("{}/{file_name}", self.harness_directory)));
        parts.join("\n")
    }

    /// Defines the assembler symbol `DUMP_<name>` for each slot of a register dump.
    fn generate_offset_symbols(&'static self) -> String {
        let mut slots = vec![("SP", DUMP_SP), ("LINK", DUMP_LINK)];
        slots.extend(self.fxsave.map(|offset| ("FXSAVE", offset)));
        slots.extend(self.extra_dump_slots);
        slots.extend(self.control_registers.iter().map(|register| (register.name, register.offset)));
        slots.extend(self.registers().iter().map(|register| (register.name.as_str(), register.offset)));
        slots.iter().map(|(name, offset)| format!(".set DUMP_{name}, {offset}\n")).collect()
    }
}
