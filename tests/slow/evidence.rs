//! A callee that traps is attributed to no known bug.

use crate::support::*;

#[test]
fn trapping_callee_is_never_known_and_never_passes() {
    let cases = "--case 'tail-call-ints-eq*' --case 'bug-odd-size-record' --case 'bug-*-grows' --case 'beef-splits-*'";
    let report = run_with_mutated_source(TRAP_IN_EVERY_CALLEE, &format!("run {cases} --opt 2 --format json"))
        .assert_exit_code(1)
        .parse_json();
    assert_eq!((&report["summary"]["pass"], &report["summary"]["known"]), (&0.into(), &0.into()));
    assert_eq!(report["skipped_targets"], serde_json::json!([]));
}

#[test]
fn fuzz_attributes_no_trap_to_a_known_bug() {
    let fuzz = "fuzz --seed 1 --count 80 -c swiftasynccall -t x86_64,aarch64-windows --opt 2 --format json";
    let found = run_with_mutated_source(TRAP_IN_EVERY_CALLEE, fuzz).assert_exit_code(1).parse_json();
    let failures = as_array(&found["failures"]);
    assert!(failures.iter().all(|failure| failure["known_bug"].is_null()), "{found}");
    assert_eq!(failures.iter().filter_map(|failure| failure["count"].as_u64()).sum::<u64>(), found["checked"]);
    assert!(found["checked"].as_u64() > Some(70));
}
