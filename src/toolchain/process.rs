//! Runs child processes with limits on time and output, and leaves none of them running.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, kill_process_group, setrlimit, waitid};

use crate::error::{Error, Result};

pub const MAX_DIAGNOSTICS: usize = 4 << 20;

static STOP_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// After this, SIGINT, SIGTERM and SIGHUP kill every child and make `run` fail, so that its callers clean up.
pub fn install_signal_handlers() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // With a handler, a write past the file size limit returns an error, as on a full disk.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register_usize(signal, STOP_SIGNAL.clone(), signal as usize)?;
    }
    Ok(())
}

pub fn stop_signal() -> Option<u8> {
    Some(STOP_SIGNAL.load(Ordering::Relaxed) as u8).filter(|&signal| signal != 0)
}

pub fn check_interrupt() -> Result<()> {
    stop_signal().map_or(Ok(()), |_| Err(Error::Interrupted))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Termination {
    Exited(ExitStatus),
    TimedOut(Duration),
    OutputLimitExceeded,
}

pub struct ProcessOutput {
    pub end: Termination,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub struct Limits {
    pub time: Duration,
    /// For a program whose output shows its progress: the expected byte count. Any output restarts the timeout.
    pub expected_output: Option<usize>,
}

impl Limits {
    pub fn time(time: Duration) -> Self {
        Self { time, expected_output: None }
    }
}

impl ProcessOutput {
    pub fn succeeded(&self) -> bool {
        matches!(self.end, Termination::Exited(status) if status.success())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.stdout[..], &self.stderr].concat()).into_owned()
    }
}

impl std::fmt::Display for Termination {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exited(status) => match status.signal() {
                Some(signal) => write!(f, "was killed by {}", signal_name(signal)),
                None => write!(f, "exited with status {}", status.code().unwrap_or_default()),
            },
            Self::TimedOut(limit) => write!(f, "timed out after {} s", limit.as_secs_f64()),
            Self::OutputLimitExceeded => f.write_str("printed too much output"),
        }
    }
}

pub fn signal_name(signal: i32) -> &'static str {
    signal_hook::low_level::signal_name(signal).unwrap_or("an unknown signal")
}

/// Kills the child's process group when it is dropped.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        _ = self.0.wait();
    }
}

/// Wall time, without the time that this process spends stopped or its machine suspended.
struct RunningTime {
    last_reading: Instant,
    total: Duration,
}

impl RunningTime {
    /// `advance` is called much more often than this, so a longer interval means that the process was not running.
    const MAX_INTERVAL: Duration = Duration::from_millis(200);

    fn start() -> Self {
        Self { last_reading: Instant::now(), total: Duration::ZERO }
    }

    fn advance(&mut self) -> Duration {
        let previous_reading = std::mem::replace(&mut self.last_reading, Instant::now());
        self.total += (self.last_reading - previous_reading).min(Self::MAX_INTERVAL);
        self.total
    }
}

/// qemu-user takes its CPU model and other options from `QEMU_*`.
pub fn remove_qemu_variables(command: &mut Command) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"QEMU_")) {
        command.env_remove(name);
    }
}

fn spawn(command: &mut Command) -> Result<Group> {
    let started = Instant::now();
    loop {
        match command.spawn() {
            // Another thread's child may briefly inherit the descriptor through which this program was written.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && started.elapsed().as_secs() < 2 => {
                std::thread::yield_now();
            }
            spawned => {
                let program = command.get_program().display();
                return spawned.map(Group).map_err(|cause| Error::Tool(format!("cannot run {program}: {cause}")));
            }
        }
    }
}

pub fn run(command: &mut Command, stdin: Stdio, limits: &Limits) -> Result<ProcessOutput> {
    check_interrupt()?;
    let mut group = spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0))?;
    let pipes = [group.0.stdout.take().map(OwnedFd::from), group.0.stderr.take().map(OwnedFd::from)];
    let mut pipes = pipes.map(|pipe| pipe.map(std::fs::File::from));
    let mut outputs = [Vec::with_capacity(limits.expected_output.unwrap_or(0)), Vec::new()];
    let output_limits = [limits.expected_output.unwrap_or(MAX_DIAGNOSTICS), MAX_DIAGNOSTICS];
    let mut clock = RunningTime::start();
    let mut buffer = vec![0; 1 << 16];
    let pid = Pid::from_child(&group.0);
    // Not reaped yet, so that its id cannot pass to another process before the group is killed.
    let has_exited = || {
        !matches!(
            waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT),
            Ok(None)
        )
    };
    let mut exited = false;
    let abort_reason = loop {
        check_interrupt()?;
        if outputs.iter().zip(output_limits).any(|(output, cap)| output.len() > cap) {
            break Some(Termination::OutputLimitExceeded);
        }
        if clock.advance() > limits.time {
            break Some(Termination::TimedOut(limits.time));
        }
        let open: Vec<usize> = (0..2).filter(|&index| pipes[index].is_some()).collect();
        let mut waiting: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let wait = if open.is_empty() || exited { 100_000 } else { 50_000_000 };
        _ = poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: wait }));
        let ready: Vec<usize> =
            open.into_iter().zip(waiting).filter(|(_, fd)| !fd.revents().is_empty()).map(|(index, _)| index).collect();
        if ready.is_empty() {
            if exited {
                break None;
            }
            exited = has_exited();
        }
        for index in ready {
            match pipes[index].as_ref().map(|mut pipe| pipe.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => outputs[index].extend_from_slice(&buffer[..count]),
                _ => pipes[index] = None,
            }
            if index == 0 && limits.expected_output.is_some() {
                clock = RunningTime::start();
            }
        }
    };
    _ = kill_process_group(pid, Signal::KILL);
    let status = group.0.wait().map_err(|cause| Error::Tool(format!("cannot wait for a child process: {cause}")))?;
    let [stdout, stderr] = outputs;
    Ok(ProcessOutput { end: abort_reason.unwrap_or(Termination::Exited(status)), stdout, stderr })
}
