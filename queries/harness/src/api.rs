//! Entry points that build and observe a type with private fields through its public functions.
//! See `veq_runtime::api`.

use crate::entries::{Call, entry};
use crate::matching::{Matching, Pair, matching};
use std::collections::BTreeMap;
use veq_build::piece::{Piece, Role};
use veq_build::source::source;
use veq_build::surface::surfaces;
use veq_core::Side;
use veq_db::{Comparison, Db, Fallible};
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Body, ItemPath, Items, Kind, Receiver, Type, Wrapper};

/// The most functions of one type that make its values, and that observe them.
const FUNCTION_LIMIT: usize = 24;

/// The public functions of one type that has private fields and no adapter.
#[derive(Debug, Default, PartialEq)]
pub struct Api {
    /// The type on each side.
    pub paths: [ItemPath; 2],
    /// Those that return one, and then those that change one.
    pub makers: Vec<Pair>,
    /// None if the two sides' fields can be compared instead.
    pub observers: Vec<Pair>,
}

/// By the type's name on the old side.
#[salsa::tracked]
pub fn apis(db: &dyn Db, comparison: Comparison) -> Fallible<BTreeMap<String, Api>> {
    let matching = matching(db, comparison).as_ref()?;
    let [old, new] = Side::BOTH.map(|side| source(db, comparison, side).as_ref());
    let items = [&old?.items, &new?.items];
    let definitions = items.map(Definitions::new);
    let surfaces = surfaces(db, comparison)?;
    let types = items.map(|items| {
        items
            .types
            .iter()
            .map(|declared| (&declared.path, declared))
            .collect::<BTreeMap<_, _>>()
    });

    let mut apis = collect(matching);
    apis.retain(|_, api| {
        let [Some(old), Some(new)] = [0, 1].map(|side| types[side].get(&api.paths[side])) else {
            return false;
        };
        let is_plain = surfaces[0].is_frozen(old.name()) == Some(true)
            && surfaces[1].is_frozen(new.name()) == Some(true);
        let is_alike =
            definitions[0].fingerprint_of(old.name()) == definitions[1].fingerprint_of(new.name());
        if is_plain && is_alike && !is_boxed_error(old, items[0]) {
            api.observers.clear();
        }
        api.makers.truncate(FUNCTION_LIMIT);
        api.observers.truncate(FUNCTION_LIMIT);
        has_private_fields(old) || has_private_fields(new)
    });
    Ok(apis)
}

pub fn pieces(name: &str, api: &Api, side: Side) -> Vec<Piece> {
    let function = |pair: &'_ Pair| Function {
        counts_drops: false,
        ..pair.functions[side as usize].clone()
    };
    let makers = api.makers.iter().enumerate().map(|(index, pair)| {
        maker(
            Role::Maker(name.into(), index),
            &function(pair),
            returns_one(pair, api),
        )
    });
    let observers = api
        .observers
        .iter()
        .enumerate()
        .map(|(index, pair)| observer(Role::Observer(name.into(), index), &function(pair)));
    makers.chain(observers).collect()
}

fn collect(matching: &Matching) -> BTreeMap<String, Api> {
    let mut apis = BTreeMap::new();
    let is_usable = |function: &Function| {
        function.exported
            && function.signature.kind == Kind::Function
            && function.reserve.is_none()
            && !function.signature.is_unsafe
            && !function.takes_closure()
            && function.trait_name.as_deref() != Some("Clone")
    };
    let usable = || {
        matching
            .defaults
            .iter()
            .chain(matching.functions())
            .filter(|pair| pair.functions.iter().all(is_usable))
    };
    let both = |pair: &Pair, path: fn(&Function) -> Option<&ItemPath>| {
        Some([
            path(&pair.functions[0])?.clone(),
            path(&pair.functions[1])?.clone(),
        ])
    };
    let mut add =
        |paths: Option<[ItemPath; 2]>, pair: &Pair, list: fn(&mut Api) -> &mut Vec<Pair>| {
            if let Some(paths) = paths {
                let api = apis.entry(paths[0].join("::")).or_insert(Api {
                    paths: paths.clone(),
                    ..Api::default()
                });
                if api.paths == paths {
                    list(api).push(pair.clone());
                }
            }
        };
    for pair in usable() {
        add(
            both(pair, |function| function.makes.as_ref()),
            pair,
            |api| &mut api.makers,
        );
    }
    for pair in usable() {
        let owners = both(pair, |function| {
            function.owner.as_ref()?.definition.as_ref()
        });
        let all = |test: fn(&Function) -> bool| pair.functions.iter().all(test);
        if all(|function| function.signature.receiver == Some(Receiver::Mutable)) {
            add(owners, pair, |api| &mut api.makers);
        } else if all(shows_state) {
            add(owners, pair, |api| &mut api.observers);
        }
    }
    let adapted = matching
        .adapters
        .values()
        .filter_map(|adapters| adapters.constructor.as_ref().or(adapters.getter.as_ref()));
    for owner in adapted.filter_map(|functions| functions[0].owner.as_ref()?.definition.as_ref()) {
        apis.remove(&owner.join("::"));
    }
    apis
}

