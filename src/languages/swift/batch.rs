//! The Swift source of a batch. It defines its own standard library, so it needs no runtime and builds for any triple.

use std::fmt::Write;

use itertools::Itertools;

use crate::codegen::flattened_call::{FlattenedCall, FlattenedFunction, FlattenedValue, LeafField};
use crate::codegen::memory::{INPUT, OUTPUT, slot};
use crate::codegen::names::Symbol;
use crate::codegen::{Direction, EmittedSides};
use crate::model::{ScalarKind, ScalarLayout};
use crate::signature::{ParamKind, Type};
use crate::targets::TargetSpec;

/// The part of a standard library that literals, `if` and `throw` need. `Bool` is defined as in the real one.
/// A `Context` is never read: only its address is passed, as `self`.
const PRELUDE: &str = "\
precedencegroup AssignmentPrecedence { assignment: true }
public protocol Error {}
public enum Optional<T> { case none, some(T) }
public struct Bool { var _value: Builtin.Int1 }
public protocol ExpressibleByFloatLiteral {}
public protocol _ExpressibleByBuiltinIntegerLiteral { init(_builtinIntegerLiteral: Builtin.IntLiteral) }
public protocol ExpressibleByIntegerLiteral {
  associatedtype IntegerLiteralType: _ExpressibleByBuiltinIntegerLiteral
  init(integerLiteral: IntegerLiteralType)
}
struct Address: _ExpressibleByBuiltinIntegerLiteral, ExpressibleByIntegerLiteral {
  var raw: Builtin.RawPointer
  @_transparent init(_builtinIntegerLiteral x: Builtin.IntLiteral) {
    raw = Builtin.inttoptr_Word(Builtin.s_to_s_checked_trunc_IntLiteral_Word(x).0)
  }
  @_transparent init(integerLiteral x: Address) { self = x }
}
@_transparent func at(_ address: Address) -> Builtin.RawPointer { address.raw }
public struct Context { var byte: Builtin.Int8 }
struct Closure { var function: Builtin.RawPointer; var context: Builtin.RawPointer }
";

pub fn generate_source(calls: &[(usize, &FlattenedCall)], sides: EmittedSides, target: &TargetSpec) -> String {
    let mut writer = Writer { target, text: PRELUDE.into(), structs: 0 };
    for &(case_index, call) in calls {
        writer.write_call(case_index, &call.main, sides);
    }
    writer.text
}

struct Writer<'a> {
    target: &'a TargetSpec,
    text: String,
    structs: usize,
}

/// A Swift type. An array is a struct of its elements, which is laid out as their tuple is.
enum Declared {
    Scalar(String),
    Struct(String, Vec<Declared>),
}

impl Declared {
    fn name(&self) -> &str {
        match self {
            Self::Scalar(name) | Self::Struct(name, _) => name,
        }
    }

    /// An expression that reads each scalar from the slot of the next leaf.
    fn load(&self, leaves: &mut std::slice::Iter<LeafField>, target: &TargetSpec) -> String {
        match self {
            Self::Struct(name, fields) => {
                format!(
                    "{name}({})",
                    fields
                        .iter()
                        .enumerate()
                        .map(|(index, field)| format!("f{index}: {}", field.load(leaves, target)))
                        .join(", ")
                )
            }
            Self::Scalar(_) => leaves.next().map_or(String::new(), |leaf| {
                load(
                    leaf.slot
                        + if target.arch.big_endian { leaf.slot_size - leaf.scalar_layout.size.bytes() } else { 0 },
                )
            }),
        }
    }

    /// Statements that store each scalar of `path` in the slot of the next leaf.
    fn store(&self, path: &str, leaves: &mut std::slice::Iter<LeafField>) -> String {
        match self {
            Self::Struct(_, fields) => fields
                .iter()
                .enumerate()
                .map(|(index, field)| field.store(&format!("{path}.f{index}"), leaves))
                .collect(),
            Self::Scalar(_) => leaves.next().map_or(String::new(), |leaf| {
                let (bits, wide) = (leaf.scalar_layout.bits, leaf.slot_size * 8);
                let extend = if leaf.scalar_layout.is_signed() { "sext" } else { "zext" };
                let inner = if leaf.scalar_layout.class == ScalarKind::Bool { "._value" } else { "" };
                store(
                    &if leaf.is_widened() {
                        format!("Builtin.{extend}_Int{bits}_Int{wide}({path}{inner})")
                    } else {
                        path.into()
                    },
                    leaf.slot,
                )
            }),
        }
    }
}

fn load(slot: u32) -> String {
    format!("Builtin.loadRaw(at({:#x}))", INPUT + slot)
}

fn store(value: &str, slot: u32) -> String {
    format!("  Builtin.initialize({value}, at({:#x}))\n", OUTPUT + slot)
}

