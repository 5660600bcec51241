//! Large runs of `fuzz`.

use crate::support::*;

#[test]
fn random_signatures_agree_with_the_model_on_every_target() {
    require_programs!("clang-22");
    let report =
        run_abi_check("fuzz --seed 7 --count 1300 --cc clang-22 --format json").assert_exit_code(0).parse_json();
    assert!(report["checked"].as_u64().unwrap() > 1000);
}

#[test]
fn two_breaks_between_releases_are_two_entries() {
    require_programs!("clang-14", "clang-19");
    let output = run_abi_check(
        "fuzz --seed 1 --count 1000 -t x86_64 -c swiftcall --opt 0 --caller-cc clang-14 --callee-cc clang-19 --no-known-bugs --format json",
    );
    let report = output.assert_exit_code(1).parse_json();
    for traits in [serde_json::json!(["int128"]), serde_json::json!(["vector", "union"])] {
        assert!(list_new_failures(&report).iter().any(|failure| failure["traits"] == traits), "{traits}");
    }
}
