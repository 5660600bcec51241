//! Dispatches `explain` to the modelled caller that a call, type or declaration belongs to.

use super::{beef, parrot};
use crate::model::{Model, Unsupported};
use crate::schema::explanation::{CallExplanation, LayoutExplanation};
use crate::signature::{CallSpec, Convention, Type};

pub use beef::explain::{explain_link_name, parse_declaration};

/// Explains `call`. `explain_native` explains it in terms of the target's registers and stack.
pub fn explain_call(
    call: &CallSpec,
    model: &Model,
    explain_native: impl FnOnce() -> Result<CallExplanation, Unsupported>,
) -> Result<CallExplanation, Unsupported> {
    if call.convention.is_parrot() {
        parrot::explain::explain_call(call, model)
    } else if call.convention.is_beef() {
        explain_native().map(beef::explain::add_model_note)
    } else {
        explain_native()
    }
}

/// Returns the layout of `ty` and its differences from C's, or `None` if `ty` belongs to no modelled caller.
pub fn explain_layout(ty: &Type, model: &Model, field_names: &[String]) -> Option<(LayoutExplanation, Vec<String>)> {
    ty.any(&mut Type::is_beef_record).then(|| beef::explain::explain_layout(ty, model, field_names))
}

/// Whether `convention` uses native locations, which `--observed` can compare with a compiler's.
pub fn is_observable(convention: Convention) -> bool {
    !convention.is_parrot()
}
