//! Implements `Codec` for a side's structs and enums.

use super::walks::{hidden, public_fields, walk};
use crate::api::Api;
use crate::entries::{Call, scoped};
use crate::matching::Matching;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use veq_build::piece::{Piece, Role, api_prefix};
use veq_build::source::Source;
use veq_build::surface::Surface;
use veq_core::Side;
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Body, Field, Fields, Generics, Type, identifier};

pub fn codecs<'a>(
    sources: [&'a Source; 2],
    surfaces: [&Surface; 2],
    definitions: &[Definitions; 2],
    side: Side,
    matching: &Matching,
    apis: &BTreeMap<String, Api>,
) -> Vec<Piece> {
    let types = &sources[side as usize].items.types;
    let by_path: HashMap<_, _> = types
        .iter()
        .map(|declared| (&declared.path, declared))
        .collect();
    // Both sides must agree on what is observed after a call.
    let is_frozen = |name: &str| {
        let own = surfaces[side as usize].is_frozen(name);
        let other = surfaces[side.other() as usize].is_frozen(name);
        own == Some(true) && other != Some(false)
    };

    let others: HashMap<_, _> = sources[side.other() as usize]
        .items
        .types
        .iter()
        .map(|declared| (&declared.path, declared))
        .collect();
    let counterparts = |declared: &'a Type| {
        let other = others.get(&declared.path).copied().unwrap_or(declared);
        if side == Side::Old {
            [declared, other]
        } else {
            [other, declared]
        }
    };
    let other = |declared: &'a Type| counterparts(declared)[side.other() as usize];
    let walk = |declared: &'a Type| {
        let has_private_fields = matches!(
            &declared.body,
            Body::Struct { fields, .. } if fields.list.iter().any(|it| it.visibility < declared.visibility)
        );
        let fingerprint = |side: usize| definitions[side].fingerprint_of(declared.name());
        walk(
            declared,
            other(declared),
            has_private_fields && fingerprint(0) == fingerprint(1),
        )
    };
    let apis: HashMap<_, _> = apis
        .iter()
        .map(|(name, api)| (&api.paths[side as usize], (name, api)))
        .collect();
    let (mut pieces, mut adapted) = (Vec::new(), HashSet::new());
    for (name, adapters) in &matching.adapters {
        let [constructor, getter] = [&adapters.constructor, &adapters.getter]
            .map(|both| both.as_ref().map(|both| &both[side as usize]));
        let Some(function) = constructor.or(getter) else {
            continue;
        };
        let Some(owner) = &function.owner else {
            continue;
        };
        let Some(&declared) = owner.definition.as_ref().and_then(|path| by_path.get(path)) else {
            continue;
        };
        adapted.insert(&declared.path);
        // The fields of a generic type cannot be named for one instantiation.
        let has_fields = declared.generics.declaration.is_empty()
            && function.module.starts_with(declared.module());
        let structural = || structural(declared, &counterparts(declared)).filter(|_| has_fields);
        let own_name = owner.name.rsplit("::").next().unwrap_or_default();
        let codec = Codec {
            frozen: is_frozen(own_name).to_string(),
            // The types of its fields may have other names in another module.
            walk: match has_fields && function.module == declared.module() {
                true => walk(declared),
                false => hidden(declared, other(declared)),
            },
            input: constructor
                .map(|function| built(own_name, function))
                .or_else(|| Some(structural()?.input))
                .unwrap_or_else(opaque_input),
            output: getter
                .map(observed)
                .or_else(|| Some(structural()?.output))
                .unwrap_or_else(opaque_output),
        };
        let code = codec.implement(&owner.code, &Generics::default());
        pieces.push(Piece {
            role: Role::Codec(name.clone()),
            module: function.module.clone(),
            code,
        });
    }
    for declared in types
        .iter()
        .filter(|declared| !adapted.contains(&declared.path))
    {
        let Some(mut codec) = structural(declared, &counterparts(declared)) else {
            continue;
        };
        if let Some((name, api)) = apis.get(&declared.path) {
            codec.input = through_api(format!("veq::make({:?}, veq_at)", api_prefix(name, true)));
            if !api.observers.is_empty() {
                codec.output = observed_through_api(declared, other(declared), name);
            }
        }
        codec.walk = walk(declared);
        let parameters = type_parameters(&declared.generics);
        codec.frozen = parameters.fold(is_frozen(declared.name()).to_string(), |all, parameter| {
            format!("{all} && <{parameter} as veq::Pointee>::FROZEN")
        });
        let mut generics = declared.generics.clone();
        generics
            .predicates
            .extend(codec_bounds(declared).chain(key_bounds(declared, types)));
        let code = codec.implement(
            &veq_items::syntax::items::absolute(&declared.path),
            &generics,
        );
        pieces.push(Piece {
            role: Role::Codec(declared.path.join("::")),
            module: declared.module().into(),
            code,
        });
    }
    pieces
}

