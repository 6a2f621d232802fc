//! The parts of a result whose code runs after the call, such as an iterator's.

use super::summaries::{code, head, name};
use serde::{Deserialize, Serialize};
use syn::visit::Visit;

/// The traits that an `impl Iterator` may also have, as they add no code that draining it misses.
const PLAIN_TRAITS: &str = "Iterator IntoIterator DoubleEndedIterator ExactSizeIterator \
    FusedIterator Clone Copy Debug Send Sized Sync Unpin";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Lazy {
    /// It has no such part.
    #[default]
    Value,
    /// It has an `impl Trait` that veq cannot run.
    Hidden,
    /// A path that may lead to an iterator. [`Lazy::resolved`] leaves none.
    Named {
        head: Vec<String>,
        code: String,
        has_hidden_part: bool,
    },
    Iterator(Box<Iteration>),
    Option(Box<Lazy>),
    Result(Box<[Lazy; 2]>),
    Tuple(Vec<Lazy>),
    /// A `Vec` or an array.
    List(Box<Lazy>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Iteration {
    pub item: Lazy,
    pub is_double_ended: bool,
    pub is_exact: bool,
    pub is_clone: bool,
    /// Whether it has a trait whose methods draining it does not call.
    pub has_other_traits: bool,
    /// The type as written, if only rustc can tell what it implements.
    pub code: Option<String>,
}

impl Lazy {
    pub fn of(written: &syn::Type) -> Lazy {
        match written {
            syn::Type::Paren(inner) => Lazy::of(&inner.elem),
            syn::Type::Group(inner) => Lazy::of(&inner.elem),
            syn::Type::ImplTrait(anonymous) => {
                iteration(anonymous.bounds.iter()).unwrap_or(Lazy::Hidden)
            }
            syn::Type::Tuple(tuple) => Lazy::Tuple(tuple.elems.iter().map(Lazy::of).collect()),
            syn::Type::Array(array) => Lazy::List(Box::new(Lazy::of(&array.elem))),
            syn::Type::Path(path) if path.qself.is_none() => of_path(written, &path.path),
            _ if has_impl_trait(written) => Lazy::Hidden,
            _ => Lazy::Value,
        }
    }

    /// `iterator` gives the iterator that a path leads to. It is told whether the path is the whole
    /// result, but for an `Option` or `Result` around it.
    pub fn resolved(
        &self,
        is_whole: bool,
        iterator: &impl Fn(&[String], &str, bool) -> Option<Iteration>,
    ) -> Lazy {
        let part = |part: &Lazy| part.resolved(false, iterator);
        let whole = |part: &Lazy| part.resolved(is_whole, iterator);
        let resolved = match self {
            Lazy::Value | Lazy::Hidden => self.clone(),
            Lazy::Named {
                head,
                code,
                has_hidden_part,
            } => {
                let rest = if *has_hidden_part {
                    Lazy::Hidden
                } else {
                    Lazy::Value
                };
                match iterator(head, code, is_whole) {
                    Some(found) => Lazy::Iterator(Box::new(Iteration {
                        item: rest,
                        ..found
                    })),
                    None => rest,
                }
            }
            Lazy::Iterator(iteration) => Lazy::Iterator(Box::new(Iteration {
                item: part(&iteration.item),
                ..Iteration::clone(iteration)
            })),
            Lazy::Option(inner) => Lazy::Option(Box::new(whole(inner))),
            Lazy::Result(both) => Lazy::Result(Box::new([whole(&both[0]), part(&both[1])])),
            Lazy::Tuple(parts) => Lazy::Tuple(parts.iter().map(part).collect()),
            Lazy::List(element) => Lazy::List(Box::new(part(element))),
        };
        match (resolved.has_iterator(), resolved.is_all_run()) {
            (true, _) => resolved,
            (false, true) => Lazy::Value,
            (false, false) => Lazy::Hidden,
        }
    }

    /// What can be done with the results of both sides.
    pub fn common(&self, other: &Lazy) -> Lazy {
        match (self, other) {
            (Lazy::Value, Lazy::Value) => Lazy::Value,
            (Lazy::Iterator(a), Lazy::Iterator(b)) => Lazy::Iterator(Box::new(Iteration {
                item: a.item.common(&b.item),
                is_double_ended: a.is_double_ended && b.is_double_ended && a.code == b.code,
                is_exact: a.is_exact && b.is_exact && a.code == b.code,
                is_clone: a.is_clone && b.is_clone && a.code == b.code,
                has_other_traits: a.has_other_traits || b.has_other_traits,
                code: None,
            })),
            (Lazy::Option(a), Lazy::Option(b)) => Lazy::Option(Box::new(a.common(b))),
            (Lazy::List(a), Lazy::List(b)) => Lazy::List(Box::new(a.common(b))),
            (Lazy::Result(a), Lazy::Result(b)) => {
                Lazy::Result(Box::new([a[0].common(&b[0]), a[1].common(&b[1])]))
            }
            (Lazy::Tuple(a), Lazy::Tuple(b)) if a.len() == b.len() => {
                Lazy::Tuple(a.iter().zip(b).map(|(a, b)| a.common(b)).collect())
            }
            _ => Lazy::Hidden,
        }
    }

    pub fn has_iterator(&self) -> bool {
        matches!(self, Lazy::Iterator(_)) || self.parts().iter().any(Lazy::has_iterator)
    }

    /// Whether draining its iterators reaches all the code that a caller can run through it.
    pub fn is_all_run(&self) -> bool {
        match self {
            Lazy::Hidden | Lazy::Named { .. } => false,
            Lazy::Iterator(iteration) if iteration.has_other_traits => false,
            _ => self.parts().iter().all(Lazy::is_all_run),
        }
    }

    fn parts(&self) -> &[Lazy] {
        match self {
            Lazy::Value | Lazy::Hidden | Lazy::Named { .. } => &[],
            Lazy::Iterator(iteration) => std::slice::from_ref(&iteration.item),
            Lazy::Option(inner) | Lazy::List(inner) => std::slice::from_ref(inner),
            Lazy::Result(both) => &both[..],
            Lazy::Tuple(parts) => parts,
        }
    }
}

fn of_path(written: &syn::Type, path: &syn::Path) -> Lazy {
    let head = head(written);
    let arguments = path.segments.last().into_iter().flat_map(arguments);
    let types = arguments.filter_map(|argument| match argument {
        syn::GenericArgument::Type(inner) => Some(inner),
        _ => None,
    });
    let types: Vec<&syn::Type> = types.collect();
    let boxed = match (head.last().map(String::as_str), &types[..]) {
        (Some("Option"), [inner]) => return Lazy::Option(Box::new(Lazy::of(inner))),
        (Some("Vec"), [inner]) => return Lazy::List(Box::new(Lazy::of(inner))),
        (Some("Result"), [ok]) => return Lazy::Result(Box::new([Lazy::of(ok), Lazy::Value])),
        (Some("Result"), [ok, error]) => {
            return Lazy::Result(Box::new([Lazy::of(ok), Lazy::of(error)]));
        }
        (Some("Box"), [syn::Type::TraitObject(object)]) => iteration(object.bounds.iter()),
        (Some("Box"), [syn::Type::ImplTrait(anonymous)]) => iteration(anonymous.bounds.iter()),
        _ => None,
    };
    boxed.unwrap_or_else(|| Lazy::Named {
        head,
        code: code(written),
        has_hidden_part: has_impl_trait(written),
    })
}

fn iteration<'a>(bounds: impl Iterator<Item = &'a syn::TypeParamBound>) -> Option<Lazy> {
    let mut found = Iteration {
        item: Lazy::Hidden,
        ..Iteration::default()
    };
    let mut is_iterator = false;
    for bound in bounds {
        let syn::TypeParamBound::Trait(bound) = bound else {
            continue;
        };
        let last = bound.path.segments.last()?;
        let own_name = name(&last.ident);
        is_iterator |= own_name.ends_with("Iterator");
        found.is_double_ended |= own_name == "DoubleEndedIterator";
        found.is_exact |= own_name == "ExactSizeIterator";
        found.is_clone |= own_name == "Clone" || own_name == "Copy";
        found.has_other_traits |= !PLAIN_TRAITS.split(' ').any(|plain| plain == own_name);
        for argument in arguments(last) {
            match argument {
                syn::GenericArgument::AssocType(item) if item.ident == "Item" => {
                    found.item = Lazy::of(&item.ty);
                }
                _ => found.has_other_traits = true,
            }
        }
    }
    if !is_iterator {
        return None;
    }
    Some(Lazy::Iterator(Box::new(found)))
}

fn arguments(segment: &syn::PathSegment) -> Vec<&syn::GenericArgument> {
    match &segment.arguments {
        syn::PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

fn has_impl_trait(written: &syn::Type) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    search.visit_type(written);
    search.0
}
