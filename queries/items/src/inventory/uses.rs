//! Gathers the paths in an item's syntax, and the items in its body.

use super::declarations::{Declarations, Place};
use super::scopes::{ItemId, Path, Scope, ScopeId};
use super::tokens::may_declare;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

#[derive(Clone, Debug)]
pub struct Use {
    pub scope: ScopeId,
    pub path: Path,
    pub context: Context,
    /// Whether it is the trait in `<Type as Trait>::Name`.
    pub is_projection: bool,
    /// Among its item's uses, the one whose generic argument it is.
    pub argument_of: Option<usize>,
    /// How many types and constants it is given.
    pub arguments: usize,
    /// Whether it is in the default of a generic parameter.
    pub is_default: bool,
}

/// What the item does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// It holds a value of the type.
    Type,
    /// Other code gets the type or trait from here, and may call its impls.
    Exposed,
    /// MIR says what the body does with the types in it.
    Signature,
    /// The same, but an implementor in another crate may call whatever its bounds allow.
    TraitSignature,
    /// MIR has resolved it, but has put a constant's value in place of its name in a pattern.
    Expression,
}

pub struct Walker<'a> {
    all: &'a mut Declarations,
    item: ItemId,
    scope: ScopeId,
    pub context: Context,
    argument_of: Option<usize>,
}

impl Declarations {
    pub fn walker(&mut self, item: ItemId, scope: ScopeId, context: Context) -> Walker<'_> {
        Walker {
            all: self,
            item,
            scope,
            context,
            argument_of: None,
        }
    }
}

pub fn unraw(name: &syn::Ident) -> String {
    name.unraw().to_string()
}

pub fn path_of(path: &syn::Path) -> Path {
    Path {
        is_absolute: path.leading_colon.is_some(),
        segments: path.segments.iter().map(|it| unraw(&it.ident)).collect(),
    }
}

fn argument_count(path: &syn::Path) -> usize {
    use syn::GenericArgument::{Const, Type};
    match path.segments.last().map(|it| &it.arguments) {
        Some(syn::PathArguments::AngleBracketed(written)) => {
            let arguments = written.args.iter();
            arguments
                .filter(|it| matches!(it, Type(_) | Const(_)))
                .count()
        }
        _ => 0,
    }
}

impl Walker<'_> {
    fn within_default(&mut self, walk: impl FnOnce(&mut Self)) {
        let first = self.all.items[self.item].uses.len();
        self.within(Context::Exposed, walk);
        for used in &mut self.all.items[self.item].uses[first..] {
            used.is_default = true;
        }
    }

    /// Nothing leaves an expression for another context but an item, which has its own walker.
    fn within(&mut self, context: Context, walk: impl FnOnce(&mut Self)) {
        let outer = self.context;
        if outer != Context::Expression {
            self.context = context;
        }
        walk(self);
        self.context = outer;
    }

    fn add(&mut self, path: &syn::Path, is_projection: bool) {
        let uses = &mut self.all.items[self.item].uses;
        let outer = self.argument_of.replace(uses.len());
        uses.push(Use {
            scope: self.scope,
            path: path_of(path),
            context: self.context,
            is_projection,
            argument_of: outer,
            arguments: argument_count(path),
            is_default: false,
        });
        visit::visit_path(self, path);
        self.argument_of = outer;
    }

    fn unparsed(&mut self, tokens: &proc_macro2::TokenStream) {
        self.all.items[self.item].is_global |= may_declare(tokens.clone());
    }
}

impl<'ast> Visit<'ast> for Walker<'_> {
    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.add(path, false);
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}

    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_type_param(&mut self, parameter: &'ast syn::TypeParam) {
        self.all.parameters.insert(unraw(&parameter.ident));
        parameter
            .bounds
            .iter()
            .for_each(|bound| self.visit_type_param_bound(bound));
        if let Some(default) = &parameter.default {
            self.within_default(|walker| walker.visit_type(default));
        }
    }

    fn visit_const_param(&mut self, parameter: &'ast syn::ConstParam) {
        self.visit_type(&parameter.ty);
        if let Some(default) = &parameter.default {
            self.within_default(|walker| walker.visit_expr(default));
        }
    }

    fn visit_type(&mut self, of_type: &'ast syn::Type) {
        match of_type {
            syn::Type::Path(syn::TypePath {
                qself: Some(qualifier),
                path,
            }) => {
                let context = match self.context {
                    Context::Type => Context::Exposed,
                    context => context,
                };
                self.within(context, |walker| {
                    walker.visit_type(&qualifier.ty);
                    walker.add(path, true);
                });
            }
            syn::Type::TraitObject(_) if self.context == Context::Type => {
                self.within(Context::Exposed, |walker| {
                    visit::visit_type(walker, of_type)
                });
            }
            syn::Type::Verbatim(_) => self.all.items[self.item].is_global = true,
            _ => visit::visit_type(self, of_type),
        }
    }

    fn visit_return_type(&mut self, result: &'ast syn::ReturnType) {
        struct FindsOpaque(bool);
        impl Visit<'_> for FindsOpaque {
            fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
                self.0 = true;
            }
        }
        let mut finder = FindsOpaque(false);
        finder.visit_return_type(result);
        if !finder.0 {
            return visit::visit_return_type(self, result);
        }
        self.all.items[self.item].hides_result = true;
        self.within(Context::Exposed, |walker| {
            visit::visit_return_type(walker, result)
        });
    }

    fn visit_expr(&mut self, expression: &'ast syn::Expr) {
        if let syn::Expr::Verbatim(tokens) = expression {
            self.unparsed(tokens);
        }
        self.within(Context::Expression, |walker| {
            visit::visit_expr(walker, expression)
        });
    }

    /// A lone name in a pattern may be a constant's.
    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        if self.context == Context::Expression {
            self.add(&pattern.ident.clone().into(), false);
        }
        visit::visit_pat_ident(self, pattern);
    }

    /// `format_args!` and `asm!` outlast the expansion.
    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.unparsed(&call.tokens);
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        let outer = self.scope;
        if block
            .stmts
            .iter()
            .any(|it| matches!(it, syn::Stmt::Item(_)))
        {
            self.scope = self.all.scopes.len();
            self.all.scopes.push(Scope {
                parent: Some(outer),
                is_block: true,
                module: self.all.scopes[outer].module.clone(),
                ..Scope::default()
            });
        }
        visit::visit_block(self, block);
        self.scope = outer;
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        let place = Place {
            scope: self.scope,
            within: Some(self.item),
        };
        self.all.item(item, place);
    }
}
