//! The entry points. See `veq_core::harness` for how backends call them.

use crate::matching::{Action, Pair, Passing, Step};
use veq_build::piece::{Piece, Role};
use veq_core::Side;
use veq_items::syntax::functions::{Function, Supply};
use veq_items::syntax::items::{
    ItemPath, Kind, Mentions, Receiver, Returns, Wrapper, absolute, identifier,
};
use veq_items::syntax::lazy::Lazy;
use veq_runtime::walk::{RECEIVER, RESULT};

/// What an outcome holds beyond plain data.
#[derive(Default, serde::Serialize)]
pub struct Extras<'a> {
    /// The iterators in the result. With any, how they are used is one more input.
    pub lazy: Lazy,
    /// Whether the result may have a `Drop` that panics. If so, whether it is dropped is one more input.
    pub may_be_kept: bool,
    /// Whether it may hold pointers.
    pub has_places: bool,
    /// The public paths of the types that a `dyn Error` in it is tried as.
    pub errors: Vec<&'a ItemPath>,
}

/// Calls a function, and writes what it returns and what it leaves in its arguments.
pub fn call(pair: &Pair, function: &Function, extras: &Extras) -> Piece {
    let mut call = Call::new(function, borrowed_receiver(pair, function)).draining(&extras.lazy);
    // Unless the result can be kept too, a panic here would hide it.
    let mut dispose = "let _veq_dropped = veq_result;".to_string();
    if extras.may_be_kept {
        let kept = call.add_kept();
        dispose = format!(
            "veq::stage(veq::Stage::Calling); if veq_a{kept} {{ veq::forget(veq_result); }} else {{ {dispose} }} \
             veq::stage(veq::Stage::Observing);"
        );
    }
    let each = |code: fn(usize) -> String| (0..call.count).map(code).collect::<String>();
    let inputs = each(|index| format!("veq_p{index}.veq_parameter_shape(),"));
    let outputs = each(|index| format!("veq_p{index}.veq_shape_after(),"));
    let mut build = each(decode);
    if function.counts_drops {
        let first = 1 + usize::from(call.receiver.is_some());
        let owned = |index| {
            format!(
                "let veq_o = ::veq_runtime::awkward::Owner::enter({}); {} veq_o.leave();",
                first + index,
                decode(index)
            )
        };
        build = (0..call.count).map(owned).collect();
    }
    build += &each(watch);
    let observe = each(observe);
    let mut before = name_errors(&extras.errors);
    let mut write = "veq_r.veq_put(&veq_result, veq_at);".to_string();
    if extras.has_places {
        before += &format!(
            "let mut veq_k = veq::Walk::new(veq_input); veq_k.before(&|veq_k| {{ {} }});",
            visit_arguments(pair, function, call.count)
        );
        write = format!(
            "veq_r.veq_put(&veq_result, veq::Facet::Places.value(veq_at)); \
             veq_k.after(veq_at, &|veq_k| {{ {} }});",
            visit_outcome(pair, function, call.count)
        );
    }
    let body = format!(
        "{probes} \
         if let veq::Request::Describe = veq_request {{ veq::describe_call(&[{inputs}], &[veq_r.veq_shape(), {outputs}], {has_places}); return 0; }} \
         {lend} {build} {before} \
         veq::stage(veq::Stage::Calling); let veq_result = {invocation}; veq::stage(veq::Stage::Observing); \
         let veq_whole = veq::part(veq_output, 0); let veq_at = veq::Facet::Changes.value(veq_whole); {write} \
         {{ {dispose} }} veq::encode_changes(veq_whole); {observe} 0",
        probes = call.probes(),
        has_places = extras.has_places,
        lend = lend_receiver(pair, function, call.count),
        invocation = call.invocation(|index| format!("veq_a{index}")),
    );
    entry(Role::Call(pair.name.clone()), function, &body)
}

