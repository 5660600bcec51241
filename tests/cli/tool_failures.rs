//! Broken tools, memory-corrupting callees and signals produce a clear message, and leave no files or processes.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const RUN: &str = "run -s '(i32)' -t x86_64 --opt 0 --timeout 0.3";

fn is_running(sandbox: &Sandbox) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", sandbox.read("pid").trim()));
    status.is_ok_and(|status| !status.contains(") Z"))
}

fn assert_no_orphan(sandbox: &Sandbox) {
    let gone = (0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        !is_running(sandbox)
    });
    assert!(gone, "a child is still running");
}

#[test]
fn missing_tool_is_named() {
    for option in ["cc", "linker", "runner", "harness-cc"] {
        run_abi_check(&format!("{RUN} --{option} no-such-tool"))
            .assert_exit_code(3)
            .assert_output_contains("no-such-tool");
    }
}

#[test]
fn tool_timeout_crash_and_output_overflow_are_reported() {
    let failure_modes = [
        ("sleep 600 & echo $! >pid; wait", "timed out"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("exec yes", "too much output"),
    ];
    for (option, real) in [("cc", find_newest_clang()), ("linker", "echo LLD 22.0".into()), ("runner", "false".into())]
    {
        for (script, message) in failure_modes {
            let sandbox = Sandbox::new();
            sandbox.write_script("tool", &format!("case \"$*\" in *--version) exec {real} \"$@\";; esac\n{script}"));
            sandbox
                .run_abi_check(&format!("{RUN} --{option} ./tool"))
                .assert_exit_code(3)
                .assert_output_contains("tool")
                .assert_output_contains(message);
            sandbox.assert_no_temp_files();
            if sandbox.path("pid").exists() {
                assert_no_orphan(&sandbox);
            }
        }
    }
}

#[test]
fn truncated_file_does_not_pass() {
    let cut = "for word; do [ \"$last\" = -o ] && truncate -s 100 \"$word\"; last=$word; done; exit 0";
    let lld = find_newest_program("ld.lld");
    for (option, real) in [("cc", find_newest_clang()), ("linker", lld)] {
        let sandbox = Sandbox::new();
        sandbox.write_script("tool", &format!("{real} \"$@\" || exit\n{cut}"));
        sandbox
            .run_abi_check(&format!("{RUN} --{option} ./tool"))
            .assert_exit_code(3)
            .assert_output_contains("damaged");
    }
}

#[test]
fn broken_runner_is_a_tool_error() {
    for (runner, message) in [
        (r#""$@" | head -c 100"#, "loses or adds output"),
        (r#""$@" | head -c 100; kill -KILL $$"#, "stopped from outside"),
        ("exit 0", "did not start"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_script("tool", runner);
        sandbox.write("cases.toml", build_case_file(&["(i32)"]) + "expect = \"mismatch\"");
        for command in ["run cases.toml", "audit", "history cases.toml --save abi.json"] {
            sandbox
                .run_abi_check(&format!("{command} -t x86_64 --runner ./tool"))
                .assert_exit_code(3)
                .assert_output_contains(message);
        }
    }
}

#[test]
fn harness_corruption_does_not_affect_other_cases() {
    let cases = "run --case ints-4 --case ints-5 --case ints-6 -t x86_64 --opt 0 --timeout 1 --format json";
    let write_among_the_answers =
        r#"long n = 1; __asm__ volatile("syscall" : "+a"(n) : "D"(1), "S"(&n), "d"(1) : "rcx", "r11", "memory");"#;
    for (statement, kind) in [
        ("for (;;);", "timeout"),
        ("__builtin_trap();", "crash"),
        (r#"__asm__ volatile("mov $60, %eax; xor %edi, %edi; syscall");"#, "crash"),
        (write_among_the_answers, "crash"),
        (r#"__asm__ volatile("xor %esp, %esp; push %rax");"#, "crash"),
        ("for (volatile char *at = __builtin_frame_address(0);; at++) *at = 1;", "crash"),
        ("this is no C;", "compile"),
        ("_Pragma(\"clang __debug crash\");", "compile"),
    ] {
        // The pattern excludes the representatives of the other bodies, which have no parameters.
        let report =
            run_with_mutated_source(&insert_into_callee(statement).replace("callee_0(", "callee_1([^v]"), cases)
                .assert_exit_code(1)
                .parse_json();
        assert_eq!(list_statuses(&report), ["pass", "fail", "pass"], "{statement}");
        assert!(
            as_array(&report["results"][1]["findings"]).iter().any(|finding| finding["kind"] == kind),
            "{statement}"
        );
    }
}

#[test]
fn callee_hang_or_crash_under_qemu_is_reported() {
    let run = "run -s '(i32)' -t aarch64 --opt 0 --timeout 0.5";
    run_with_mutated_source(&insert_into_callee("for (;;);"), run)
        .assert_exit_code(1)
        .assert_output_contains("did not return in time");
    run_with_mutated_source(&insert_into_callee("*(volatile int *)8 = 0;"), run)
        .assert_exit_code(1)
        .assert_output_contains("SIGSEGV");
}

#[test]
fn full_disk_is_reported_and_leaves_no_partial_report() {
    let sandbox = Sandbox::new();
    sandbox
        .run_shell(&format!("ulimit -f 1; abi-check {RUN} --no-cache"))
        .assert_exit_code(3)
        .assert_output_contains("cannot write");
    sandbox.assert_no_temp_files();
    sandbox.run_abi_check(&format!("{RUN} --json run.json")).assert_exit_code(0);
    sandbox.write("report.html", "earlier");
    sandbox
        .run_shell("trap '' XFSZ; ulimit -f 1; abi-check report run.json --html report.html")
        .assert_exit_code(3)
        .assert_output_contains("cannot write report.html");
    assert_eq!(sandbox.read("report.html"), "earlier");
    sandbox.run_abi_check("report run.json >/dev/full").assert_exit_code(3).assert_output_contains("No space left");
}

fn run_and_interrupt(sandbox: &Sandbox, arguments: &str, signal: Signal) -> CommandOutput {
    let mut command = sandbox.command(&format!("exec abi-check {arguments} --cc ./cc"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for _ in (0..6000).take_while(|_| std::fs::read_to_string(sandbox.path("pid")).unwrap_or_default().is_empty()) {
        std::thread::sleep(Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&child), signal).unwrap();
    let output = child.wait_with_output().unwrap().into();
    assert_no_orphan(sandbox);
    sandbox.assert_no_temp_files();
    output
}

/// A compiler that hangs from its `n`th batch on.
fn create_hanging_compiler(n: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let count = "for file; do case $file in *batch.c) grep -q callee_0 \"$file\" && echo >>batches;; esac; done";
    let stall = format!("[ \"$(cat batches 2>/dev/null | wc -l)\" -ge {n} ] && {{ echo $$ >pid; exec sleep 600; }}");
    sandbox.write_script("cc", &format!("{count}\n{stall}\nexec {} \"$@\"", find_newest_clang()));
    sandbox
}

#[test]
fn signal_ends_the_run_and_its_children() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = create_hanging_compiler(1);
        run_and_interrupt(&sandbox, "run -s '(i32)' -t x86_64 --opt 0 --json run.json", signal)
            .assert_exit_code(status)
            .assert_output_contains("interrupted");
        assert!(!sandbox.path("run.json").exists());
    }
}

#[test]
fn tool_that_breaks_during_a_fuzz_loses_neither_findings_nor_seed() {
    let sandbox = Sandbox::new();
    sandbox.write_script("runner", "echo >>runs; [ \"$(wc -l <runs)\" -gt 4 ] || exec \"$@\"");
    let fuzz = "fuzz --seed 1 --count 100 -t x86_64 -c swiftcall --opt 2 --jobs 1 --no-known-bugs --runner ./runner";
    sandbox
        .run_abi_check(fuzz)
        .assert_exit_code(3)
        .assert_output_contains("runner did not start")
        .assert_output_contains("FAIL swiftcall")
        .assert_output_contains("(--seed 1)");
}

#[test]
fn interrupted_fuzz_prints_what_it_has_found() {
    let arguments = "fuzz --seed 1 --time 600 -t x86_64 -c swiftcall --opt 2 --jobs 1 --no-known-bugs";
    run_and_interrupt(&create_hanging_compiler(3), arguments, Signal::INT)
        .assert_exit_code(1)
        .assert_output_contains("FAIL swiftcall")
        .assert_output_contains("100 signatures checked");
}
