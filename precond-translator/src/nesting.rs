//! Refuses tokens that would take a recursive parser too deep.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// How far a file may nest.
#[derive(Clone, Copy)]
pub struct Nesting {
    pub brackets: usize,
    /// A parser may recurse once for each token of an expression or a type.
    pub tokens: usize,
}

const INFIX_WORDS: [&str; 6] = ["else", "as", "is", "has", "matches", "in"];
/// The words that a closure can follow.
const PREFIX_WORDS: [&str; 9] = [
    "move", "async", "static", "return", "break", "yield", "forall", "exists", "choose",
];

impl Nesting {
    pub(crate) const OF_VERUS: Nesting = Nesting {
        brackets: 128,
        tokens: 8192,
    };

    /// The error names the limit, and where it is passed.
    pub fn check(self, tokens: &TokenStream) -> Result<(), (String, Span)> {
        let mut pending = vec![(tokens.clone(), 0, 0)];
        while let Some((tokens, depth, outer)) = pending.pop() {
            let (mut run, mut may_nest_past_comma, mut after_brace) = (outer, false, false);
            let (mut previous, mut after_operand, mut in_operator) = ([' '; 2], false, false);
            for token in tokens {
                let mark = match &token {
                    TokenTree::Punct(mark) => mark.as_char(),
                    _ => ' ',
                };
                let ends_run = match (&token, mark) {
                    (_, ',') => !may_nest_past_comma,
                    (_, '#') => after_brace,
                    // The arrow of a match arm, and not the end of `==>`.
                    (_, '>') => previous[1] == '=' && previous[0] != '=',
                    (TokenTree::Ident(word), _) => {
                        after_brace && !INFIX_WORDS.iter().any(|it| word == it)
                    }
                    _ => mark == ';',
                };
                if ends_run {
                    (run, may_nest_past_comma) = (outer, false);
                }
                run += usize::from(mark != ',' && !matches!(token, TokenTree::Literal(_)));
                // Only generic arguments and a closure's parameters hold a comma without brackets.
                let is_joint =
                    matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
                let is_operator = match mark {
                    '|' => after_operand || in_operator,
                    '<' => after_operand && is_joint || in_operator,
                    _ => false,
                };
                may_nest_past_comma |= matches!(mark, '<' | '|') && !is_operator;
                may_nest_past_comma |= in_operator && mark != previous[1] && mark != '=';
                in_operator = is_operator && is_joint && !in_operator;
                previous = [previous[1], mark];
                after_brace =
                    matches!(&token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
                after_operand = match &token {
                    TokenTree::Ident(word) => !PREFIX_WORDS.iter().any(|it| word == it),
                    _ => mark == ' ',
                };
                let excess = match &token {
                    TokenTree::Group(_) if depth == self.brackets => {
                        Some((self.brackets, "brackets"))
                    }
                    _ => (run > self.tokens)
                        .then_some((self.tokens, "tokens in one expression or type")),
                };
                if let Some((limit, what)) = excess {
                    return Err((
                        format!("nested too deeply, past the limit of {limit} {what}"),
                        token.span(),
                    ));
                }
                if let TokenTree::Group(group) = token {
                    pending.push((group.stream(), depth + 1, run));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Nesting;

    #[test]
    fn a_long_list_is_flat_unless_its_commas_are_inside_something() {
        let passes = |part: &str| {
            let tokens = format!("[{}]", part.repeat(10_000)).parse().unwrap();
            Nesting::OF_VERUS.check(&tokens).is_ok()
        };
        for flat in [
            "1 << 2,",
            "A | B,",
            "a || b,",
            "A << B,",
            "a <= b,",
            "-1i32 as u32,",
        ] {
            assert!(passes(flat), "{flat}");
        }
        for deep in ["&", "x ^", "A<B,", "A<&B,", "|a, b|", "move |a, b|"] {
            assert!(!passes(deep), "{deep}");
        }
    }
}
