//! `repro` on every target.

use crate::support::*;

#[test]
fn script_detects_a_mutated_callee_on_every_target() {
    let signature = "(int: cstr, main: {u8 align(16), longdouble, [i32; 20], bits<i32, 5>, complex<f32>}, ..., i64, f64) -> {i64, f32}";
    for target in list_targets() {
        let line = format!("repro -c c -s '{signature}' -t {target} --opt 0 --out ok");
        let sandbox = Sandbox::new();
        sandbox.run_abi_check(&line).assert_exit_code(0).assert_output_contains("ok: all values match");
        sandbox
            .run_shell("sed -i 's/CHECK(1, [^,]*, [^,]*,/& 1 +/' ok/callee.c; ok/run.sh")
            .assert_exit_code(1)
            .assert_output_contains("CHECK(1,");
    }
    run_abi_check("repro -s '(vec<f32, 4>, atomic<i32>, swift_context, swift_error_result)' -t aarch64 --out ok")
        .assert_exit_code(0);
}
