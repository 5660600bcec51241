//! The benchmark behind `scripts/bench`: the same random signatures for abi-check and abi-cafe.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

const SCALARS: [&str; 11] = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "ptr"];
const PEER: &str = "abi-cafe --disable-builtin-tests --toolchains cc --pairs cc_calls_cc --conventions c --reprs c";

/// Writes each type in both tools' languages.
struct Generator {
    rng: ChaCha8Rng,
    peer: String,
    structs: usize,
    scalars: u32,
}

impl Generator {
    fn below(&mut self, bound: u32) -> u32 {
        self.rng.next_u32() % bound
    }

    fn ty(&mut self, struct_percent: u32, copies: u32) -> (String, String) {
        if self.below(100) >= struct_percent {
            self.scalars += copies;
            let scalar = SCALARS[self.below(SCALARS.len() as u32) as usize];
            return (scalar.into(), scalar.into());
        }
        let fields = (0..=self.below(4)).map(|index| {
            let length = if self.below(8) == 0 { 2 + self.below(3) } else { 1 };
            let (own, peer) = self.ty(struct_percent / 3, copies * length);
            let array = |ty| if length > 1 { format!("[{ty}; {length}]") } else { ty };
            (array(own), format!("  f{index} \"{}\"\n", array(peer)))
        });
        let (own, peer): (Vec<_>, String) = fields.unzip();
        self.structs += 1;
        self.peer += &format!("struct \"S{}\" {{\n{peer}}}\n", self.structs);
        (format!("{{{}}}", own.join(", ")), format!("S{}", self.structs))
    }

    fn case(&mut self, index: usize) -> String {
        let params = (0..=self.below(12)).map(|_| self.ty(35, 1)).collect_vec();
        let (result, peer_result) = self.ty(35, 1);
        let inputs = params.iter().enumerate().map(|(n, (_, peer))| format!("a{n} \"{peer}\"; ")).join("");
        self.peer += &format!("fn \"f{index}\" {{\n  inputs {{ {inputs}}}\n  outputs {{ _ \"{peer_result}\"; }}\n}}\n");
        let params = params.iter().map(|(own, _)| own).join(", ");
        format!("[[case]]\nname = \"f{index}\"\nconvention = \"c\"\nsignature = \"({params}) -> {result}\"\n")
    }
}

/// Seconds, and the main process's peak in megabytes.
#[derive(Clone, Copy)]
struct Cost {
    wall: f64,
    own_cpu: f64,
    children_cpu: f64,
    memory: f64,
}

impl Cost {
    fn cpu(self) -> f64 {
        self.own_cpu + self.children_cpu
    }
}

struct Bench {
    directory: tempfile::TempDir,
    binary: PathBuf,
    clang: String,
    seed: u64,
}

impl Bench {
    /// Returns the directory that holds one file for each tool.
    fn signatures(&mut self, count: usize) -> PathBuf {
        self.seed += 1;
        let directory = self.directory.path().join(self.seed.to_string());
        fs::create_dir_all(directory.join("tests")).unwrap();
        let mut generator =
            Generator { rng: ChaCha8Rng::seed_from_u64(self.seed), peer: String::new(), structs: 0, scalars: 0 };
        fs::write(directory.join("cases.toml"), (0..count).map(|index| generator.case(index)).join("")).unwrap();
        fs::write(directory.join("tests/cases.kdl"), &generator.peer).unwrap();
        if count == 1000 {
            eprintln!("{:.1} scalars in a signature", f64::from(generator.scalars) / 1000.0);
        }
        directory
    }

