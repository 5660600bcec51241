//! `audit`.

use std::path::PathBuf;

use clap::Args;

use super::options::{BugArgs, CompilerArgs, Format, TargetArgs, ToolArgs, input_files};
use super::output::{note, print, print_json};
use crate::commands::audit::{Audits, RULES, verify_emitted_spec};
use crate::error::{Error, Result};
use crate::report::write_file;

#[derive(Debug, Args)]
pub struct AuditArgs {
    /// Write what was observed on one target as a spec, for --spec
    #[arg(long, value_name = "FILE")]
    emit_spec: Option<PathBuf>,
    /// Fail unless every target reaches this stage
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=3))]
    require_stage: Option<u8>,
    /// Fail unless every target meets this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = RULES.map(|rule| rule.id))]
    require: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    tool_args: ToolArgs,
}

impl AuditArgs {
    pub fn execute(&self) -> Result<bool> {
        let config = self.tool_args.create_config(&self.targets, self.compiler.choices()?, true)?;
        if self.emit_spec.is_some() && config.targets.len() > 1 {
            return Err(Error::Input("a spec is for one target: choose it with --target".into()));
        }
        let audits = Audits::new(&config, &input_files(&[], &self.targets, &BugArgs::default()))?;
        match self.format {
            Format::Text => print(&audits.text())?,
            Format::Json => print_json(&audits)?,
        }
        if let Some(path) = &self.emit_spec {
            let spec = audits.audits[0].spec.as_ref();
            let spec = spec.map_err(|reason| Error::Tool(format!("there is no spec to write: {reason}")))?;
            verify_emitted_spec(
                &config.create_environment(config.targets[0].target, &config.caller, &config.callee)?,
                spec,
            )?;
            // Authors correct a spec by hand.
            if path.is_file() && std::fs::read(path).is_ok_and(|old| !old.is_empty() && old != spec.as_bytes()) {
                return Err(Error::Input(format!(
                    "{} holds something else; remove it, or choose another name",
                    path.display()
                )));
            }
            write_file(path, spec)?;
        }
        let unmet = audits.list_unmet_requirements(self.require_stage, &self.require);
        unmet.iter().for_each(note);
        Ok(unmet.is_empty())
    }
}
