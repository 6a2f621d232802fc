//! Reads a function's body: numbers its values and blocks, and assembles them.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Cursor, Fault, Parsed};
use crate::lexer::{Item, Kind, Statement, Token, decode, number};
use crate::{
    Block, BlockId, Constant, ConstantId, Facts, Function, Instruction, Module, Op, Operand, Phi,
    Symbol, Type, ValueId,
};

pub(crate) fn function(module: &Module, symbol: &Symbol) -> Parsed<Function> {
    let text = module.slice(&symbol.text);
    let item = Item::new(text);
    let (signature, names) = Cursor::new(module, item.header()).header()?;
    // An entry block without a label takes the number after those of the parameters.
    let numbered = names
        .iter()
        .filter(|name| name.is_none_or(|n| number::<u32>(n).is_some()));
    let entry = numbered.count().to_string();
    let unlabelled = !matches!(item.statements().next(), Some(Statement::Label(_)));
    let statements = || {
        unlabelled
            .then_some(Statement::Label(entry.as_bytes()))
            .into_iter()
            .chain(item.statements())
    };

    let mut scope = Scope::default();
    let mut values: Vec<_> = signature
        .parameters
        .iter()
        .map(|(ty, _)| ty.clone())
        .collect();
    scope.values.extend(
        (0..)
            .zip(names)
            .filter_map(|(id, name)| Some((name?, ValueId(id)))),
    );
    for statement in statements() {
        let (name, repeated) = match statement {
            Statement::Label(name) => (
                name,
                scope
                    .blocks
                    .insert(name, BlockId(scope.blocks.len() as u32))
                    .is_some(),
            ),
            Statement::Instruction {
                result: Some(name), ..
            } => {
                values.push(Type::OPAQUE);
                (
                    name,
                    scope
                        .values
                        .insert(name, ValueId(values.len() as u32 - 1))
                        .is_some(),
                )
            }
            Statement::Instruction { result: None, .. } => continue,
        };
        if repeated {
            return Err(Fault::new(
                name,
                format!("`%{}` is defined twice", decode(name)),
            ));
        }
    }

    let mut blocks: Vec<Block> = Vec::with_capacity(scope.blocks.len());
    for statement in statements() {
        match (statement, blocks.last_mut()) {
            (Statement::Label(name), _) => {
                blocks.push(Block {
                    name: decode(name).into(),
                    ..Block::default()
                });
            }
            (Statement::Instruction { result, tokens }, Some(block)) => {
                let result = result.map(|name| scope.values[name]);
                let ty = scope.append(module, block, result, tokens);
                if let Some(result) = result {
                    values[result.index()] = ty;
                }
            }
            (Statement::Instruction { .. }, None) => unreachable!("a label comes first"),
        }
    }
    for block in &mut blocks {
        let ends =
            |last: &Instruction| last.op.is_terminator() || matches!(last.op, Op::Unsupported(_));
        if !block.instructions.last().is_some_and(ends) {
            return Err(Fault::new(
                text,
                format!("block `{}` has no terminator", block.name),
            ));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        block.successors.retain(|&successor| seen.insert(successor));
    }
    let constants = scope.constants;
    Ok(Function {
        signature,
        blocks,
        values,
        constants,
        control_flow: OnceLock::new(),
    })
}

/// The names and constants of the function being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    values: FxHashMap<&'a [u8], ValueId>,
    blocks: FxHashMap<&'a [u8], BlockId>,
    pub constants: Vec<Constant>,
}

impl Scope<'_> {
    pub fn operand(&mut self, cursor: &mut Cursor, ty: &Type) -> Parsed<Operand> {
        if cursor.peek().kind == Kind::Local {
            let value = |name| self.values.get(name).copied().map(Operand::Value);
            return cursor.take(Kind::Local, "a value", value);
        }
        Ok(self.constant(cursor.constant(ty.clone())?))
    }

    pub fn typed_operand(&mut self, cursor: &mut Cursor) -> Parsed<(Type, Operand)> {
        let ty = cursor.ty()?;
        let operand = self.operand(cursor, &ty)?;
        Ok((ty, operand))
    }

    /// A comma and a typed operand.
    pub fn next_operand(&mut self, cursor: &mut Cursor) -> Parsed<(Type, Operand)> {
        cursor.expect(",")?;
        self.typed_operand(cursor)
    }

    pub fn constant(&mut self, constant: Constant) -> Operand {
        self.constants.push(constant);
        Operand::Constant(ConstantId(self.constants.len() as u32 - 1))
    }

    /// The keyword or comma `before`, and `label %name`.
    pub fn label(&self, cursor: &mut Cursor, before: &str) -> Parsed<BlockId> {
        cursor.expect(before)?;
        cursor.expect("label")?;
        self.block(cursor)
    }

    pub fn block(&self, cursor: &mut Cursor) -> Parsed<BlockId> {
        cursor.take(Kind::Local, "a block", |name| {
            self.blocks.get(name).copied()
        })
    }

    /// Adds an instruction to a block, and returns the type of its result.
    fn append(
        &mut self,
        module: &Module,
        block: &mut Block,
        result: Option<ValueId>,
        tokens: &[Token],
    ) -> Type {
        let targets = tokens.windows(2).filter(|pair| pair[0].is("label"));
        block
            .successors
            .extend(targets.filter_map(|pair| self.blocks.get(pair[1].text)));
        let mut cursor = Cursor::new(module, tokens);
        let parsed = match result {
            Some(result) if cursor.eat("phi") => self.phi(&mut cursor, result).map(|(phi, ty)| {
                block.phis.push(phi);
                ty
            }),
            _ => self.instruction(&mut cursor).and_then(|(mut op, ty)| {
                let mut unused = Facts::default();
                let debug = cursor.attachments(match &mut op {
                    Op::Load { facts, .. } => facts,
                    Op::Call(call) | Op::Invoke { call, .. } => &mut call.return_facts,
                    _ => &mut unused,
                })?;
                block.instructions.push(Instruction { result, op, debug });
                Ok(ty)
            }),
        };
        parsed.unwrap_or_else(|_| {
            let op = Op::Unsupported(render(tokens).into());
            block.instructions.push(Instruction {
                result,
                op,
                debug: None,
            });
            Type::OPAQUE
        })
    }

    fn phi(&mut self, cursor: &mut Cursor, result: ValueId) -> Parsed<(Phi, Type)> {
        if cursor.flags().fast_math {
            return Err(cursor.fault("fast-math flags on a phi"));
        }
        let ty = cursor.ty()?;
        let mut incoming = Vec::new();
        while cursor.eat("[") {
            let value = self.operand(cursor, &ty)?;
            cursor.expect(",")?;
            incoming.push((self.block(cursor)?, value));
            cursor.expect("]")?;
            cursor.eat_operand_comma();
        }
        cursor.attachments(&mut Facts::default())?;
        Ok((
            Phi {
                result,
                incoming: incoming.into(),
            },
            ty,
        ))
    }
}

/// Text for a message.
fn render(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        let (before, after) = match token.kind {
            _ if token.is(",") || token.is(")") => ("", ""),
            Kind::Local => (" %", ""),
            Kind::Global => (" @", ""),
            Kind::Metadata => (" !", ""),
            Kind::Group => (" #", ""),
            Kind::String => (" \"", "\""),
            _ => (" ", ""),
        };
        text.extend([before, &String::from_utf8_lossy(token.text), after]);
    }
    text.trim_start().to_owned()
}
