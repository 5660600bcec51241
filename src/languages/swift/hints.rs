//! Explains where Swift's layout of a struct differs from C's.

use std::sync::Arc;

use crate::codegen::Naming;
use crate::languages::c::types::CTypes;
use crate::model::{Model, compute_layout};
use crate::signature::{Field, Record, RecordRepr, Type};

/// Returns `ty` with every record in `repr`, or `None` if `repr` cannot express one of them.
fn convert_to_repr(ty: &Type, repr: &RecordRepr) -> Option<Type> {
    Some(match ty {
        Type::Array(element, length) => Type::Array(Arc::new(convert_to_repr(element, repr)?), *length),
        Type::Record(record) => {
            let is_plain = !record.union
                && record.packing.is_none()
                && record.fields.iter().all(|field| field.bit_width.or(field.align).is_none());
            let fields = record
                .fields
                .iter()
                .map(|field| Some(Field { ty: convert_to_repr(&field.ty, repr)?, ..field.clone() }));
            is_plain
                .then_some(Record {
                    repr: repr.clone(),
                    fields: fields.collect::<Option<_>>()?,
                    ..Record::clone(record)
                })?
                .into()
        }
        _ => ty.is_plain_scalar().then(|| ty.clone())?,
    })
}

/// If Swift and C lay out the fields of `ty` differently, returns a hint with a C declaration of Swift's layout.
pub fn describe_swift_layout_difference(ty: &Type, model: &Model) -> Option<String> {
    ty.record()?;
    let (as_swift, as_c) = (convert_to_repr(ty, &RecordRepr::Swift)?, convert_to_repr(ty, &RecordRepr::C)?);
    let (swift, c) = (compute_layout(&as_swift, model.target), compute_layout(&as_c, model.target));
    (swift.list_scalar_offsets() != c.list_scalar_offsets()).then(|| {
        let mut types = CTypes::new(model.target, Naming::Own);
        types.name(&swift);
        format!(
            "Swift and C lay out `{as_c}` differently. This C matches Swift's, `{as_swift}`:\n{}",
            types.declarations.trim_end()
        )
    })
}
