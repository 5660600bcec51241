//! `repro`.

use crate::support::*;

#[test]
fn the_script_fails_with_a_bad_pair_and_passes_with_a_good_one() {
    need!("clang-14", "clang-19", "shellcheck");
    for signature in ["(i64 * 5, wide: i128, i64)", "(u: union {vec<f32, 4>, f32})"] {
        let sandbox = Sandbox::new();
        let line = format!("repro -s '{signature}' -t x86_64 --caller-cc clang-14 --callee-cc clang-19 --out 'a bug'");
        sandbox.check(&line).exits(1).says("it reproduces the bug");
        sandbox.sh("'a bug/run.sh'").exits(1).says("BUG");
        sandbox.sh("CALLER_CC=clang-19 'a bug/run.sh'").exits(0);
        sandbox.sh("CALLER_CC=no-such-cc 'a bug/run.sh'").exits(125);
        sandbox.sh("RUNNER=false 'a bug/run.sh'").exits(125);
        sandbox.sh("shellcheck 'a bug/run.sh'").exits(0);
        assert!(sandbox.read("a bug/README.md").contains("clang version 14"));
        sandbox.assert_tidy();
    }
}

#[test]
fn it_shows_a_lost_value_an_overrun_a_wrong_pop_and_a_compiler_crash() {
    need!("clang-19");
    for (call, shown) in [
        ("-s '(p: {x: i16, y: i16, z: i16}) -> i32' -t x86_64 --opt 2", "CHECK(1, i16, p.x, 0x1112);"),
        ("-s '([i8; 3])' -t x86_64 --opt 2", "BUG"),
        ("-s '(i32 * 5)' -c swiftasynccall -t armv7", "sp[1], sp[0]"),
        ("-s '()' --tail-call '(i64 * 8)' -t x86_64-windows", "guaranteed tail call"),
    ] {
        check(&format!("repro {call} --cc clang-19 --out bug")).exits(1).says(shown).says("it reproduces the bug");
    }
}

#[test]
fn a_sound_call_passes_and_a_broken_one_fails_on_every_target() {
    let signature =
        "(int: cstr, main: {u8, longdouble, [i32; 20], bits<i32, 5>, complex<f32>}, ..., i64, f64) -> {i64, f32}";
    for target in abi_check::targets::TARGETS.iter() {
        let line = format!("repro -c c -s '{signature}' -t {} --opt 0 --out ok", target.name);
        let sandbox = Sandbox::new();
        sandbox.check(&line).exits(0).says("ok: everything arrived");
        sandbox.sh("sed -i 's/CHECK(1, [^,]*, [^,]*,/& 1 +/' ok/callee.c; ok/run.sh").exits(1).says("CHECK(1,");
    }
    check("repro -s '(vec<f32, 4>, atomic<i32>, swift_context, swift_error_result)' -t aarch64 --out ok").exits(0);
}

#[test]
fn it_says_so_when_plain_c_does_not_show_the_fault() {
    check("repro -s '(swift_context)' -t aarch64 --cflags=-Dswift_context= --out bug")
        .exits(1)
        .says("it does not reproduce");
}

#[test]
fn it_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("bug/caller.c", "mine");
    sandbox.check("repro -s '(i32)' --out bug").exits(2).says("nothing was written");
    assert_eq!(sandbox.read("bug/caller.c"), "mine");
    sandbox.check("repro --out other").exits(2).says("takes one case");
}

#[test]
fn a_smashed_frame_gives_one_verdict_every_time() {
    let sandbox = Sandbox::new();
    sandbox.check("repro -s '({i16, i16, i16}) -> i32' -t x86_64 --opt 0 --out bug").exits(1);
    let statuses = sandbox.sh("for i in $(seq 12); do sh bug/run.sh >/dev/null 2>&1; echo $?; done | sort -u");
    assert_eq!(statuses.stdout.lines().count(), 1, "{}", statuses.stdout);
}

#[test]
fn relative_paths_count_from_where_the_script_is_run() {
    let sandbox = Sandbox::new();
    sandbox.write("extra.h", "");
    sandbox.script("old/cc", &format!("exec {} \"$@\"", clang()));
    sandbox.check("repro -s '(i32)' -t x86_64 --opt 0 --cflags='-include extra.h' --out ok").exits(0);
    sandbox.sh("CALLER_CC=old/cc ok/run.sh").exits(0);
}
