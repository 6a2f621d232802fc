//! Hashes one symbol's normalised text.
//!
//! Tokens are hashed rather than a parsed form, so that whatever this reader does not understand
//! still counts. Only names, numbering and debug info are left out.

use blake3::Hash;
use rustc_hash::FxHashMap;

use super::flow::{Flow, Flows};
use crate::lexer::{Item, Kind, Lexer, Statement, Token, number};
use crate::parse::{Fault, Parsed};
use crate::{MAX_NESTING, Module, Symbol, SymbolKind, SymbolRef};

pub(super) struct Digest {
    /// The hash of the text, with a hole for each reference.
    pub hash: Hash,
    /// What fills each hole, and where that value goes.
    pub references: Vec<(SymbolRef, Flow)>,
    /// Where the last parameter goes. `#[track_caller]` passes its location there.
    pub last_parameter: Flow,
    /// It is a global that is mutable or thread-local.
    pub mutable: bool,
    /// It holds inline assembly, other than the empty text of `black_box`.
    pub assembly: bool,
}

impl Digest {
    pub fn new(module: &Module, symbol: &Symbol) -> Parsed<Digest> {
        let item = Item::new(module.slice(&symbol.text));
        let header = item.header();
        let own_name = header
            .iter()
            .position(|token| token.kind == Kind::Global)
            .unwrap_or(0);
        let mut writer = Writer::new(module, 0);
        let mut last_parameter = None;
        if symbol.kind == SymbolKind::Function {
            // A parameter's name ends it, and follows at least its type.
            for window in header[own_name..].windows(3) {
                let ends = window[2].is(",") || window[2].is(")");
                let first = window[0].is(",") || window[0].is("(");
                if window[1].kind == Kind::Local && ends && !first {
                    writer.define(window[1].text);
                    last_parameter = Some(window[1].text);
                }
            }
        }
        for statement in item.statements() {
            if let Statement::Label(name)
            | Statement::Instruction {
                result: Some(name), ..
            } = statement
            {
                writer.define(name);
            }
        }

        // Whether a Rust item is internal or hidden says only which other codegen units use it.
        let is_mangled = symbol.name != *symbol.demangled();
        let significant = |tokens: &[_]| -> Vec<Token> {
            let is_scope = |token: &Token| token.is("internal") || token.is("hidden");
            let kept = tokens
                .iter()
                .filter(|token| !(is_mangled && is_scope(token)));
            kept.copied().collect()
        };
        writer.tokens(&significant(&header[..own_name]))?;
        writer.put(Mark::OwnName, &[]);
        writer.tokens(&significant(header.get(own_name + 1..).unwrap_or_default()))?;
        let mut flows = Flows::new(module, writer.locals.len(), writer.references.len());
        let mut assembly = false;
        for statement in item.statements() {
            match statement {
                Statement::Label(name) => {
                    writer.put(Mark::Label, &writer.locals[name].to_le_bytes())
                }
                Statement::Instruction { result, tokens } => {
                    let result = result.map(|name| writer.locals[name]);
                    writer.put(Mark::Instruction, &result.unwrap_or(u32::MAX).to_le_bytes());
                    writer.tokens(tokens)?;
                    flows.add(result, tokens, &writer.locals);
                    let mut call = tokens.iter().skip_while(|token| !token.is("asm"));
                    assembly |= call
                        .find(|t| t.kind == Kind::String)
                        .is_some_and(|t| !t.text.is_empty());
                }
            }
        }
        // Writing a node can add more of them.
        let mut next = 0;
        while let Some(&node) = writer.nodes.get(next) {
            writer.node(node)?;
            next += 1;
        }

        let has = |word| header.iter().any(|token| token.is(word));
        Ok(Digest {
            hash: blake3::hash(&writer.bytes),
            references: (0..)
                .zip(&writer.references)
                .map(|(n, &r)| (r, flows.of_reference(n)))
                .collect(),
            last_parameter: last_parameter.and_then(|name| flows.of_local(writer.locals[name])),
            mutable: symbol.kind == SymbolKind::Global && (has("global") || has("thread_local")),
            assembly,
        })
    }
}

/// Tells apart what is written. A plain token is marked with its [`Kind`], which is below these.
#[derive(Clone, Copy)]
enum Mark {
    OwnName = 32,
    Label,
    Instruction,
    Local,
    EntryBlock,
    NamedType,
    Reference,
    Node,
    NodeStart,
}

