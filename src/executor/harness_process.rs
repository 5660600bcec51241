//! The executor that runs the harness as a process, natively or under qemu-user.

use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use signal_hook::consts::{SIGILL, SIGKILL, SIGTERM};

use super::command_buffer::{Group, SYNC_MARKER};
use super::harness_build::Harness;
use super::{CallStatus, CommandBuffer, Executor, HarnessFailure, Image, Responses, Runtime};
use crate::codegen::memory::{PAGE, SCRATCH};
use crate::error::{Error, Result};
use crate::targets::TargetSpec;
use crate::toolchain::process::{self, Limits, ProcessOutput, Termination};
use crate::toolchain::{BuildContext, excerpt};

/// If the process stalls more often than this in one command buffer, the cause is the runner and not a case.
const MAX_STALLS: usize = 3;

pub(super) struct HarnessExecutor {
    target: &'static TargetSpec,
    /// The words before the harness's path; none if the host runs it itself.
    runner: Vec<String>,
    harness: Arc<Harness>,
    /// The harness limits the CPU time of each call itself. This limit ends a process that is blocked.
    stall_timeout: Duration,
}

impl Executor for HarnessExecutor {
    fn load_image(&self, linked: &[u8], base: u32) -> Result<Image, String> {
        Image::load(linked, base)
    }

    fn execute_commands(&self, images: &[&Image], mut commands: CommandBuffer) -> Result<Responses> {
        commands.end();
        let responses = self.run_groups(images, &commands)?;
        for (_, status) in commands.statuses.iter().filter(|(group, _)| responses.get_failure(*group).is_none()) {
            self.require_instruction_support(images, CallStatus::read(&responses[status], self.target.arch))?;
        }
        Ok(responses)
    }

    fn supports_register_access(&self) -> bool {
        true
    }

    fn spy_address(&self) -> u32 {
        self.harness.spy_address
    }
}

impl HarnessExecutor {
    pub fn new(context: &BuildContext, runtime: &Runtime, target: &'static TargetSpec) -> Result<Self> {
        let runner = context.runner(target)?;
        Ok(Self {
            target,
            runner,
            harness: runtime.get_harness(context, target)?,
            stall_timeout: context.options.tool_timeout,
        })
    }

    /// After a group that ends the process or corrupts its output, a new process continues with the next group.
    fn run_groups(&self, images: &[&Image], commands: &CommandBuffer) -> Result<Responses> {
        let prologue = commands.build_prologue(images);
        let mut responses = Responses::default();
        let mut next_group = 0;
        while let Some(group) = commands.groups.get(next_group) {
            let expected_bytes = commands.response_bytes - group.responses.start;
            let output = self.run_process(&prologue, &commands.bytes[group.command_offset..], expected_bytes)?;
            responses.bytes.extend_from_slice(&output.stdout[SYNC_MARKER.len()..]);
            let is_complete = |group: &&Group| {
                responses.bytes.get(group.responses.clone()).is_some_and(|bytes| bytes.ends_with(SYNC_MARKER))
            };
            next_group += commands.groups[next_group..].iter().take_while(is_complete).count();
            let Some(failed) = commands.groups.get(next_group) else {
                let has_excess_output = output.end == Termination::OutputLimitExceeded;
                return if has_excess_output {
                    Err(self.make_runner_error("is broken", &output))
                } else {
                    Ok(responses)
                };
            };
            if responses.failures.is_empty() {
                self.run_self_test(failed.responses.end)?;
            }
            // The harness flushes the responses of each group before it starts the next.
            let has_all_bytes = responses.bytes.len() >= failed.responses.end;
            let failure =
                if has_all_bytes { HarnessFailure::Desynchronized } else { HarnessFailure::Terminated(output.end) };
            responses.failures.push((next_group, failure));
            responses.bytes.resize(failed.responses.end, 0);
            next_group += 1;
            if responses.failures.iter().filter(|(_, failure)| failure.is_timeout()).count() > MAX_STALLS {
                return Err(self.make_runner_error(&format!("stalled more than {MAX_STALLS} times"), &output));
            }
        }
        Ok(responses)
    }

    /// The output starts with `SYNC_MARKER`, which `expected_bytes` should follow.
    fn run_process(&self, prologue: &[u8], commands: &[u8], expected_bytes: usize) -> Result<ProcessOutput> {
        let input = rustix::fs::memfd_create("commands", rustix::fs::MemfdFlags::CLOEXEC).map(std::fs::File::from);
        let input = input.map_err(std::io::Error::from).and_then(|mut file| {
            file.write_all(prologue)?;
            file.write_all(commands)?;
            file.rewind().map(|()| file)
        });
        let input = input.map_err(|cause| Error::Tool(format!("cannot write the harness's commands: {cause}")))?;
        let limits = Limits { time: self.stall_timeout, expected_output: Some(SYNC_MARKER.len() + expected_bytes) };
        let words = self.runner.iter().map(Path::new).chain([self.harness.path.as_path()]).collect_vec();
        let mut command = Command::new(words[0]);
        process::remove_qemu_variables(&mut command);
        let output = process::run(command.args(&words[1..]), input.into(), &limits)?;
        match output.end {
            _ if !output.stdout.starts_with(SYNC_MARKER) => Err(self.make_runner_error("did not start", &output)),
            // No miscompile raises these signals, but a machine that is out of memory does.
            Termination::Exited(status) if matches!(status.signal(), Some(SIGKILL | SIGTERM)) => {
                Err(self.make_runner_error("was stopped from outside", &output))
            }
            _ => Ok(output),
        }
    }

    /// Verifies that the runner returns `byte_count` bytes without calling compiled code. Returns `Error::Tool` if it
    /// does not.
    fn run_self_test(&self, byte_count: usize) -> Result<()> {
        let mut commands = CommandBuffer::new(self.target.arch, Duration::ZERO);
        commands.begin_group();
        (0..byte_count.div_ceil(PAGE as usize)).for_each(|_| _ = commands.get(SCRATCH, PAGE));
        commands.end();
        let output = self.run_process(&commands.build_prologue(&[]), &commands.bytes, commands.response_bytes)?;
        let is_complete = output.stdout.len() == SYNC_MARKER.len() + commands.response_bytes;
        if is_complete { Ok(()) } else { Err(self.make_runner_error("loses or adds output", &output)) }
    }

    /// Fails if a call ended at a valid instruction that the CPU or emulator lacks, which is no fault of the compiler.
    fn require_instruction_support(&self, images: &[&Image], status: CallStatus) -> Result<()> {
        let code = images.iter().find_map(|image| image.bytes_at(status.fault_address).filter(|code| !code.is_empty()));
        match code.filter(|code| status.signal == Some(SIGILL) && (self.target.arch.is_extension_instruction)(code)) {
            None => Ok(()),
            Some(code) => Err(Error::Tool(format!(
                "the CPU or runner for {} lacks an instruction that the compiler emitted (SIGILL at the bytes {:02x}); \
                 remove the flag that enables it, or name a --runner that has it",
                self.target.name,
                code.iter().take(6).format(" ")
            ))),
        }
    }

    fn make_runner_error(&self, description: &str, output: &ProcessOutput) -> Error {
        let name = self.runner.first().map_or("the harness", String::as_str);
        let diagnostic = excerpt(&String::from_utf8_lossy(&output.stderr));
        Error::Tool(format!("{name} {description} for {}: it {}{diagnostic}", self.target.name, output.end))
    }
}
