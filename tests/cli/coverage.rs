//! Every byte and every check that can run is checked, and lost coverage never passes.

use serde_json::json;

use crate::support::*;

#[test]
fn byte_that_only_one_union_member_holds_is_checked() {
    require_programs!("clang-19");
    let call = "-c c -t x86_64 --cc clang-19 -s '(u: union {narrow: {f32, f64}, wide: f64})'";
    run_abi_check(&format!("run {call}"))
        .assert_exit_code(1)
        .assert_output_contains("u.wide (expected in xmm0)")
        .assert_output_contains("x86-union-float-gap");
    run_abi_check(&format!("repro {call} --out bug"))
        .assert_exit_code(1)
        .assert_output_contains("u.wide")
        .assert_output_contains("it reproduces the bug");
    let explain = "explain '(u: union {narrow: {f32, f64}, wide: f64})' -c c -t x86_64 --cc clang-19 --observed";
    run_abi_check(explain)
        .assert_exit_code(0)
        .assert_output_contains("u.narrow.1")
        .assert_output_contains("xmm0, nowhere");
}

#[test]
fn each_member_of_nested_unions_is_written_and_read() {
    let run = "run -c c -t aarch64 --opt 0 -s '(i8, {i32, [union {i64, union {f32, bool}}; 2]})'";
    run_with_mutated_source(r"s/a1.f1\[1\].f1.f1 = /&!/", run)
        .assert_exit_code(1)
        .assert_output_contains("arg1.1[1].1.1");
}

#[test]
fn pair_check_runs_without_a_model_rule() {
    let run = "run -c c -t x86_64 --opt 0 -s '(i32) -> vec<f32, 8>'";
    run_abi_check(run)
        .assert_exit_code(0)
        .assert_output_contains("only the pair check ran on x86_64-linux-gnu: the model has no rule");
    assert_eq!(run_abi_check(&format!("{run} --format json")).parse_json()["results"][0]["checks"], json!(["pair"]));
    require_programs!("gcc");
    run_abi_check(&format!("{run} --caller-cc gcc")).assert_exit_code(1).assert_output_contains("pair check");
}

#[test]
fn checks_selects_what_runs_and_so_compares_compilers_under_any_flags() {
    let run =
        |options: &str| run_abi_check(&format!("run -c c -s '({{i8, i64}}, f64)' --opt 0 {options} --format json"));
    assert_eq!(
        run("-t x86_64").assert_exit_code(0).parse_json()["results"][0]["checks"],
        json!(["pair", "callee", "caller"])
    );
    run("-t x86_64 --cflags=-fpack-struct --checks pair").assert_exit_code(0);
    run("-t riscv64 --cflags=-mabi=lp64 --checks pair").assert_exit_code(0);
    run("-t x86_64 --callee-cflags=-fpack-struct --checks pair")
        .assert_exit_code(1)
        .assert_output_contains("--checks pair");
    run("-t x86_64 --callee-cflags=-fpack-struct --checks caller").assert_exit_code(0);
    run("-t x86_64 --checks both").assert_exit_code(2);
}

#[test]
fn lost_convention_is_status_3() {
    let lost = "lost coverage: a convention is lost on";
    run_abi_check("run -t i686-windows -c stdcall --cflags=-Dstdcall=gone")
        .assert_exit_code(3)
        .assert_output_contains(lost)
        .assert_output_contains("INCOMPLETE");
    run_abi_check("run --case ints-4 --case 'async-con*' -t 'aarch64-l*' --cflags=-Dswiftasynccall=gone")
        .assert_exit_code(3)
        .assert_output_contains(lost);
    let sandbox = Sandbox::new();
    sandbox.write_script(
        "cc",
        &format!("case \"$*\" in *s390x*) set -- -Dswiftcall=gone \"$@\";; esac\nexec {} \"$@\"", find_newest_clang()),
    );
    for command in ["run --case 'ints-4*'", "fuzz --seed 1 --count 4 -c swiftcall"] {
        let line = format!("{command} -t 'x86_64-l*,s390*' --opt 0 --cc ./cc");
        sandbox.run_abi_check(&line).assert_exit_code(3).assert_output_contains(&format!("{lost} s390x-linux-gnu"));
    }
}

#[test]
fn explicit_selections_must_be_checked() {
    for (arguments, loss) in [
        ("run -s '(i32)' -t x86_64,riscv64", "nothing was checked on riscv64-linux-gnu"),
        ("run -s '(i128)' -c c -t 'armv7*'", "the case `signature` was not checked"),
        ("run --case ints-4 --case async-context -t s390x", "the case `async-context` was not checked"),
        ("run -c stdcall -t i686-windows,x86_64", "nothing was checked on x86_64-linux-gnu"),
        ("fuzz --count 4 -c swiftasynccall -t aarch64,s390x", "nothing was checked on s390x-linux-gnu"),
        ("fuzz --count 4 -c c,stdcall -t aarch64", "nothing was checked for stdcall"),
    ] {
        run_abi_check(&format!("{arguments} --opt 0")).assert_exit_code(3).assert_output_contains(loss);
    }
    run_abi_check("run -s '(i128)' -c c -t '*86*-linux-gnu' --opt 0")
        .assert_exit_code(0)
        .assert_output_contains("1 passed, 0 failed");
}

#[test]
fn passing_run_does_not_mask_an_incomplete_run() {
    let sandbox = Sandbox::new();
    sandbox.run_abi_check("run -s '(i32)' -t x86_64 --opt 0 --json good.json").assert_exit_code(0);
    sandbox
        .run_abi_check("run -s '(i32)' -t x86_64 --opt 0 --cflags=-Dswiftcall=gone --json lost.json")
        .assert_exit_code(3);
    sandbox
        .run_abi_check("report good.json lost.json --json all.json --junit all.xml --markdown all.md")
        .assert_exit_code(3);
    sandbox.run_abi_check("report all.json").assert_exit_code(3).assert_output_contains("lost coverage");
    assert!(sandbox.read("all.xml").contains("errors=\"1\"") && sandbox.read("all.md").contains("incomplete"));

    for shard in ["1", "2"] {
        sandbox
            .run_abi_check(&format!("run -s '(i32)' -t x86_64,riscv64 --opt 0 --shard {shard}/2 --json {shard}.json"))
            .assert_exit_code(0);
    }
    sandbox
        .run_abi_check("report 1.json 2.json")
        .assert_exit_code(3)
        .assert_output_contains("nothing was checked on riscv64");
}

#[test]
fn failed_run_leaves_no_earlier_report() {
    let sandbox = Sandbox::new();
    let run = |options| {
        sandbox.run_abi_check(&format!(
            "run -t x86_64 --json r.json --junit r.xml --html r.html --markdown r.md {options}"
        ))
    };
    for (options, status) in [("-s '(i32)' --cc no-such-cc", 3), ("missing.toml", 2)] {
        run("-s '(i32)'").assert_exit_code(0);
        run(options).assert_exit_code(status);
        assert!(["r.json", "r.xml", "r.html", "r.md"].iter().all(|name| !sandbox.path(name).exists()));
    }
}
