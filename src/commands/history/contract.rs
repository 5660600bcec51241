//! The differences in callee-saved registers and stack alignment that can lose a value.

use itertools::Itertools;

use super::facts::FactChange;
use crate::check::contract::Contract;

/// RISC-V's global pointer and thread pointer. No compiled code writes them, so it does not matter whether a callee
/// restores them after inline assembly does.
const UNALLOCATABLE_REGISTERS: [&str; 2] = ["gp", "tp"];

fn get_saved_bytes(contract: &Contract, register: &str) -> usize {
    contract.callee_saved.get(register).copied().unwrap_or(0)
}

/// A register allocator need not use every register that it may, so a caller is taken to rely on each register that
/// its own compiler's callees restore, unless it was observed to avoid that register.
fn get_relied_bytes(contract: &Contract, register: &str) -> usize {
    if contract.assumed_clobbered.iter().any(|name| name == register) {
        return 0;
    }
    get_saved_bytes(contract, register).max(contract.live_across_call.get(register).copied().unwrap_or(0))
}

fn describe_register(contract: &Contract, register: &str) -> String {
    match (get_saved_bytes(contract, register), get_relied_bytes(contract, register)) {
        (0, 0) => format!("{register} is caller-saved"),
        (saved, relied) if saved == relied => format!("{register} is callee-saved ({saved} bytes)"),
        (saved, relied) => format!("callers rely on {relied} bytes of {register}, and callees restore {saved}"),
    }
}

/// What `old` fails to provide to itself is no change.
pub fn diff_contracts(old: &Contract, new: &Contract) -> Vec<FactChange> {
    let is_break =
        |is_lost: &dyn Fn(&Contract, &Contract) -> bool| !is_lost(old, old) && (is_lost(old, new) || is_lost(new, old));
    let registers = [old, new].map(|contract| contract.callee_saved.keys().chain(contract.live_across_call.keys()));
    let registers = registers.into_iter().flatten().filter(|name| !UNALLOCATABLE_REGISTERS.contains(&name.as_str()));
    let broken = registers.unique().filter(|register| {
        is_break(&|caller, callee| {
            !callee.unprobed_registers.contains(register)
                && get_relied_bytes(caller, register) > get_saved_bytes(callee, register)
        })
    });
    let mut changes = broken.map(|name| (describe_register(old, name), describe_register(new, name))).collect_vec();
    if is_break(&|caller, callee| caller.stack_alignment_provided < callee.stack_alignment_assumed) {
        let describe = |contract: &Contract| {
            let (provided, assumed) = (contract.stack_alignment_provided, contract.stack_alignment_assumed);
            format!("stack alignment: callers provide {provided} bytes, callees assume {assumed}")
        };
        changes.push((describe(old), describe(new)));
    }
    changes
}
