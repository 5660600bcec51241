//! The flags that a profile adds to a compiler.

use crate::schema::Profile;

/// The part of a profile that one compiler implements on one target.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ResolvedProfile {
    pub profile: Profile,
    pub flags: Vec<&'static str>,
    pub omitted_features: Vec<&'static str>,
}
