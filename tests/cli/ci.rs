//! Shards, reports, a team's known bugs, and behaviour in pipes.

use crate::support::*;

pub const FAILING: &str = "run --case 'ints-*' --case one-word --case ints-merge-over-padding -t x86_64,aarch64,'riscv64*' --callee-cflags=-fpack-struct";

#[test]
fn three_shards_merge_to_the_whole_run() {
    let sandbox = Sandbox::new();
    let run = "run --case 'swift-*' --case 'bug-odd*' --case 'c-record*' -t x86_64,armv7 --opt 0";
    let whole = sandbox.run_abi_check(&format!("{run} --format json")).assert_exit_code(0).parse_json();
    for shard in 1..=3 {
        let part = sandbox
            .run_abi_check(&format!("{run} --shard {shard}/3 --json {shard}.json --format json"))
            .assert_exit_code(0)
            .parse_json();
        assert!((20..=60).contains(&as_array(&part["results"]).len()));
    }
    assert_eq!(
        sandbox.run_abi_check("report 3.json 1.json 2.json --format json").assert_exit_code(0).parse_json(),
        whole
    );
    sandbox.run_abi_check("report 1.json 3.json").assert_exit_code(2).assert_output_contains("shard 2/3 is missing");
    sandbox
        .run_abi_check("report 1.json 2.json 3.json 2.json")
        .assert_exit_code(2)
        .assert_output_contains("shard 2/3 is duplicated");
}

#[test]
fn junit_counts_what_json_counts() {
    let sandbox = Sandbox::new();
    let summary = &sandbox
        .run_abi_check(&format!("{FAILING} --format json --json run.json"))
        .assert_exit_code(1)
        .parse_json()["summary"];
    sandbox.run_abi_check("report run.json --junit out.xml --markdown out.md").assert_exit_code(1);
    let xml = sandbox.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(summary["fail"], count("failure"));
    assert_eq!(summary["unsupported"], count("skipped"));
    assert_eq!(summary["pass"], count("testcase") - count("failure") - count("skipped"));
    assert!(sandbox.read("out.md").starts_with("## abi-check failed"));
}

#[test]
fn suggested_entry_matches_its_failure_and_becomes_stale() {
    let sandbox = Sandbox::new();
    let run = |options| sandbox.run_abi_check(&format!("run --case context-alone -t aarch64 --opt 0 {options}"));
    sandbox.wrap_clang("-Dswift_context=");
    let failed = run("--cc ./cc --format json").assert_exit_code(1).parse_json();
    sandbox.write("ours.toml", as_str(&failed["results"][0]["excuse"]));
    assert!(sandbox.read("ours.toml").contains("compiler = \"clang\"\nsince = "));
    run("--cflags=-Dswift_context= --known-bugs ours.toml --strict")
        .assert_exit_code(0)
        .assert_output_contains("matched 1 result");
    run("--cflags=-Dswift_context= --known-bugs ours.toml --no-known-bugs").assert_exit_code(1);
    run("--known-bugs ours.toml").assert_exit_code(0).assert_output_contains("no longer reproduces");
    run("--known-bugs ours.toml --strict").assert_exit_code(1).assert_output_contains("no longer reproduces");
}

#[test]
fn known_bug_matches_only_its_declared_findings() {
    let sandbox = Sandbox::new();
    let with = |keys: &str| {
        let kinds = if keys.contains("kinds") { "" } else { "kinds = ['layout', 'placement', 'value']" };
        let cases = if keys.contains("cases") { "" } else { "cases = ['sig*']" };
        sandbox.write("ours.toml", format!("[[bug]]\nid = 'x'\ncause = 'y'\n{kinds}\n{cases}\n{keys}"));
        sandbox.run_abi_check(
            "run -s '({i8, i64})' -t x86_64 --opt 0 --callee-cflags=-fpack-struct --known-bugs ours.toml",
        )
    };
    with("side = 'callee'\ncompiler = 'clang'\nsince = 13\nfixed_in = 99\nopt = ['0']\ntargets = ['x86_64-*']")
        .assert_exit_code(0);
    let others =
        ["side = 'caller'", "compiler = 'gcc'", "since = 99", "fixed_in = 13", "opt = ['2']", "targets = ['s390x']"];
    for keys in others.into_iter().chain(["kinds = ['layout']", "cases = ['other']"]) {
        with(keys).assert_exit_code(1);
    }
}

