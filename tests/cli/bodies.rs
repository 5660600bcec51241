//! Failures that occur only in a body other than the plain one.

use crate::support::*;

const RUN: &str = "run -t x86_64-linux-gnu -c c --opt 2 -s '(i8, f32) -> i16'";

#[test]
fn a_direction_flag_that_is_set_only_beside_alloca_fails() {
    run_with_mutated_source(r#"/__builtin_alloca/a __asm__ volatile("std");"#, RUN)
        .assert_exit_code(1)
        .assert_output_contains("in the body `alloca` of `() -> isize`");
}

#[test]
fn a_lost_live_value_fails() {
    run_with_mutated_source(r"s/= \(kept[0-9]*\);/= -\1;/", RUN)
        .assert_exit_code(1)
        .assert_output_contains("a value that the callee kept across a call was lost, in the body `register-pressure`");
}

#[test]
fn a_wrong_stack_argument_of_a_sibling_call_fails() {
    run_with_mutated_source(r"/return sibling_/s/+ 13)/+ 14)/", RUN)
        .assert_exit_code(1)
        .assert_output_contains("in the body `growing-sibling-call`");
}

#[test]
fn a_failure_that_needs_a_body_has_no_reproducer() {
    let sandbox = Sandbox::new();
    let selection = "--cc clang-22 -t aarch64-linux-gnu -c swiftasynccall --opt 2 -s '(i64 * 10)'";
    sandbox
        .run_abi_check(&format!("run {selection}"))
        .assert_exit_code(1)
        .assert_output_contains("the callee popped 0 bytes, the convention says 16, in the body `sibling-call`")
        .assert_output_contains("async-sibling-call-no-pop");
    sandbox
        .run_abi_check(&format!("repro {selection} --out reproducer"))
        .assert_exit_code(2)
        .assert_output_contains("no reproducer for a failure that needs the body `sibling-call`");
}
