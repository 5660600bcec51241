//! A failure is expected only with evidence: a known bug or an expected mismatch masks no other failure.

use crate::support::*;

#[test]
fn fuzz_spends_most_signatures_outside_known_triggers() {
    require_programs!("clang-22");
    let fuzz = "fuzz --seed 1 --count 100 -c swiftasynccall -t x86_64 --opt 2 --cc clang-22 --format json";
    let found = run_abi_check(fuzz).assert_exit_code(0).parse_json();
    let known_count: u64 = as_array(&found["failures"]).iter().filter_map(|failure| failure["count"].as_u64()).sum();
    assert!(found["checked"] == 100 && (1..15).contains(&known_count), "{found}");
}

#[test]
fn clobbered_register_is_not_attributed_to_the_bug_of_the_case() {
    let clobber = r#"/ callee_[0-9]*(.*{$/a __asm__ volatile("xor %ebx, %ebx");"#;
    let run = "run --case 'bug-odd-size-record*' --case bug-x86-atomic-member -t x86_64 --format json";
    let report = run_with_mutated_source(clobber, run).assert_exit_code(1).parse_json();
    assert!(list_statuses(&report).iter().all(|&status| status == "fail"), "{report}");
    assert!(as_str(&report["results"][0]["hints"][0]).contains("the control `("), "{report}");
}

#[test]
fn expected_mismatch_accepts_no_crash() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.toml", build_case_file(&["({i8, i64})"]) + "expect = \"mismatch\"");
    let run = |flags| format!("run '{}' -t x86_64 --opt 0 {flags}", sandbox.path("cases.toml").display());
    run_with_mutated_source(TRAP_IN_EVERY_CALLEE, &run("")).assert_exit_code(1).assert_output_contains("crashed");
    run_with_mutated_source(TRAP_IN_EVERY_CALLEE, &run("--callee-cflags=-fpack-struct"))
        .assert_exit_code(1)
        .assert_output_contains("the control `()` fails too");
    run_abi_check(&run("--callee-cflags=-fpack-struct")).assert_exit_code(0);
}

#[test]
fn entry_without_a_trigger_may_describe_every_call_but_no_crash_of_every_call() {
    let sandbox = Sandbox::new();
    sandbox.write("ours.toml", "[[bug]]\nid = 'x'\ncause = 'y'\nkinds = ['clobber', 'crash']\ncases = ['*']");
    let run = format!("run -s '(i32)' -t x86_64 --opt 2 --known-bugs '{}'", sandbox.path("ours.toml").display());
    run_with_mutated_source(&insert_into_callee(r#"__asm__ volatile("xor %ebx, %ebx");"#), &run)
        .assert_exit_code(0)
        .assert_output_contains("1 known");
    run_with_mutated_source(TRAP_IN_EVERY_CALLEE, &run)
        .assert_exit_code(1)
        .assert_output_contains("the control `()` fails too");
}

#[test]
fn case_files_may_list_merged_and_withdrawn_bugs() {
    let sandbox = Sandbox::new();
    let listed = "known_bugs = ['win64-tail-call-grows-again', 'gcc-wide-vector-alignment', 'x86-union-float-gap']";
    sandbox.write("cases.toml", build_case_file(&["(i32)"]) + listed);
    let entry =
        "[[bug]]\nid = 'x86-union-float-gap'\ncause = 'y'\nkinds = ['layout']\ntrigger = 'gcc-wide-vector-alignment'";
    sandbox.write("ours.toml", entry);
    sandbox.run_abi_check("run cases.toml -t x86_64 --opt 0 --known-bugs ours.toml").assert_exit_code(0);
}

#[test]
fn fork_is_matched_by_evidence_and_a_release_by_its_version() {
    require_programs!("clang-22");
    let run_with_banner = |banner: &str| {
        let sandbox = Sandbox::new();
        sandbox.write_script("cc", &format!("[ \"$1\" = --version ] && exec echo '{banner}'\nexec clang-22 \"$@\""));
        sandbox.run_abi_check(
            "run --case bug-windows-arm64-tail-call --case bug-vector-union -t aarch64-windows --opt 2 --cc ./cc",
        )
    };
    for banner in ["clang version 17.0.0", "Apple clang version 16.0.0 (clang-1600.0.26.3)"] {
        assert!(!run_with_banner(banner).assert_exit_code(0).stdout.contains("no longer reproduces"));
    }
    run_with_banner("clang version 17.0.6")
        .assert_exit_code(1)
        .assert_output_contains("vector-union no longer reproduces");
}
