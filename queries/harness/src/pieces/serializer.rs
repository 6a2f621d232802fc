//! A stand-in for serde's `Serializer`. The runtime has no dependencies, so the side gets the code.

use super::visitor::SCALARS;
use crate::entries::scoped;
use crate::instantiate::SERIALIZER;
use veq_build::piece::{Piece, Role};

/// Each of serde's traits for a value with parts, and the parameters that come before a part.
const COMPOUNDS: [(&str, &str, &str); 6] = [
    ("Seq", "element", ""),
    ("Tuple", "element", ""),
    ("TupleStruct", "field", ""),
    ("TupleVariant", "field", ""),
    ("Struct", "field", "key: &'static str,"),
    ("StructVariant", "field", "key: &'static str,"),
];

const IMPLS: &str = r#"
    use ::serde::ser::{self, Serialize};
    use ::veq_runtime::std::{fmt, format, marker::Sized, option::Option, result::Result::{self, Ok}, string::String};

    type Text = Result<String, fmt::Error>;
    type Opened = Result<VeqParts, fmt::Error>;
    pub struct VeqParts(String);

    impl VeqParts {
        fn add<T: Serialize + ?Sized>(&mut self, key: &str, part: &T) -> fmt::Result {
            self.0 += &format!(" {}={}", key, part.serialize(VeqSerializer)?);
            Ok(())
        }
    }

    impl ser::Serializer for VeqSerializer {
        type Ok = String;
        type Error = fmt::Error;
        type SerializeMap = VeqParts;
        COMPOUND_TYPES
        SCALARS
        fn serialize_str(self, text: &str) -> Text { Ok(format!("{:?}", text)) }
        fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Text { self.serialize_str(&format!("{}", value)) }
        fn serialize_bytes(self, bytes: &[u8]) -> Text { Ok(format!("b{:?}", bytes)) }
        fn serialize_none(self) -> Text { Ok(String::from("None")) }
        fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Text { Ok(format!("Some({})", value.serialize(self)?)) }
        fn serialize_unit(self) -> Text { Ok(String::from("()")) }
        fn serialize_unit_struct(self, name: &'static str) -> Text { Ok(format!("unit {}", name)) }
        fn serialize_unit_variant(self, name: &'static str, index: u32, variant: &'static str) -> Text {
            Ok(format!("{}::{}#{}", name, variant, index))
        }
        fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Text {
            Ok(format!("newtype {}({})", name, value.serialize(self)?))
        }
        fn serialize_newtype_variant<T: Serialize + ?Sized>(self, name: &'static str, index: u32, variant: &'static str, value: &T) -> Text {
            Ok(format!("{}::{}#{}({})", name, variant, index, value.serialize(self)?))
        }
        fn serialize_seq(self, length: Option<usize>) -> Opened { Ok(VeqParts(format!("list of {:?}", length))) }
        fn serialize_map(self, length: Option<usize>) -> Opened { Ok(VeqParts(format!("map of {:?}", length))) }
        fn serialize_tuple(self, length: usize) -> Opened { Ok(VeqParts(format!("tuple of {}", length))) }
        fn serialize_tuple_struct(self, name: &'static str, length: usize) -> Opened {
            Ok(VeqParts(format!("tuple {} of {}", name, length)))
        }
        fn serialize_tuple_variant(self, name: &'static str, index: u32, variant: &'static str, length: usize) -> Opened {
            Ok(VeqParts(format!("tuple {}::{}#{} of {}", name, variant, index, length)))
        }
        fn serialize_struct(self, name: &'static str, length: usize) -> Opened {
            Ok(VeqParts(format!("struct {} of {}", name, length)))
        }
        fn serialize_struct_variant(self, name: &'static str, index: u32, variant: &'static str, length: usize) -> Opened {
            Ok(VeqParts(format!("struct {}::{}#{} of {}", name, variant, index, length)))
        }
    }

    impl ser::SerializeMap for VeqParts {
        type Ok = String;
        type Error = fmt::Error;
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> fmt::Result { self.add("key", key) }
        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result { self.add("value", value) }
        fn end(self) -> Text { Ok(format!("[{}]", self.0)) }
    }

    COMPOUND_IMPLS

    impl veq::Codec for VeqSerializer {
        const VEQ_FROZEN: bool = true;
        const VEQ_SCOPE: veq::Scope = veq::Scope::WHOLE;
        fn veq_outline(describer: &mut veq::Describer) { describer.record("Serializer", veq::Style::Tuple, 0); }
        fn veq_decode(_: veq::At) -> Self { VeqSerializer }
        fn veq_encode(&self, _: veq::At) {}
    }"#;

pub fn piece() -> Piece {
    let scalar = |scalar| {
        format!(
            r#"fn serialize_{scalar}(self, value: {scalar}) -> Text {{ Ok(format!("{{:?}}{scalar}", value)) }}"#
        )
    };
    let compound = |(name, part, parameters): (&str, &str, &str)| {
        let key = if parameters.is_empty() { "\"\"" } else { "key" };
        format!(
            r#"impl ser::Serialize{name} for VeqParts {{
                type Ok = String;
                type Error = fmt::Error;
                fn serialize_{part}<T: Serialize + ?Sized>(&mut self, {parameters} part: &T) -> fmt::Result {{ self.add({key}, part) }}
                fn end(self) -> Text {{ Ok(format!("[{{}}]", self.0)) }}
            }}"#
        )
    };
    let types = COMPOUNDS.map(|(name, ..)| format!("type Serialize{name} = VeqParts;"));
    let impls = IMPLS
        .replace("SCALARS", &SCALARS.map(scalar).concat())
        .replace("COMPOUND_TYPES", &types.concat())
        .replace("COMPOUND_IMPLS", &COMPOUNDS.map(compound).concat());
    Piece {
        role: Role::Codec(SERIALIZER.into()),
        module: Vec::new(),
        code: format!("struct {SERIALIZER}; {}", scoped(&impls.replace('\n', " "))),
    }
}