/// Does to the receiver what a step says. Its outcome is the result, or whether it made a value.
pub fn step(pair: &Pair, step: &Step, side: Side) -> Piece {
    let function = Function {
        counts_drops: false,
        ..pair.functions[side as usize].clone()
    };
    let receiver = borrow("&mut ", &step.type_codes[side as usize]);
    let call = Call::new(&function, borrowed_receiver(pair, &function));
    let passed = match step.action {
        Action::Restart { takes_value: true } if !pair.borrows_receiver() => {
            Some((0, Passing::Owned))
        }
        Action::Pass(index, passing) => Some((index, passing)),
        _ => None,
    };
    let act = |value: &dyn Fn(usize) -> String| {
        let invocation = call.invocation(|index| match passed.filter(|it| it.0 == index) {
            None => value(index),
            Some((_, Passing::Shared)) => format!("&*{receiver}"),
            Some((_, Passing::Mutable)) => receiver.clone(),
            // The argument that was built takes its place, so that a panic leaves one to drop.
            Some((_, Passing::Owned)) => format!("veq::replace({receiver}, {})", value(index)),
        });
        match &step.action {
            Action::Restart { .. } => {
                let made = match function.signature.result.wrapper {
                    Wrapper::None => format!("veq::Option::Some({invocation})"),
                    Wrapper::Option => invocation,
                    Wrapper::Result => format!("{invocation}.ok()"),
                };
                format!("{{ let veq_m = {made}; veq::restart({receiver}, veq_m) }}")
            }
            Action::WriteThrough if matches!(function.lazy, Lazy::Iterator(_)) => {
                format!(
                    "veq::Place::write(veq::Items({invocation}), {})",
                    value(call.count)
                )
            }
            Action::WriteThrough => {
                format!("veq::Place::write({invocation}, {})", value(call.count))
            }
            Action::Pass(..) | Action::Unsupported => invocation,
            Action::Assign(field) => {
                format!("{{ {receiver}.{} = {}; }}", identifier(field), value(0))
            }
        }
    };
    let (mut probes, mut count) = (call.parameter_probes(), call.count);
    if let Action::Assign(_) = step.action {
        (probes, count) = (String::new(), 0);
    }
    if let Some((index, Passing::Shared | Passing::Mutable)) = passed {
        probes += &format!("veq_p{index}.taken(());");
    }
    if let Action::WriteThrough | Action::Assign(_) = step.action {
        probes += &format!("let veq_p{count} = veq::Probe::NEW;");
        count += 1;
    }
    let each = |code: fn(usize) -> String| (0..count).map(code).collect::<String>();
    let body = format!(
        "{probes} let veq_r = veq::Probe::NEW; if false {{ veq_r.taken({typed}); }} \
         if let veq::Request::Describe = veq_request {{ veq::describe_entry(&[{inputs}], &[veq_r.veq_shape(), {outputs}]); return 0; }} \
         {build} veq::stage(veq::Stage::Calling); let veq_result = {action}; veq::stage(veq::Stage::Observing); \
         veq_r.veq_put(&veq_result, veq::part(veq_output, 0)); {{ let _veq_dropped = veq_result; }} {observe} 0",
        typed = act(&|index| format!("veq_p{index}.given()")),
        inputs = each(|index| format!("veq_p{index}.veq_parameter_shape(),")),
        outputs = each(|index| format!("veq_p{index}.veq_shape_after(),")),
        observe = each(observe),
        build = each(decode) + &each(watch),
        action = act(&|index| format!("veq_a{index}")),
    );
    entry(Role::Call(pair.name.clone()), &function, &body)
}

fn name_errors(paths: &[&ItemPath]) -> String {
    if paths.is_empty() {
        return String::new();
    }
    let test = |path: &&ItemPath| {
        let name = path.join("::");
        format!(
            "if veq_e.is::<{}>() {{ return veq::Option::Some({name:?}); }}",
            absolute(path)
        )
    };
    let tests: String = paths.iter().map(test).collect();
    format!("veq::name_errors(veq_input, |veq_e| {{ {tests} veq::Option::None }});")
}

fn visit_arguments(pair: &Pair, function: &Function, count: usize) -> String {
    let visit =
        |index| format!("veq_k.root({index} + 1); veq_p{index}.veq_visit(&veq_a{index}, veq_k);");
    (0..count).map(visit).collect::<String>() + &visit_receiver(pair, function)
}

