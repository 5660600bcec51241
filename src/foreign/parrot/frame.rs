//! Parrot's register frames, as its design document 3 and release 0.2.0 have them.

use std::fmt;

use crate::model::Unsupported;
use crate::signature::{Convention, Float, ParamKind, Scalar, Signature, Type};

/// In the order in which I1 to I4 count them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParrotRegisterClass {
    I,
    S,
    P,
    N,
}

pub const REGISTERS: u32 = 32;
pub const FIRST_ARGUMENT: u32 = 5;
/// Those from here on are preserved.
pub const FIRST_PRESERVED: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParrotLocation {
    Register(ParrotRegisterClass, u32),
    /// An element of the array in P3.
    Overflow(u32),
}

pub const OBJECT: ParrotLocation = ParrotLocation::Register(ParrotRegisterClass::P, 2);
pub const OVERFLOW_ARRAY: ParrotLocation = ParrotLocation::Register(ParrotRegisterClass::P, 3);

/// The values that are passed in one direction.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Transfer {
    /// For each value, the bank of its type and its place. In P or the array, a value of another bank is boxed.
    pub values: Vec<(ParrotRegisterClass, ParrotLocation)>,
    /// I0 to I4.
    pub counts: [u32; 5],
    pub overflow: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The parameters, except indirect results.
    pub arguments: Transfer,
    /// Indirect results, then the error, then the result.
    pub results: Transfer,
}

pub fn bank(ty: &Type) -> Result<ParrotRegisterClass, Unsupported> {
    match ty {
        Type::Scalar(Scalar::Int { bits: ..=64, .. } | Scalar::Size { .. } | Scalar::Bool) => {
            Ok(ParrotRegisterClass::I)
        }
        Type::Scalar(Scalar::Float(Float::F32 | Float::F64)) => Ok(ParrotRegisterClass::N),
        Type::Scalar(Scalar::CStr) => Ok(ParrotRegisterClass::S),
        Type::Scalar(Scalar::Ptr) | Type::Record(_) | Type::Array(..) => Ok(ParrotRegisterClass::P),
        _ => Err(Unsupported("Parrot has no register for this type outside a record".into())),
    }
}

fn transfer<'a>(
    prototyped: bool,
    values: impl Iterator<Item = (ParamKind, &'a Type)>,
) -> Result<Transfer, Unsupported> {
    let mut transfer = Transfer { counts: [prototyped.into(), 0, 0, 0, 0], ..Transfer::default() };
    for (param_kind, ty) in values {
        let own = bank(ty)?;
        let used = if prototyped { own } else { ParrotRegisterClass::P };
        let count = &mut transfer.counts[used as usize + 1];
        let place = if param_kind == ParamKind::Context {
            OBJECT
        } else if FIRST_ARGUMENT + *count < FIRST_PRESERVED {
            *count += 1;
            ParrotLocation::Register(used, FIRST_ARGUMENT + *count - 1)
        } else {
            transfer.overflow += 1;
            ParrotLocation::Overflow(transfer.overflow - 1)
        };
        transfer.values.push((own, place));
    }
    Ok(transfer)
}

pub fn frame(convention: Convention, signature: &Signature) -> Result<Frame, Unsupported> {
    let prototyped = convention == Convention::Parrot;
    let params = || signature.params.iter().map(|param| (param.param_kind, &param.ty));
    let returned =
        params().filter(|(param_kind, _)| matches!(param_kind, ParamKind::IndirectResult | ParamKind::Error));
    let results = transfer(prototyped, returned.chain(signature.result.iter().map(|ty| (ParamKind::Ordinary, ty))))?;
    if results.overflow > 0 {
        return Err(Unsupported("more results than a bank has registers are not modelled".into()));
    }
    Ok(Frame {
        arguments: transfer(prototyped, params().filter(|(param_kind, _)| *param_kind != ParamKind::IndirectResult))?,
        results,
    })
}

impl fmt::Display for ParrotLocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Register(bank, number) => write!(f, "{bank:?}{number}"),
            Self::Overflow(index) => write!(f, "P3[{index}]"),
        }
    }
}
