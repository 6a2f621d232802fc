//! Works on bare tokens, and gives any parsing the stack that it needs.

use proc_macro2::{Delimiter, Group, TokenTree};

/// syn recurses once for each operator of a chain.
const STACK_SIZE: usize = 1 << 30;

/// A thread of its own also frees proc-macro2's table of spans, which only ever grows.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let done = thread.spawn_scoped(scope, work)?.join();
        Ok(done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The same for text that has been parsed.
pub fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    on_large_stack(work).expect("parsing has had such a thread")
}

/// Takes an item to end at its first `;` or `{}`.
pub fn split_items(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    tokens.split_inclusive(|token| is(token, ";") || braces(token).is_some())
}

pub fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

pub fn braces(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}
