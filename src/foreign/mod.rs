//! Modelled callers: languages whose side of a call is a model, and not compiled code.

pub mod beef;
pub mod explain;
pub mod parrot;

use crate::cases::{Case, Expect};
use crate::check::{CallerModel, CheckOutcome, NativeCaller, TestEnvironment};
use crate::codegen::FlattenedCall;
use crate::error::Result;
use crate::model::{FunctionAbi, Model, Unsupported};
use crate::schema::{Finding, FindingKind};
use crate::signature::{CallSpec, Convention};

pub fn find_caller_model(convention: Convention) -> &'static dyn CallerModel {
    if convention.is_beef() {
        &beef::BeefCaller
    } else if convention.is_parrot() {
        &parrot::ParrotCaller
    } else {
        &NativeCaller
    }
}

/// The caller's name in reports, if no compiler builds it.
pub fn describe_caller(convention: Convention) -> Option<String> {
    convention.is_beef().then(|| format!("Beef {} (modelled)", beef::COMMIT))
}

/// The outcome of a case that has a declaration in place of a call.
pub fn check_declaration(environment: &TestEnvironment, case: &Case) -> Option<Result<CheckOutcome>> {
    case.declaration.as_ref().map(|function| beef::check_link_name(environment, function))
}

/// What to change in the caller's source so that the call of `case` works.
pub fn suggest_remedy(case: &Case, findings: &[Finding]) -> Option<&'static str> {
    let is_beef_call = case.call.convention.is_beef() && case.declaration.is_none() && case.expect == Expect::Match;
    let only_extension = findings.iter().all(|finding| finding.kind == FindingKind::Extension);
    is_beef_call.then(|| beef::suggest_remedy(&case.call, only_extension))
}

/// `call` as its caller lays it out, with the locations that the caller uses if those are native.
pub fn predict<'a>(
    call: &'a CallSpec,
    model: &Model,
    selection: usize,
) -> (FlattenedCall<'a>, Result<Option<FunctionAbi>, Unsupported>) {
    let caller = find_caller_model(call.convention);
    let own = caller.flatten_with_own_layout(call, model.target, selection);
    let flattened = own.unwrap_or_else(|| FlattenedCall::with_selection(call, model.target, selection));
    let abi = caller.compute_function_abi(model, call.convention, &call.signature, &flattened.main.signature_layout);
    (flattened, abi)
}
