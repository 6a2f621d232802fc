//! Functions and constants, on their own or as the members of traits and impls.

use super::{Collected, Collector, scopes};
use crate::program::{Function, Mode, Parameter, Parent};
use crate::syntax::{self, SyntaxError, attribute, block, name};
use crate::{Module, cfg};
use proc_macro2::Ident;
use verus_syn::parse::Parse;
use verus_syn::spanned::Spanned;
use verus_syn::{
    Attribute, Block, Expr, FnArgKind, FnMode, Generics, ImplItem, Item, Macro, Meta, Publish,
    ReturnType, Signature, SignatureSpecAttr, Stmt, TraitItem, Type, Visibility, parse_quote,
};

type Constant = (Ident, FnMode, Type, Option<Expr>);

/// What a trait's items and an impl's have in common.
#[allow(clippy::large_enum_variant, reason = "each is used at once")]
pub(super) enum Member {
    Function(Signature, Option<Block>),
    Constant(Constant),
    /// With its value, in an impl.
    Type(Ident, Option<Type>),
    Macro(Macro),
    Other,
}

/// A member, with its attributes and its visibility.
pub(super) struct Declared(Vec<Attribute>, Visibility, Member);

impl From<TraitItem> for Declared {
    fn from(item: TraitItem) -> Declared {
        let (attributes, member) = match item {
            TraitItem::Fn(item) => (item.attrs, Member::Function(item.sig, item.default)),
            TraitItem::Const(item) => {
                let body = item.default.map(|(_, body)| body);
                (
                    item.attrs,
                    Member::Constant((item.ident, item.mode, item.ty, body)),
                )
            }
            TraitItem::Type(item) => (item.attrs, Member::Type(item.ident, None)),
            TraitItem::Macro(item) => (item.attrs, Member::Macro(item.mac)),
            _ => (Vec::new(), Member::Other),
        };
        Declared(attributes, Visibility::Inherited, member)
    }
}

impl From<ImplItem> for Declared {
    fn from(item: ImplItem) -> Declared {
        match item {
            ImplItem::Fn(item) => {
                let body = item.semi_token.is_none().then_some(item.block);
                Declared(item.attrs, item.vis, Member::Function(item.sig, body))
            }
            ImplItem::Const(item) => {
                let constant = (item.ident, item.mode, item.ty, value(item.expr, item.block));
                Declared(item.attrs, item.vis, Member::Constant(constant))
            }
            ImplItem::Type(item) => Declared(
                item.attrs,
                item.vis,
                Member::Type(item.ident, Some(item.ty)),
            ),
            ImplItem::Macro(item) => {
                Declared(item.attrs, Visibility::Inherited, Member::Macro(item.mac))
            }
            _ => Declared(Vec::new(), Visibility::Inherited, Member::Other),
        }
    }
}

