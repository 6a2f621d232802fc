//! The bodies that stand for std's functions. `library/lib.rs` says how they are written.

use rustc_hash::FxHashMap;
use veq_mir::{Bindings, BodyId, Program, Type};

macro_rules! sources {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../library/", $name)))),*] };
}

/// The files of a crate, its root first. It is compiled once plainly and once with inlining.
pub const SOURCES: &[(&str, &str)] = sources!(
    "lib.rs" "adapters.rs" "callers.rs" "consumers.rs" "maps.rs" "numbers.rs" "primitive.rs" "slices.rs" "synonyms.rs" "text.rs" "values.rs" "vectors.rs"
);

/// With these and [`veq_mir::FLAGS`], rustc inlines all that it can.
pub const INLINING: [&str; 5] = [
    "-Zinline-mir=yes",
    "-Zinline-mir-threshold=2000",
    "-Zinline-mir-hint-threshold=2000",
    "-Zinline-mir-forwarder-threshold=2000",
    "-Zinline-mir-preserve-debug=no",
];

pub struct Library {
    pub(crate) plain: Program,
    pub(crate) inlined: Program,
    /// By the name of the function of std.
    entries: FxHashMap<Box<str>, Vec<Entry>>,
}

pub(crate) struct Entry {
    pattern: Type,
    /// The function that calls std's, in the plain program.
    pub real: BodyId,
    pub body: BodyId,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// Its body is in the inlined program.
    Revealed,
    Model,
    Owning,
    Converting,
    Keyed,
    Synonym,
    Lawful,
    Filling,
    Consumer,
    Indexed,
    Signature,
}

impl Class {
    /// Whether it is looked into only after an attempt has failed at the call.
    pub fn is_lazy(self) -> bool {
        matches!(
            self,
            Class::Consumer | Class::Filling | Class::Synonym | Class::Lawful
        )
    }
}

impl Library {
    /// `None` unless both texts are of the same functions.
    pub fn new(plain: String, inlined: String) -> Option<Library> {
        let [plain, inlined] = [plain, inlined].map(Program::new);
        let functions = |program: &Program| -> Vec<(BodyId, Option<Class>)> {
            let classify = |id| Some((id, class_of(program.name(id))?));
            program.ids().filter_map(classify).collect()
        };
        let (all, revealed) = (functions(&plain), functions(&inlined));
        if !all.iter().map(|it| it.1).eq(revealed.iter().map(|it| it.1)) {
            return None;
        }
        let mut entries: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, &(real, class)) in all.iter().enumerate() {
            let Some(pattern) = plain.first_callee(real).filter(|_| class.is_none()) else {
                continue;
            };
            let (body, class) = match all.get(index + 1) {
                Some(&(model, Some(class))) => (model, class),
                _ => (revealed[index].0, Class::Revealed),
            };
            let named = entries.entry(pattern.name().into()).or_default();
            named.push(Entry {
                pattern,
                real,
                body,
                class,
            });
        }
        Some(Library {
            plain,
            inlined,
            entries,
        })
    }

    /// A function that calls its first argument with this many others.
    pub(crate) fn caller(&self, arguments: usize) -> Option<BodyId> {
        let name = format!("callers::with_{arguments}");
        self.plain.ids().find(|id| self.plain.name(*id) == name)
    }

    /// Whether a model stands for one of an iterator's own loops.
    pub(crate) fn is_loop(&self, model: BodyId) -> bool {
        matches!(
            class_of(self.plain.name(model)),
            Some(Some(Class::Consumer | Class::Filling))
        )
    }

    /// The entries that fit a path, with what their generic parameters stand for.
    pub(crate) fn find(&self, callee: &Type) -> impl Iterator<Item = (&Entry, Bindings)> {
        let named = self.entries.get(callee.name()).into_iter().flatten();
        named.filter_map(|entry| {
            let mut bindings = Bindings::new();
            let fits = entry.pattern.unify(callee, &|_| true, &mut bindings);
            fits.then_some((entry, bindings))
        })
    }

    /// The same, with the parameters that only the result's type has, and if none is left open.
    pub(crate) fn find_for_call(
        &self,
        callee: &Type,
        result: Option<&Type>,
    ) -> impl Iterator<Item = (&Entry, Bindings)> {
        self.find(callee).filter_map(move |(entry, mut bindings)| {
            let declared = &self.plain.body(entry.real)?.locals[0];
            if !is_bound(declared, &bindings) {
                declared.unify(result?, &|_| true, &mut bindings);
            }
            let program = match entry.class {
                Class::Revealed => &self.inlined,
                _ => &self.plain,
            };
            let mut locals = program.body(entry.body)?.locals.iter();
            locals
                .all(|ty| is_bound(ty, &bindings))
                .then_some((entry, bindings))
        })
    }
}

/// Whether each generic parameter in one of the library's types stands for something. One that did not
/// would be taken for a namesake of the user's.
pub(crate) fn is_bound(ty: &Type, bindings: &Bindings) -> bool {
    let is_known = |ty: &Type| bindings.iter().any(|(name, _)| **name == *ty.name());
    !ty.contains(&|ty| ty.is_bare_name() && !is_known(ty))
}

/// `Some(None)` for a `real`.
fn class_of(name: &str) -> Option<Option<Class>> {
    Some(Some(match name.rsplit_once("::_::")?.1 {
        "real" => return Some(None),
        "model" => Class::Model,
        "converting" => Class::Converting,
        "owning" => Class::Owning,
        "synonym" => Class::Synonym,
        "lawful" => Class::Lawful,
        "filling" => Class::Filling,
        "keyed" => Class::Keyed,
        "consumer" => Class::Consumer,
        "indexed" => Class::Indexed,
        "signature" => Class::Signature,
        _ => return None,
    }))
}
