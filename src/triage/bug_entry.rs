//! The known-bugs entry that is suggested for a failure.

use itertools::Itertools;

use crate::cases::{BugMatchContext, Case};
use crate::schema::{Body, CallSide, CheckMode, Finding, SuggestedBugEntry};

/// Returns the narrowest entry that matches `findings` of `case` in `context`.
pub fn suggest_bug_entry(case: &Case, findings: &[Finding], context: &BugMatchContext) -> SuggestedBugEntry {
    let mut sides = findings.iter().filter_map(|finding| match finding.check {
        CheckMode::Caller => Some(CallSide::Caller),
        CheckMode::Callee => Some(CallSide::Callee),
        CheckMode::Pair => None,
    });
    let side = sides.all_equal_value().ok();
    let compiler = if side == Some(CallSide::Caller) { context.caller.id } else { context.callee.id };
    let is_compiler_known = side.is_some() || context.caller.id == context.callee.id;
    let target = context.model.target.name;
    SuggestedBugEntry {
        id: format!("{}-{target}-O{}-{}{}", case.name, context.opt, compiler.family, compiler.major()),
        cause: findings.first().map(|finding| finding.message.clone()).unwrap_or_default(),
        compiler: is_compiler_known.then_some(compiler.family),
        since: is_compiler_known.then(|| compiler.major()),
        side,
        targets: vec![target.into()],
        opt: vec![context.opt],
        profiles: if context.profile.is_default() { Vec::new() } else { vec![context.profile] },
        bodies: Body::abbreviate_entry(findings.iter().map(Finding::get_body)),
        kinds: findings.iter().map(|finding| finding.kind).sorted().dedup().collect(),
        cases: vec![globset::escape(&case.name)],
    }
}