struct Codec {
    frozen: String,
    /// Statements that use `veq_w` to visit it.
    walk: String,
    input: Direction,
    output: Direction,
}

/// Statements that use `veq_d` to describe the type, and that use `veq_at` to convert it.
struct Direction {
    describe: String,
    convert: String,
    /// What it covers, unless that is all.
    limit: Option<&'static str>,
}

impl Codec {
    fn implement(&self, type_code: &str, generics: &Generics) -> String {
        let Codec {
            frozen,
            walk,
            input,
            output,
        } = self;
        let Generics {
            declaration,
            arguments,
            predicates,
            ..
        } = generics;

        let describe = match input.describe == output.describe {
            true => input.describe.clone(),
            false => format!(
                "if veq_d.input {{ {} }} else {{ {} }}",
                input.describe, output.describe
            ),
        };
        // `#[inline]` keeps rustc from compiling the codecs that no entry point uses.
        scoped(&format!(
            "impl{declaration} veq::Codec for {type_code}{arguments} where {} {{ \
             const VEQ_FROZEN: bool = {frozen}; \
             const VEQ_SCOPE: veq::Scope = veq::Scope {{ builds: veq::Option::{:?}, sees: veq::Option::{:?} }}; \
             #[inline] fn veq_walk(&self, veq_w: &mut veq::Walk) {{ {walk} }} \
             #[inline] fn veq_outline(veq_d: &mut veq::Describer) {{ if veq_d.is_new(veq::type_name::<Self>()) {{ {describe} }} }} \
             #[inline] fn veq_decode(veq_at: veq::At) -> Self {{ {} }} \
             #[inline] fn veq_encode(&self, veq_at: veq::At) {{ {} }} }}",
            predicates.join(", "),
            input.limit,
            output.limit,
            input.convert,
            output.convert,
        ))
    }
}

fn built(name: &str, constructor: &Function) -> Direction {
    let call = Call::new(constructor, None);
    let shapes: String = (0..call.count)
        .map(|index| format!("veq_p{index}.veq_shape(),"))
        .collect();
    let invocation =
        call.invocation(|index| format!("veq_p{index}.veq_get(veq::part(veq_at, {index}))"));
    Direction {
        describe: format!(
            "{} veq_d.tuple({name:?}, veq::Style::Constructor, &[{shapes}]);",
            call.probes()
        ),
        convert: format!("{} {invocation}", call.probes()),
        limit: None,
    }
}

fn observed(getter: &Function) -> Direction {
    let probes = Call::new(getter, None).probes();
    Direction {
        describe: format!("{probes} veq_d.getter(veq_r.veq_shape());"),
        convert: format!(
            "let veq_state = {}(self); veq::probe(&veq_state).veq_put(&veq_state, veq_at);",
            getter.callee
        ),
        limit: None,
    }
}

/// The type is opaque until its task gives it the shape of its public functions, if it has any.
fn through_api(convert: String) -> Direction {
    let describe = "veq_d.opaque(veq::type_name::<Self>(), veq::Obstacle::PrivateFields);".into();
    Direction {
        describe,
        convert,
        limit: Some("through the public functions of its types"),
    }
}

/// Its public fields, and then what its public functions show.
fn observed_through_api(declared: &Type, other: &Type, name: &str) -> Direction {
    let prefix = api_prefix(name, false);
    let public = public_fields(declared, other);
    let (Body::Struct { fields, packed }, 1..) = (&declared.body, public.len()) else {
        return through_api(format!("veq::observe({prefix:?}, self, veq_at)"));
    };
    let count = public.len();
    let mut describe = format!(
        "veq_d.record({:?}, veq::Style::Struct, {count} + 1);",
        declared.name()
    );
    for field in &public {
        let (member, probe) = (&field.member, probe(field));
        describe += &format!("veq_d.field({member:?}, false, {probe}.veq_shape());");
    }
    describe += "veq_d.field(\"getters\", false, veq::Probe::<Self>::NEW.named());";
    let fields = Fields {
        named: fields.named,
        list: public.into_iter().cloned().collect(),
    };
    let encode = encode_record(&fields, "veq_at", |_, field| place(field, *packed));
    Direction {
        describe,
        ..through_api(format!(
            "{encode} veq::observe({prefix:?}, self, veq::part(veq_at, {count}))"
        ))
    }
}

