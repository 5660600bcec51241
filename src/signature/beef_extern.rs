//! The part of a Beef `extern` declaration that decides its link name.

use super::lexer::{Lexer, Parsed};
use crate::diagnostics::{Diagnostic, did_you_mean};

#[derive(Debug, Clone, PartialEq)]
pub enum LinkName {
    Default,
    C,
    Cpp,
    Literal(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NamedConvention {
    Cdecl,
    Stdcall,
    Fastcall,
}

/// The namespaces, and perhaps the struct, that a function is declared in.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scope {
    pub path: Vec<String>,
    pub is_struct: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Base {
    /// A name from `PRIMITIVES`.
    Primitive(&'static str),
    Struct(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Indirection {
    None,
    Pointer,
    Reference,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ExternType {
    pub base: Base,
    pub indirection: Indirection,
    /// `[MangleConst]`, or `in`.
    pub constant: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Extern {
    /// As the user wrote it.
    pub text: String,
    pub scope: Scope,
    pub link_name: LinkName,
    pub convention: Option<NamedConvention>,
    pub name: String,
    pub params: Vec<ExternType>,
    pub result: ExternType,
}

/// Each with the C++ type that a header would use for it.
pub const PRIMITIVES: [(&str, &str); 20] = [
    ("void", "void"),
    ("bool", "bool"),
    ("int8", "signed char"),
    ("uint8", "unsigned char"),
    ("int16", "short"),
    ("uint16", "unsigned short"),
    ("int32", "int"),
    ("uint32", "unsigned"),
    ("int64", "__INT64_TYPE__"),
    ("uint64", "__UINT64_TYPE__"),
    ("int", "__INTPTR_TYPE__"),
    ("uint", "__SIZE_TYPE__"),
    ("char8", "char"),
    ("char16", "char16_t"),
    ("char32", "char32_t"),
    ("float", "float"),
    ("double", "double"),
    ("c_long", "long"),
    ("c_longlong", "long long"),
    ("c_wchar", "wchar_t"),
];

const MAX_ITEMS: usize = 32;

/// These names go into C++ source, so nothing but an identifier passes.
fn identifier(lexer: &mut Lexer) -> Parsed<String> {
    let word = lexer.peek();
    let plain = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && word.is_ascii();
    if plain { Ok(lexer.take().into()) } else { Err(lexer.expected("a name of ASCII letters, digits and `_`")) }
}

fn path(lexer: &mut Lexer) -> Parsed<Vec<String>> {
    let mut names = vec![identifier(lexer)?];
    while names.len() < MAX_ITEMS && lexer.eat(".") {
        names.push(identifier(lexer)?);
    }
    Ok(names)
}

impl Scope {
    /// `global`, `namespace A.B` or `struct A.B`.
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut lexer = Lexer::new(text);
        let scope = match lexer.peek() {
            "global" => lexer.expect("global").map(|()| Self::default())?,
            "namespace" | "struct" => Self { is_struct: lexer.take() == "struct", path: path(&mut lexer)? },
            _ => return Err(lexer.expected("`global`, `namespace` or `struct`")),
        };
        lexer.finish().map(|()| scope)
    }
}

#[derive(Default)]
struct Attributes {
    link_name: Option<LinkName>,
    convention: Option<NamedConvention>,
    constant: bool,
}

impl Attributes {
    fn parse(lexer: &mut Lexer) -> Parsed<Self> {
        let mut all = Self::default();
        while lexer.eat("[") {
            all.parse_one(lexer)?;
            while lexer.eat(",") {
                all.parse_one(lexer)?;
            }
            lexer.expect("]")?;
        }
        Ok(all)
    }

    fn parse_one(&mut self, lexer: &mut Lexer) -> Parsed<()> {
        lexer.label();
        let start = lexer.start();
        let name = lexer.take();
        let argument = if lexer.eat("(") { lexer.until(')')?.trim() } else { "" };
        let literal = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let is_symbol =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_?@$".contains(c));
        match (name, argument, literal) {
            ("CLink", "", _) | ("LinkName", ".C", _) => self.link_name = Some(LinkName::C),
            ("LinkName", ".CPP", _) => self.link_name = Some(LinkName::Cpp),
            ("LinkName", _, Some(symbol)) if is_symbol(symbol) => {
                self.link_name = Some(LinkName::Literal(symbol.into()))
            }
            ("StdCall", "", _) | ("CallingConvention", ".Stdcall", _) => {
                self.convention = Some(NamedConvention::Stdcall)
            }
            ("CallingConvention", ".Cdecl", _) => self.convention = Some(NamedConvention::Cdecl),
            ("CallingConvention", ".Fastcall", _) => self.convention = Some(NamedConvention::Fastcall),
            ("MangleConst", "", _) => self.constant = true,
            // It names a library, not a symbol.
            ("Import", ..) => {}
            _ => {
                let help =
                    String::from("the model knows CLink, LinkName, CallingConvention, StdCall, MangleConst and Import");
                return Err(Diagnostic::new(lexer.since(start), "this attribute is not modelled").help(help));
            }
        }
        Ok(())
    }
}

impl ExternType {
    fn parse(lexer: &mut Lexer, marked_constant: bool) -> Parsed<Self> {
        let start = lexer.start();
        let read_only = lexer.eat("in");
        let reference = read_only || lexer.eat("ref");
        let names = path(lexer)?;
        let pointer = lexer.eat("*");
        let primitive = PRIMITIVES.iter().find(|(name, _)| names == [*name]).map(|(name, _)| Base::Primitive(name));
        let refuse = |reason: &str, help| Err(Diagnostic::new(lexer.since(start), reason).help(help));
        let indirection = match (reference, pointer) {
            _ if lexer.peek() == "*" || (reference && pointer) => {
                return refuse("only one `*` or `ref` is modelled", None);
            }
            (false, false) if primitive.is_none() => {
                return refuse(
                    "a struct is modelled only behind `*` or `ref`",
                    did_you_mean(&names[0], PRIMITIVES.map(|(name, _)| name)),
                );
            }
            (false, false) if marked_constant => return refuse("`MangleConst` needs `*` or `ref`", None),
            (false, false) => Indirection::None,
            (true, _) => Indirection::Reference,
            (_, true) => Indirection::Pointer,
        };
        Ok(Self { base: primitive.unwrap_or(Base::Struct(names)), indirection, constant: marked_constant || read_only })
    }
}

impl Extern {
    pub fn parse(text: &str, scope: Scope) -> Parsed<Self> {
        let lexer = &mut Lexer::new(text);
        let Attributes { link_name, convention, constant } = Attributes::parse(lexer)?;
        lexer.eat("public");
        ["static", "extern"].into_iter().try_for_each(|word| lexer.expect(word))?;
        let result = ExternType::parse(lexer, constant)?;
        let name = identifier(lexer)?;
        lexer.expect("(")?;
        let mut params = Vec::new();
        while !lexer.eat(")") {
            if params.len() == MAX_ITEMS {
                return Err(lexer.expected(&format!("`)`: the limit is {MAX_ITEMS} parameters")));
            }
            if !params.is_empty() {
                lexer.expect(",")?;
            }
            let constant = Attributes::parse(lexer)?.constant;
            params.push(ExternType::parse(lexer, constant)?);
            identifier(lexer)?;
        }
        lexer.eat(";");
        lexer.finish()?;
        let link_name = link_name.unwrap_or(LinkName::Default);
        if link_name == LinkName::Default && params.iter().chain([&result]).any(|ty| matches!(ty.base, Base::Struct(_)))
        {
            return Err(Diagnostic::new(
                0..text.len(),
                "the default link name is not modelled for a function that mentions a struct",
            ));
        }
        Ok(Self { text: text.into(), scope, link_name, convention, name, params, result })
    }
}
