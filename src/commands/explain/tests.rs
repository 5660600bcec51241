//! Snapshots of the text of `explain`.

use super::*;
use crate::cases::parse_call;
use crate::model::{Model, Unsupported};
use crate::signature::{Convention, parse_type};

fn render_explanations<T: Explanation>(explain: impl Fn(&Model) -> Result<T, Unsupported>) -> String {
    let outcomes = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"].map(|name| {
        let model = Model::new(crate::targets::matching(name).unwrap()[0], &[]).unwrap();
        (name, explain(&model).map_err(|Unsupported(reason)| reason))
    });
    anstream::adapter::strip_str(&Explanations::collect(outcomes).render_text()).to_string()
}

#[test]
fn call_explanations_match_their_snapshots() {
    for (convention, signature) in [
        (Convention::Swiftcall, "(p: {x: f64, y: i32}, i8, swift_context, swift_error_result) -> [i64; 5]"),
        (Convention::C, "({i64 * 3}, {}, ..., f64) -> f32"),
        (Convention::Beef, "(beef {i8, i64}) -> i32"),
        (Convention::Parrot, "(i64, f64, cstr) -> i64"),
    ] {
        let call = parse_call(convention, signature, &[]).unwrap();
        insta::assert_snapshot!(convention.to_string(), render_explanations(|model| explain_call(&call, model)));
    }
}

#[test]
fn type_explanations_match_their_snapshots() {
    for (name, text) in [
        ("c_type", "{i8, bits<i32, 3>, f64}"),
        ("swift_type", "swift {swift {i64, i8}, i8}"),
        ("beef_type", "beef {i8, i64, i8}"),
    ] {
        let ty = parse_type(text).unwrap();
        insta::assert_snapshot!(name, render_explanations(|model| TypeExplanation::new(&ty, model)));
    }
}
