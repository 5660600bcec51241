//! The interface through which a convention's caller takes part in the checks. `foreign` implements it for the
//! languages whose callers are modelled.

use super::invocation_list::InvocationList;
use super::{FindingCollector, Fixture, TestVector};
use crate::codegen::{CustomCaller, FlattenedCall, Naming};
use crate::executor::{CommandBuffer, Responses};
use crate::model::{FunctionAbi, Model, SignatureLayout, Unsupported};
use crate::schema::CheckSet;
use crate::signature::{CallSpec, Convention, Signature};
use crate::targets::TargetSpec;

pub type FindCallerModel = fn(Convention) -> &'static dyn CallerModel;

/// Queued invocations, whose responses are still to be verified.
pub trait PendingVerification {
    fn verify(&self, collector: &mut FindingCollector, responses: &Responses);
}

/// The default methods are those of a caller that is compiled like its callee.
pub trait CallerModel: Sync {
    /// The checks that can run if `compute_function_abi` succeeds.
    fn list_checks(&self) -> CheckSet {
        CheckSet::ALL
    }

    /// Whether a compiled caller exists, so that the pair check needs no prediction.
    fn is_compiled(&self) -> bool {
        true
    }

    /// The caller's layouts of the parameters and the result, if they are not those of the compiled callee.
    fn compute_own_layout(&self, _signature: &Signature, _target: &TargetSpec) -> Option<SignatureLayout> {
        None
    }

    /// The native locations that the caller uses, if it uses any.
    fn compute_function_abi(
        &self,
        model: &Model,
        convention: Convention,
        signature: &Signature,
        layout: &SignatureLayout,
    ) -> Result<Option<FunctionAbi>, Unsupported> {
        model.compute_function_abi_with_layout(convention, signature, layout).map(Some)
    }

    fn generate_custom_caller(&self, _call: &FlattenedCall) -> Option<CustomCaller> {
        None
    }

    fn queue_invocations<'a>(
        &self,
        commands: &mut CommandBuffer,
        fixture: &'a Fixture<'a>,
        vectors: &'a [TestVector],
    ) -> Box<dyn PendingVerification + 'a> {
        Box::new(InvocationList::queue(commands, fixture, vectors))
    }

    /// `call` with the caller's own layouts, if it has any. The buffer offsets are those of the compiled code.
    fn flatten_with_own_layout<'a>(
        &self,
        call: &'a CallSpec,
        target: &TargetSpec,
        selection: usize,
    ) -> Option<FlattenedCall<'a>> {
        let layout = self.compute_own_layout(&call.signature, target)?;
        Some(FlattenedCall::build(call, target, Naming::Numbered, selection, |_| layout.clone()))
    }
}

pub struct NativeCaller;

impl CallerModel for NativeCaller {}
