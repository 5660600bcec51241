//! The values that a body keeps across a call. Each side copies its own from `INPUT` to `OUTPUT`.

use std::ops::Range;

use super::FlattenedCall;
use crate::schema::{Body, CallSide};

/// The distance between the slots of two values. A word uses only the start of its slot.
const SLOT_SIZE: u32 = 8;
/// Exceeds the number of callee-saved registers of one class on every target.
const PRESSURE_COUNT: u32 = 19;

/// The slots of one side's live values, which follow those of the call's fields.
pub struct LiveValues {
    start: u32,
    word_count: u32,
    float_count: u32,
}

impl LiveValues {
    /// The size of the slots of both sides.
    pub const TOTAL_BYTES: u32 = 2 * Self::SIDE_BYTES;
    const SIDE_BYTES: u32 = 2 * PRESSURE_COUNT * SLOT_SIZE;

    pub fn new(call: &FlattenedCall, side: CallSide) -> Self {
        let (word_count, float_count) = match call.body {
            Body::RegisterPressure => (PRESSURE_COUNT, PRESSURE_COUNT),
            body if body.has_live_values() => (3, 2),
            _ => (0, 0),
        };
        let start = call.slot_bytes + if side == CallSide::Caller { Self::SIDE_BYTES } else { 0 };
        Self { start, word_count, float_count }
    }

    pub fn list_word_slots(&self) -> Vec<u32> {
        self.list_slots(0..self.word_count)
    }

    pub fn list_float_slots(&self) -> Vec<u32> {
        self.list_slots(self.word_count..self.word_count + self.float_count)
    }

    fn list_slots(&self, indices: Range<u32>) -> Vec<u32> {
        indices.map(|index| self.start + index * SLOT_SIZE).collect()
    }

    /// The contents of the slots of both sides: distinct words that are normal doubles in either byte order.
    pub fn generate_input() -> Vec<u8> {
        let indices = 0..(Self::TOTAL_BYTES / SLOT_SIZE) as u8;
        indices.flat_map(|index| [0x41, index, !index, 0x17, 0x29, !index, index, 0x42]).collect()
    }
}
