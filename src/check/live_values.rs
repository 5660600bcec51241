//! Verifies the values that a body keeps across a call.

use super::{FindingCollector, Wiring};
use crate::codegen::memory::{INPUT, OUTPUT};
use crate::codegen::{FlattenedCall, LiveValues};
use crate::executor::CommandBuffer;
use crate::schema::{CallSide, FindingKind};

/// Returns the number of bytes of `OUTPUT` that an invocation of `call` writes.
pub fn queue_live_values(commands: &mut CommandBuffer, call: &FlattenedCall) -> u32 {
    if !call.body.has_live_values() {
        return call.slot_bytes;
    }
    commands.put(INPUT + call.slot_bytes, &LiveValues::generate_input());
    commands.fill(OUTPUT + call.slot_bytes, LiveValues::TOTAL_BYTES, 0xcd);
    call.slot_bytes + LiveValues::TOTAL_BYTES
}

pub fn verify_live_values(collector: &mut FindingCollector, call: &FlattenedCall, wiring: &Wiring, output: &[u8]) {
    if !call.body.has_live_values() {
        return;
    }
    let input = LiveValues::generate_input();
    let sides =
        [(CallSide::Callee, "callee", wiring.stores_inputs), (CallSide::Caller, "caller", wiring.has_recording_caller)];
    for (side, subject, _) in sides.into_iter().filter(|&(_, _, is_compiled)| is_compiled) {
        let values = LiveValues::new(call, side);
        let word_size = collector.arch.pointer_size as usize;
        let words = values.list_word_slots().into_iter().map(|slot| (slot, word_size));
        let floats = values.list_float_slots().into_iter().map(|slot| (slot, size_of::<f64>()));
        for (slot, size) in words.chain(floats) {
            let expected = &input[(slot - call.slot_bytes) as usize..][..size];
            let received = &output[slot as usize..][..size];
            if expected != received {
                let message = format!("a value that the {subject} kept across a call was lost");
                collector.add(collector.create_finding(FindingKind::Clobber, message).with_bytes(expected, received));
            }
        }
    }
}
