//! Large runs of `history`.

use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

/// The traits of each cause of a break.
fn causes(found: &Value) -> Vec<String> {
    as_array(&found["causes"]).iter().map(|cause| as_array(&cause["traits"]).iter().map(as_str).join(" ")).collect()
}

#[test]
fn history_finds_the_breaks_of_x86_64() {
    require_programs!("clang-14", "clang-19", "clang-22");
    let output = run_abi_check("history --cc clang-22 --cc clang-14 --cc clang-19 -t x86_64 --format json");
    let timeline = output.assert_exit_code(0).parse_json();
    for convention in ["swiftcall", "c"] {
        let breaks = as_array(&find_timeline_entry(&timeline, convention)["breaks"]);
        assert_eq!(
            breaks.iter().map(|found| as_str(&found["when"])).collect_vec(),
            ["after 14, by 19", "after 19, by 22"]
        );
        assert!(breaks.iter().all(|found| causes(found).contains(&"int128".into())), "{breaks:?}");
    }
    assert!(causes(&find_timeline_entry(&timeline, "c")["breaks"][0]).contains(&"f128".into()));
    assert!(causes(&find_timeline_entry(&timeline, "swiftcall")["breaks"][0]).contains(&"vector union".into()));
    assert!(
        as_array(&find_timeline_entry(&timeline, "c")["features"])
            .iter()
            .any(|change| change["change"] == "gained" && change["what"] == "f16")
    );
}

#[test]
fn a_compiler_agrees_with_itself() {
    let clang = find_newest_clang();
    run_abi_check(&format!("history --cc {clang} --cc {clang} -t aarch64 -c swiftcall --deny-breaks"))
        .assert_exit_code(0)
        .assert_output_contains("| aarch64-linux-gnu | none |");
}
