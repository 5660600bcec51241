//! `explain`, and through it the model, without a compiler.

use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

/// Each parameter's locations, then the result's, the stack bytes and the popped bytes.
fn format_locations(target: &str, convention: &str, signature: &str) -> String {
    let line = format!("PATH=/nowhere '{BINARY}' explain '{signature}' -t {target} -c {convention} --format json");
    let explained = &Sandbox::new().run_shell(&line).assert_exit_code(0).parse_json()["explanations"][0];
    let value = |value: &Value| {
        let pieces = as_array(&value["pieces"]).iter().map(|piece| as_str(&piece["location"])).join(" ");
        if value["indirect"] == true { format!("[{pieces}]") } else { pieces }
    };
    let result =
        if explained["result"].is_null() { String::new() } else { format!(" -> {}", value(&explained["result"])) };
    let params = as_array(&explained["params"]).iter().map(value).join(", ");
    format!("{params}{result}; {} {}", explained["stack_bytes"], explained["callee_pops"])
}

#[test]
fn special_parameters_on_each_target() {
    let signature = "(swift_indirect_result<i64>, i32, swift_context, swift_error_result)";
    for (target, expected) in [
        ("x86_64", "[rax], rdi, r13, r12; 0 0"),
        ("aarch64", "[x8], x0, x20, x21; 0 0"),
        ("armv7", "[r0], r1, r10, r8; 0 0"),
        ("i686", "[stack+0], stack+4, stack+8, [stack+12]; 16 4"),
        ("s390x", "[r2], r3, r10, r9; 160 0"),
        ("ppc64le", "[r3], r4, r5, [r6]; 32 0"),
        ("riscv64", "[a0], a1, s4, [a2]; 0 0"),
        ("x86_64-windows", "[rcx], rdx, r13, r12; 32 0"),
    ] {
        assert_eq!(format_locations(target, "swiftcall", signature), expected, "{target}");
    }
}

#[test]
fn platform_differences() {
    assert_eq!(format_locations("x86_64", "swiftcall", "() -> {i64 * 4}"), " -> rax rdx rcx r8; 0 0");
    assert_eq!(format_locations("x86_64", "swiftasynccall", "(swift_async_context)"), "r14; 8 8");
    assert_eq!(format_locations("armv7", "c", "(f32, f64, f32)"), "s0, d1, s1; 0 0");
    assert!(format_locations("arm64-apple-macos", "c", "(i64 * 8, i8, i16)").ends_with("stack+0, stack+2; 4 0"));
    assert!(format_locations("s390x", "c", "(i64 * 5, i32)").ends_with("stack+164; 168 0"));
    assert_eq!(format_locations("i686-windows", "fastcall", "(i32, f32, i32, i32)"), "ecx, stack+0, edx, stack+4; 8 8");
}

#[test]
fn beef_returns_each_field_in_a_register_on_aarch64() {
    assert_eq!(format_locations("aarch64", "beef", "() -> beef crepr {i32 * 3}"), " -> x0 x1 x2; 0 0");
}

#[test]
fn x87_float_is_passed_without_padding() {
    run_abi_check("explain '(longdouble)' -t x86_64")
        .assert_exit_code(0)
        .assert_output_contains("stack+0  bytes 0..10");
}

#[test]
fn types_lower_to_expected_components() {
    for (ty, target, expected) in [
        ("{i8, i32, f32, i16}", "x86_64", "i64@0 f32@8 i16@12"),
        ("{i8, i32, f32, i16}", "armv7", "i8@0 i32@4 f32@8 i16@12"),
        ("{f32 * 5}", "aarch64", "indirect"),
        ("{i32 * 4}", "i686", "indirect"),
        ("packed {i8, f32}", "x86_64", "i64@0"),
        ("union {f64, [f32; 2]}", "x86_64", "i64@0"),
        ("union {vec<f32, 4>, f32}", "x86_64", "f32@0 f32@4 f32@8 f32@12"),
        ("vec<i32, 7>", "aarch64", "vec<i32, 4>@0 vec<i32, 2>@16 i32@24"),
        ("swift {swift {i64, i8}, i8, swift {i64, i8}, i8}", "x86_64", "i64@0 i16@8 i64@16 i16@24"),
        ("{{i64, i8}, i8, {i64, i8}, i8}", "x86_64", "indirect"),
    ] {
        let lowering = &run_abi_check(&format!("explain '{ty}' -t {target} --format json"))
            .assert_exit_code(0)
            .parse_json()["explanations"][0]["lowering"];
        let parts =
            || as_array(lowering).iter().map(|part| format!("{}@{}", as_str(&part["type"]), part["offset"])).join(" ");
        assert_eq!(lowering.as_str().map_or_else(parts, String::from), expected, "{ty} on {target}");
    }
}

#[test]
fn swift_layout_difference_prints_matching_c_declaration() {
    run_abi_check("explain '{{i64, i8}, i8}' -t x86_64")
        .assert_exit_code(0)
        .assert_output_contains("struct S1 { i64 f0; i8 f1; i8 f2; };");
}

#[test]
fn observed_and_predicted_locations_are_printed() {
    let explained = run_abi_check("explain '(self: swift_context)' --observed -t aarch64 --cflags=-Dswift_context=")
        .assert_exit_code(0);
    assert!(explained.stdout.lines().any(|line| line.split_whitespace().eq(["self", "x20", "x0", "differs"])));
}

#[test]
fn rules_are_cited_in_text_and_json() {
    let command = "explain '(u8, i64, {atomic<f32>})' -c c -t x86_64";
    run_abi_check(command)
        .assert_exit_code(0)
        .assert_output_contains(
            "rule for arg0, arg1: eightbyte classification (specified by x86-64 psABI, Parameter Passing)",
        )
        .assert_output_contains("rule for arg2: atomic type (de facto)");
    let params = &run_abi_check(&format!("{command} --format json")).parse_json()["explanations"][0]["params"];
    assert_eq!(params[0]["rule"]["basis"], "specified");
    assert_eq!(params[0]["extension_rule"]["basis"], "de-facto");
    assert_eq!(params[2]["rule"], serde_json::json!({"name": "atomic type", "basis": "de-facto", "document": null}));
    run_abi_check("explain '{i8, i32}' -t x86_64")
        .assert_exit_code(0)
        .assert_output_contains("rule: C type layout (specified by x86-64 psABI");
}