#[test]
fn strict_fails_on_a_skipped_target_and_on_a_missing_feature() {
    require_programs!("gcc");
    let skipping = "run -c c -s '(i32)' -t 'x86_64-*' --cc gcc";
    run_abi_check(skipping).assert_exit_code(0).assert_output_contains("skipped x86_64-apple-macos");
    run_abi_check(&format!("{skipping} --strict")).assert_exit_code(1);
    let lacking = "run --case ints-4 --case 'c-f16*' -t aarch64 --cflags=-D_Float16=nonsense";
    run_abi_check(lacking).assert_exit_code(0);
    run_abi_check(&format!("{lacking} --strict")).assert_exit_code(1).assert_output_contains("lacks f16");
    run_abi_check("run --case ints-4 --case 'async-context*' -t 's390*,riscv64*' --strict").assert_exit_code(0);
}

#[test]
fn piped_output_is_plain_and_tolerates_epipe() {
    let sandbox = Sandbox::new();
    let output = sandbox.run_abi_check(FAILING).assert_exit_code(1);
    assert!(output.stderr.is_empty() && !output.stdout.contains('\x1b'));
    assert!(sandbox.run_shell(&format!("CLICOLOR_FORCE=1 abi-check {FAILING}")).stdout.contains('\x1b'));
    assert!(!sandbox.run_shell(&format!("NO_COLOR=1 CLICOLOR_FORCE=1 abi-check {FAILING}")).stdout.contains('\x1b'));
    for arguments in ["explain '(i64 * 200)' --format json", "explain '(i64 * 200)'", "completions zsh"] {
        assert_eq!(sandbox.run_abi_check(&format!("{arguments} | head -c 1")).stderr, "");
    }
}

#[test]
fn each_command_has_an_example_and_completions() {
    let completions = run_abi_check("completions bash").assert_exit_code(0).stdout;
    for command in ["run", "explain", "audit", "history", "fuzz", "repro", "report", "doctor", "completions"] {
        run_abi_check(&format!("{command} --help"))
            .assert_exit_code(0)
            .assert_output_contains(&format!("\n  abi-check {command}"));
        assert!(completions.contains(command));
    }
}

#[test]
fn files_stored_with_schema_1_still_open() {
    let stored = format!("'{ROOT}/tests/fixtures/schema-1'");
    run_abi_check(&format!("run {stored}/cases.toml --known-bugs {stored}/known-bugs.toml --spec {stored}/spec.toml"))
        .assert_exit_code(0);
    run_abi_check(&format!("report {stored}/results.json"))
        .assert_exit_code(1)
        .assert_output_contains("self: expected in x20, read from x0");
    run_abi_check(&format!(
        "history -s '(i8, {{f32, i64}}) -> f64' -t aarch64 --baseline {stored}/baseline.json --deny-breaks"
    ))
    .assert_exit_code(0);
}

#[test]
fn suggested_entry_matches_its_entire_failure_group() {
    let sandbox = Sandbox::new();
    sandbox.wrap_clang("-Dswift_context=");
    let run =
        |options| sandbox.run_abi_check(&format!("run --case context-alone -t aarch64,s390x --cc ./cc {options}"));
    let failed = run("").assert_exit_code(1).stdout;
    let entry = failed.lines().skip_while(|line| !line.contains("[[bug]]")).take_while(|line| !line.is_empty());
    sandbox.write("ours.toml", entry.collect::<Vec<_>>().join("\n"));
    run("--known-bugs ours.toml").assert_exit_code(0).assert_output_contains("matched 4 results");
}

#[test]
fn shards_with_different_configurations_do_not_merge() {
    let sandbox = Sandbox::new();
    sandbox.write("spec.toml", "targets = ['x86_64-linux-gnu']\n[swiftcall]\ncontext = 'r15'");
    let shard = |options: &str| {
        sandbox.run_abi_check(&format!("run --case 'ints-?' -t x86_64 --opt 0 {options}")).assert_exit_code(0)
    };
    shard("--shard 1/2 --json 1.json");
    for other in ["--spec spec.toml", "--no-known-bugs"] {
        shard(&format!("--shard 2/2 --json 2.json {other}"));
        sandbox.run_abi_check("report 1.json 2.json").assert_exit_code(2).assert_output_contains("is missing");
    }
}

#[test]
fn report_keeps_a_log_and_a_files_permissions() {
    let sandbox = Sandbox::new();
    sandbox.run_shell("echo first >log; touch run.json; chmod 600 run.json").assert_exit_code(0);
    sandbox.run_abi_check("run -s '(i32)' -t x86_64 --json run.json --markdown /dev/stdout >>log").assert_exit_code(0);
    let log = sandbox.read("log");
    assert!(log.starts_with("first\n") && log.contains("ok: 2 passed") && log.contains("## abi-check"), "{log}");
    sandbox.run_shell("stat -c %a run.json").assert_output_contains("600");
    sandbox
        .run_shell("truncate -s 2G huge.json; abi-check report huge.json")
        .assert_exit_code(2)
        .assert_output_contains("the limit for a file is 1024 MiB");
}
