//! How Beef lowers values for LLVM. It classifies `[CRepr]` structs by size, which differs from C in some cases.

use super::{is_crepr, recorded};
use crate::model::abi::get_abi;
use crate::model::assign::assign_locations;
use crate::model::classifier::{Classifier, NO_EXTENSION};
use crate::model::classify::{
    FrontEnd, classify_expanded_argument, classify_expanded_return, classify_indirect_argument, classify_signature,
};
use crate::model::{
    FunctionAbi, LayoutKind, LoweredComponent, Model, PassMode, ScalarLayout, SignatureLayout, TypeLayout, Unsupported,
};
use crate::signature::{Convention, Float, Scalar, Signature, Type};
use crate::targets::{AbiFamily, Os, TargetSpec};
use crate::units::{Align, Size};

/// The maximum number of scalars in a struct without `[CRepr]` that is expanded.
const MAX_EXPANDED_SCALARS: usize = 3;
/// The maximum number of lowered arguments up to and including an expanded struct.
const MAX_EXPANDED_ARGUMENTS: usize = 4;

struct BeefFrontEnd<'a> {
    signature: &'a Signature,
    expands_structs: bool,
    next_param_index: usize,
    lowered_argument_count: usize,
}

pub fn compute_function_abi(
    model: &Model,
    convention: Convention,
    signature: &Signature,
    layout: &SignatureLayout,
) -> Result<FunctionAbi, Unsupported> {
    let target = model.target;
    recorded(target)?;
    let mut convention_info = model.c.clone();
    if target.family == AbiFamily::Aapcs64 {
        // LLVM returns the fields of a struct in any of the argument registers.
        convention_info.results = convention_info.args.clone();
    }
    let expands_structs = convention == Convention::Beef;
    let mut front_end = BeefFrontEnd { signature, expands_structs, next_param_index: 0, lowered_argument_count: 0 };
    let modes = classify_signature(target, &convention_info, &mut front_end, signature, layout);
    let native_convention = if convention == Convention::BeefStdcall { Convention::Stdcall } else { Convention::C };
    let function_abi = assign_locations(target, native_convention, &convention_info, signature, &modes)?;
    Ok(FunctionAbi { returned_pointer: None, ..function_abi })
}

fn collect_scalars(layout: &TypeLayout) -> Vec<LoweredComponent> {
    let mut components = Vec::new();
    layout.walk(0, &mut |leaf, bit_offset, _| {
        components.push(LoweredComponent { offset: bit_offset / 8, type_layout: leaf.clone() })
    });
    components
}

fn has_union(layout: &TypeLayout) -> bool {
    layout.any(&mut |inner| inner.members().is_some_and(|record| record.union))
}

fn create_component(offset: u32, scalar: Scalar, target: &TargetSpec) -> LoweredComponent {
    LoweredComponent { offset, type_layout: ScalarLayout::of(scalar, target).into() }
}

/// x86-64 Linux: one or two registers for the sizes that Beef knows, by the floats that start each 4-byte word.
fn lower_to_eightbytes(layout: &TypeLayout, target: &TargetSpec) -> Option<Vec<LoweredComponent>> {
    let mut scalars_by_dword = [None; 4];
    for scalar in collect_scalars(layout) {
        *scalars_by_dword.get_mut(scalar.offset as usize / 4)? =
            scalar.type_layout.scalar().map(|scalar| scalar.scalar);
    }
    let (single, double) = (Some(Scalar::Float(Float::F32)), Scalar::Float(Float::F64));
    let lower_eightbyte =
        |offset: u32| {
            let size = (layout.size.bytes() - offset).min(8);
            let scalar =
                match scalars_by_dword[offset as usize / 4..] {
                    [first, ..] if first == Some(double) => double,
                    [first, second, ..]
                        if first == single
                            && (second == single || (second.is_none() && (offset == 0 || size == 4))) =>
                    {
                        if second == single { double } else { Scalar::Float(Float::F32) }
                    }
                    _ => Scalar::signed(size.next_power_of_two() * 8),
                };
            create_component(offset, scalar, target)
        };
    matches!(layout.size.bytes(), 1..=10 | 12 | 16)
        .then(|| (0..layout.size.bytes()).step_by(8).map(lower_eightbyte).collect())
}

