//! The `--profile` option.

use std::collections::BTreeSet;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueEnum};

use crate::schema::Profile;

const ALL: &str = "all";

fn create_name_parser() -> PossibleValuesParser {
    let names = Profile::value_variants().iter().filter_map(Profile::to_possible_value);
    PossibleValuesParser::new(names.chain([PossibleValue::new(ALL)]))
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Compilers")]
pub struct ProfileArgs {
    /// Sets of flags that must not change the ABI [default: default; for `fuzz`, all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = create_name_parser())]
    profile: Vec<String>,
}

impl ProfileArgs {
    /// The profiles that were selected by name.
    pub fn list_named(&self) -> BTreeSet<Profile> {
        self.profile.iter().filter_map(|name| Profile::from_str(name, false).ok()).collect()
    }

    /// The selected profiles in sorted order, or `fallback` without `--profile`.
    pub fn list_selected(&self, fallback: &[Profile]) -> Vec<Profile> {
        if self.profile.is_empty() {
            fallback.to_vec()
        } else if self.profile.iter().any(|name| name == ALL) {
            Profile::value_variants().to_vec()
        } else {
            self.list_named().into_iter().collect()
        }
    }
}
