//! JUnit XML: a suite for each target and pair of compilers.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::text;
use crate::error::{Error, Result};
use crate::schema::{CaseResult, Report, TestStatus};
use crate::triage::grouping::FailureGroup;

fn with_message(mut status: TestCaseStatus, message: String) -> TestCaseStatus {
    status.set_message(message);
    status
}

fn build_test_case(result: &CaseResult) -> TestCase {
    let status = match (result.status, result.findings.first()) {
        (TestStatus::Fail, Some(first_finding)) => {
            let mut status =
                with_message(TestCaseStatus::non_success(NonSuccessKind::Failure), first_finding.message.clone());
            status
                .set_type(first_finding.kind.to_string())
                .set_description(text::render_group(&FailureGroup { results: vec![result] }, true));
            status
        }
        (TestStatus::Fail, None) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (TestStatus::Known, _) => {
            with_message(TestCaseStatus::skipped(), format!("known bug: {}", result.details.known_bugs.join(", ")))
        }
        (TestStatus::Unsupported, _) => {
            with_message(TestCaseStatus::skipped(), result.details.reason.clone().unwrap_or_default())
        }
        (TestStatus::Pass, _) => TestCaseStatus::success(),
    };
    let mut case = TestCase::new(format!("{} -O{}", result.case, result.opt), status);
    case.set_classname(format!("{} {}", result.target, result.compilers()));
    case
}

pub fn render(report: &Report) -> Result<String> {
    let mut document = quick_junit::Report::new("abi-check");
    let suites = report.results.iter().into_group_map_by(|result| format!("{} {}", result.target, result.compilers()));
    for (name, results) in suites.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(results.into_iter().map(build_test_case));
        document.add_test_suite(suite);
    }
    let skipped = report
        .skipped_targets
        .iter()
        .map(|skipped| TestCase::new(&skipped.target, with_message(TestCaseStatus::skipped(), skipped.reason.clone())));
    let strict = report
        .strict_failures()
        .into_iter()
        .map(|reason| TestCase::new(reason, TestCaseStatus::non_success(NonSuccessKind::Failure)));
    let lost =
        report.lost_coverage.iter().map(|loss| TestCase::new(loss, TestCaseStatus::non_success(NonSuccessKind::Error)));
    let mut whole_run = TestSuite::new("whole run");
    if !whole_run.add_test_cases(skipped.chain(strict).chain(lost)).test_cases.is_empty() {
        document.add_test_suite(whole_run);
    }
    let xml = document.to_string().map_err(|cause| Error::Tool(format!("cannot write JUnit XML: {cause}")))?;
    // XML 1.0 cannot represent U+FFFE and U+FFFF.
    Ok(xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}
