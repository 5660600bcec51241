//! `doctor`.

use clap::Args;

use super::options::{CompilerArgs, Format, TargetArgs, ToolArgs};
use super::output::{print, print_json};
use crate::commands::doctor::DoctorReport;
use crate::error::{Error, Result};

#[derive(Debug, Args)]
pub struct DoctorArgs {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    tool_args: ToolArgs,
}

impl DoctorArgs {
    pub fn execute(&self) -> Result<bool> {
        let config = self.tool_args.create_config(&self.targets, self.compiler.choices()?, true)?;
        let report = DoctorReport::new(&config)?;
        match self.format {
            Format::Text => print(&report.render_text())?,
            Format::Json => print_json(&report)?,
        }
        let broken = report.list_broken_targets();
        let required =
            config.targets.iter().find(|selected| selected.required && broken.contains(&selected.target.name));
        match required {
            Some(selected) => Err(Error::Tool(format!("{} cannot run", selected.target.name))),
            None if broken.len() == config.targets.len() => Err(Error::Tool("no target can run".into())),
            None => Ok(true),
        }
    }
}