/// The body of a closure that takes the walk `veq_k` over all that the caller has after the call.
pub fn visit_outcome(pair: &Pair, function: &Function, count: usize) -> String {
    let visit = |index| {
        format!("veq_k.root({index} + 1); veq_p{index}.veq_visit_after(veq_w{index}, veq_k);")
    };
    let mut receiver = visit_receiver(pair, function);
    if let Some(owner) = shared_receiver(pair, function) {
        // Its pointers are no outcome unless the call can change them.
        let is_frozen = format!("veq::Probe::<{owner}>::NEW.veq_is_frozen()");
        receiver = format!("if !(veq_k.is_locating() && {is_frozen}) {{ {receiver} }}");
    }
    let arguments: String = (0..count).map(visit).collect();
    format!("{arguments} {receiver} veq_k.root({RESULT}); veq_r.veq_visit(&veq_result, veq_k);")
}

fn visit_receiver(pair: &Pair, function: &Function) -> String {
    let Some(owner) = pair.receiver().and(function.owner.as_ref()) else {
        return String::new();
    };
    let (code, value) = (&owner.code, borrow("&", &owner.code));
    format!("veq_k.root({RECEIVER}); veq::Probe::<{code}>::NEW.veq_visit({value}, veq_k);")
}

/// Lets a reference among the arguments point to `&self`.
fn lend_receiver(pair: &Pair, function: &Function, count: usize) -> String {
    let may_point = |code: &String| !code.split(' ').all(|word| Mentions::of(word).is_simple());
    let mut arguments = function.signature.argument_types.iter().skip(1);
    match shared_receiver(pair, function) {
        Some(owner) if count > 0 && arguments.any(may_point) => format!(
            "veq::Probe::<{owner}>::NEW.veq_lend({}, veq_input);",
            borrow("&", owner)
        ),
        _ => String::new(),
    }
}

/// The type of the receiver, if both sides take `&self`.
fn shared_receiver<'a>(pair: &Pair, function: &'a Function) -> Option<&'a str> {
    let mut functions = pair.functions.iter();
    if functions.any(|it| it.signature.receiver != Some(Receiver::Shared)) {
        return None;
    }
    Some(&pair.receiver().and(function.owner.as_ref())?.code)
}

/// Builds and observes the receivers of a type, which `owner` names beside `method`. Its description returns whether they are
/// frozen. With a `twin`, an equal receiver lies after each, and stays as it was built.
pub fn receiver(name: &str, method: &Function, owner: &str, twin: bool) -> Piece {
    let built = match twin {
        true => {
            "[veq_p.veq_get(veq_input), { veq::claim::veq_rewind(); veq_p.veq_get(veq_input) }]"
        }
        false => "veq_p.veq_get(veq_input)",
    };
    let body = format!(
        "let veq_p = veq::Probe::<{owner}>::NEW; \
         match veq_request {{ \
         veq::Request::Describe => {{ veq::describe_entry(&[veq_p.veq_shape()], &[veq_p.veq_shape()]); veq_p.veq_is_frozen() as usize }} \
         veq::Request::Run => veq::keep({built}), \
         veq::Request::Observe => {{ veq::stage(veq::Stage::Observing); veq_p.veq_put({}, veq_output); 0 }} }}",
        borrow("&", owner),
    );
    entry(Role::Receiver(name.into()), method, &body)
}

/// Checks one clause, unless it could not be translated.
pub fn clause(pair: &Pair, index: usize, clause: &precond_translator::Clause) -> Option<Piece> {
    let function = &pair.functions[Side::New as usize];
    let call = Call::new(function, borrowed_receiver(pair, function));
    let receivers = usize::from(call.receiver.is_some());
    let used = clause
        .uses
        .iter()
        .filter_map(|parameter| parameter.checked_sub(receivers));
    let build: String = used.map(decode).collect();
    let arguments = call
        .receiver
        .iter()
        .cloned()
        .chain((0..call.count).map(|index| format!("veq_a{index}")));
    let arguments: Vec<String> = arguments.map(|argument| format!("&{argument}")).collect();
    let owner = function.owner.as_ref().map(|owner| owner.code.as_str());
    let condition = clause.check.as_ref().ok()?.call(
        owner,
        &arguments.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    let body = format!(
        "{} {build} veq::stage(veq::Stage::Calling); let veq_holds = {condition}; veq_holds as usize",
        call.probes()
    );
    Some(entry(
        Role::Clause(pair.name.clone(), index),
        function,
        &body,
    ))
}

/// A call whose parameter types rustc infers.
pub struct Call<'a> {
    function: &'a Function,
    /// The first argument, if it is not built from the input.
    receiver: Option<String>,
    /// How many values are built from the input: the arguments, and then what is done with the result.
    pub count: usize,
    /// How many of them are arguments.
    arguments: usize,
    /// The iterators in the result, whose items are taken in their place.
    lazy: &'a Lazy,
    may_be_kept: bool,
}

