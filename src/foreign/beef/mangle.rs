//! Beef's link names. They imitate Itanium's and Microsoft's mangling, and differ from both in places.

use itertools::Itertools;

use super::recorded;
use crate::model::Unsupported;
use crate::signature::beef_extern::{Base, Extern, ExternType, Indirection, LinkName, NamedConvention};
use crate::targets::{Os, TargetSpec};

/// The name in the object file's symbol table.
pub fn symbol(function: &Extern, target: &TargetSpec) -> Result<String, Unsupported> {
    recorded(target)?;
    let outer = (function.link_name == LinkName::Default).then_some("bf");
    let scope = outer.into_iter().chain(function.scope.path.iter().map(String::as_str)).collect_vec();
    Ok(match &function.link_name {
        LinkName::C => decorated(&function.name, function, target),
        LinkName::Literal(name) if name.starts_with('?') => name.clone(),
        LinkName::Literal(name) => decorated(name, function, target),
        _ if target.os == Os::Windows => Microsoft { function, target, names: Vec::new() }.symbol(&scope),
        _ => Itanium { target, seen: Vec::new() }.symbol(function, &scope),
    })
}

/// To Beef, C's types are only other names for its own.
fn resolved(primitive: &'static str, target: &TargetSpec) -> &'static str {
    let windows = target.os == Os::Windows;
    match primitive {
        "c_long" if windows || target.pointer_size() == 4 => "int32",
        "c_long" | "c_longlong" => "int64",
        "c_wchar" if windows => "char16",
        "c_wchar" => "char32",
        own => own,
    }
}

/// Itanium's and Microsoft's codes for the types that are the same on every target.
fn codes(primitive: &str) -> (&'static str, &'static str) {
    match primitive {
        "bool" => ("b", "_N"),
        "int8" => ("a", "C"),
        "uint8" => ("h", "E"),
        "int16" => ("s", "F"),
        "uint16" => ("t", "G"),
        "int32" => ("i", "H"),
        "uint32" => ("j", "I"),
        "int64" => ("x", "_J"),
        "uint64" => ("y", "_K"),
        "char8" => ("c", "D"),
        "char16" => ("Ds", "_S"),
        "char32" => ("Di", "_U"),
        "float" => ("f", "M"),
        "double" => ("d", "N"),
        _ => ("v", "X"),
    }
}

fn decorated(name: &str, function: &Extern, target: &TargetSpec) -> String {
    let is_wide = |ty: &ExternType| match ty.base {
        Base::Primitive(name) => {
            ty.indirection == Indirection::None && matches!(resolved(name, target), "int64" | "uint64" | "double")
        }
        Base::Struct(_) => false,
    };
    let bytes: u32 = function.params.iter().map(|ty| if is_wide(ty) { 8 } else { 4 }).sum();
    match function.convention {
        _ if !target.is_win32() => name.into(),
        Some(NamedConvention::Stdcall) => format!("_{name}@{bytes}"),
        Some(NamedConvention::Fastcall) => format!("@{name}@{bytes}"),
        _ => format!("_{name}"),
    }
}

struct Itanium<'a> {
    target: &'a TargetSpec,
    /// What later mentions may refer back to.
    seen: Vec<String>,
}

