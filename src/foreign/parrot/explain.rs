//! Explains which Parrot register holds each value of a call.

use itertools::Itertools;

use super::{ParrotLocation, ParrotRegisterClass};
use crate::codegen::FlattenedValue;
use crate::model::{CallValue, Model, Unsupported};
use crate::schema::explanation::{CallExplanation, PartExplanation, ValueExplanation};
use crate::signature::CallSpec;

pub fn explain_call(call: &CallSpec, model: &Model) -> Result<CallExplanation, Unsupported> {
    let main = crate::foreign::predict(call, model, 0).0.main;
    let frame = super::frame(call.convention, &call.signature)?;
    let (arguments, results) = (&frame.arguments, &frame.results);
    let inputs = main.inputs().zip(&arguments.values);
    let mut values = inputs.chain(main.outputs().zip(&results.values)).collect_vec();
    let result = values.pop_if(|(value, _)| value.param.is_none());
    values.sort_by_key(|(value, _)| value.param);

    let has_object = arguments.values.iter().any(|(_, location)| *location == super::OBJECT);
    let object = if has_object { "the object" } else { "unused" };
    let overflow =
        if arguments.overflow == 0 { "unused".into() } else { format!("an array of {}", arguments.overflow) };
    Ok(CallExplanation {
        target: model.target.name,
        convention: call.convention,
        params: values.into_iter().map(|(value, &assignment)| explain_value(value, assignment, call, model)).collect(),
        result: result.map(|(value, &assignment)| explain_value(value, assignment, call, model)),
        counts: Some(arguments.counts),
        result_counts: Some(results.counts),
        frame_summary: Some(format!(
            "I0 (prototyped) and I1 to I4 (I, S, P and N registers used): {:?}, and on return {:?}",
            arguments.counts, results.counts
        )),
        notes: vec![format!(
            "P0 is the sub, P1 the return continuation, P2 {object}, P3 {overflow}, S0 the name it was called by"
        )],
        ..CallExplanation::default()
    })
}

fn explain_value(
    value: &FlattenedValue,
    (class, location): (ParrotRegisterClass, ParrotLocation),
    call: &CallSpec,
    model: &Model,
) -> ValueExplanation {
    let is_in_own_class = matches!(location, ParrotLocation::Register(used_class, _) if used_class == class);
    let is_boxed = class != ParrotRegisterClass::P && !is_in_own_class;
    let part = PartExplanation {
        offset: 0,
        size: value.type_layout.size.bytes(),
        location: location.to_string(),
        fields: Vec::new(),
        note: is_boxed.then(|| "boxed".into()),
    };
    let rule =
        model.cite_assignment(&CallValue::new(call.convention, &call.signature, value.param, &value.type_layout));
    ValueExplanation { name: value.name.clone(), indirect: false, parts: vec![part], rule, extension_rule: None }
}
