//! The entry points of claims. They write no outcome: see `veq_runtime::claim` for how they end.

use crate::claims::{Claim, Claims, Proof, Refusals};
use crate::entries::{
    Call, borrow, borrowed_receiver, decode, entry, receiver, visit_outcome, watch,
};
use crate::matching::Pair;
use crate::specification::Contracts;
use precond_translator::{Clause, Translation};
use std::collections::BTreeSet;
use veq_build::piece::{Piece, Role};
use veq_core::Side;
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::Returns;
use veq_items::words::one_line;

const UNIT: &str = "veq::Probe::<()>::NEW.veq_shape(),";

/// Only unsafe code can leave what dangles, so only with `has_unsafe` is the outcome read.
pub fn pieces(
    pairs: &[Pair],
    claims: &Claims,
    translation: &Translation,
    has_unsafe: bool,
) -> Vec<Piece> {
    let contracts = Contracts::new(translation);
    let (mut pieces, mut receivers) = (Vec::new(), BTreeSet::new());
    for pair in pairs {
        let (Some(claim), function) = (claims.get(&pair.name), &pair.functions[Side::New as usize])
        else {
            continue;
        };
        if let Some(name) = pair.receiver().filter(|name| receivers.insert(*name)) {
            pieces.push(receiver(
                name,
                function,
                pair.receiver_code(Side::New),
                *claim == Claim::Contract,
            ));
        }
        let body = match claim {
            Claim::Harness(proof) => harness(function, proof),
            Claim::Safety { refusals } => call(pair, function, *refusals, &[], has_unsafe),
            Claim::Contract => {
                let ensures = contracts.of(function).map(|it| &it.ensures[..]);
                call(
                    pair,
                    function,
                    None,
                    ensures.unwrap_or_default(),
                    has_unsafe,
                )
            }
        };
        pieces.push(entry(Role::Call(pair.name.clone()), function, &body));
    }
    pieces
}

fn harness(function: &Function, proof: &Proof) -> String {
    let run = match function.signature.returns {
        _ if proof.obstacle.is_some() => "()".into(),
        Returns::Deferred => format!("::kani::block_on({}())", function.callee),
        _ => format!("{}()", function.callee),
    };
    let finish = proof.target.map_or("", |_| "::kani::contract::finish();");
    // With this instance in the compiled code, any other shows as a second.
    let instance = proof.instance.as_ref().map_or(String::new(), |instance| {
        format!("::kani::hooks::opaque({} as *const ());", instance.path)
    });
    format!(
        "if let veq::Request::Describe = veq_request {{ {instance} \
         veq::describe_entry(&[veq::Probe::<::veq_runtime::std::vec::Vec<u64>>::NEW.veq_shape()], &[{UNIT} {UNIT}]); return 0; }} \
         veq::claim::veq_begin_draws(); veq::claim::set_subject({}); \
         veq::stage(veq::Stage::Calling); let _ = {run}; {finish} 0",
        proof.target.unwrap_or(0)
    )
}

fn call(
    pair: &Pair,
    function: &Function,
    refusals: Option<Refusals>,
    ensures: &[Clause],
    reads_outcome: bool,
) -> String {
    let borrowed = borrowed_receiver(pair, function);
    let owner = function.owner.as_ref().map(|owner| owner.code.as_str());
    let receiver = owner.filter(|_| borrowed.is_some());
    let lazy = pair.lazy();
    let call = Call::new(function, borrowed).draining(&lazy);
    let each = |code: &dyn Fn(usize) -> String| (0..call.count).map(code).collect::<String>();
    let inputs = each(&|index| format!("veq_p{index}.veq_parameter_shape(),"));

    // The call may change or consume its arguments, so the clauses read a second set of them.
    let is_argument = |parameter: &usize| *parameter >= receiver.iter().len();
    let copies = match ensures.iter().flat_map(|it| &it.uses).any(is_argument) {
        true => each(&|index| decode(index) + &format!("let veq_e{index} = veq_a{index};")),
        false => String::new(),
    };
    let values = |prefix: &str, receiver: Option<String>| -> Vec<String> {
        let arguments = (0..call.count).map(|index| format!("&{prefix}{index}"));
        receiver.into_iter().chain(arguments).collect()
    };
    let twin = receiver.map(|owner| format!("&{}[1]", borrow("&", &format!("[{owner}; 2]"))));
    let before = values("veq_e", twin);
    let after = values("veq_a", receiver.map(|owner| borrow("&", owner)));
    let [before, after] = [&before, &after].map(|it| Vec::from_iter(it.iter().map(String::as_str)));
    let promise = |clause: &Clause| {
        let condition = clause.check.as_ref().ok()?;
        Some(format!(
            "veq::stage(veq::Stage::Observing); let veq_holds = {}; veq::stage(veq::Stage::Calling); \
             veq::claim::promise(veq_holds, {:?}, veq::claim::Shown(&veq_result).veq_debug());",
            condition.call_after(owner, &before, &after, "&veq_result"),
            one_line(&clause.text),
        ))
    };
    // A panic while building is no violation.
    let (subject, excuse) = match refusals {
        Some(Refusals::All) => (0, "veq::stage(veq::Stage::Building);"),
        Some(Refusals::Marked) => (function.signature.identity, ""),
        None => (0, ""),
    };
    let mut arguments = each(&decode);
    let mut read = String::new();
    if reads_outcome {
        arguments += &each(&watch);
        let visit = visit_outcome(pair, function, call.count);
        read = format!("veq::Walk::new(veq_input).read(&|veq_k| {{ {visit} }});");
    }
    format!(
        "use veq::claim::Unshown as _; {probes} \
         if let veq::Request::Describe = veq_request {{ veq::describe_entry(&[{inputs}], &[veq_r.veq_shape(), {outputs}]); return 0; }} \
         {copies} veq::claim::veq_rewind(); {arguments} veq::claim::set_subject({subject}); \
         veq::stage(veq::Stage::Calling); {excuse} let veq_result = {invocation}; {read} {promises} 0",
        probes = call.probes(),
        outputs = UNIT.repeat(call.count),
        invocation = call.invocation(|index| format!("veq_a{index}")),
        promises = ensures.iter().filter_map(promise).collect::<String>(),
    )
}
