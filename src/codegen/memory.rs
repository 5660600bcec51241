//! The fixed addresses that generated code, the harness and the checks agree on.
//!
//! Generated code holds no values and no symbols. It reads each field from a slot of `INPUT`,
//! and stores each field that it receives at the same offset in `OUTPUT`.

/// The largest page size of any host.
pub const PAGE: u32 = 0x1_0000;

/// Where the callee's image is linked, and the caller's if another compiler built it.
pub const IMAGES: [u32; 2] = [0x2000_0000, 0x2800_0000];

/// All data lies in the arena.
pub const ARENA_START: u32 = 0x3000_0000;
pub const ARENA_END: u32 = 0x3f00_0000;

pub const REGS_HARNESS: u32 = ARENA_START;
pub const REGS_CALL_ENTRY: u32 = ARENA_START + 0x800;
pub const REGS_CALL_EXIT: u32 = ARENA_START + 0x1000;
pub const REGS_SPY_ENTRY: u32 = ARENA_START + 0x1800;
pub const REGS_SPY_EXIT: u32 = ARENA_START + 0x2000;
pub const ENTER_TARGET: u32 = ARENA_START + 0x2800;
pub const SPY_PLAN: u32 = ARENA_START + 0x3000;
// The thread pointer of `targets::arch::control` is at `ARENA_START + 0x1_0000`.
pub const INPUT: u32 = 0x3010_0000;
pub const OUTPUT: u32 = 0x3100_0000;
/// The register frame of a modelled virtual machine, and the boxes that its thunk allocates, one page for each.
pub const PARROT_FRAME: u32 = ARENA_START + 0x2_0000;
pub const PARROT_HEAP: u32 = ARENA_START + 0x3_0000;
/// Memory for the spy's copies and for observation.
pub const SCRATCH: u32 = 0x3200_0000;
pub const SCRATCH_END: u32 = 0x3300_0000;

/// The indirect results of a tail call, which must outlive the frame of the function that makes it.
pub const TAIL_RESULT: u32 = SCRATCH + (8 << 20);

pub const STACK_START: u32 = 0x3310_0000;
/// The stack pointer at a call that the model makes, unless the call tests the minimum alignment.
pub const STACK_POINTER: u32 = 0x3480_0000;
pub const STACK_END: u32 = 0x3500_0000;

/// The start of the guarded pages. An unmapped page follows each.
const GUARDED: u32 = 0x3600_0000;

pub fn guarded_page(index: usize) -> u32 {
    GUARDED + 2 * PAGE * index as u32
}

/// The address of an object of `size` bytes at the end of the guarded page `index`.
pub fn guarded(index: usize, size: u32) -> u32 {
    guarded_page(index) + PAGE - size
}

/// The index of the guarded page that precedes `address`, if that is in a guard page.
pub fn find_overrun_page(address: u32) -> Option<usize> {
    let page = address.checked_sub(GUARDED)? / PAGE;
    (page % 2 == 1).then_some(page as usize / 2)
}

/// The offsets in `INPUT` and `OUTPUT` that precede those of the fields.
pub mod slot {
    /// The function that a caller calls.
    pub const CALLEE: u32 = 0;
    /// The ordinary function that an async one calls.
    pub const ORDINARY: u32 = 8;
    /// The function that is tail-called.
    pub const TAIL: u32 = 16;
    /// Two functions, eight bytes apart: the one that ends a chain of tail calls, and the one that continues it.
    pub const NEXT: u32 = 24;
    /// One byte: which tail call to make.
    pub const BRANCH: u32 = 40;
    /// One byte: whether to throw.
    pub const THROW: u32 = 41;
    /// Four bytes: the remaining iterations of a chain.
    pub const CHAIN_ITERATIONS: u32 = 44;
    /// Two 8-byte values that a caller keeps across its call.
    pub const LIVE: u32 = 48;
    pub const FIRST_FIELD: u32 = 64;

    /// In `OUTPUT`: the caller's stack pointer before its call. `SP_AFTER` is that after it.
    pub const SP_BEFORE: u32 = 0;
    pub const SP_AFTER: u32 = 8;
    /// In `OUTPUT`, one byte: which of those two is measured next.
    pub const ITERATION: u32 = 16;
}