impl Writer<'_> {
    fn declare(&mut self, ty: &Type) -> Declared {
        let fields = match ty {
            Type::Scalar(scalar) => {
                let scalar_layout = ScalarLayout::of(*scalar, self.target);
                return Declared::Scalar(match scalar_layout.class {
                    ScalarKind::Bool => "Bool".into(),
                    ScalarKind::Pointer => "Builtin.RawPointer".into(),
                    ScalarKind::Float(_) => format!("Builtin.FPIEEE{}", scalar_layout.bits),
                    ScalarKind::Int { .. } => format!("Builtin.Int{}", scalar_layout.bits),
                });
            }
            Type::Array(element, length) => (0..*length).map(|_| self.declare(element)).collect_vec(),
            _ => ty.record().iter().flat_map(|record| &record.fields).map(|field| self.declare(&field.ty)).collect(),
        };
        self.structs += 1;
        let members =
            fields.iter().enumerate().map(|(index, field)| format!("var f{index}: {}", field.name())).join("; ");
        _ = writeln!(self.text, "public struct S{} {{ {members} }}", self.structs);
        Declared::Struct(format!("S{}", self.structs), fields)
    }

    fn write_call(&mut self, case_index: usize, function: &FlattenedFunction, sides: EmittedSides) {
        let signature = function.signature;
        let find = |param_kind, direction| {
            function.values.iter().find(move |value| value.param_kind == param_kind && value.direction == direction)
        };
        let ty = |value: &FlattenedValue| {
            value.param.map_or(signature.result.as_ref(), |index| Some(&signature.params[index].ty))
        };
        let mut declared = |value| Some((value, self.declare(ty(value)?)));
        let params = function
            .inputs()
            .filter(|value| value.param_kind == ParamKind::Ordinary)
            .filter_map(&mut declared)
            .collect_vec();
        let result = find(ParamKind::IndirectResult, Direction::Output).or(function.result()).and_then(declared);
        let slot_of = |param_kind, direction| find(param_kind, direction).map(|value| value.leaves[0].slot);
        let (context, error) =
            (slot_of(ParamKind::Context, Direction::Input), slot_of(ParamKind::Error, Direction::Output));
        let effects = format!(
            "{} -> {}",
            if error.is_some() { " throws" } else { "" },
            result.as_ref().map_or("()", |(_, ty)| ty.name())
        );
        let target = self.target;

        if sides.callee {
            let name = Symbol::Callee.name(case_index);
            let list =
                params.iter().enumerate().map(|(index, (_, ty))| format!("_ a{index}: {}", ty.name())).join(", ");
            let mut body: String = params
                .iter()
                .enumerate()
                .map(|(index, (value, ty))| ty.store(&format!("a{index}"), &mut value.leaves.iter()))
                .collect();
            body.extend(context.map(|slot| store("Builtin.addressof(&self)", slot)));
            body.extend(error.map(|slot| {
                format!(
                    "  let throwing: Bool = {}\n  if throwing {{ let error: Error = {}; throw error }}\n",
                    load(slot::THROW),
                    load(slot)
                )
            }));
            body.extend(
                result.iter().map(|(value, ty)| format!("  return {}\n", ty.load(&mut value.leaves.iter(), target))),
            );
            // A mutating method gets the address of `self` in the context register.
            let (open, mutating, close) =
                if context.is_some() { ("extension Context {\n", "mutating ", "}\n") } else { ("", "", "") };
            _ = write!(
                self.text,
                "{open}@_silgen_name(\"{name}\") public {mutating}func {name}({list}){effects} {{\n{body}}}\n{close}"
            );
        }
        if sides.caller {
            let name = Symbol::Caller.name(case_index);
            let list = params.iter().map(|(_, ty)| ty.name()).join(", ");
            // A closure is called with its context in the context register; a thin function has none.
            let (thin, callee) = match context {
                Some(context) => (
                    "",
                    format!(
                        "Builtin.reinterpretCast(Closure(function: {}, context: {}))",
                        load(slot::CALLEE),
                        load(context)
                    ),
                ),
                None => ("@convention(thin) ", load(slot::CALLEE)),
            };
            let arguments = params.iter().map(|(value, ty)| ty.load(&mut value.leaves.iter(), target)).join(", ");
            let mut body = format!("  let r = {}callee.call({arguments})\n", if error.is_some() { "try " } else { "" });
            body.extend(result.iter().map(|(value, ty)| ty.store("r", &mut value.leaves.iter())));
            if let (Some(before), Some(after)) = (slot_of(ParamKind::Error, Direction::Input), error) {
                body = format!(
                    "  do {{\n{body}  let none: Builtin.RawPointer = {}\n{}  }} catch {{\n{}  }}\n",
                    load(before),
                    store("none", after),
                    store("error", after)
                );
            }
            let live = [("Int64", slot::LIVE), ("FPIEEE64", slot::LIVE + 8)];
            let before = live.map(|(ty, slot)| format!("  let live{slot}: Builtin.{ty} = {}\n", load(slot))).concat();
            let after = live.map(|(_, slot)| store(&format!("live{slot}"), slot)).concat();
            _ = writeln!(self.text, "struct Callee{case_index} {{ var call: {thin}({list}){effects} }}");
            _ = writeln!(
                self.text,
                "@_cdecl(\"{name}\") public func {name}() {{\n  let callee: Callee{case_index} = {callee}\n{before}{body}{after}}}"
            );
        }
    }
}
