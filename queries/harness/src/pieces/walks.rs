//! The body of `Codec::veq_walk` for a side's structs and enums. See `veq_runtime::walk`.
//!
//! Both sides must number the leaves alike, so each visits only the fields that the other has too.

use super::outlook::may_borrow;
use veq_items::syntax::items::{Body, Field, Fields, Type, identifier};

/// `is_alike` says whether the sides declare the type alike, with all that it holds.
pub fn walk(declared: &Type, other: &Type, is_alike: bool) -> String {
    let opaque = hidden(declared, other);
    match (&declared.body, &other.body) {
        (
            Body::Struct { fields, packed },
            Body::Struct {
                packed: other_is_packed,
                ..
            },
        ) if !packed && !other_is_packed => {
            let shared = public_fields(declared, other);
            let is_whole = is_alike || [declared, other].iter().all(|it| count(it) == shared.len());
            let mut code = if is_whole { String::new() } else { opaque };
            for field in &fields.list {
                let visit = visit(field, &format!("&self.{}", identifier(&field.member)));
                if shared.contains(&field) {
                    code += &visit;
                } else if is_alike {
                    code +=
                        &format!("let veq_o = veq_w.enter_private(); {visit} veq_w.leave(veq_o);");
                }
            }
            code
        }
        (Body::Enum(variants), Body::Enum(_)) => {
            let arms: String = variants.iter().map(|(name, it)| arm(name, it)).collect();
            format!("veq_w.leaf(self); match *self {{ {arms} }}")
        }
        _ => opaque,
    }
}

/// For a type with fields that cannot be visited. A cell among them may be shared.
pub fn hidden(declared: &Type, other: &Type) -> String {
    let borrows = may_borrow(declared) || may_borrow(other);
    format!(
        "veq_w.opaque(self, {borrows}); if !<Self as veq::Codec>::VEQ_FROZEN {{ veq_w.doubt(); }}"
    )
}

/// The fields of a struct that callers can see on both sides.
pub fn public_fields<'a>(declared: &'a Type, other: &Type) -> Vec<&'a Field> {
    fn public(declared: &Type) -> Vec<&Field> {
        let Body::Struct { fields, .. } = &declared.body else {
            return Vec::new();
        };
        let all = fields.list.iter();
        all.filter(|it| it.visibility >= declared.visibility)
            .collect()
    }
    let others = public(other);
    let mut fields = public(declared);
    fields.retain(|field| others.iter().any(|other| other.member == field.member));
    fields
}

fn count(declared: &Type) -> usize {
    match &declared.body {
        Body::Struct { fields, .. } => fields.list.len(),
        _ => 0,
    }
}

fn arm(variant: &str, fields: &Fields) -> String {
    let mut bindings = String::new();
    let mut visits = String::new();
    for (index, field) in fields.list.iter().enumerate() {
        bindings += &format!("{}: ref veq_f{index},", identifier(&field.member));
        visits += &visit(field, &format!("veq_f{index}"));
    }
    format!(
        "Self::{} {{ {bindings} }} => {{ {visits} }}",
        identifier(variant)
    )
}

fn visit(field: &Field, value: &str) -> String {
    format!(
        "veq::Probe::<{}>::NEW.veq_visit({value}, veq_w);",
        field.type_code
    )
}
