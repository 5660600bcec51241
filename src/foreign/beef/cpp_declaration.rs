//! The C++ declaration that a Beef `extern` is meant to reach.

use itertools::Itertools;

use crate::model::Unsupported;
use crate::signature::beef_extern::{Base, Extern, ExternType, Indirection, LinkName, NamedConvention, PRIMITIVES};

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t \
    class compl const const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit \
    export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr \
    operator or or_eq private protected public register reinterpret_cast return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename union \
    unsigned using virtual void volatile wchar_t while xor xor_eq";

fn spell(ty: &ExternType) -> String {
    let base = match &ty.base {
        Base::Primitive(name) => PRIMITIVES.iter().find(|(beef, _)| beef == name).map_or("void", |(_, cpp)| cpp).into(),
        Base::Struct(path) => format!("::{}", path.join("::")),
    };
    let suffix = match ty.indirection {
        Indirection::None => "",
        Indirection::Pointer => " *",
        Indirection::Reference => " &",
    };
    format!("{}{base}{suffix}", if ty.constant { "const " } else { "" })
}

fn within(namespaces: &[String], declaration: String) -> String {
    namespaces.iter().rev().fold(declaration, |inner, name| format!("namespace {name} {{ {inner} }}"))
}

/// A source whose only undefined symbol is the function's.
pub fn generate_source(function: &Extern) -> Result<String, Unsupported> {
    let c_name = match &function.link_name {
        LinkName::C => Some(&function.name),
        // A literal that is a mangled name means the C++ function.
        LinkName::Literal(name) => Some(name).filter(|name| !name.starts_with("_Z") && !name.contains(['?', '@', '$'])),
        LinkName::Default | LinkName::Cpp => None,
    };
    let name = c_name.unwrap_or(&function.name);
    let convention = match function.convention {
        Some(NamedConvention::Stdcall) => " __attribute__((stdcall))",
        Some(NamedConvention::Fastcall) => " __attribute__((fastcall))",
        _ => "",
    };
    let head =
        format!("{}{convention} {name}({});", spell(&function.result), function.params.iter().map(spell).format(", "));
    let path = if c_name.is_some() { &[][..] } else { &function.scope.path };
    let declaration = match path.split_last() {
        _ if c_name.is_some() => format!("extern \"C\" {head}"),
        Some((last, outer)) if function.scope.is_struct => within(outer, format!("struct {last} {{ static {head} }};")),
        _ => within(path, head),
    };
    let structs = function.params.iter().chain([&function.result]).filter_map(|ty| match &ty.base {
        Base::Struct(path) => Some(path),
        Base::Primitive(_) => None,
    });
    let mut names = structs.clone().flatten().chain(path).chain([name]);
    if let Some(keyword) = names.find(|name| KEYWORDS.split_whitespace().any(|keyword| keyword == *name)) {
        return Err(Unsupported(format!("`{keyword}` is a keyword of C++, so no declaration matches")));
    }
    let structs =
        structs.filter_map(|path| path.split_last()).map(|(last, outer)| within(outer, format!("struct {last};")));
    Ok(format!(
        "{}\n{declaration}\nauto abi_check_use = &{};\n",
        structs.format("\n"),
        path.iter().chain([name]).format("::")
    ))
}
