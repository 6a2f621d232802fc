//! Says what the source calls the value that is drawn, or the condition that is assumed, at a place.

use std::collections::HashMap;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat};
use veq_core::Place;
use veq_items::syntax::summaries::name;
use veq_items::syntax::tokens::on_large_stack;

/// The calls of one file, by the line and column at which each starts.
#[derive(Default)]
pub struct Calls(HashMap<(u32, u32), Call>);

#[derive(Default)]
pub struct Call {
    /// As written, on one line.
    pub text: String,
    /// The variable or field that gets its value.
    pub name: Option<String>,
    /// Whether its function returns its value.
    pub is_returned: bool,
}

impl Calls {
    /// The text must be one that [`parse`](veq_items::syntax::parse::parse) accepts.
    pub fn of(text: &str) -> Calls {
        let read = || {
            let mut calls = Calls::default();
            calls.visit_file(&syn::parse_str(text).ok()?);
            Some(calls)
        };
        on_large_stack(read).ok().flatten().unwrap_or_default()
    }

    pub fn at(&self, place: &Place) -> Option<&Call> {
        self.0.get(&(place.line, place.column))
    }

    /// A call stands at the function or method that it names.
    fn entry(&mut self, callee: &impl Spanned) -> &mut Call {
        let start = callee.span().start();
        let place = (start.line as u32, start.column as u32 + 1);
        self.0.entry(place).or_default()
    }

    fn body(&mut self, body: &syn::Block) {
        match body.stmts.last() {
            Some(syn::Stmt::Expr(Expr::Call(call), None)) => {
                self.entry(&call.func).is_returned = true
            }
            Some(syn::Stmt::Expr(Expr::MethodCall(call), None)) => {
                self.entry(&call.method).is_returned = true
            }
            _ => {}
        }
    }

    fn bind(&mut self, pattern: &Pat, value: &Expr) {
        match (pattern, value) {
            (Pat::Type(typed), _) => self.bind(&typed.pat, value),
            (Pat::Tuple(patterns), Expr::Tuple(values)) => {
                let pairs = patterns.elems.iter().zip(&values.elems);
                pairs.for_each(|(pattern, value)| self.bind(pattern, value));
            }
            (Pat::Ident(variable), _) => self.name(name(&variable.ident), value),
            (Pat::Wild(_), _) => {}
            _ => self.name(written(pattern), value),
        }
    }

    fn name(&mut self, whole: String, value: &Expr) {
        match value {
            Expr::Call(call) => _ = self.entry(&call.func).name.get_or_insert(whole),
            Expr::MethodCall(call) => _ = self.entry(&call.method).name.get_or_insert(whole),
            Expr::Reference(borrow) => self.name(whole, &borrow.expr),
            Expr::Struct(literal) => {
                for field in &literal.fields {
                    self.name(format!("{whole}.{}", written(&field.member)), &field.expr);
                }
            }
            Expr::Tuple(tuple) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    self.name(format!("{whole}.{index}"), part);
                }
            }
            Expr::Array(array) => {
                for (index, element) in array.elems.iter().enumerate() {
                    self.name(format!("{whole}[{index}]"), element);
                }
            }
            _ => {}
        }
    }
}

/// The outermost name is given first, and so is the one that stays.
impl Visit<'_> for Calls {
    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(value) = &local.init {
            self.bind(&local.pat, &value.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_assign(&mut self, assignment: &syn::ExprAssign) {
        self.name(written(&assignment.left), &assignment.right);
        visit::visit_expr_assign(self, assignment);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        self.name(written(&field.member), &field.expr);
        visit::visit_field_value(self, field);
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.body(&function.block);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.body(&method.block);
        visit::visit_impl_item_fn(self, method);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.entry(&call.method).text = written(call);
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        self.entry(&call.func).text = written(call);
        visit::visit_expr_call(self, call);
    }
}

fn written(syntax: &impl Spanned) -> String {
    let text = syntax.span().source_text().unwrap_or_default();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