fn place(field: &Field, packed: bool) -> String {
    match packed {
        true => format!("&{{ self.{} }}", identifier(&field.member)),
        false => format!("&self.{}", identifier(&field.member)),
    }
}

fn opaque_input() -> Direction {
    through_api("veq::never_built()".into())
}

fn opaque_output() -> Direction {
    through_api(String::new())
}

fn type_parameters(generics: &Generics) -> impl Iterator<Item = String> {
    let types = generics
        .parameters
        .iter()
        .filter(|parameter| parameter.constant.is_none());
    types.map(|parameter| identifier(&parameter.name))
}

/// A parameter that is only ever borrowed, as in `&'a T`, may also be `str` or a slice.
fn codec_bounds(declared: &Type) -> impl Iterator<Item = String> {
    let groups: Vec<&Fields> = match &declared.body {
        Body::Struct { fields, .. } => vec![fields],
        Body::Enum(variants) => variants.iter().map(|(_, fields)| fields).collect(),
        Body::Alias(_) | Body::Other => Vec::new(),
    };
    type_parameters(&declared.generics).map(move |parameter| {
        let name = &veq_items::words::unraw(&parameter)[..];
        let fields = groups.iter().flat_map(|fields| &fields.list);
        let is_borrowed = fields.map(|field| field.type_code.as_str()).all(|code| {
            let tokens: Vec<&str> = code.split(' ').collect();
            matches!(tokens[..], ["&", _, to] | ["&", _, "mut", to] if to == name)
                || !code.contains(name)
        });
        format!(
            "{parameter}: veq::{}",
            if is_borrowed { "Pointee" } else { "Codec" }
        )
    })
}

/// What std's collections ask of the parameters that a struct uses as their keys. Without these
/// bounds such a field would have no codec.
fn key_bounds(declared: &Type, types: &[Type]) -> Vec<String> {
    let Body::Struct { fields, .. } = &declared.body else {
        return Vec::new();
    };
    let needs = |name: &str| {
        let aliased = types.iter().find_map(|alias| match &alias.body {
            Body::Alias(target) if alias.name() == name => target.head.last(),
            _ => None,
        });
        match aliased.map_or(name, String::as_str) {
            "BTreeMap" | "BTreeSet" | "BinaryHeap" => Some("::veq_runtime::std::cmp::Ord"),
            "HashMap" | "HashSet" => {
                Some("::veq_runtime::std::cmp::Eq + ::veq_runtime::std::hash::Hash")
            }
            _ => None,
        }
    };
    let mut bounds = Vec::new();
    for field in &fields.list {
        let tokens: Vec<&str> = field.type_code.split(' ').collect();
        for window in tokens.windows(3) {
            let mut parameters = declared.generics.parameters.iter();
            if let [collection, "<", key] = *window
                && parameters.any(|parameter| parameter.name == key)
            {
                bounds.extend(needs(collection).map(|traits| format!("{key}: {traits}")));
            }
        }
    }
    bounds
}

/// The codec that goes field by field. `both` is the type on the old side and on the new.
fn structural(declared: &Type, both: &[&Type; 2]) -> Option<Codec> {
    match &declared.body {
        Body::Struct { fields, packed } => Some(struct_codec(declared, fields, *packed)),
        Body::Enum(variants) => Some(enum_codec(declared, variants, both)),
        Body::Alias(_) | Body::Other => None,
    }
}

fn struct_codec(declared: &Type, fields: &Fields, packed: bool) -> Codec {
    let is_private = |field: &Field| field.visibility < declared.visibility;
    let describe = describe_record(declared.name(), fields, is_private);
    // Private fields are never made up.
    let input = match fields.list.iter().any(is_private) {
        true => opaque_input(),
        false => Direction {
            describe: describe.clone(),
            convert: format!("Self {}", decode_record(fields, "veq_at")),
            limit: None,
        },
    };
    Codec {
        frozen: String::new(),
        walk: String::new(),
        input,
        output: Direction {
            describe,
            convert: encode_record(fields, "veq_at", |_, field| place(field, packed)),
            limit: None,
        },
    }
}