impl<'a> Call<'a> {
    pub fn new(function: &'a Function, receiver: Option<String>) -> Self {
        let count = function
            .signature
            .parameters
            .len()
            .saturating_sub(receiver.iter().len());
        Call {
            function,
            receiver,
            count,
            arguments: count,
            lazy: &Lazy::Value,
            may_be_kept: false,
        }
    }

    pub fn draining(mut self, lazy: &'a Lazy) -> Self {
        self.lazy = lazy;
        self.count += usize::from(lazy.has_iterator());
        self
    }

    /// Adds the input that says whether the result is kept, and gives its index.
    fn add_kept(&mut self) -> usize {
        self.may_be_kept = true;
        self.count += 1;
        self.count - 1
    }

    /// Declares `veq_p0`, `veq_p1`, ... for the parameters' types and `veq_r` for the result's.
    pub fn probes(&self) -> String {
        let invocation = self.invocation(|index| format!("veq_p{index}.given()"));
        format!(
            "{} let veq_r = veq::Probe::NEW; if false {{ veq_r.taken({invocation}); }}",
            self.parameter_probes()
        )
    }

    fn parameter_probes(&self) -> String {
        let probe = |index| match self.supply(index) {
            _ if index == self.arguments && self.lazy.has_iterator() => {
                format!("let veq_p{index} = veq::Probe::<veq::Vec<veq::Take>>::NEW;")
            }
            _ if index >= self.arguments => format!("let veq_p{index} = veq::Probe::<bool>::NEW;"),
            Supply::Inferred => format!("let veq_p{index} = veq::Probe::NEW;"),
            Supply::Typed(code) => format!("let veq_p{index} = veq::Probe::<{code}>::NEW;"),
            Supply::Closure { .. } => {
                format!("let veq_p{index} = veq::Probe::<veq::Closure<_, _>>::NEW;")
            }
        };
        (0..self.count).map(probe).collect()
    }

    pub fn invocation(&self, decoded: impl Fn(usize) -> String) -> String {
        let argument = |index| match self.supply(index) {
            Supply::Closure {
                borrow,
                calls,
                once,
            } => {
                let answer = if *once { "answer_once" } else { "answer" };
                let each = |prefix: &str| {
                    (0..calls.arity)
                        .map(|index| format!("{prefix}veq_x{index},"))
                        .collect::<String>()
                };
                let (owned, borrowed) = (each(""), each("&"));
                format!(
                    "{borrow} move |{owned}| {{ let veq_c = {}; \
                     if false {{ veq::never(); veq::Closure::taken(veq_c, ({owned})); }} let veq_x = ({borrowed}); \
                     veq::Closure::{answer}(veq_c, {}, &|veq_at| veq::probe(&veq_x).veq_put(&veq_x, veq_at)) }}",
                    decoded(index),
                    calls.simple,
                )
            }
            _ => decoded(index),
        };
        let arguments: Vec<String> = self
            .receiver
            .iter()
            .cloned()
            .chain((0..self.arguments).map(argument))
            .collect();
        let callee = &self.function.callee;
        let invocation = match self.function.signature.kind {
            Kind::Constant => callee.clone(),
            Kind::Static => format!("(&*&raw const {callee})"),
            _ => format!("{callee}({})", arguments.join(", ")),
        };
        match self.function.signature.returns {
            Returns::Value if self.function.counts_drops => format!(
                "::veq_runtime::awkward::dropping(::veq_runtime::awkward::drops(), {invocation})"
            ),
            _ if self.lazy.has_iterator() => format!(
                "{{ let veq_takes = {}; let veq_v = {invocation}; let veq_forced = {}; veq_forced }}",
                decoded(self.arguments),
                self.force(self.lazy),
            ),
            // rustc cannot infer a probe's type from a call that never returns.
            Returns::Never => format!("(|| -> () {{ {invocation} }})()"),
            _ => invocation,
        }
    }