impl Collector<'_> {
    pub(super) fn members<T: Parse + Into<Declared>>(
        &mut self,
        module: &Module,
        parent: Parent,
        members: Vec<T>,
    ) -> Collected {
        self.depth += 1;
        for member in members {
            let Declared(attributes, visibility, member) = member.into();
            self.visible = scopes::visible(module, &visibility);
            self.configured(&attributes, |this| {
                this.member::<T>(module, parent, &attributes, member)
            })?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn member<T: Parse + Into<Declared>>(
        &mut self,
        module: &Module,
        parent: Parent,
        attributes: &[Attribute],
        member: Member,
    ) -> Collected {
        match (member, parent) {
            (Member::Function(signature, body), _) => {
                if let Some(id) =
                    self.function(module, parent, attributes.to_vec(), signature, body)?
                {
                    self.add_member(parent, id);
                }
            }
            (Member::Constant(constant), _) => {
                let id = self.constant(module, parent, constant);
                self.add_member(parent, id);
            }
            (Member::Type(ident, _), Parent::Trait(id)) => {
                self.program.traits[id].types.push(name(&ident))
            }
            (Member::Type(ident, value), Parent::Impl(id)) => {
                let entry = self.program.impls[id].types.entry(name(&ident));
                entry.and_modify(|rival| *rival = None).or_insert(value);
            }
            (Member::Macro(invocation), _) => {
                match (self.expand::<T>(module, &invocation)?, parent) {
                    (Some(members), _) => self.members(module, parent, members)?,
                    (None, Parent::Impl(id)) => self.program.impls[id].incomplete = true,
                    (None, _) => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_member(&mut self, parent: Parent, function: usize) {
        let members = match parent {
            Parent::Trait(id) => &mut self.program.traits[id].members,
            Parent::Impl(id) => &mut self.program.impls[id].members,
            Parent::Module => return,
        };
        let functions = &mut self.program.functions;
        // Of two definitions under `cfg`s, we cannot tell which counts.
        let is_rival = |other: &&usize| functions[**other].name == functions[function].name;
        if let Some(&rival) = members.iter().find(is_rival) {
            functions[rival].repeated = true;
        }
        members.push(function);
    }

    pub(super) fn function(
        &mut self,
        module: &Module,
        parent: Parent,
        attributes: Vec<Attribute>,
        signature: Signature,
        body: Option<Block>,
    ) -> Collected<Option<usize>> {
        let marked = |mark| attribute(&attributes, mark).is_some();
        if matches!(signature.mode, FnMode::Proof(_) | FnMode::ProofAxiom(_)) || marked("proof") {
            return Ok(None);
        }
        let is_spec =
            matches!(signature.mode, FnMode::Spec(_) | FnMode::SpecChecked(_)) || marked("spec");
        let varies = cfg::varies(&signature.inputs) || cfg::varies(&signature.generics);
        let (output, mut result) = match signature.output {
            ReturnType::Default => (None, None),
            ReturnType::Type(_, _, named, ty) => (Some(*ty), named.map(|named| named.1)),
        };
        let mut spec = signature.spec;
        for (at, meta) in syntax::attributes_named(&attributes, "verus_spec")
            .into_iter()
            .enumerate()
        {
            let Meta::List(list) = meta else { continue };
            if at > 0 {
                self.unread(
                    module,
                    list.span(),
                    "a second `#[verus_spec]` on one function".into(),
                );
                continue;
            }
            let parsed: SignatureSpecAttr =
                verus_syn::parse2(list.tokens).map_err(|error| SyntaxError::new(module, &error))?;
            (spec, result) = (parsed.spec, parsed.ret_pat.map(|(pattern, _)| pattern));
        }
        if let Some(clauses) = &spec.default_ensures {
            self.unread(
                module,
                clauses.span(),
                "`default_ensures` is not supported".into(),
            );
        }
        if let Some(clauses) = &spec.atomic_spec {
            self.unread(
                module,
                clauses.span(),
                "an atomic specification is not supported".into(),
            );
        }
        for statement in body.iter().flat_map(|body| &body.stmts) {
            if let Stmt::Item(Item::Fn(inner)) = statement
                && matches!(inner.sig.mode, FnMode::Default | FnMode::Exec(_))
                && (inner.sig.spec.requires.is_some() || inner.sig.spec.ensures.is_some())
            {
                self.unread(
                    module,
                    inner.sig.ident.span(),
                    format!("`{}` is declared inside a function", inner.sig.ident),
                );
            }
        }
        let parameter = |input: verus_syn::FnArg| {
            let (pattern, ty) = match input.kind {
                FnArgKind::Receiver(receiver) => (parse_quote!(self), *receiver.ty),
                FnArgKind::Typed(typed) => (*typed.pat, *typed.ty),
            };
            Parameter {
                ghost: input.tracked.is_some() || is_ghost_wrapper(&ty),
                pattern,
                ty,
            }
        };
        let body = if is_spec {
            let hidden =
                marked("external_body") || matches!(signature.publish, Publish::Uninterp(_));
            body.filter(|_| !hidden).map(block)
        } else {
            let returned = spec
                .returns
                .as_ref()
                .and_then(|returns| returns.exprs.exprs.first());
            returned
                .filter(|_| marked("allow_in_spec"))
                .cloned()
                .or(body.filter(|_| marked("dual_spec")).map(block))
        };
        self.program.functions.push(Function {
            module: module.clone(),
            parent,
            name: name(&signature.ident),
            mode: if is_spec { Mode::Spec } else { Mode::Exec },
            visible: self.visible.clone(),
            conditions: self.conditions.clone(),
            varies,
            repeated: false,
            attributes,
            generics: signature.generics,
            parameters: signature.inputs.into_iter().map(parameter).collect(),
            output,
            result,
            extra_ghosts: spec
                .with
                .iter()
                .flat_map(|with| with.inputs.clone())
                .map(|input| parameter(input).pattern)
                .collect(),
            spec: Some(spec),
            body,
        });
        Ok(Some(self.program.functions.len() - 1))
    }

    pub(super) fn constant(
        &mut self,
        module: &Module,
        parent: Parent,
        (ident, mode, ty, body): Constant,
    ) -> usize {
        self.program.functions.push(Function {
            module: module.clone(),
            parent,
            name: name(&ident),
            mode: if matches!(mode, FnMode::Spec(_)) {
                Mode::SpecConstant
            } else {
                Mode::ExecConstant
            },
            visible: self.visible.clone(),
            conditions: self.conditions.clone(),
            varies: false,
            repeated: false,
            attributes: Vec::new(),
            generics: Generics::default(),
            parameters: Vec::new(),
            output: Some(ty),
            result: None,
            spec: None,
            extra_ghosts: Vec::new(),
            body: body.filter(|_| !self.borrowing),
        });
        self.program.functions.len() - 1
    }
}

/// A constant's value, which Verus also lets be written as a block.
pub(super) fn value(expression: Option<Box<Expr>>, body: Option<Box<Block>>) -> Option<Expr> {
    expression.map(|it| *it).or(body.map(|it| block(*it)))
}

fn is_ghost_wrapper(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => is_ghost_wrapper(&reference.elem),
        other => ["Ghost", "Tracked"].contains(&crate::host::type_name(other).as_str()),
    }
}