/// Both sides number the variants of either. One that a side lacks is never an input, and as an
/// outcome it differs from anything of the other side's, so its fields need no shape.
fn enum_codec(declared: &Type, own: &[(String, Fields)], both: &[&Type; 2]) -> Codec {
    let outline = |(name, fields): &(String, Fields)| {
        (
            name.clone(),
            fields
                .list
                .iter()
                .map(|field| field.member.clone())
                .collect::<Vec<_>>(),
        )
    };
    let [old, new] = both.map(|declared| match &declared.body {
        Body::Enum(variants) => variants.iter().map(outline).collect::<BTreeSet<_>>(),
        _ => own.iter().map(outline).collect(),
    });
    let own: HashMap<_, _> = own
        .iter()
        .map(|variant| (outline(variant), &variant.1))
        .collect();
    let start = format!("veq_d.choice({});", old.union(&new).count());
    let (mut inputs, mut outputs, mut decode, mut encode) =
        (start.clone(), start, String::new(), String::new());
    for (index, key) in old.union(&new).enumerate() {
        let (variant, name) = (
            identifier(&key.0),
            format!("{}::{}", declared.name(), key.0),
        );
        let at = format!("veq::part(veq_at, {index})");
        let tag = format!("veq::write_size(veq_at, {index});");
        let Some(fields) = own
            .get(key)
            .filter(|_| old.contains(key) && new.contains(key))
        else {
            let name = name + if key.1.is_empty() { "" } else { "(..)" };
            inputs += &format!(
                "veq_d.tuple({name:?}, veq::Style::Tuple, &[veq::Probe::<veq::Infallible>::NEW.veq_shape()]);"
            );
            outputs += &format!("veq_d.record({name:?}, veq::Style::Tuple, 0);");
            encode.extend(
                own.contains_key(key)
                    .then(|| format!("Self::{variant} {{ .. }} => {{ {tag} }}")),
            );
            continue;
        };
        let bindings = fields.list.iter().enumerate();
        let bindings: String = bindings
            .map(|(index, field)| format!("{}: ref veq_f{index},", identifier(&field.member)))
            .collect();
        let describe = describe_record(&name, fields, |_| false);
        inputs += &describe;
        outputs += &describe;
        decode += &format!("{index} => Self::{variant} {},", decode_record(fields, &at));
        encode += &format!(
            "Self::{variant} {{ {bindings} }} => {{ {tag} {} }}",
            encode_record(fields, &at, |index, _| format!("veq_f{index}"))
        );
    }
    // A verdict must cover every value that the old side's callers can pass.
    if !old.is_subset(&new) {
        inputs = "veq_d.opaque(veq::type_name::<Self>(), veq::Obstacle::LostVariant);".into();
    }
    let decode = format!("match veq::read_size(veq_at) {{ {decode} _ => veq::no_such_variant() }}");
    Codec {
        frozen: String::new(),
        walk: String::new(),
        input: Direction {
            describe: inputs,
            convert: decode,
            limit: None,
        },
        output: Direction {
            describe: outputs,
            convert: format!("match *self {{ {encode} }}"),
            limit: None,
        },
    }
}

fn describe_record(name: &str, fields: &Fields, is_private: impl Fn(&Field) -> bool) -> String {
    let style = if fields.named { "Struct" } else { "Tuple" };
    let start = format!(
        "veq_d.record({name:?}, veq::Style::{style}, {});",
        fields.list.len()
    );
    fields.list.iter().fold(start, |code, field| {
        let name = if fields.named { &field.member } else { "" };
        code + &format!(
            "veq_d.field({name:?}, {}, {}.veq_shape());",
            is_private(field),
            probe(field)
        )
    })
}

fn decode_record(fields: &Fields, at: &str) -> String {
    let field = |(index, field): (usize, &Field)| {
        format!(
            "{}: {}.veq_get(veq::part({at}, {index})),",
            identifier(&field.member),
            probe(field)
        )
    };
    format!(
        "{{ {} }}",
        fields
            .list
            .iter()
            .enumerate()
            .map(field)
            .collect::<String>()
    )
}

fn encode_record(fields: &Fields, at: &str, value: impl Fn(usize, &Field) -> String) -> String {
    let field = |(index, field): (usize, &Field)| {
        format!(
            "{}.veq_put({}, veq::part({at}, {index}));",
            probe(field),
            value(index, field)
        )
    };
    fields.list.iter().enumerate().map(field).collect()
}

fn probe(field: &Field) -> String {
    format!("veq::Probe::<{}>::NEW", field.type_code)
}
