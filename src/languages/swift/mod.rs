//! Swift, as swiftc compiles it.

mod batch;
mod command;
mod hints;
mod support;

use itertools::Itertools;

pub use hints::describe_swift_layout_difference;

use crate::generate::random::TypeSet;

use super::{CompileCommand, Language, LanguageCapabilities};
use crate::codegen::{EmittedSides, IndexedCall};
use crate::error::Result;
use crate::model::{Model, Unsupported};
use crate::schema::OptLevel;
use crate::signature::{CallSpec, RecordRepr};
use crate::targets::TargetSpec;
use crate::toolchain::Compiler;

pub struct Swift;

impl Language for Swift {
    fn check_support(&self, call: &CallSpec, model: &Model) -> Result<(), Unsupported> {
        support::check_support(call, model)
    }

    fn get_capabilities(&self) -> LanguageCapabilities {
        LanguageCapabilities {
            compiles_c: false,
            type_set: TypeSet::Swift,
            reports_layouts: false,
            copies_aggregates: false,
            measures_stack_pointer: false,
            allocates_tail_padding: false,
            treats_error_as_value: false,
        }
    }

    fn generate_source(&self, calls: &[IndexedCall], sides: EmittedSides, target: &TargetSpec) -> String {
        batch::generate_source(calls, sides, target)
    }

    fn build_compile_command(
        &self,
        _compiler: &Compiler,
        target: &TargetSpec,
        opt: OptLevel,
    ) -> Result<CompileCommand> {
        Ok(CompileCommand {
            arguments: command::list_flags(target, opt)?,
            file_name: "batch.swift",
            quiet_flag: "-suppress-warnings",
            // Type metadata refers to the Swift runtime, and generated code never reads it.
            link_arguments: &["--unresolved-symbols=ignore-all"],
        })
    }

    fn list_hints(&self, call: &CallSpec, model: &Model) -> Vec<String> {
        let c_records =
            call.signature.types().filter(|ty| ty.record().is_some_and(|record| record.repr == RecordRepr::C));
        c_records.filter_map(|ty| describe_swift_layout_difference(ty, model)).collect_vec()
    }

    fn describe_mode(&self, target: &TargetSpec) -> Option<String> {
        Some(format!("({}, -parse-stdlib)", command::spell_triple(target)))
    }
}
