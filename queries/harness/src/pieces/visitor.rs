//! A stand-in for serde's `Visitor`. The runtime has no dependencies, so the side gets the code.

use crate::entries::scoped;
use crate::instantiate::VISITOR;
use veq_build::piece::{Piece, Role};

pub const SCALARS: [&str; 14] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64",
    "u128",
];

const IMPLS: &str = r#"
    use ::serde::de;
    use ::veq_runtime::std::{fmt, format, option::Option::Some, result::Result::{self, Ok}, string::String};

    impl<'de> de::Visitor<'de> for VeqVisitor {
        type Value = String;
        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result { formatter.write_str("anything") }
        SCALARS
        fn visit_str<E>(self, text: &str) -> Result<String, E> { Ok(format!("{:?}", text)) }
        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> { Ok(format!("b{:?}", bytes)) }
        fn visit_unit<E>(self) -> Result<String, E> { Ok(String::from("()")) }
        fn visit_none<E>(self) -> Result<String, E> { Ok(String::from("None")) }
        fn visit_some<D: de::Deserializer<'de>>(self, inner: D) -> Result<String, D::Error> {
            Ok(format!("Some({})", inner.deserialize_any(self)?))
        }
        fn visit_newtype_struct<D: de::Deserializer<'de>>(self, inner: D) -> Result<String, D::Error> {
            Ok(format!("({})", inner.deserialize_any(self)?))
        }
        fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<String, A::Error> {
            let mut text = String::from("[");
            while let Some(item) = items.next_element_seed(VeqVisitor)? { text += &format!("{},", item); }
            Ok(text + "]")
        }
        fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<String, A::Error> {
            let mut text = String::from("{");
            while let Some((key, value)) = entries.next_entry_seed(VeqVisitor, VeqVisitor)? {
                text += &format!("{}:{},", key, value);
            }
            Ok(text + "}")
        }
        fn visit_enum<A: de::EnumAccess<'de>>(self, data: A) -> Result<String, A::Error> {
            let (name, variant) = data.variant_seed(self)?;
            Ok(format!("{}({})", name, de::VariantAccess::newtype_variant_seed(variant, VeqVisitor)?))
        }
    }

    impl<'de> de::DeserializeSeed<'de> for VeqVisitor {
        type Value = String;
        fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<String, D::Error> {
            input.deserialize_any(self)
        }
    }

    impl veq::Codec for VeqVisitor {
        const VEQ_FROZEN: bool = true;
        const VEQ_SCOPE: veq::Scope = veq::Scope::WHOLE;
        fn veq_outline(describer: &mut veq::Describer) { describer.record("Visitor", veq::Style::Tuple, 0); }
        fn veq_decode(_: veq::At) -> Self { VeqVisitor }
        fn veq_encode(&self, _: veq::At) {}
    }"#;

pub fn piece() -> Piece {
    let visit = |scalar| {
        format!(
            r#"fn visit_{scalar}<E>(self, value: {scalar}) -> Result<String, E> {{ Ok(format!("{{:?}}{scalar}", value)) }}"#
        )
    };
    let impls = IMPLS.replace("SCALARS", &SCALARS.map(visit).concat());
    Piece {
        role: Role::Codec(VISITOR.into()),
        module: Vec::new(),
        code: format!("struct {VISITOR}; {}", scoped(&impls.replace('\n', " "))),
    }
}