/// AArch64 results are LLVM structs: each field, and each byte of padding, takes a register.
fn collect_fields_and_padding(layout: &TypeLayout, target: &TargetSpec) -> Vec<LoweredComponent> {
    let mut components = collect_scalars(layout);
    let padding = (0..layout.size.bytes())
        .filter(|byte| components.iter().all(|component| !(component.offset..component.end()).contains(byte)));
    let padding: Vec<_> = padding.map(|byte| create_component(byte, Scalar::signed(8), target)).collect();
    components.extend(padding);
    components.sort_by_key(|component| component.offset);
    components
}

fn classify_crepr_argument(classifier: &Classifier, layout: &TypeLayout) -> PassMode {
    let target = classifier.target;
    match target.family {
        AbiFamily::SysV64 => match lower_to_eightbytes(layout, target) {
            Some(components) => classify_expanded_argument(classifier, &components),
            None => classifier.pass_on_stack(layout, Align::EIGHT, NO_EXTENSION),
        },
        AbiFamily::I386 => {
            let components = collect_scalars(layout);
            let is_expanded = target.os == Os::Windows
                && layout.size > classifier.word_size()
                && !has_union(layout)
                && components.len() <= MAX_EXPANDED_ARGUMENTS;
            if is_expanded {
                classify_expanded_argument(classifier, &components)
            } else {
                classifier.pass_on_stack(layout, Align::FOUR, NO_EXTENSION)
            }
        }
        _ => get_abi(target).classify_argument(classifier, layout),
    }
}

impl FrontEnd for BeefFrontEnd<'_> {
    fn classify_argument(&mut self, classifier: &Classifier, layout: &TypeLayout) -> PassMode {
        let ty = &self.signature.params[self.next_param_index].ty;
        self.next_param_index += 1;
        self.lowered_argument_count += 1;
        if matches!(layout.kind, LayoutKind::Scalar(_)) {
            return get_abi(classifier.target).classify_argument(classifier, layout).extend_bool(layout.is_bool());
        }
        if is_crepr(ty) {
            return classify_crepr_argument(classifier, layout);
        }
        let components = collect_scalars(layout);
        let count_if_expanded = self.lowered_argument_count - 1 + components.len();
        let is_expanded = self.expands_structs
            && !matches!(ty, Type::Array(..))
            && !has_union(layout)
            && components.len() <= MAX_EXPANDED_SCALARS
            && count_if_expanded <= MAX_EXPANDED_ARGUMENTS;
        if !is_expanded && !components.is_empty() {
            return classify_indirect_argument(classifier, layout);
        }
        self.lowered_argument_count = count_if_expanded;
        classify_expanded_argument(classifier, &components)
    }

    fn classify_return(&self, classifier: &Classifier, layout: &TypeLayout) -> Option<PassMode> {
        let target = classifier.target;
        let c_mode = get_abi(target).classify_return(classifier, layout);
        match target.family {
            _ if matches!(layout.kind, LayoutKind::Scalar(_)) => c_mode,
            _ if !self.signature.result.as_ref().is_some_and(is_crepr) => {
                (layout.size == Size::ZERO).then_some(PassMode::Ignore)
            }
            AbiFamily::SysV64 => classify_expanded_return(classifier, &lower_to_eightbytes(layout, target)?),
            AbiFamily::Aapcs64 if layout.size.bytes() < 4 || has_union(layout) || c_mode.is_none() => c_mode,
            AbiFamily::Aapcs64 => classify_expanded_return(classifier, &collect_fields_and_padding(layout, target)),
            _ if target.os == Os::Windows && matches!(layout.size.bytes(), 1 | 2 | 4 | 8) => {
                Some(classifier.pass_in_int_registers(layout, NO_EXTENSION))
            }
            _ => None,
        }
    }

    fn extends_integers(&self) -> bool {
        false
    }
}
