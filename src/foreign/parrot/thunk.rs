//! The C thunk between a Parrot register frame and a native function.
//!
//! It is not made from the model's frame. Like a VM's own, it takes each argument from the next register
//! of its class, and reads I0 to I4 at run time, so the two can disagree.

use crate::codegen::CustomCaller;
use crate::codegen::flattened_call::{FlattenedFunction, FlattenedValue};
use crate::codegen::memory::{PARROT_FRAME, PARROT_HEAP};
use crate::foreign::parrot::{self, ParrotRegisterClass};
use crate::model::LayoutKind;
use crate::signature::{ParamKind, Type};

/// Every register takes eight bytes. A P register, and each element of P3's array, points to a box.
fn generate_prelude() -> String {
    format!(
        "typedef union {{ i64 I; cstr S; ptr P; double N; }} Register;
enum {{ I, S, P, N, FIRST_REGISTER = 5 }};
#define FRAME ((Register(*)[32]){PARROT_FRAME:#x})
typedef struct {{ int used[4], overflow; }} Cursor;
// The address of the next argument's value.
__attribute__((noinline)) static void *take(Cursor *at, int bank) {{
  if (!FRAME[I][0].I) bank = P;
  if (at->used[bank] == FRAME[I][1 + bank].I) return ((Register *)FRAME[P][3].P)[at->overflow++].P;
  Register *next = &FRAME[bank][FIRST_REGISTER + at->used[bank]++];
  return bank == P ? next->P : next;
}}
// Where the next result's value goes.
__attribute__((noinline)) static void *give(int bank) {{
  if (!FRAME[I][0].I) bank = P;
  int used = FRAME[I][1 + bank].I++;
  Register *next = &FRAME[bank][FIRST_REGISTER + used];
  return bank == P ? next->P = (char *){PARROT_HEAP:#x} + 0x10000 * used : next;
}}
"
    )
}

/// The register class of `value`, and the C type in which a register or a box holds it.
fn get_storage(value: &FlattenedValue) -> (ParrotRegisterClass, String) {
    let class = match value.type_layout.kind {
        LayoutKind::Scalar(scalar) => parrot::bank(&Type::Scalar(scalar.scalar)).unwrap_or(ParrotRegisterClass::P),
        _ => ParrotRegisterClass::P,
    };
    let own_type = value.param.map_or("R".into(), |index| format!("T{index}"));
    (class, ["i64", "cstr", &own_type, "double"][class as usize].into())
}

pub fn generate_thunk(function: &FlattenedFunction) -> CustomCaller {
    let mut statements = vec!["Cursor at = {0};".to_string()];
    let mut arguments = Vec::new();
    for (index, value) in function.params().iter().enumerate() {
        let (class, storage_type) = get_storage(value);
        statements.push(match value.param_kind {
            ParamKind::IndirectResult => format!("T{index} a{index};"),
            ParamKind::Context => format!("T{index} a{index} = *(ptr *)FRAME[P][2].P;"),
            _ => format!("T{index} a{index} = *({storage_type} *)take(&at, {class:?});"),
        });
        let is_passed_by_address = matches!(value.param_kind, ParamKind::IndirectResult | ParamKind::Error);
        arguments.push(format!("{}a{index}", if is_passed_by_address { "&" } else { "" }));
    }
    let assignment = if function.result().is_some() { "R r = " } else { "" };
    statements.push(format!("{assignment}callee({});", arguments.join(", ")));
    statements.push("FRAME[I][1].I = FRAME[I][2].I = FRAME[I][3].I = FRAME[I][4].I = 0;".into());
    for value in function.outputs() {
        let (class, storage_type) = get_storage(value);
        let variable = value.param.map_or("r".into(), |index| format!("a{index}"));
        statements.push(format!("*({storage_type} *)give({class:?}) = {variable};"));
    }
    CustomCaller { prelude: generate_prelude(), statements }
}
