//! Parses types and paths.

use super::cursor::Cursor;
use crate::types::ASYNC_BLOCK;
use crate::{Kind, Type};
use std::fmt::Write;

/// A path's name and arguments, as they are gathered.
#[derive(Default)]
struct Parts {
    name: String,
    arguments: Vec<Type>,
}

impl Cursor<'_> {
    pub fn ty(&mut self) -> Option<Type> {
        self.nested(Self::unnested_type)
    }

    /// The path of a value. Unlike that of a type, it may be followed by a call's parentheses.
    pub fn path(&mut self) -> Option<Type> {
        let mut parts = Parts::default();
        self.segments(&mut parts)?;
        Some(Type::path(&parts.name, parts.arguments))
    }

    fn unnested_type(&mut self) -> Option<Type> {
        let start = *self;
        if self.eat("&") {
            if self.lifetime() {
                self.expect(" ")?;
            }
            let mutable = self.eat("mut ");
            return Some(Type::reference(mutable, self.ty()?));
        }
        for (name, mutable) in [("*const ", false), ("*mut ", true)] {
            if self.eat(name) {
                let kind = Kind::Pointer { mutable };
                return Some(Type::new(kind, name.trim_end(), vec![self.ty()?]));
            }
        }
        if self.eat("[") {
            return self.sequence();
        }
        if self.eat("(") {
            let mut parts = self.list(")", Self::ty)?;
            if parts.len() == 1 && !self.since(start).ends_with(",)") {
                return parts.pop();
            }
            return Some(Type::tuple(parts));
        }
        if self.eat("!") {
            return Some(Type::new(Kind::Never, "!", Vec::new()));
        }
        if self.eat("{") {
            return self.braced();
        }
        if self.eat("impl ") {
            self.bounds(&mut Parts::default())?;
            return Some(Type::new(Kind::Opaque, self.since(start), Vec::new()));
        }
        if self.eat("dyn ") {
            let mut parts = Parts::default();
            self.bounds(&mut parts)?;
            let name = format!("dyn {}{}", parts.name, binders(self.since(start)));
            return Some(Type::new(Kind::Dynamic, &name, parts.arguments));
        }
        if ["for<", "fn(", "unsafe ", "extern "].map(|it| self.is_at(it)) != [false; 4] {
            return self.function();
        }
        if let Some(literal) = self.literal() {
            return Some(Type::new(Kind::Literal, literal, Vec::new()));
        }
        let path = self.path()?;
        Type::primitive(path.name()).or(Some(path))
    }

    fn literal(&mut self) -> Option<&str> {
        let mut ahead = *self;
        if ahead.is_at("'") {
            ahead.quoted()?;
        } else {
            ahead.eat("-");
            let word = ahead.word()?;
            if !word.starts_with(|it: char| it.is_ascii_digit())
                && word != "true"
                && word != "false"
            {
                return None;
            }
        }
        let text = ahead.since(*self);
        *self = ahead;
        Some(text)
    }

    fn sequence(&mut self) -> Option<Type> {
        let element = self.ty()?;
        if self.eat("]") {
            return Some(Type::new(Kind::Slice, "[]", vec![element]));
        }
        self.expect("; ")?;
        let length = self.ty()?;
        self.expect("]")?;
        Some(Type::new(Kind::Array, "[;]", vec![element, length]))
    }

    fn braced(&mut self) -> Option<Type> {
        if self.is_at(ASYNC_BLOCK) {
            let name = self.take_while(|it| it != '}')?;
            self.expect("}")?;
            return Some(Type::new(Kind::Coroutine, name, Vec::new()));
        }
        let (kind, end) = if self.eat("closure@") {
            (Kind::Closure, "}")
        } else {
            self.expect("async fn body of ")?;
            (Kind::Coroutine, "()}")
        };
        let path = self.path()?;
        self.expect(end)?;
        Some(Type::new(kind, path.name(), path.arguments().to_vec()))
    }

    fn function(&mut self) -> Option<Type> {
        let start = *self;
        self.binder()?;
        let qualifiers = self.take(self.rest.find("fn(")?)?;
        self.expect("fn(")?;
        let mut types = self.list(")", Self::ty)?;
        types.push(self.result()?);
        let name = format!("{qualifiers}fn{}", binders(self.since(start)));
        let pointer = Type::new(Kind::FunctionPointer, &name, types);
        let mut ahead = *self;
        // A heading has a brace after its result too.
        if !ahead.eat(" {") || ahead.rest.is_empty() {
            return Some(pointer);
        }
        let path = ahead.path()?;
        ahead.expect("}")?;
        *self = ahead;
        Some(Type::new(
            Kind::FunctionItem,
            "fn item",
            vec![path, pointer],
        ))
    }

    fn result(&mut self) -> Option<Type> {
        if self.is_at(" -> ") && !self.is_at(" -> [return") {
            self.expect(" -> ")?;
            return self.ty();
        }
        Some(Type::tuple(Vec::new()))
    }

    fn binder(&mut self) -> Option<()> {
        if self.eat("for<") {
            self.take(self.rest.find("> ")? + 2)?;
        }
        Some(())
    }

    fn bounds(&mut self, parts: &mut Parts) -> Option<()> {
        loop {
            if !self.lifetime() {
                self.binder()?;
                self.eat("?");
                let mut bound = Parts::default();
                self.segments(&mut bound)?;
                if self.eat("(") {
                    bound.arguments.push(Type::tuple(self.list(")", Self::ty)?));
                    bound.arguments.push(self.result()?);
                }
                write!(parts.name, "{}/{} ", bound.name, bound.arguments.len()).ok()?;
                parts.arguments.extend(bound.arguments);
            }
            if !self.eat(" + ") {
                return Some(());
            }
        }
    }

    fn lifetime(&mut self) -> bool {
        let mut ahead = *self;
        let is_lifetime = ahead.eat("'") && ahead.word().is_some() && !ahead.is_at("'");
        if is_lifetime {
            *self = ahead;
        }
        is_lifetime
    }

    fn segments(&mut self, parts: &mut Parts) -> Option<()> {
        let mut is_first = true;
        loop {
            let start = *self;
            let mut may_be_module = false;
            if self.eat("<") {
                self.qualifier(parts)?;
            } else if self.eat("{") {
                self.take(self.rest.find('}')? + 1)?;
                parts.name += self.since(start);
            } else {
                let word = self.word()?;
                let is_std = is_first && matches!(word, "core" | "alloc") && self.is_at("::");
                parts.name += if is_std { "std" } else { word };
                may_be_module = !word.starts_with(char::is_uppercase);
            }
            is_first = false;
            if !(may_be_module && self.is_at_impl()) && (self.eat("::<") || self.eat("<")) {
                self.list(">", |cursor| cursor.argument(parts))?;
            }
            if !self.eat("::") {
                return Some(());
            }
            parts.name += "::";
        }
    }

    /// `module::<impl Type>::item` starts as `function::<impl Trait>` does.
    fn is_at_impl(&self) -> bool {
        let mut ahead = *self;
        ahead.is_at("::<impl ")
            && ahead.eat("::<")
            && ahead.qualifier(&mut Parts::default()).is_some()
            && ahead.is_at("::")
            && !ahead.is_at("::promoted[")
    }

    /// The rest of `<T as Trait>`, `<T>`, `<impl T>` or `<impl Trait for T>`.
    fn qualifier(&mut self, parts: &mut Parts) -> Option<()> {
        let start = *self;
        let mut own = self.ty();
        let mut of_trait = None;
        if own.is_some() && self.eat(" as ") {
            of_trait = Some(self.nested(Self::path)?);
        } else if start.is_at("impl ") {
            *self = start;
            self.expect("impl ")?;
            own = self.ty();
            if self.eat(" for ") {
                of_trait = own;
                own = self.ty();
            }
        }
        self.expect(">")?;
        parts.arguments.push(own?);
        match of_trait {
            Some(of_trait) => {
                write!(parts.name, "<_ as {}>", of_trait.name()).ok()?;
                parts.arguments.extend_from_slice(of_trait.arguments());
            }
            None => parts.name += "<_>",
        }
        Some(())
    }

    fn argument(&mut self, parts: &mut Parts) -> Option<()> {
        if self.lifetime() {
            return Some(());
        }
        let mut ahead = *self;
        if let Some(associated) = ahead.word()
            && ahead.eat(" = ")
        {
            write!(parts.name, "[{associated}]").ok()?;
            *self = ahead;
        }
        parts.arguments.push(self.ty()?);
        Some(())
    }
}

/// The lifetimes of a higher-ranked type, which tell it from others.
fn binders(text: &str) -> String {
    if !text.contains("for<") {
        return String::new();
    }
    let lifetimes = text.split('\'').skip(1);
    let names = lifetimes.filter_map(|rest| Cursor::new(rest).word());
    names.flat_map(|name| ["'", name]).collect()
}
