//! Pairs a new method with whatever a call of its name came to on the old side. Only rustc knows the
//! methods of other crates' types, so the pair is dropped if it finds none.

use super::Sides;
use std::collections::HashSet;
use veq_build::surface::Surface;
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{Receiver, identifier};

pub fn add(sides: &Sides, [old, new]: &mut [Vec<Function>; 2]) {
    if sides.declare_alike {
        return;
    }
    let before = &sides.surfaces[0].functions;
    let known = HashSet::<_>::from_iter(before.iter().filter_map(identity));
    let is_deref = |it: &&Function| {
        it.public && it.trait_name.as_deref() == Some("Deref") && it.reserve.is_none()
    };
    let derefs = Vec::from_iter(before.iter().filter(is_deref));
    for method in new.iter_mut().filter(|it| it.public) {
        if identity(method).is_none_or(|it| known.contains(&it)) {
            continue;
        }
        if method.trait_name.is_none() {
            let deref = derefs
                .iter()
                .find(|it| owner_name(it) == owner_name(method));
            old.extend(deref.and_then(|deref| hidden_by(method, deref, false)));
        } else if extends_foreign_type(method, sides) {
            let sibling = before.iter().find(|it| it.module == method.module);
            let [Some(mut hidden), Some(own)] = [has_trait(method, sides.surfaces[0]), true]
                .map(|imports| hidden_by(method, method, imports))
            else {
                continue;
            };
            hidden.signature.position = match sibling {
                Some(sibling) => sibling.signature.position.clone(),
                None => super::losses::position(sides.sources[0], &method.module),
            };
            // The type's own method may still come first.
            method.callee = own.callee;
            method.signature.generics = own.signature.generics;
            old.push(hidden);
        }
    }
}

fn owner_name(function: &Function) -> Option<&str> {
    Some(&function.owner.as_ref()?.name)
}

fn identity(function: &Function) -> Option<(&str, &str)> {
    Some((owner_name(function)?, &function.signature.name))
}

/// Whether a trait that callers may have in scope gives the method to another crate's type.
fn extends_foreign_type(method: &Function, sides: &Sides) -> bool {
    let mut modules = sides.sources[0].module_files.iter();
    method.definition().is_none()
        && has_trait(method, sides.surfaces[1])
        && modules.any(|(module, _)| *module == method.module)
}

fn has_trait(method: &Function, surface: &Surface) -> bool {
    let path = method.header.as_ref().and_then(|it| it.trait_path.as_ref());
    path.is_some_and(|path| surface.public.types.contains(path))
}

/// The call of the method's name, written beside `sibling`, which is of the same type.
fn hidden_by(method: &Function, sibling: &Function, imports_trait: bool) -> Option<Function> {
    let mut signature = method.signature.clone();
    let borrow = match signature.receiver? {
        Receiver::Shared => "&",
        Receiver::Mutable => "&mut ",
        _ => "",
    };
    let arguments: String = (1..signature.parameters.len())
        .map(|it| format!("veq_{it},"))
        .collect();
    for parameter in &mut signature.generics {
        parameter.explicit = false;
    }
    signature.position = sibling.signature.position.clone();
    let implemented = method.header.as_ref().and_then(|it| it.trait_text.as_ref());
    let import = implemented.and_then(|text| text.split('<').next());
    let import = import
        .filter(|_| imports_trait)
        .map(|path| format!("use {path} as _;"));
    Some(Function {
        callee: format!(
            "(|veq_0: {borrow}{}, {arguments}| {{ {} veq_0.{}({arguments}) }})",
            sibling.owner.as_ref()?.code,
            import.unwrap_or_default(),
            identifier(&signature.name)
        ),
        module: sibling.module.clone(),
        owner: sibling.owner.clone(),
        impl_parameters: sibling.impl_parameters.clone(),
        signature,
        origin: Origin::Hidden,
        is_redirected: true,
        exported: false,
        ..method.clone()
    })
}