impl Itanium<'_> {
    fn symbol(mut self, function: &Extern, scope: &[&str]) -> String {
        let name = format!("{}{}", function.name.len(), function.name);
        let name = if scope.is_empty() { name } else { format!("N{}{name}E", self.prefix(scope)) };
        let params = function.params.iter().map(|ty| self.ty(ty)).join("");
        format!("_Z{name}{}", if params.is_empty() { "v" } else { &params })
    }

    fn remembered(&mut self, key: String, spell: impl FnOnce(&mut Self) -> String) -> String {
        let digit = |value: usize| char::from_digit(value as u32, 36).map(|digit| digit.to_ascii_uppercase());
        match self.seen.iter().position(|seen| *seen == key) {
            Some(0) => "S_".into(),
            Some(index) => format!(
                "S{}_",
                digit((index - 1) / 36).filter(|_| index > 36).into_iter().chain(digit((index - 1) % 36)).join("")
            ),
            None => {
                let spelled = spell(self);
                self.seen.push(key);
                spelled
            }
        }
    }

    fn prefix(&mut self, path: &[&str]) -> String {
        let Some((last, outer)) = path.split_last() else { return String::new() };
        self.remembered(path.join("."), |this| format!("{}{}{last}", this.prefix(outer), last.len()))
    }

    fn base(&mut self, base: &Base) -> String {
        let is_64 = self.target.pointer_size() == 8;
        match base {
            // Beef nests even a global struct's name.
            Base::Struct(path) if !self.seen.contains(&path.join(".")) => {
                format!("N{}E", self.prefix(&path.iter().map(String::as_str).collect_vec()))
            }
            Base::Struct(path) => self.remembered(path.join("."), |_| String::new()),
            Base::Primitive(name) => match resolved(name, self.target) {
                "int" | "int64" if is_64 => "l",
                "uint" | "uint64" if is_64 => "m",
                "int" => "i",
                "uint" => "j",
                other => codes(other).0,
            }
            .into(),
        }
    }

    /// Beef drops `const` from a pointer, and counts `const T&` as one substitution where C++ counts two.
    fn ty(&mut self, ty: &ExternType) -> String {
        let prefix = match ty.indirection {
            Indirection::None => return self.base(&ty.base),
            Indirection::Pointer => "P",
            Indirection::Reference if ty.constant => "RK",
            Indirection::Reference => "R",
        };
        self.remembered(format!("{prefix} {:?}", ty.base), |this| format!("{prefix}{}", this.base(&ty.base)))
    }
}

struct Microsoft<'a> {
    function: &'a Extern,
    target: &'a TargetSpec,
    names: Vec<String>,
}

impl Microsoft<'_> {
    /// Beef mangles every function as a static member, and knows no fastcall.
    fn symbol(mut self, scope: &[&str]) -> String {
        let function = self.function;
        let name = self.qualified(scope.iter().copied().chain([function.name.as_str()]));
        let convention =
            if self.target.is_win32() && function.convention == Some(NamedConvention::Stdcall) { 'G' } else { 'A' };
        let result = self.ty(&function.result);
        let mut long_types = Vec::new();
        let params = function.params.iter().map(|ty| match long_types.iter().take(10).position(|seen| *seen == ty) {
            Some(index) => index.to_string(),
            None => {
                let code = self.ty(ty);
                long_types.extend((code.len() > 1).then_some(ty));
                code
            }
        });
        let params = params.collect::<String>();
        format!("?{name}S{convention}{result}{}Z", if params.is_empty() { "X".into() } else { params + "@" })
    }

    fn qualified<'n>(&mut self, path: impl DoubleEndedIterator<Item = &'n str>) -> String {
        let spelled = path.rev().map(|name| match self.names.iter().take(10).position(|seen| seen == name) {
            Some(index) => index.to_string(),
            None => {
                self.names.push(name.into());
                format!("{name}@")
            }
        });
        spelled.collect::<String>() + "@"
    }

    fn ty(&mut self, ty: &ExternType) -> String {
        let is_64 = self.target.pointer_size() == 8;
        let base = match &ty.base {
            Base::Struct(path) => format!("U{}", self.qualified(path.iter().map(String::as_str))),
            // Without a named convention, `int` is a type of Beef's own.
            Base::Primitive(name) => match (resolved(name, self.target), self.function.convention, is_64) {
                ("int", None, true) => "Tint@@",
                ("uint", None, true) => "Tuint@@",
                ("int", None, false) => "_H",
                ("uint", None, false) => "_I",
                ("int", _, _) => codes(if is_64 { "int64" } else { "int32" }).1,
                ("uint", _, _) => codes(if is_64 { "uint64" } else { "uint32" }).1,
                (other, ..) => codes(other).1,
            }
            .into(),
        };
        let kind = match ty.indirection {
            Indirection::None => return base,
            Indirection::Pointer => 'P',
            Indirection::Reference => 'A',
        };
        format!("{kind}{}{}{base}", if is_64 { "E" } else { "" }, if ty.constant { 'B' } else { 'A' })
    }
}