struct Writer<'a> {
    module: &'a Module,
    bytes: Vec<u8>,
    /// Values and blocks, numbered in the order of their definitions.
    locals: FxHashMap<&'a [u8], u32>,
    references: Vec<SymbolRef>,
    /// Metadata nodes in the order of their first uses, and each one's place in that order.
    nodes: Vec<&'a [u8]>,
    node_numbers: FxHashMap<&'a [u8], u32>,
    /// How many named types enclose this text.
    depth: usize,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, depth: usize) -> Self {
        let (bytes, locals, references, nodes, node_numbers) = Default::default();
        Writer {
            module,
            bytes,
            locals,
            references,
            nodes,
            node_numbers,
            depth,
        }
    }

    fn define(&mut self, name: &'a [u8]) {
        let next = self.locals.len() as u32;
        self.locals.entry(name).or_insert(next);
    }

    fn put(&mut self, mark: Mark, data: &[u8]) {
        self.bytes.push(mark as u8);
        self.bytes.extend_from_slice(data);
    }

    fn plain(&mut self, token: Token) {
        self.bytes.push(token.kind as u8);
        match u8::try_from(token.text.len()) {
            Ok(short) if short < u8::MAX => self.bytes.push(short),
            _ => self
                .bytes
                .extend([u8::MAX].into_iter().chain(token.text.len().to_le_bytes())),
        }
        self.bytes.extend_from_slice(token.text);
    }

    fn tokens(&mut self, mut tokens: &[Token<'a>]) -> Parsed<()> {
        // These attachments serve only debuggers and the assembler's error messages.
        let is_position = |name: &Token, node: &Token| {
            (name.kind, node.kind) == (Kind::Metadata, Kind::Metadata)
                && matches!(name.text, b"dbg" | b"srcloc")
        };
        loop {
            tokens = match tokens {
                [] => return Ok(()),
                [comma, name, node, rest @ ..] if is_position(name, node) && comma.is(",") => rest,
                [name, node, rest @ ..] if is_position(name, node) => rest,
                [token, rest @ ..] => {
                    self.token(*token)?;
                    rest
                }
            };
        }
    }

    fn token(&mut self, token: Token<'a>) -> Parsed<()> {
        let module = self.module;
        match token.kind {
            Kind::Local => self.local(token.text)?,
            Kind::Global => {
                self.references.push(module.reference(token.text)?);
                self.put(Mark::Reference, &[]);
            }
            Kind::Group => {
                let group =
                    number(token.text).and_then(|id| module.index.attribute_groups.get(&id));
                let group =
                    group.ok_or_else(|| Fault::new(token.text, "missing attribute group"))?;
                Lexer(module.slice(group)).for_each(|token| self.plain(token));
            }
            Kind::Metadata if token.text.first().is_some_and(u8::is_ascii_digit) => {
                let number = *self.node_numbers.entry(token.text).or_insert_with(|| {
                    self.nodes.push(token.text);
                    self.nodes.len() as u32 - 1
                });
                self.put(Mark::Node, &number.to_le_bytes());
            }
            _ => self.plain(token),
        }
        Ok(())
    }

    /// A value may share its name with a type. Then both are written, which loses nothing.
    fn local(&mut self, name: &'a [u8]) -> Parsed<()> {
        let (local, named) = (
            self.locals.get(name).copied(),
            self.module.index.types.get(name),
        );
        match local {
            Some(number) => self.put(Mark::Local, &number.to_le_bytes()),
            None if named.is_some() => {}
            None if number::<u32>(name).is_some() => self.put(Mark::EntryBlock, &[]),
            None => return Err(Fault::new(name, "the name is not defined")),
        }
        let Some(named) = named else { return Ok(()) };
        if named.hash.get().is_none() {
            if self.depth >= MAX_NESTING {
                return Err(Fault::new(
                    name,
                    format!("nested more than {MAX_NESTING} deep"),
                ));
            }
            let mut writer = Writer::new(self.module, self.depth + 1);
            Lexer(self.module.slice(&named.text)).try_for_each(|token| writer.token(token))?;
            named.hash.get_or_init(|| blake3::hash(&writer.bytes));
        }
        self.put(Mark::NamedType, named.hash.wait().as_bytes());
        Ok(())
    }

    fn node(&mut self, id: &'a [u8]) -> Parsed<()> {
        self.put(Mark::NodeStart, &[]);
        let tokens: Vec<_> = Lexer(self.module.metadata(id)?).collect();
        let mut nodes = tokens.iter().filter(|token| token.kind == Kind::Metadata);
        if nodes
            .next()
            .is_some_and(|kind| kind.text.starts_with(b"DI"))
        {
            return Ok(());
        }
        // A node that starts with itself is an alias scope, a domain or a loop. Its identity is
        // its meaning, and a string in it is a comment made of a function's name.
        let anonymous = nodes.next().is_some_and(|first| first.text == id);
        let mut kept = tokens
            .iter()
            .filter(|token| !(anonymous && token.kind == Kind::String));
        kept.try_for_each(|&token| self.token(token))
    }
}
