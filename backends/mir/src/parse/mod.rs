//! Parses a body: its heading, its locals and its blocks.

mod assembly;
mod cursor;
mod operands;
mod statements;
mod types;

use crate::{Block, Body, Constant, Kind, Operand, Program, Spot, Terminator, Type};
use cursor::Cursor;
use rustc_hash::FxHashMap;

/// A body with more locals is not read, as the work on it grows with their square.
const MAX_LOCALS: usize = 1 << 15;

/// What one of a closure's fields holds.
pub struct Capture {
    pub ty: Type,
    pub is_by_reference: bool,
}

pub type Statics = FxHashMap<String, String>;

struct Parser<'a> {
    program: &'a Program,
    statics: &'a Statics,
    locals: Vec<Type>,
    copied: Vec<Type>,
    /// The places that temporary copies of boxes come from.
    boxes: FxHashMap<usize, crate::Place>,
}

pub fn heading_name(text: &str) -> Option<&str> {
    heading(text).map(|(name, _)| name)
}

fn after_name(text: &str) -> Option<Cursor<'_>> {
    heading(text).map(|(_, rest)| rest)
}

fn heading(text: &str) -> Option<(&str, Cursor<'_>)> {
    let mut cursor = Cursor::new(text.lines().next()?);
    let _ = ["fn ", "const ", "static mut ", "static "].map(|keyword| cursor.eat(keyword));
    let start = cursor;
    loop {
        if cursor.is_at("<impl at ") {
            cursor.take(cursor.rest.find(">::")? + 1)?;
        } else {
            cursor.take_while(|it| it != '(' && it != ':')?;
        }
        if !cursor.eat("::") {
            return Some((cursor.since(start), cursor));
        }
    }
}

fn receiver(text: &str) -> Option<Type> {
    let last = heading_name(text)?.rsplit("::").next()?;
    last.strip_prefix("{closure#")?;
    let mut cursor = after_name(text)?;
    cursor.expect("(_1: ")?;
    cursor.ty()
}

/// The closure or the future that this is the body of.
pub fn closure_type(text: &str) -> Option<Type> {
    let receiver = receiver(text)?;
    let closure = receiver.target().unwrap_or(&receiver);
    matches!(closure.kind(), Kind::Closure | Kind::Coroutine).then(|| closure.clone())
}

/// The future that this is the state machine of.
pub fn polled_type(text: &str) -> Option<Type> {
    let pinned = receiver(text).filter(|it| it.is_path("std::pin::Pin"))?;
    pinned.arguments().first()?.target().cloned()
}

/// Each statement ends in `// scope 0 at file:1:2: 3:4`. One from std's macros gives way to the one before.
pub fn line(text: &str, spot: Spot) -> Option<(&str, u32)> {
    let is_label = |line: &str| {
        let mut cursor = Cursor::new(line);
        cursor.eat("bb") && cursor.number() == Some(spot.block)
    };
    let lines = text.lines().map(str::trim_start);
    let block = lines
        .skip_while(|it| !is_label(it))
        .take_while(|it| *it != "}");
    let mut found = None;
    for line in block.filter(|line| !line.starts_with("Storage")) {
        let place = line.rsplit_once("// scope ").and_then(|(_, comment)| {
            let start = comment.split_once(" at ")?.1.rsplit_once(": ")?.0;
            let (file, line) = start.rsplit_once(':')?.0.rsplit_once(':')?;
            Some((file, line.parse().ok()?)).filter(|_| !file.starts_with("/rustc/"))
        });
        found = place.or(found);
        if spot.is_result && line.starts_with("_0 = ") {
            break;
        }
    }
    found
}

/// The path of the first function that a body calls by name.
pub fn first_callee(text: &str) -> Option<Type> {
    let call = text.lines().find(|line| line.contains(") -> [return: "))?;
    Cursor::new(call.split_once(" = ")?.1).path()
}

/// Each capture has a line such as `debug name => (*((*_1).0: &u32));`.
pub fn captures(text: &str) -> Option<Vec<Capture>> {
    let lines = text.lines().skip(1);
    let mut captures = Vec::new();
    for line in lines.map_while(|line| line.strip_prefix("    debug ")) {
        let mut cursor = Cursor::new(line.split_once(" => ")?.1);
        if !cursor.is_at("(") {
            continue;
        }
        let is_by_reference = cursor.eat("(*");
        if !cursor.eat("((*_1).") {
            cursor.expect("(_1.")?;
        }
        if cursor.number::<usize>()? != captures.len() {
            return None;
        }
        cursor.expect(": ")?;
        captures.push(Capture {
            ty: cursor.ty()?,
            is_by_reference,
        });
    }
    Some(captures)
}

