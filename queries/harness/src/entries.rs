//! The entry points. See `veq_core::harness` for how backends call them.

use crate::matching::Pair;
use veq_build::piece::{Piece, Role};
use veq_core::Side;
use veq_items::syntax::functions::{Function, Supply};
use veq_items::syntax::items::{Kind, Receiver, Returns, Wrapper};

/// Calls a function, and writes what it returns and what it leaves in its arguments.
pub fn call(pair: &Pair, function: &Function) -> Piece {
    let call = Call::new(function, borrowed_receiver(pair, function), pair.drains());
    let each = |code: fn(usize) -> String| (0..call.count).map(code).collect::<String>();
    let inputs = each(|index| format!("veq_p{index}.veq_parameter_shape(),"));
    let outputs = each(|index| format!("veq_p{index}.veq_shape_after(),"));
    let build = each(|index| {
        decode(index) + &format!("let veq_w{index} = veq_p{index}.veq_watched(&mut veq_a{index});")
    });
    let observe = each(|index| {
        format!(
            "veq_p{index}.veq_put_after(veq_w{index}, veq::part(veq_output, {}));",
            index + 1
        )
    });
    let body = format!(
        "{probes} \
         if let veq::Request::Describe = veq_request {{ veq::describe_entry(&[{inputs}], &[veq_r.veq_shape(), {outputs}]); return 0; }} \
         {build} \
         veq::stage(veq::Stage::Calling); let veq_result = {invocation}; \
         veq::stage(veq::Stage::Observing); veq_r.veq_put(&veq_result, veq::part(veq_output, 0)); \
         veq::stage(veq::Stage::Calling); {{ let _veq_dropped = veq_result; }} \
         veq::stage(veq::Stage::Observing); {observe} 0",
        probes = call.probes(),
        invocation = call.invocation(|index| format!("veq_a{index}")),
    );
    entry(Role::Call(pair.name.clone()), function, &body)
}

/// Builds and observes the receivers of `method`'s type. Its description returns whether they are
/// frozen. With a `twin`, an equal receiver lies after each, and stays as it was built.
pub fn receiver(name: &str, method: &Function, twin: bool) -> Piece {
    let built = match twin {
        true => {
            "[veq_p.veq_get(veq_input), { veq::claim::veq_rewind(); veq_p.veq_get(veq_input) }]"
        }
        false => "veq_p.veq_get(veq_input)",
    };
    let owner = method.owner.as_ref().map_or("", |owner| &owner.code);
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
    let call = Call::new(function, borrowed_receiver(pair, function), pair.drains());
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
    /// How many arguments are built from the input.
    pub count: usize,
    /// Whether the result is an iterator, whose items are taken in its place.
    drains: bool,
}

impl<'a> Call<'a> {
    pub fn new(function: &'a Function, receiver: Option<String>, drains: bool) -> Self {
        let count = function
            .signature
            .parameters
            .len()
            .saturating_sub(receiver.iter().len());
        Call {
            function,
            receiver,
            count,
            drains,
        }
    }

    /// Declares `veq_p0`, `veq_p1`, ... for the parameters' types and `veq_r` for the result's.
    pub fn probes(&self) -> String {
        let probe = |index| match self.supply(index) {
            Supply::Inferred => format!("let veq_p{index} = veq::Probe::NEW;"),
            Supply::Typed(code) => format!("let veq_p{index} = veq::Probe::<{code}>::NEW;"),
            Supply::Closure { .. } => {
                format!("let veq_p{index} = veq::Probe::<&'static veq::Closure<_>>::NEW;")
            }
        };
        let parameters: String = (0..self.count).map(probe).collect();
        let invocation = self.invocation(|index| format!("veq_p{index}.given()"));
        format!(
            "{parameters} let veq_r = veq::Probe::NEW; if false {{ veq_r.taken({invocation}); }}"
        )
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
                let seen = if calls.simple {
                    each("&")
                } else {
                    String::new()
                };
                format!(
                    "{borrow} move |{}| veq::Closure::{answer}({}, ({seen}))",
                    each(""),
                    decoded(index)
                )
            }
            _ => decoded(index),
        };
        let arguments: Vec<String> = self
            .receiver
            .iter()
            .cloned()
            .chain((0..self.count).map(argument))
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
            _ if self.drains => match self.function.signature.result.wrapper {
                Wrapper::None => format!("veq::drain({invocation})"),
                Wrapper::Option | Wrapper::Result => format!("{invocation}.map(veq::drain)"),
            },
            // rustc cannot infer a probe's type from a call that never returns.
            Returns::Never => format!("(|| -> () {{ {invocation} }})()"),
            _ => invocation,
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
    let owner = pair.receiver().and(function.owner.as_ref())?;
    let mutable = function.signature.receiver == Some(Receiver::Mutable);
    Some(borrow(if mutable { "&mut " } else { "&" }, &owner.code))
}

/// A transmute, as a dereference would bring debug assertions into every entry point.
pub fn borrow(reference: &str, owner: &str) -> String {
    format!("veq::transmute::<*mut u8, {reference}{owner}>(veq_receiver)")
}

pub fn decode(index: usize) -> String {
    format!("let mut veq_a{index} = veq_p{index}.veq_get(veq::part(veq_input, {index}));")
}
