//! The stack that a callee owns besides its arguments. The spy overwrites it, as a real callee may.

use std::ops::Range;

use super::test_vector::poison;
use crate::executor::Address;
use crate::model::FunctionAbi;
use crate::targets::Arch;

/// The size of the spy's frame below the caller's stack pointer. It exceeds every target's red zone.
const FRAME_BYTES: i32 = 512;

/// The destination and the contents of each write. `salt` selects the poison.
pub fn list_stack_overwrites(arch: &Arch, abi: &FunctionAbi, salt: usize) -> Vec<(Address, Vec<u8>)> {
    let mut ranges = vec![Range { start: -FRAME_BYTES, end: 0 }];
    ranges.extend(arch.callee_save_slots.iter().map(|&(offset, size)| offset..offset + size));
    if arch.linkage_area_size > 0 {
        // The parameter area. A caller may use the padding of the last slot.
        let end = abi.arguments_end(arch).unwrap_or(abi.stack_bytes);
        ranges.push(arch.linkage_area_size as i32..end as i32);
    }
    ranges.retain(|range| !range.is_empty());
    ranges.into_iter().map(|range| (Address::Stack(range.start), poison(range.len(), salt))).collect()
}
