//! `run` passes what is right, and fails what is wrong for the right reason.

use crate::support::*;

fn run_with_wrapper(flags: &str, arguments: &str) -> CommandOutput {
    let sandbox = Sandbox::new();
    sandbox.wrap_clang(flags);
    sandbox.run_abi_check(arguments)
}

#[test]
fn special_parameters_ignored_on_both_sides_fail() {
    let flags = "-Dswift_context= -Dswift_error_result= -Dswift_indirect_result=";
    run_with_wrapper(flags, "run --case throwing-method -t aarch64 --cc ./cc")
        .assert_exit_code(1)
        .assert_output_contains("self: expected in x20, read from x0");
    run_with_wrapper(flags, "run --case indirect-result -t x86_64 --cc ./cc")
        .assert_exit_code(1)
        .assert_output_contains("swift_indirect_result: expected in [rax], put in [rdi]");
}

#[test]
fn all_swift_attributes_ignored_fail() {
    run_with_wrapper(NO_SWIFT, "run -s '(p: {x: i64, y: i64, z: i64})' -t x86_64 --cc ./cc")
        .assert_exit_code(1)
        .assert_output_contains("p.x: expected in rdi, read from stack+0");
}

#[test]
fn packing_on_one_side_fails() {
    run_with_wrapper("-fpack-struct", "run -s '(n: i32, p: {tag: i8, value: i64})' -t x86_64,aarch64 --callee-cc ./cc")
        .assert_exit_code(1)
        .assert_output_contains("[layout, callee check] p.value: the compiler's offset is 1, the model's 8");
}

#[test]
fn failure_is_printed_once_and_its_rerun_command_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("my cases.toml", build_case_file(&["(i32)", "(p: {i8, i64})"]));
    let output = sandbox
        .run_abi_check("run 'my cases.toml' -t x86_64,aarch64 --callee-cflags=-fpack-struct")
        .assert_exit_code(1);
    assert_eq!(output.stdout.matches("FAIL b").count(), 1);
    let rerun = output.stdout.lines().find_map(|line| line.strip_prefix("  rerun: ")).unwrap();
    sandbox.run_shell(rerun).assert_exit_code(1).assert_output_contains("0 passed, 1 failed");
}

#[test]
fn unsupported_type_does_not_affect_other_cases() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.toml", build_case_file(&["(i32)", "(i128)", "(f64)"]));
    let report =
        sandbox.run_abi_check("run cases.toml -t armv7 --opt 0 --format json").assert_exit_code(0).parse_json();
    assert_eq!(list_statuses(&report), ["pass", "unsupported", "pass"]);
    assert!(as_str(&report["results"][1]["reason"]).contains("128"));
}

#[test]
fn ignored_convention_does_not_pass() {
    run_abi_check("run -s '(i32)' -t riscv64")
        .assert_exit_code(3)
        .assert_output_contains("nothing was checked on riscv64");
    run_abi_check("run --case 'ints-4*' --case 'c-f16*' -t 'riscv*'")
        .assert_exit_code(3)
        .assert_output_contains("none of the selected Swift cases could be checked");
}

#[test]
fn expected_mismatch_fails_if_all_values_match() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.toml", build_case_file(&["(i32)"]) + "expect = \"mismatch\"");
    sandbox
        .run_abi_check("run cases.toml -t x86_64")
        .assert_exit_code(1)
        .assert_output_contains("the case expects a mismatch");
}

#[test]
fn gcc_can_be_either_side_of_a_c_call() {
    require_programs!("gcc");
    for side in ["caller", "callee"] {
        run_abi_check(&format!("run -c c -t x86_64,i686 --{side}-cc gcc"))
            .assert_exit_code(0)
            .assert_output_contains("gcc");
    }
    run_abi_check("run -c c -t arm64-apple-macos --cc gcc")
        .assert_exit_code(3)
        .assert_output_contains("not for arm64-apple-macos");
}

#[test]
fn compiler_never_silently_builds_for_another_machine() {
    let sandbox = Sandbox::new();
    sandbox.write_script("cc", &format!("exec {} \"$@\" --target=x86_64-linux-gnu -march=x86-64", find_newest_clang()));
    sandbox
        .run_abi_check("run -c c -s '(i32)' -t aarch64 --cc ./cc")
        .assert_exit_code(3)
        .assert_output_contains("built Elf code for X86_64");
}

#[test]
fn import_that_we_do_not_supply_is_named() {
    for target in ["x86_64-windows", "arm64-apple-macos"] {
        run_with_mutated_source(&insert_into_callee("void beep(void); beep();"), &format!("run -s '()' -t {target}"))
            .assert_exit_code(1)
            .assert_output_contains("beep");
    }
}

#[test]
fn doctor_checks_each_target_and_names_missing_packages() {
    run_abi_check("doctor -t riscv64,aarch64")
        .assert_exit_code(0)
        .assert_output_contains("swiftcall, swiftasynccall, c");
    let sandbox = Sandbox::new();
    sandbox
        .run_shell(&format!("PATH=/nowhere '{BINARY}' doctor"))
        .assert_exit_code(3)
        .assert_output_contains("apt-get install clang");
}
