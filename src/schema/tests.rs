//! Tests of lost coverage, and the sample report that other modules' tests use.

use serde_json::{Value, json};

use super::*;
use crate::model::Basis;

fn build_result(case: &str, target: &str, status: &str, overrides: Value) -> Value {
    let mut result = json!({
        "case": case, "convention": "swiftcall", "signature": "(self: swift_context, n: i32)", "target": target,
        "caller": "clang 19.1.7", "callee": "clang 19.1.7", "opt": "0", "status": status,
        "checks": ["pair", "callee", "caller"], "findings": [],
    });
    result.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    result
}

fn build_failure(target: &str, opt: &str, side: &str) -> Value {
    let locate = |name: &str| json!([{"location": name, "offset": 0, "size": 4, "indirect": false}]);
    let entry = format!(
        "[[bug]]\nid = \"context\"\ncause = \"self is in x0\"\ncompiler = \"clang\"\nsince = 19\nside = \"{side}\"\n\
         targets = [\"{target}\"]\nopt = [\"{opt}\"]\nkinds = [\"placement\"]\ncases = [\"<context>\"]"
    );
    let overrides = json!({
        "opt": opt, "hints": ["a hint"], "rerun": "abi-check run --case='<context>'", "excuse": entry,
        "findings": [
            {"check": side, "kind": "placement", "message": "self is in x0", "field": "self",
             "rule": {"name": "swiftself", "basis": Basis::DeFacto}},
            {"check": "pair", "kind": "value", "message": "n differs", "field": "n",
             "expected": "01 02 03 04", "received": "01 ff 03 04"},
            {"check": side, "kind": "value", "message": "n differs again", "field": "n"},
        ],
        "places": [
            {"field": "n", "returned": false, "predicted": locate("stack+16"), "observed": locate("stack+8")},
            {"field": "self", "returned": false, "predicted": locate("x20"), "observed": locate("x0")},
            {"field": "result", "returned": true, "predicted": locate("x0"), "observed": locate("nowhere")},
        ],
    });
    build_result("<context>", target, "fail", overrides)
}

/// A report with every status, two failures of one group, a stale bug and a skipped target.
pub fn build_sample_report() -> Report {
    let crash = json!([{"check": "pair", "kind": "crash", "message": "SIGSEGV"}]);
    let results = json!([
        build_failure("x86_64-linux-gnu", "0", "callee"),
        build_failure("aarch64-linux-gnu", "2", "caller"),
        build_result("odd", "x86_64-linux-gnu", "known", json!({"known_bugs": ["odd-size"], "findings": crash})),
        build_result("plain", "x86_64-linux-gnu", "pass", json!({})),
        build_result("wide", "x86_64-linux-gnu", "pass", json!({"checks": ["pair"], "no_model_rule": "no rule"})),
        build_result("plain", "riscv64-linux-gnu", "unsupported", json!({"checks": [], "reason": "no swiftcall"})),
    ]);
    let expect_bug = |id: &str| ExpectedBug { id: id.into(), compilers: "clang 19.1.7".into() };
    let report = Report {
        run: "sample".into(),
        results: serde_json::from_value(results).unwrap(),
        expected_bugs: ["odd-size", "fixed"].map(expect_bug).into(),
        skipped_targets: [SkippedTarget { target: "s390x-linux-gnu".into(), reason: "no qemu-s390x".into() }].into(),
        ..Report::default()
    };
    report.finalize()
}

#[test]
fn required_target_or_case_without_checked_result_is_lost_coverage() {
    let required = RequiredCoverage {
        profiles: Default::default(),
        targets: ["x86_64-linux-gnu", "riscv64-linux-gnu"].map(String::from).into(),
        cases: ["plain", "absent"].map(String::from).into(),
    };
    let report = Report { required, ..build_sample_report() }.finalize();
    let expected = [
        "nothing was checked on riscv64-linux-gnu: no swiftcall",
        "the case `absent` was not checked: no selected case runs on a selected target",
    ];
    assert_eq!(Vec::from_iter(&report.lost_coverage), expected);
    assert_eq!(report.conclusion(), Conclusion::Incomplete);
}

#[test]
fn only_a_complete_run_loses_coverage() {
    assert_eq!(Report::default().finalize().conclusion(), Conclusion::Incomplete);
    let shard = Report { shard: Some(Shard { index: 1, count: 2 }), ..Report::default() };
    assert_eq!(shard.finalize().conclusion(), Conclusion::Passed);
}
