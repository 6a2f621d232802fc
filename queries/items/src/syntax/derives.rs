//! The impls that are not written out: those of derives, and the dropping of a type's fields.

use super::items::*;
use super::summaries;
use std::collections::HashSet;

/// For each derive of std's that has a method: the trait's path, and that method.
const DERIVES: [(&str, &str); 7] = [
    ("clone::Clone", "fn clone(&self) -> Self"),
    ("cmp::Ord", "fn cmp(&self, other: &Self) -> Ordering"),
    ("cmp::PartialEq", "fn eq(&self, other: &Self) -> bool"),
    (
        "cmp::PartialOrd",
        "fn partial_cmp(&self, other: &Self) -> Option<Ordering>",
    ),
    ("default::Default", "fn default() -> Self"),
    ("fmt::Debug", "fn fmt(&self, f: &mut Formatter) -> Result"),
    (
        "hash::Hash",
        "fn hash<VeqHasher: Hasher>(&self, state: &mut VeqHasher)",
    ),
];

/// std's derives are known without an expansion. Any other is as the expansion shows it.
pub fn derived_impls(items: &Items) -> Vec<Impl> {
    let methods = DERIVES.map(|(path, method)| (path, signature(method)));
    let mut impls = Vec::new();
    let mut expanded = HashSet::new();
    for block in &items.derived {
        let Some(implemented) = &block.trait_name else {
            impls.push(block.clone());
            continue;
        };
        let name = implemented.shown.as_str();
        let is_std = matches!(&implemented.head[..], [library, _, _] if library == "core");
        if is_std && DERIVES.iter().any(|(path, _)| last(path) == name) {
            expanded.insert(([&block.module[..], &block.self_type.head].concat(), name));
        } else if !(is_std && name == "Eq") {
            impls.push(block.clone());
        }
    }
    let others: HashSet<_> = (impls.iter())
        .filter_map(|block| {
            let path = [&block.module[..], &block.self_type.head].concat();
            Some((path, block.trait_name.as_ref()?.shown.clone()))
        })
        .collect();
    for declared in &items.types {
        for (path, method) in &methods {
            let name = last(path);
            let is_listed = declared.derives.iter().any(|derive| derive == name)
                && !others.contains(&(declared.path.clone(), name.into()));
            if is_listed || expanded.contains(&(declared.path.clone(), name)) {
                let mut block = std_impl(declared, path, method);
                // A derive asks each type parameter for its trait.
                for parameter in block.parameters.iter_mut() {
                    parameter.bounds.push(Bound {
                        path: vec![name.into()],
                        argument: None,
                        calls: None,
                    });
                }
                impls.push(block);
            }
        }
    }
    impls
}

/// What stands for `Drop` in a type that does not implement it.
pub fn drop_glue(declared: &Type) -> Impl {
    std_impl(declared, "ops::Drop", &signature("fn drop(&mut self)"))
}

fn std_impl(declared: &Type, path: &str, method: &Signature) -> Impl {
    let name = last(path);
    Impl {
        module: declared.module().into(),
        parameters: declared.generics.parameters.clone(),
        self_type: TypeName {
            code: absolute(&declared.path) + &declared.generics.static_arguments,
            shown: declared.name().into(),
            head: vec![declared.name().into()],
        },
        trait_name: Some(TypeName {
            code: format!("::veq_runtime::std::{path}"),
            head: vec!["std".into(), name.into()],
            shown: name.into(),
        }),
        mentions: Mentions::of(declared.name()),
        methods: vec![Signature {
            position: declared.position.clone(),
            ..method.clone()
        }],
        position: declared.position.clone(),
    }
}

/// One that veq makes up. The names in it are std's, so they are kept from being taken for the side's.
pub fn signature(text: &str) -> Signature {
    let written = syn::parse_str(text).expect("veq writes a valid signature");
    let mut signature = summaries::signature(&written, Visibility::Public, Position::default());
    signature.mentions = Mentions::default();
    signature.result.head.retain(|name| name == "Self");
    signature
}

fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