    fn measure(&self, command: &mut Command) -> Cost {
        // Cargo's library path would slow the start of every tool.
        command.env_remove("LD_LIBRARY_PATH");
        let started = Instant::now();
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let about = |file| fs::read_to_string(format!("/proc/{}/{file}", child.id())).unwrap_or_default();
        let done = AtomicBool::new(false);
        let (wall, memory) = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let mut peak = 0.0;
                while !done.load(Ordering::Relaxed) {
                    let status = about("status");
                    let kilobytes = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
                    peak = kilobytes.map_or(peak, |kilobytes| kilobytes.parse::<f64>().unwrap() / 1024.0);
                    std::thread::sleep(Duration::from_millis(10));
                }
                peak
            });
            // Not reaped yet, so that its times can still be read.
            waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
            let wall = started.elapsed().as_secs_f64();
            done.store(true, Ordering::Relaxed);
            (wall, watcher.join().unwrap())
        });
        // proc(5): utime, stime, cutime and cstime are fields 14 to 17, in hundredths of a second.
        let times =
            about("stat").split(' ').skip(13).take(4).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).collect_vec();
        assert!(child.wait().unwrap().success(), "{command:?} failed");
        Cost { wall, own_cpu: times[0] + times[1], children_cpu: times[2] + times[3], memory }
    }

    fn run_abi_check(&self, directory: &Path, arguments: &str) -> Cost {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments.split(' '))
            .env("CC", &self.clang)
            .env("XDG_CACHE_HOME", self.directory.path().join("cache"));
        self.measure(command.current_dir(directory))
    }

    fn cold(&self, directory: &Path, arguments: &str) -> Cost {
        _ = fs::remove_dir_all(self.directory.path().join("cache"));
        self.run_abi_check(directory, arguments)
    }

    fn peer(&self, directory: &Path, opt: &str) -> Cost {
        let words = PEER.split(' ').collect_vec();
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .args(["--add-tests", "tests"])
            .env("CC", &self.clang)
            .env("CFLAGS", format!("-O{opt}"));
        // GNU ar would slow it unfairly.
        let path = format!("{}:{}", self.directory.path().display(), std::env::var("PATH").unwrap());
        self.measure(command.env("PATH", path).current_dir(directory))
    }
}

/// The run with the middle wall time.
fn median(runs: usize, mut run: impl FnMut() -> Cost) -> Cost {
    (0..runs).map(|_| run()).sorted_by(|a, b| a.wall.total_cmp(&b.wall)).nth(runs / 2).unwrap()
}

fn row(work: &str, own: Cost, peer: Option<Cost>) {
    let cells = |cost: Cost| format!("{:.2} | {:.3} | {:.0}", cost.cpu(), cost.wall, cost.memory);
    let against = peer.map_or("| | | |".into(), |peer| {
        format!("{} | {:.1}x | {:.1}x", cells(peer), peer.cpu() / own.cpu(), peer.wall / own.wall)
    });
    println!("| {work} | {:.2} | {} | {against} |", own.own_cpu, cells(own));
}

fn main() {
    let arguments = std::env::args().filter(|argument| argument != "--bench").collect_vec();
    let seed = arguments.get(2).map_or(0, |seed| seed.parse().expect("a number for the seed"));
    let clang = std::env::var("CC").expect("CC must name a clang");
    let mut bench = Bench { directory: tempfile::tempdir().unwrap(), binary: arguments[1].clone().into(), clang, seed };
    std::os::unix::fs::symlink(which::which("llvm-ar").expect("llvm-ar"), bench.directory.path().join("ar")).unwrap();
    let run = |target, opt| format!("run cases.toml --target {target} --opt {opt}");

    let thousand = bench.signatures(1000);
    println!(
        "| Work | Own CPU s | CPU s | Wall s | MB | Peer CPU s | Peer wall s | Peer MB | CPU ratio | Wall ratio |"
    );
    println!("|{}", "---|".repeat(10));
    for opt in ["0", "2"] {
        let peer = Some(median(3, || bench.peer(&thousand, opt)));
        row(&format!("1,000 at -O{opt}, empty cache"), median(3, || bench.cold(&thousand, &run("x86_64", opt))), peer);
        row(
            &format!("1,000 at -O{opt}, cached"),
            median(5, || bench.run_abi_check(&thousand, &run("x86_64", opt))),
            peer,
        );
        row(
            &format!("1,000 at -O{opt}, AArch64, empty cache"),
            median(3, || bench.cold(&thousand, &run("aarch64", opt))),
            None,
        );
    }
    let singles = (0..9).map(|_| bench.signatures(1)).collect_vec();
    bench.run_abi_check(&thousand, &run("x86_64", "0"));
    let (mut own, mut peers) = (singles.iter(), singles.iter());
    let peer = median(9, || bench.peer(peers.next().unwrap(), "0"));
    row("One new case at -O0", median(9, || bench.run_abi_check(own.next().unwrap(), &run("x86_64", "0"))), Some(peer));
    row(
        "`explain`, 13 targets",
        median(21, || bench.run_abi_check(&thousand, "explain ({f64,i32},swift_context)->i64")),
        None,
    );
    row("Bundled cases, empty cache", bench.cold(&thousand, "run"), None);
    row("Bundled cases, cached", median(3, || bench.run_abi_check(&thousand, "run")), None);
    for (count, label) in [(10_000, "10,000 at -O0"), (100_000, "100,000 at -O0")] {
        let directory = bench.signatures(count);
        row(label, bench.cold(&directory, &run("x86_64", "0")), None);
    }
}
