//! Flattens the tree of a `use`.

use super::tokens::{Kind, Name, Point, Token, listed};

/// One imported name.
pub struct Leaf {
    /// What it is called in the module, or `*`.
    pub name: Name,
    /// For a glob, the module's.
    pub path: Vec<Name>,
    pub start: Point,
}

pub fn leaves(tree: &[Token]) -> Vec<Leaf> {
    let mut found = Vec::new();
    add(tree, Vec::new(), &mut found);
    found
}

fn add(tree: &[Token], mut path: Vec<Name>, found: &mut Vec<Leaf>) {
    let Some(first) = tree.first() else {
        return;
    };
    let mut name = None;
    for (index, token) in tree.iter().enumerate() {
        match &*token.text {
            "{" => return listed(&token.inner).for_each(|it| add(it, path.clone(), found)),
            "as" => {
                name = tree.get(index + 1).map(Token::name);
                break;
            }
            "*" => name = Some(token.name()),
            "::" => {}
            "self" if !path.is_empty() => {}
            _ => path.push(token.name()),
        }
    }
    found.push(Leaf {
        name: name.or(path.last().cloned()).unwrap_or_default(),
        path,
        start: first.start,
    });
}

impl Leaf {
    /// Tokens that stand for it, in a block.
    pub fn statement(self) -> Vec<Token> {
        let token = |kind, text: &str| Token::new(kind, text, self.start);
        let mut tokens = vec![token(Kind::Word, "use")];
        for name in &self.path {
            tokens.extend([token(Kind::Word, name), token(Kind::Mark, "::")]);
        }
        tokens.extend([token(Kind::Word, &self.name), token(Kind::Mark, ";")]);
        tokens
    }
}
