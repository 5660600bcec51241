//! The harness's protocol, where the command line cannot reach it at will.

use std::time::Duration;

use super::{CallStatus, CommandBuffer, Runtime, create_executor};
use crate::codegen::memory::{INPUT, SCRATCH, SCRATCH_END};
use crate::toolchain::{BuildContext, Options};

#[test]
fn the_timer_of_a_call_stops_when_the_call_ends() {
    let (timeout, tool_timeout) = (Duration::from_millis(20), Duration::from_secs(120));
    let (linker, harness_cc, runner, keep) = Default::default();
    let options =
        Options { linker, harness_cc, runner, keep, timeout, tool_timeout, cache: false, cache_batches: false };
    let context = BuildContext::new(options).unwrap();
    let target = crate::targets::matching("aarch64-linux-gnu").unwrap()[0];
    let mut commands = CommandBuffer::new(target.arch, timeout);
    let group = commands.begin_group();
    let status = commands.call(0);
    // The harness then works for many times the timeout of a call.
    (0..100).for_each(|_| commands.fill(SCRATCH, SCRATCH_END - SCRATCH, 1));
    commands.put(INPUT, b"marker");
    let echo = commands.get(INPUT, 6);

    let executor = create_executor(&context, &Runtime::default(), target).unwrap();
    let responses = executor.execute_commands(&[], commands).unwrap();
    assert!(responses.get_failure(group).is_none());
    assert!(CallStatus::read(&responses[&status], target.arch).signal.is_some());
    assert_eq!(&responses[&echo], b"marker");
}
