//! Reads the observations of schema 1 baselines, which are sentences. The phrases here are that format's, and are fixed.

use super::baseline::ObservedAbi;
use super::facts::{Facts, Placement};
use crate::codegen::CompilerCapability;
use crate::signature::Convention;

const FEATURES: [(&str, CompilerCapability); 13] = [
    ("swiftcall", CompilerCapability::Convention(Convention::Swiftcall)),
    ("swiftasynccall", CompilerCapability::Convention(Convention::Swiftasynccall)),
    ("stdcall", CompilerCapability::Convention(Convention::Stdcall)),
    ("fastcall", CompilerCapability::Convention(Convention::Fastcall)),
    ("128-bit integers", CompilerCapability::Int128),
    ("bitint", CompilerCapability::BitInt),
    ("f16", CompilerCapability::F16),
    ("bf16", CompilerCapability::Bf16),
    ("f128", CompilerCapability::F128),
    ("complex<f16>", CompilerCapability::ComplexF16),
    ("complex<f128>", CompilerCapability::ComplexF128),
    ("vectors of bf16", CompilerCapability::Bf16Vector),
    ("vectors whose lane count is no power of two", CompilerCapability::OddVector),
];

/// `None` if `line` is malformed.
pub fn parse_observation(line: &str) -> Option<ObservedAbi> {
    Some(match line.split_once(": ")? {
        ("works", sentences) => {
            let mut facts = Facts::default();
            sentences.split("; ").filter(|text| !text.is_empty()).try_for_each(|text| parse_fact(text, &mut facts))?;
            ObservedAbi::Recorded(facts)
        }
        ("unobserved", _) => ObservedAbi::Unobserved,
        ("lacks", name) => ObservedAbi::MissingCapability(FEATURES.iter().find(|(known, _)| *known == name)?.1),
        ("miscompiled", message) => {
            ObservedAbi::Miscompiled { kind: None, message: message.into(), first_selection: None }
        }
        _ => return None,
    })
}

fn parse_fact(text: &str, facts: &mut Facts) -> Option<()> {
    if let Some((field, bytes)) = text.split_once(" is read with extension bytes: ") {
        facts.extension_read.insert(field.into(), bytes.parse().ok()?);
    } else if let Some((field, slots)) = text.split_once(" in ") {
        let placements = slots.split(", ").filter(|slot| !slot.is_empty()).map(parse_placement);
        facts.placements.insert(field.into(), placements.collect::<Option<_>>()?);
    } else if let Some(bytes) = text.strip_prefix("callee pops ") {
        facts.callee_pops = Some(bytes.parse().ok()?);
    } else {
        let (measure, bytes) = text.rsplit_once(' ')?;
        facts.insert_layout(measure, bytes.parse().ok()?)?;
    }
    Some(())
}

/// The forms are `x0`, `x0 byte 4`, `[x0]` and `[x0]+4`.
fn parse_placement(text: &str) -> Option<Placement> {
    let (location, offset) = match text.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?,
        None => text.split_once(" byte ").unwrap_or((text, "")),
    };
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    Some(Placement { location: location.into(), offset, indirect: text.starts_with('[') })
}
