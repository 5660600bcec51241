//! The Parrot VM as a modelled caller. The model fills a register frame, and a compiled thunk makes the native call.

pub mod explain;
mod frame;
mod invocation;
mod thunk;

pub use frame::*;

use crate::check::{CallerModel, Fixture, PendingVerification, TestVector};
use crate::codegen::{CustomCaller, FlattenedCall};
use crate::executor::CommandBuffer;
use crate::model::{FunctionAbi, Model, SignatureLayout, Unsupported};
use crate::schema::CheckSet;
use crate::signature::{Convention, Signature};

pub struct ParrotCaller;

impl CallerModel for ParrotCaller {
    fn list_checks(&self) -> CheckSet {
        CheckSet::PAIR
    }

    fn is_compiled(&self) -> bool {
        false
    }

    fn compute_function_abi(
        &self,
        model: &Model,
        convention: Convention,
        signature: &Signature,
        _layout: &SignatureLayout,
    ) -> Result<Option<FunctionAbi>, Unsupported> {
        signature.types().try_for_each(|ty| model.has_type(ty))?;
        frame(convention, signature).map(|_| None)
    }

    fn generate_custom_caller(&self, call: &FlattenedCall) -> Option<CustomCaller> {
        Some(thunk::generate_thunk(&call.main))
    }

    fn queue_invocations<'a>(
        &self,
        commands: &mut CommandBuffer,
        fixture: &'a Fixture<'a>,
        vectors: &'a [TestVector],
    ) -> Box<dyn PendingVerification + 'a> {
        let call = fixture.call.call;
        let frame = frame(call.convention, &call.signature).expect("`compute_function_abi` has accepted the signature");
        let queue = |vector| invocation::ParrotInvocation::queue(commands, fixture, frame.clone(), vector);
        Box::new(vectors.iter().map(queue).collect::<Vec<_>>())
    }
}
