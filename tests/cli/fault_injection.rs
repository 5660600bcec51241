//! Findings provoked by a compiler that miscompiles on purpose.

use crate::support::*;

/// The address of the input buffer in `src/codegen/memory.rs`.
const INPUT: u32 = 0x3010_0000;
/// Where generated code finds the function to call, the one to tail-call, and its first value.
const CALLEE: u32 = INPUT;
const TAIL: u32 = INPUT + 16;
const VALUE: u32 = INPUT + 64;

#[test]
fn a_callee_that_breaks_a_promise_fails() {
    let run = |statement, signature| {
        run_with_mutated_source(&insert_into_callee(statement), &format!("run -t x86_64 --opt 2 -s '{signature}'"))
            .assert_exit_code(1)
    };
    run(r#"__asm__ volatile("xor %ebx, %ebx");"#, "(i32)").assert_output_contains("the callee did not preserve rbx");
    run(r#"__asm__ volatile("ret $8");"#, "()")
        .assert_output_contains("the callee popped 8 bytes, the convention says 0")
        .assert_output_contains("[stack, pair check] callee popped 8 bytes, caller assumed 0");
    run(r#"__asm__ volatile("movb $0, 8(%rsp)");"#, "()")
        .assert_output_contains("the callee wrote into its caller's frame, at stack+0");
    run(r#"__asm__ volatile("fld1");"#, "()").assert_output_contains("left 1 values on the x87 stack");
    run("a0.f4 ^= 1; ((volatile char *)&a0)[40];", "({i64 * 5})")
        .assert_output_contains("arg0: an access ran past the end of its 40 bytes");
    run("a1 = 7;", "(i8, n: i32)").assert_output_contains("n (expected in rsi): value mismatch");
}

#[test]
fn a_context_register_that_is_not_restored_fails() {
    run_with_mutated_source(r#"s/ ::: "x20"//"#, "run -t aarch64 -s '(swift_context)'")
        .assert_exit_code(1)
        .assert_output_contains("the callee did not preserve x20");
}

#[test]
fn a_narrow_integer_that_is_not_extended_fails() {
    run_with_mutated_source(r"/callee_0(/s/i8 a0/i32 a0/; s/((i8)\*/((u8)*/", "run -t x86_64 -c c -s '(i8)'")
        .assert_exit_code(1)
        .assert_output_contains("arg0 in rdi is not sign-extended to 32 bits");
    run_with_mutated_source(r"/callee_0(/s/i8 a0/i32 a0/", "run -t aarch64 -c c -s '(i8)'")
        .assert_exit_code(1)
        .assert_output_contains("relies on upper bits");
}

#[test]
fn an_ordinary_call_in_place_of_a_tail_call_fails() {
    run_with_mutated_source(
        r"s/return \((\*(__typeof__(tail0_0)\)/\1/",
        "run -t aarch64 --opt 0 -s '(i64)' --tail-call '(f64)'",
    )
    .assert_exit_code(1)
    .assert_output_contains("the callee made an ordinary call when tail-calling `(f64)`");
}

/// Replaces a function with assembly, and keeps its C under another name.
fn in_assembly(function: &str, instructions: &str) -> String {
    format!(
        "s/ {function}(\\(.*{{\\)$/ unused(\\1/\n$a __asm__(\".text; .globl {function}; {function}: {instructions}\");"
    )
}

#[test]
fn a_caller_that_breaks_a_promise_fails() {
    let run = |instructions: &str, signature| {
        let edit = in_assembly("caller_0", instructions);
        run_with_mutated_source(&edit, &format!("run -t x86_64 -c c --opt 0 -s '{signature}'")).assert_exit_code(1)
    };
    run(&format!("call *{CALLEE}; ret"), "()")
        .assert_output_contains("the stack pointer is not aligned to 16 bytes at the call");
    run("ret", "()")
        .assert_output_contains("made 0 calls, not one")
        .assert_output_contains("a value that the caller kept across the call was lost");
    run(&format!("xor %eax, %eax; jmp *{CALLEE}"), "(i32, ..., f64)")
        .assert_output_contains("the low byte of rax must be from 1 to 8");
    run(&format!("mov $9, %eax; jmp *{CALLEE}"), "(i32, ..., f64)")
        .assert_output_contains("the low byte of rax must be from 1 to 8");
    run(&format!("mov $8, %edi; jmp *{CALLEE}"), "() -> {i64 * 3}")
        .assert_output_contains("result: the pointer in rdi points to no object");
    run(&format!("lea -256(%rsp), %rdi; jmp *{CALLEE}"), "() -> {i64 * 3}")
        .assert_output_contains("points into the stack frame that");
    run(&format!("mov {VALUE}, %al; movb %al, %dil; jmp *{CALLEE}"), "(u8)")
        .assert_output_contains("is not zero-extended to 32 bits");
}

#[test]
fn a_callee_that_returns_its_result_badly_fails() {
    let run = |target, instructions: &str, signature| {
        let edit = in_assembly("callee_0", instructions) + "\ns/__typeof__(callee_0)/__typeof__(unused)/";
        run_with_mutated_source(&edit, &format!("run -t {target} -c c --opt 0 -s '{signature}'")).assert_exit_code(1)
    };
    run("x86_64", "xor %eax, %eax; ret", "() -> {i64 * 3}")
        .assert_output_contains("the result's address did not come back in rax");
    run("riscv64", &format!("li t0, {VALUE}; lwu t0, 0(t0); fmv.d.x fa0, t0; ret"), "() -> f32")
        .assert_output_contains("is not NaN-boxed");
}

#[test]
fn a_wrong_x87_result_is_shown_as_its_own_type() {
    let edit = r"s/return \*(double\*).*/return -0x1.23456789abcdep0;/";
    let report = run_with_mutated_source(edit, "run -t i686-linux-gnu -c c --opt 0 -s '() -> f64' --format json")
        .assert_exit_code(1)
        .parse_json();
    let finding = as_array(&report["results"][0]["findings"]).iter().find(|finding| finding["check"] == "callee");
    assert_eq!(finding.unwrap()["received"], "de bc 9a 78 56 34 f2 bf");
}

#[test]
fn a_chain_of_tail_calls_that_grows_the_stack_fails() {
    run_with_mutated_source(
        r"s/return \((\*(__typeof__(callee_0)\)/\1/",
        "run -t aarch64 --opt 0 -s '(i64)' --tail-call '(f64)'",
    )
    .assert_exit_code(1)
    .assert_output_contains("a chain of 100000 tail calls moved the stack by");
}

#[test]
fn a_tail_call_that_moves_the_stack_pointer_fails() {
    let edit = in_assembly("dispatcher_0", &format!("sub sp, sp, 32; ldr x9, ={TAIL}; ldr x9, [x9]; br x9; .ltorg"));
    run_with_mutated_source(&edit, "run -t aarch64 --opt 2 -s '()' --tail-call '()' --verbose")
        .assert_exit_code(1)
        .assert_output_contains("the callee left the stack pointer 32 bytes too low when tail-calling `()`")
        .assert_output_contains("the caller's stack pointer is 32 bytes too low");
}

#[test]
fn a_crash_in_a_chain_says_so() {
    run_with_mutated_source(
        "/ trampoline0_0(.*{$/a __builtin_trap();",
        "run -t x86_64 --opt 0 -s '()' --tail-call '()'",
    )
    .assert_exit_code(1)
    .assert_output_contains("in a chain of 2 tail calls through `()`");
}

#[test]
fn only_the_field_that_was_sent_wrong_is_named() {
    let report = run_with_mutated_source("s/a0.f1 = /&~/", "run -t x86_64 --opt 0 -s '({i32, i32})' --format json")
        .assert_exit_code(1)
        .parse_json();
    assert!(as_array(&report["results"][0]["findings"]).iter().all(|finding| finding["field"] == "arg0.1"), "{report}");
}

#[test]
fn a_caller_may_rely_on_getting_the_results_address_back() {
    let run = |index| {
        let call = format!("struct S1 room, r = (*(struct S1 *(**)(void *)){CALLEE})(&room)[{index}];");
        run_with_mutated_source(
            &format!("/struct S1 r = .*callee_0/c {call}"),
            "run -t x86_64 -c c -s '() -> {i64 * 3}'",
        )
    };
    run(0).assert_exit_code(0);
    run(1).assert_exit_code(1);
}