/// `Debug` is left out, as it shows the representation.
fn shows_state(function: &Function) -> bool {
    let is_display = function.is_formatting() && function.trait_name.as_deref() == Some("Display");
    let is_getter = !function.is_formatting() && function.signature.result.simple;
    function.signature.receiver == Some(Receiver::Shared)
        && function.signature.parameters.len() == 1
        && (is_display || is_getter)
}

/// Comparing fields allows a proof, but one that differs shows nothing that a caller can see. Code
/// that makes such an error seldom has a proof, and its message is what callers read.
fn is_boxed_error(declared: &Type, items: &Items) -> bool {
    let is_named = |head: &[String], name: &str| head.last().is_some_and(|last| last == name);
    let mut impls = items
        .impls
        .iter()
        .filter(|block| is_named(&block.self_type.head, declared.name()));
    declared.mentions.names.contains("Box")
        && impls.any(|block| {
            block
                .trait_name
                .as_ref()
                .is_some_and(|it| is_named(&it.head, "Error"))
        })
}

fn has_private_fields(declared: &Type) -> bool {
    matches!(&declared.body, Body::Struct { fields, .. } if fields.list.iter().any(|field| field.visibility < declared.visibility))
}

/// Whether the made value is the function's result, rather than its receiver.
fn returns_one(pair: &Pair, api: &Api) -> bool {
    pair.functions
        .iter()
        .zip(&api.paths)
        .all(|(function, path)| function.makes.as_ref() == Some(path))
}

/// Its input is the function's arguments, and its output names the type that it makes.
fn maker(role: Role, function: &Function, returns_one: bool) -> Piece {
    let mut call = Call::new(function, None);
    let (mut probes, mut inputs) = (call.probes(), String::new());

    let made = if returns_one {
        let unwrap = match function.signature.result.wrapper {
            Wrapper::None => "",
            Wrapper::Option => "veq::some",
            Wrapper::Result => "veq::ok",
        };
        probes += &format!(
            "let veq_m = veq::Probe::NEW; if false {{ veq_m.taken({unwrap}(veq_r.given())); }}"
        );
        format!(
            "{unwrap}({})",
            call.invocation(|index| format!(
                "veq_p{index}.veq_get_parameter(veq::part(veq_input, {index}))"
            ))
        )
    } else {
        let owner = function.owner.as_ref().map_or("", |owner| &owner.code);
        call = Call::new(
            function,
            Some(format!("&mut *(&raw mut veq_this as *mut {owner})")),
        );
        probes = format!(
            "let veq_m = veq::Probe::<{owner}>::NEW; let mut veq_this = veq::MaybeUninit::<{owner}>::uninit(); {}",
            call.probes()
        );
        inputs += "veq_m.veq_shape(),";
        let change = call.invocation(|index| {
            format!(
                "veq_p{index}.veq_get_parameter(veq::part(veq_input, {}))",
                index + 1
            )
        });
        format!(
            "{{ veq_this.write(veq_m.veq_get(veq::part(veq_input, 0))); {change}; veq_this.assume_init() }}"
        )
    };

    inputs.extend((0..call.count).map(|index| format!("veq_p{index}.veq_parameter_shape(),")));
    let body = format!(
        "{probes} if let veq::Request::Describe = veq_request {{ veq::describe_entry(&[{inputs}], &[veq_m.named()]); return 0; }} \
         veq::deliver({made}, veq_receiver); 0"
    );
    entry(role, function, &body)
}

/// Its input names the type that it observes, and its output is the function's result.
fn observer(role: Role, function: &Function) -> Piece {
    let owner = function.owner.as_ref().map_or("", |owner| &owner.code);
    let call = Call::new(
        function,
        Some(format!("&*(veq_receiver as *const {owner})")),
    );
    let body = format!(
        "{} if let veq::Request::Describe = veq_request {{ veq::describe_entry(&[veq::Probe::<{owner}>::NEW.named()], &[veq_r.veq_shape()]); return 0; }} \
         veq_r.veq_put(&{}, veq_output); 0",
        call.probes(),
        call.invocation(|_| String::new()),
    );
    entry(role, function, &body)
}
