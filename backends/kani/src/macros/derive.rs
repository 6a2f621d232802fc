//! `derive(Arbitrary)` and `derive(Invariant)`.

use super::proc_macro::{Delimiter, TokenStream, TokenTree};
use super::tokens::*;

pub fn arbitrary(item: TokenStream) -> Result<TokenStream, &'static str> {
    let declared = Declared::read(item)?;
    let mut arms = String::new();
    for (index, variant) in declared.variants.iter().enumerate() {
        let is_last = index + 1 == declared.variants.len();
        let pattern = if is_last {
            "_".into()
        } else {
            index.to_string()
        };
        arms += &format!("{pattern} => {},", variant.drawn());
    }
    let Some(last) = declared.variants.len().checked_sub(1) else {
        return Err("an enum with no variants has no arbitrary value");
    };
    let assumption = match &declared.variants[..] {
        [only] if !only.constraints.is_empty() => {
            let bindings = only.bindings("&__kani_value");
            let constraints = only.constraints.join(" && ");
            format!("{{ {bindings} ::kani::assume({constraints}); }}")
        }
        all if all.iter().all(|variant| variant.constraints.is_empty()) => String::new(),
        _ => return Err("`safety_constraint` is for structs"),
    };
    Ok(declared.implement(
        "::kani::Arbitrary",
        &format!(
            "const VEQ_SHOWS_ITSELF: bool = true; #[inline] fn any() -> Self {{ \
             let __kani_value = match ::kani::hooks::up_to({last}) {{ {arms} }}; {assumption} __kani_value }}"
        ),
    ))
}

pub fn invariant(item: TokenStream) -> Result<TokenStream, &'static str> {
    let declared = Declared::read(item)?;
    let arm = |variant: &Variant| {
        let fields = variant.fields.iter();
        let safe = fields.map(|field| format!("::kani::Invariant::is_safe({})", binding(field)));
        let all: Vec<String> = safe.chain(variant.constraints.iter().cloned()).collect();
        let all = all
            .iter()
            .fold("true".to_string(), |all, one| all + " && " + one);
        format!("{} => {all},", variant.pattern())
    };
    let arms: String = declared.variants.iter().map(arm).collect();
    let body = format!("fn is_safe(&self) -> bool {{ match self {{ {arms} }} }}");
    Ok(declared.implement("::kani::Invariant", &body))
}

/// A struct, which has one variant, or an enum.
struct Declared {
    name: String,
    /// Each generic parameter as it is declared, less its default, and as an argument.
    parameters: Vec<(String, String)>,
    type_parameters: Vec<String>,
    predicates: Vec<String>,
    variants: Vec<Variant>,
}

struct Variant {
    /// For code, and for people.
    path: String,
    shown: String,
    /// Names or indices.
    fields: Vec<String>,
    is_named: bool,
    constraints: Vec<String>,
}

