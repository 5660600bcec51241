//! Beef and Parrot, against recordings of the real ones.

use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

fn read_recordings(name: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(format!("{ROOT}/tests/fixtures/{name}.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs one case for each row, with these keys from these fields. Returns each row's results.
fn run_rows(rows: &[Value], keys: &[(&str, &str)]) -> Vec<Vec<Value>> {
    let cases = rows.iter().enumerate().map(|(index, row)| {
        let keys = keys.iter().map(|(key, field)| format!("{key} = {}\n", row[field])).join("");
        format!("[[case]]\nname = \"{index}\"\ntargets = [{}]\n{keys}", row["target"])
    });
    let sandbox = Sandbox::new();
    sandbox.write("cases.toml", cases.collect::<String>());
    let report = sandbox.run_abi_check("run cases.toml --format json").assert_exit_code(1).parse_json();
    let mut by_case =
        as_array(&report["results"]).iter().cloned().into_group_map_by(|result| as_str(&result["case"]).to_string());
    (0..rows.len()).map(|index| by_case.remove(&index.to_string()).unwrap()).collect()
}

#[test]
fn beef_layouts_match_the_recordings() {
    for row in read_recordings("beef-layouts") {
        let explained =
            run_abi_check(&format!("explain '{}' -t x86_64,i686 --format json", as_str(&row["type"]))).parse_json();
        for (explanation, key) in
            as_array(&explained["explanations"]).iter().cartesian_product(["size", "align", "stride", "offsets"])
        {
            assert_eq!(explanation[key], row[key], "{key} of {}", row["type"]);
        }
    }
}

#[test]
fn beef_calls_match_the_recordings() {
    let rows = read_recordings("beef-calls");
    for (row, results) in rows.iter().zip(run_rows(&rows, &[("convention", "convention"), ("signature", "signature")]))
    {
        assert_eq!(row["arrives"], results.iter().all(|result| result["status"] == "pass"), "{row}");
    }
}

#[test]
fn beef_symbols_match_the_recordings() {
    let rows = read_recordings("beef-symbols");
    for (row, results) in rows.iter().zip(run_rows(&rows, &[("declaration", "beef"), ("scope", "scope")])) {
        let (beef, clang) = (as_str(&row["beef_symbol"]), as_str(&row["clang_symbol"]));
        match beef == clang {
            true => assert_eq!(results[0]["status"], "pass", "{row}"),
            false => assert_eq!(
                results[0]["findings"][0]["message"],
                format!("Beef links to {beef}, but C++ defines {clang}")
            ),
        }
    }
}

#[test]
fn beef_mismatch_names_the_field_and_the_remedy() {
    run_abi_check("run -c beef -s '(p: beef {x: i32, y: i32})' -t x86_64")
        .assert_exit_code(1)
        .assert_output_contains("p.y")
        .assert_output_contains("[CRepr]")
        .assert_output_contains("c938e145 (modelled)");
}

#[test]
fn parrot_frames_match_the_recordings() {
    for row in read_recordings("parrot-frames") {
        let (signature, convention) = (as_str(&row["signature"]), as_str(&row["convention"]));
        let explained = &run_abi_check(&format!("explain '{signature}' -c {convention} -t x86_64 --format json"))
            .parse_json()["explanations"][0];
        assert_eq!(explained["counts"], row["I0_to_I4"], "{row}");
        let locations = as_array(&explained["params"]).iter().map(|param| &param["pieces"][0]["location"]);
        assert!(locations.eq(as_array(&row["locations"])), "{row}");
    }
}

#[test]
fn wrong_parrot_thunk_fails() {
    let run = |edit| run_with_mutated_source(edit, "run -c parrot -s '(i32 * 12, x: f64) -> i64' -t x86_64 --opt 0");
    run("").assert_exit_code(0);
    run("s/take(&at, N)/take(\\&at, I)/").assert_exit_code(1);
    run("s/at->overflow++/++at->overflow/").assert_exit_code(1);
    run("s/FRAME\\[I\\]\\[4\\].I = 0/0/").assert_exit_code(1).assert_output_contains("I4");
    run("s/Cursor at = {0};/& FRAME[S][20].I = 0;/").assert_exit_code(1).assert_output_contains("S20");
}

#[test]
fn beef_names_do_not_collide_with_cpp_macros_or_keywords() {
    let sandbox = Sandbox::new();
    let case = |name| {
        format!(
            "[[case]]\nname = '{name}'\nconvention = 'beef'\nscope = 'global'\ndeclaration = '[CLink] static extern void {name}();'\n"
        )
    };
    sandbox.write("cases.toml", case("register") + &case("unix"));
    let report =
        sandbox.run_abi_check("run cases.toml -t x86_64 --opt 0 --format json").assert_exit_code(0).parse_json();
    assert_eq!(list_statuses(&report), ["unsupported", "pass"]);
}
