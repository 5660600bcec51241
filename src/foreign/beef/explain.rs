//! Explains Beef's calls, layouts and link names.

use itertools::Itertools;

use crate::diagnostics::SourceFile;
use crate::error::Result;
use crate::model::{self, Model, TypeLayout, Unsupported};
use crate::schema::explanation::{CallExplanation, LayoutExplanation, LinkExplanation};
use crate::signature::Type;
use crate::signature::beef_extern::{Extern, Scope};

/// Parses `text` as a declaration in `scope`. Returns `None` if `text` is not a `static extern` declaration.
pub fn parse_declaration(text: &str, scope: &str) -> Result<Option<Extern>> {
    if !text.contains("static extern") {
        return Ok(None);
    }
    let scope = Scope::parse(scope).map_err(|diagnostic| SourceFile::new("--scope", scope).error(diagnostic))?;
    Extern::parse(text, scope).map(Some).map_err(|diagnostic| SourceFile::new("declaration", text).error(diagnostic))
}

pub fn explain_link_name(function: &Extern, model: &Model) -> Result<LinkExplanation, Unsupported> {
    Ok(LinkExplanation { target: model.target.name, symbol: super::symbol(function, model.target)? })
}

pub fn add_model_note(mut explanation: CallExplanation) -> CallExplanation {
    explanation.notes.insert(0, format!("the Beef side is modelled, from commit {}", super::COMMIT));
    explanation
}

/// Returns Beef's layout of `ty`, and its differences from the C struct with the same fields.
pub fn explain_layout(ty: &Type, model: &Model, field_names: &[String]) -> (LayoutExplanation, Vec<String>) {
    let layout = super::compute_layout(ty, model.target);
    let (size, align) = (layout.size.bytes(), layout.align.bytes());
    let offsets = ty.record().map_or(Vec::new(), |record| super::offsets(record, &layout));
    let differences = list_differences(&layout, &model::compute_layout(ty, model.target), field_names);
    (LayoutExplanation { size, align, stride: size.next_multiple_of(align), offsets }, differences)
}

fn list_differences(beef: &TypeLayout, c: &TypeLayout, names: &[String]) -> Vec<String> {
    let members = |layout: &TypeLayout| {
        layout.members().into_iter().flat_map(|members| &members.fields).rev().take(names.len()).cloned().collect_vec()
    };
    let pairs = names.iter().rev().zip(members(beef).into_iter().zip(members(c))).rev();
    let fields =
        pairs.filter(|(_, (_, c))| !c.is_empty()).filter_map(|(name, (beef, c))| match beef.offset() == c.offset() {
            false => Some(format!(
                "field {name} is at {}, but at {} in the C struct with the same fields",
                beef.offset(),
                c.offset()
            )),
            true => (TypeLayout::list_scalar_offsets(&beef.type_layout)
                != TypeLayout::list_scalar_offsets(&c.type_layout))
            .then(|| format!("field {name} is laid out differently inside than in C")),
        });
    let size_difference = ((beef.size.bytes(), beef.align.bytes()) != (c.size.bytes(), c.align.bytes())).then(|| {
        format!("the C struct with the same fields has size {} and alignment {}", c.size.bytes(), c.align.bytes())
    });
    fields.chain(size_difference).collect()
}