    /// An expression that makes plain data of `veq_v`.
    fn force(&self, lazy: &Lazy) -> String {
        let closure = |inner: &Lazy| format!("|veq_v| {}", self.force(inner));
        match lazy {
            Lazy::Iterator(iteration) => {
                let ability = |has: bool, name: &str| match has {
                    true => format!("veq::probe(&veq_i).{name}()"),
                    false => "veq::Option::None".into(),
                };
                format!(
                    "{{ let veq_i = veq::IntoIterator::into_iter(veq_v); \
                     let veq_b = veq::Abilities {{ backwards: {}, len: {}, clone: {}, may_be_forgotten: {} }}; \
                     veq::drain(veq_i, &veq_takes, veq_b, {}) }}",
                    ability(iteration.is_double_ended, "veq_backwards"),
                    ability(iteration.is_exact, "veq_len"),
                    ability(iteration.is_clone, "veq_clone"),
                    self.may_be_kept,
                    closure(&iteration.item),
                )
            }
            Lazy::Option(inner) => format!("veq_v.map({})", closure(inner)),
            Lazy::Result(both) => {
                format!(
                    "veq_v.map({}).map_err({})",
                    closure(&both[0]),
                    closure(&both[1])
                )
            }
            Lazy::List(element) => format!("veq::each(veq_v, {})", closure(element)),
            Lazy::Tuple(parts) => {
                let names: String = (0..parts.len()).map(|it| format!("veq_t{it},")).collect();
                let part = |(index, part)| {
                    format!("{{ let veq_v = veq_t{index}; {} }},", self.force(part))
                };
                let forced: String = parts.iter().enumerate().map(part).collect();
                format!("{{ let ({names}) = veq_v; ({forced}) }}")
            }
            Lazy::Value | Lazy::Hidden | Lazy::Named { .. } => "veq_v".into(),
        }
    }

    fn supply(&self, index: usize) -> &Supply {
        self.function
            .supplies
            .get(index + self.receiver.iter().len())
            .unwrap_or(&Supply::Inferred)
    }
}

/// Wraps generated items so that their imports reach none of the user's code.
pub fn scoped(items: &str) -> String {
    format!(
        "const _: () = {{ use ::veq_runtime::generated as veq; use ::veq_runtime::Unsupported as _; {items} }};"
    )
}

/// An entry point as a function of `holder`, up to its body.
pub fn opening(holder: &str, attribute: &str, name: &str) -> String {
    format!(
        "impl {holder} {{ #[{attribute}] pub unsafe fn {name}(veq_request: veq::Request, veq_receiver: *mut u8, veq_input: veq::At, veq_output: veq::At) -> usize {{"
    )
}

/// The opening that an entry point has in veq's own builds.
pub fn exported(role: &Role) -> String {
    opening("self::veq_unit::Unit", "unsafe(no_mangle)", &role.symbol())
}

pub fn entry(role: Role, function: &Function, body: &str) -> Piece {
    let code = scoped(&format!("{} unsafe {{ {body} }} }} }}", exported(&role)));
    Piece {
        role,
        module: function.module.clone(),
        code,
    }
}

pub fn borrowed_receiver(pair: &Pair, function: &Function) -> Option<String> {
    let owner = function
        .owner
        .as_ref()
        .filter(|_| pair.borrows_receiver())?;
    let mutable = function.signature.receiver == Some(Receiver::Mutable);
    Some(borrow(if mutable { "&mut " } else { "&" }, &owner.code))
}

/// A transmute, as a dereference would bring debug assertions into every entry point.
pub fn borrow(reference: &str, owner: &str) -> String {
    format!("veq::transmute::<*mut u8, {reference}{owner}>(veq_receiver)")
}

pub fn decode(index: usize) -> String {
    format!("let mut veq_a{index} = veq_p{index}.veq_get_parameter(veq::part(veq_input, {index}));")
}

/// Notes where to look after the call. It goes after all the arguments are built.
pub fn watch(index: usize) -> String {
    format!("let veq_w{index} = veq_p{index}.veq_watched(&mut veq_a{index}, veq_input);")
}

/// Writes what the caller sees of an argument after the call.
fn observe(index: usize) -> String {
    format!(
        "veq_p{index}.veq_put_after(veq_w{index}, veq::part(veq_output, {}));",
        index + 1
    )
}
