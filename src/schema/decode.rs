//! Typed accessors for the values that the JSON schema encodes as strings.

use super::{Finding, ReportedLocation};

impl ReportedLocation {
    /// Returns `N` if the location is `stack+N`.
    pub fn stack_offset(&self) -> Option<u32> {
        self.location.strip_prefix("stack+")?.parse().ok()
    }

    pub fn is_unmapped(&self) -> bool {
        self.location == Self::UNMAPPED
    }
}

impl Finding {
    /// Returns the expected and the received bytes, if the finding has both.
    pub fn decode_bytes(&self) -> Option<[Vec<u8>; 2]> {
        let decode = |hex: &str| -> Option<Vec<u8>> {
            hex.split_whitespace().map(|digits| u8::from_str_radix(digits, 16).ok()).collect()
        };
        Some([decode(self.expected.as_ref()?)?, decode(self.received.as_ref()?)?])
    }
}