pub fn body(program: &Program, statics: &Statics, text: &str) -> Option<Body> {
    let mut heading = after_name(text)?;
    let mut body = Body {
        is_function: heading.eat("("),
        ..Body::default()
    };
    let mut locals = Vec::new();
    if body.is_function {
        locals = heading.list(")", declaration)?;
        body.parameters = locals.len();
    } else if !text.trim_end().ends_with('}') {
        heading.expect(": ")?;
        return constant(Parser::new(program, statics, vec![heading.ty()?]), heading);
    }
    let mut lines = text.lines().skip(1).map(str::trim_start).peekable();
    while let Some(line) = lines.next_if(|line| !line.starts_with("bb")) {
        if let Some(rest) = line.strip_prefix("let ") {
            let mut cursor = Cursor::new(rest.trim_start_matches("mut "));
            let local = declaration(&mut cursor)?;
            cursor.expect(";")?;
            locals.push(local);
        } else if let Some((name, local)) = line.strip_prefix("debug ").and_then(named_local) {
            body.names.push((local, name.into()));
        }
    }
    locals.sort_by_key(|(index, _)| *index);
    let is_dense = locals.iter().map(|it| it.0).eq(0..locals.len());
    if !is_dense || locals.is_empty() || locals.len() > MAX_LOCALS {
        return None;
    }
    let mut parser = Parser::new(
        program,
        statics,
        locals.into_iter().map(|(_, ty)| ty).collect(),
    );
    while let Some(line) = lines.next() {
        let Some(label) = line.strip_prefix("bb") else {
            continue;
        };
        if Cursor::new(label).number::<usize>()? != body.blocks.len() {
            return None;
        }
        let own = lines.by_ref().take_while(|line| *line != "}");
        let own = Vec::from_iter(own.filter(|line| !line.starts_with("//")));
        body.blocks.push(parser.block(&own)?);
    }
    finish(body, parser)
}

/// The rest of a heading such as `const LIMIT: u8 = const 3_u8;`.
fn constant(mut parser: Parser, heading: Cursor) -> Option<Body> {
    let block = parser.block(&[&format!("_0{}", heading.rest), "return;"])?;
    let body = Body {
        blocks: vec![block],
        ..Body::default()
    };
    finish(body, parser)
}

fn finish(mut body: Body, parser: Parser) -> Option<Body> {
    body.locals = parser.locals;
    body.copied = parser.copied;
    let mut targets = (body.blocks.iter()).flat_map(|block| block.terminator.successors());
    if body.blocks.is_empty() || targets.any(|target| target >= body.blocks.len()) {
        return None;
    }
    body.analyse();
    Some(body)
}

/// The type that a call shows to be `Copy`.
fn copied_by(callee: &Operand) -> Option<&Type> {
    let Operand::Constant(Constant::Function(path)) = callee else {
        return None;
    };
    match (path.name(), path.arguments()) {
        ("std::option::Option::copied", [reference]) => reference.target(),
        ("<_ as std::iter::Iterator>::copied", [_, item]) => Some(item),
        _ => None,
    }
}

/// Splits `name => _1;`.
fn named_local(text: &str) -> Option<(&str, usize)> {
    let (name, local) = text.strip_suffix(';')?.split_once(" => _")?;
    Some((name, local.parse().ok()?))
}

fn declaration(cursor: &mut Cursor) -> Option<(usize, Type)> {
    cursor.expect("_")?;
    let index = cursor.number()?;
    cursor.expect(": ")?;
    Some((index, cursor.ty()?))
}

impl<'a> Parser<'a> {
    fn new(program: &'a Program, statics: &'a Statics, locals: Vec<Type>) -> Self {
        Parser {
            program,
            statics,
            locals,
            copied: Vec::new(),
            boxes: FxHashMap::default(),
        }
    }

    fn block(&mut self, lines: &[&str]) -> Option<Block> {
        // A template is written with its own line breaks.
        let template = lines
            .iter()
            .position(|line| line.starts_with(assembly::START));
        let (lines, last) = lines.split_at(template.or(lines.len().checked_sub(1))?);
        let last = last.join("\n");
        let mut statements = Vec::new();
        self.boxes.clear();
        for line in lines {
            let statement = self.statement(line, &statements);
            statements.extend(statement);
        }
        let terminator = match template {
            Some(_) => self.assembly(&last),
            None => self.terminator(&last),
        };
        if let Some(Terminator::Call(call)) = &terminator {
            self.copied.extend(copied_by(&call.callee).cloned());
        }
        Some(Block {
            statements,
            terminator: terminator.unwrap_or_else(|| Terminator::Unsupported(last.into())),
            live_out: Vec::new(),
        })
    }
}
