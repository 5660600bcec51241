//! The HTML report, in a real browser.

use crate::support::*;

/// Operates the filters, and stores the observed state in the page title.
const DRIVER_SCRIPT: &str = r#"<script>
const shown = () => [...document.querySelectorAll("main > details")].filter((entry) => entry.offsetHeight > 0).length;
const seen = [shown()];
document.querySelector("input[value=pass]").click();
seen.push(shown());
const search = document.getElementById("search");
search.value = "F64";
search.dispatchEvent(new Event("input", { bubbles: true }));
seen.push(shown(), document.querySelectorAll(".matrix td.failing").length, window.injected ?? "safe");
const rows = [...document.querySelectorAll(".picture tr")].slice(1, 3);
document.title = [...seen, ...rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("/"))].join(" ");
</script>"#;

#[test]
fn page_filters_results_renders_registers_and_escapes_names() {
    require_programs!("chromium");
    let sandbox = Sandbox::new();
    let cases = build_case_file(&["(self: swift_context)", "(i32)", "(f64)"]);
    sandbox.write("cases.toml", cases.replace("\"a\"", "'<script>window.injected = 1</script>'"));
    sandbox.run_abi_check("run cases.toml -t aarch64 --cflags=-Dswift_context= --html report.html").assert_exit_code(1);
    sandbox.write("visited.html", sandbox.read("report.html") + DRIVER_SCRIPT);
    let as_root = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    let offline = "--disable-background-networking --disable-component-update --disable-sync --no-first-run";
    sandbox
        .run_shell(&format!("TMPDIR=/tmp chromium --headless --disable-gpu {offline} {as_root} --user-data-dir=profile --dump-dom visited.html"))
        .assert_output_contains("<title>1 3 1 1 safe x20/self/ x0//self</title>");
}