impl Declared {
    fn read(item: TokenStream) -> Result<Declared, &'static str> {
        let tokens = list(item);
        let mut rest = &tokens[..];
        let attributes = take_attributes(&mut rest);
        let keyword = rest
            .iter()
            .position(|token| is(token, "struct") || is(token, "enum"))
            .ok_or("this trait can be derived only for a struct or an enum")?;
        let (is_enum, name) = (is(&rest[keyword], "enum"), rest[keyword + 1].to_string());
        rest = &rest[keyword + 2..];
        let mut declared = Declared {
            name,
            parameters: Vec::new(),
            type_parameters: Vec::new(),
            predicates: Vec::new(),
            variants: Vec::new(),
        };
        if is(&rest[0], "<") {
            let end = before(rest, ">").len();
            split(&rest[1..end])
                .into_iter()
                .for_each(|parameter| declared.add_parameter(parameter));
            rest = &rest[end + 1..];
        }
        // The last token is the fields in braces, or a semicolon.
        let (last, header) = rest.split_last().ok_or("the type has no body")?;
        let clause = header.get(before(header, "where").len() + 1..);
        let predicates = split(clause.unwrap_or_default()).into_iter();
        declared.predicates = predicates.map(|it| stream(it).to_string()).collect();
        if !is_enum {
            let fields = if is(last, ";") {
                rest.first()
            } else {
                Some(last)
            };
            let mut only = Variant::read("Self".into(), declared.name.clone(), fields);
            only.constraints.extend(constraints(&attributes));
            declared.variants.push(only);
            return Ok(declared);
        }
        let variants = list(group(last, Delimiter::Brace).unwrap_or_default());
        // A discriminant may hold a `<` that opens nothing, so only commas count here.
        for mut variant in variants.split(|token| is(token, ",")) {
            take_attributes(&mut variant);
            declared.variants.extend(variant.first().map(|name| {
                let shown = format!("{}::{name}", declared.name);
                Variant::read(format!("Self::{name}"), shown, variant.get(1))
            }));
        }
        Ok(declared)
    }

    fn add_parameter(&mut self, mut parameter: &[TokenTree]) {
        take_attributes(&mut parameter);
        let argument = match parameter {
            [first, name, ..] if is(first, "const") => name.to_string(),
            [first, name, ..] if is(first, "'") => format!("'{name}"),
            _ => {
                self.type_parameters.push(parameter[0].to_string());
                parameter[0].to_string()
            }
        };
        let declaration = stream(before(parameter, "=")).to_string();
        self.parameters.push((declaration, argument));
    }

    fn implement(&self, name: &str, body: &str) -> TokenStream {
        let (declarations, arguments): (Vec<_>, Vec<_>) = self.parameters.iter().cloned().unzip();
        let bounds = self.type_parameters.iter();
        let bounds = bounds.map(|parameter| format!("{parameter}: {name}"));
        let predicates: Vec<String> = bounds.chain(self.predicates.iter().cloned()).collect();
        code(&format!(
            "#[automatically_derived] impl<{}> {name} for {}<{}> where {} {{ {body} }}",
            declarations.join(", "),
            self.name,
            arguments.join(", "),
            predicates.join(", "),
        ))
    }
}

impl Variant {
    fn read(path: String, shown: String, fields: Option<&TokenTree>) -> Variant {
        let named = fields.and_then(|fields| group(fields, Delimiter::Brace));
        let numbered = || fields.and_then(|fields| group(fields, Delimiter::Parenthesis));
        let mut variant = Variant {
            path,
            shown,
            fields: Vec::new(),
            is_named: named.is_some(),
            constraints: Vec::new(),
        };
        let tokens = list(named.or_else(numbered).unwrap_or_default());
        for (index, mut field) in split(&tokens).into_iter().enumerate() {
            let attributes = take_attributes(&mut field);
            variant.constraints.extend(constraints(&attributes));
            let name = before(field, ":").last().filter(|_| variant.is_named);
            let name = name.map_or(index.to_string(), ToString::to_string);
            variant.fields.push(name);
        }
        variant
    }

    /// An expression that draws each field in turn.
    fn drawn(&self) -> String {
        let (open, close) = match (self.fields.is_empty(), self.is_named) {
            (true, _) => ("", ""),
            (_, true) => (" { ", " }"),
            (_, false) => ("(", ")"),
        };
        let field = |name: &String| match self.is_named {
            true => format!("{name}: {{ ::kani::hooks::label(\"{name}: \"); ::kani::any() }},"),
            false => format!("{name}: ::kani::any(),"),
        };
        let fields: String = self.fields.iter().map(field).collect();
        format!(
            "::kani::hooks::between(\"{}{open}\", \"{close}\", || {} {{ {fields} }})",
            self.shown, self.path
        )
    }

    fn pattern(&self) -> String {
        let field = |name: &String| format!("{name}: {},", binding(name));
        let fields: String = self.fields.iter().map(field).collect();
        format!("{} {{ {fields} }}", self.path)
    }

    /// Names a reference to each field, as constraints expect.
    fn bindings(&self, reference: &str) -> String {
        format!("let {} = {reference};", self.pattern())
    }
}

fn binding(field: &str) -> String {
    match field.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!("__kani_field{field}"),
        false => field.into(),
    }
}

fn constraints(attributes: &[Vec<TokenTree>]) -> impl Iterator<Item = String> {
    let conditions = attributes.iter();
    let conditions =
        conditions.filter_map(|attribute| arguments_of(attribute, "safety_constraint"));
    conditions.map(|condition| format!("({condition})"))
}
