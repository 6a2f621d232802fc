//! Writes a random function and its mutant.
//!
//! The generator runs twice on one seed. The second run makes the same choices, but writes an edit
//! at one place or none, and rewrites at some others.

use super::grammar::{self, Bindings, Hole, RULES, Rule, SIGNED, UNSIGNED, is_integer};
use fastrand::Rng;
use std::collections::BTreeSet;

/// The types that every program may use.
pub const TYPES: &str = "
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Point { pub x: i16, pub flag: bool, pub y: u64 }
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Shape { Empty, One(u8), Two(i32, bool), Named { wide: u64, letter: char } }
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Level { Low = -1, Middle = 0, High = 5 }
use {Level::*, Shape::*};
";

pub struct Program {
    pub seed: u64,
    pub signature: &'static Signature,
    pub result: String,
    /// The function `f{seed}` on the old side and on the new.
    pub sides: [String; 2],
    /// Whether it has a loop or a recursion that is too long to unroll.
    pub is_long: bool,
}

/// Parameters whose values can be numbered.
pub struct Signature {
    parameters: &'static str,
    /// Statements that put the parameters in `x`, a `u8`, and in `y`.
    prologue: &'static str,
    y: &'static str,
    /// The arguments numbered `n`. They may borrow `cell`, which starts as `n as u8`.
    pub arguments: &'static str,
    /// How many inputs there are, or for a slice, how many are enumerated.
    pub inputs: u32,
    weight: usize,
}

#[rustfmt::skip]
const SIGNATURES: [Signature; 8] = [
    Signature { parameters: "x: u8", prologue: "let y = x as i8;", y: "i8", arguments: "n as u8", inputs: 1 << 8, weight: 16 },
    Signature { parameters: "y: i8, z: bool", prologue: "let x = y as u8 ^ z as u8;", y: "i8", arguments: "n as i8, n > 255", inputs: 1 << 9, weight: 8 },
    Signature { parameters: "x: u8, y: Level", prologue: "", y: "Level", arguments: "n as u8, [Low, Middle, High][n as usize >> 8]", inputs: 3 << 8, weight: 8 },
    Signature { parameters: "y: Option<u8>", prologue: "let x = y.unwrap_or(77);", y: "Option<u8>", arguments: "(n < 256).then_some(n as u8)", inputs: 257, weight: 8 },
    Signature { parameters: "z: &mut u8, y: bool", prologue: "let x = *z;", y: "bool", arguments: "&mut cell, n > 255", inputs: 1 << 9, weight: 12 },
    Signature { parameters: "x: u8, y: [bool; 4]", prologue: "", y: "[bool; 4]", arguments: "n as u8, [n & 256 > 0, n & 512 > 0, n & 1024 > 0, n & 2048 > 0]", inputs: 1 << 12, weight: 3 },
    Signature { parameters: "y: i16", prologue: "let x = (y >> 5) as u8;", y: "i16", arguments: "n as i16", inputs: 1 << 16, weight: 1 },
    // Only the length and the first eight elements count, so no longer slice does anything new.
    Signature {
        parameters: "z: &[bool]",
        prologue: "let (mut x, y) = (1_u8, z.len().min(9)); for &bit in z.iter().take(8) { work!(z.len()); x = x.rotate_left(3) ^ bit as u8; }",
        y: "usize",
        arguments: "&(0..(n + 1).ilog2()).map(|bit| (n + 1) >> bit & 1 == 1).collect::<Vec<_>>()",
        inputs: (1 << 10) - 1,
        weight: 2,
    },
];

impl Program {
    pub fn new(seed: u64) -> Program {
        let mut first = Generator::new(seed, None, 0.0);
        let (signature, result, old) = first.function();
        let mut rng = Rng::with_seed(!seed);
        let mut mutant = |edits: bool, share| {
            Generator::new(seed, edits.then(|| rng.usize(..first.sites.max(1))), share)
                .function()
                .2
        };
        let rewritten = (seed.is_multiple_of(3))
            .then(|| mutant(false, 0.7))
            .filter(|new| *new != old);
        let new = rewritten.unwrap_or_else(|| mutant(true, 0.25));
        Program {
            seed,
            signature,
            result,
            sides: [old, new],
            is_long: first.is_long,
        }
    }

    /// An expression for the outcome on the input numbered `n`.
    pub fn call(&self, module: &str) -> String {
        let (seed, arguments) = (self.seed, self.signature.arguments);
        format!("{{ let mut cell = n as u8; ({module}f{seed}({arguments}), cell) }}")
    }
}

struct Generator {
    seed: u64,
    rng: Rng,
    /// Decides what only the mutant has, so that `rng` runs alike on both sides.
    mutations: Rng,
    /// How many places that could be edited have been passed, and the one that is.
    sites: usize,
    edited: Option<usize>,
    rewritten_share: f32,
    scope: Vec<Variable>,
    results: Bindings,
    in_loop: bool,
    is_long: bool,
    names: usize,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: String,
    is_mutable: bool,
}

impl Generator {
    fn new(seed: u64, edited: Option<usize>, rewritten_share: f32) -> Generator {
        let mut rng = Rng::with_seed(seed);
        Generator {
            seed,
            mutations: rng.fork(),
            rng,
            sites: 0,
            edited,
            rewritten_share,
            scope: Vec::new(),
            results: Bindings::default(),
            in_loop: false,
            is_long: false,
            names: 0,
        }
    }

    fn function(&mut self) -> (&'static Signature, String, String) {
        let signature = self.weighted(&SIGNATURES.each_ref(), |signature| signature.weight);
        let mut lines = vec![signature.prologue.to_string()];
        self.declare("x", "u8", false);
        self.declare("y", signature.y, false);
        if signature.parameters.contains("&mut") {
            self.declare("(*z)", "u8", true);
        }
        let first = match self.rng.u8(..6) {
            0 => format!("Vec<{}>", self.integer()),
            1 => format!("[{}; 4]", self.copy_type(0)),
            _ => self.copy_type(1),
        };
        let second = self.integer();
        for (name, variable, ty) in [("b", 'B', &second), ("a", 'A', &first)] {
            lines.push(format!(
                "let mut {name}: {ty} = {};",
                self.expression(ty, 1)
            ));
            self.declare(name, ty, true);
            self.results.0.insert(variable, ty.clone());
        }
        for _ in 0..self.rng.u8(1..=2) {
            lines.push(self.expand("statement", 2));
        }
        self.is_long = signature.inputs <= 1 << 9 && self.rng.u8(..3) == 0;
        if self.is_long {
            lines.push(self.expand("long", 1));
        }
        let (result, body) = (format!("({first}, {second})"), lines.join("\n    "));
        let (seed, parameters) = (self.seed, signature.parameters);
        let text =
            format!("pub fn f{seed}({parameters}) -> {result} {{\n    {body}\n    (a, b)\n}}\n");
        (signature, result, hoist(&text))
    }

    fn expression(&mut self, ty: &str, depth: u8) -> String {
        let variable = self.variable(|variable| variable.ty == ty);
        let is_leaf = depth == 0 || self.rng.u8(..8) == 0;
        match variable {
            _ if ty.starts_with("Vec") && variable.is_none() => self.expand(ty, 1),
            _ if !is_leaf => match self.expand(ty, depth) {
                block if block.starts_with('{') => format!("({block})"),
                text => text,
            },
            Some(variable) if ty.starts_with("Vec") => format!("{}.clone()", variable.name),
            Some(variable) if self.rng.u8(..6) > 0 => variable.name,
            _ => match self.variable(|variable| is_integer(&variable.ty)) {
                Some(Variable { name, .. }) if self.rng.u8(..5) > 0 => self.derived(ty, &name),
                _ => self.literal(ty),
            },
        }
    }

    /// A value of the type that depends on an integer.
    fn derived(&mut self, ty: &str, integer: &str) -> String {
        match (ty, self.rng.u8(..4)) {
            ("bool", bit) => format!("({integer} >> {bit} & 1 == 0)"),
            ("char", _) => format!("({integer} as u8 as char)"),
            (_, 0) if is_integer(ty) => format!("({integer} as {ty}).reverse_bits()"),
            _ if is_integer(ty) => format!("({integer} as {ty})"),
            (_, bit) => {
                let [yes, no] = [(); 2].map(|()| self.literal(ty));
                format!("(if {integer} >> {bit} & 1 == 0 {{ {yes} }} else {{ {no} }})")
            }
        }
    }

    fn literal(&mut self, ty: &str) -> String {
        let inner = |pattern| {
            let mut bindings = Bindings::default();
            bindings.unify(pattern, ty).then(|| bindings.apply("X"))
        };
        if let Some(inner) = inner("Option<X>") {
            let some = format!("Some({})", self.literal(&inner));
            return if self.rng.bool() {
                some
            } else {
                format!("None::<{inner}>")
            };
        } else if let Some(inner) = inner("[X; 4]") {
            return format!("[{}]", [(); 4].map(|()| self.literal(&inner)).join(", "));
        } else if let Some(inner) = inner("(X, bool)") {
            return format!("({}, {})", self.literal(&inner), self.rng.bool());
        }
        let text = match ty {
            "bool" => self.pick(&["false", "true"]),
            "char" => self.pick(&["'a'", "'Z'", "'\\0'", "'é'", "char::MAX"]),
            "Level" => self.pick(&["Low", "Middle", "High"]),
            "Shape" => self.pick(&[
                "Empty",
                "One(200)",
                "Two(-5, true)",
                "(Named { wide: 9, letter: 'q' })",
            ]),
            "Point" => self.pick(&[
                "(Point { x: -3, flag: true, y: 8 })",
                "(Point { x: 9, flag: false, y: !0 })",
            ]),
            _ => return self.number(ty),
        };
        text.into()
    }

    fn number(&mut self, ty: &str) -> String {
        let number = match self.rng.u8(..10) {
            0 => format!("{ty}::MAX"),
            1 => format!("{ty}::MIN"),
            2 => format!("({}_i8 as {ty})", self.rng.i8(-4..0)),
            3 => format!("({:#x}_u128 as {ty})", self.rng.u128(..)),
            4 | 5 => format!("{}_{ty}", self.rng.u8(..128)),
            _ => format!("{}_{ty}", self.rng.u8(..9)),
        };
        if self.is_edited() {
            format!("{number}.wrapping_add(1)")
        } else {
            number
        }
    }

    /// Writes a rule that has this result.
    fn expand(&mut self, result: &str, depth: u8) -> String {
        let has_result = |rule: &&Rule| {
            let is_flat = !rule.holes.iter().any(is_block);
            (depth > 1 || is_flat) && Bindings::default().unify(rule.result, result)
        };
        let rules: Vec<&Rule> = RULES.iter().filter(has_result).collect();
        loop {
            let rule = self.weighted(&rules, |rule| rule.weight);
            if let Some(text) = self.instance(rule, result, depth) {
                return text;
            }
        }
    }

    /// `None` if the rule needs a variable that is not in scope.
    fn instance(&mut self, rule: &Rule, result: &str, depth: u8) -> Option<String> {
        let mut bindings = self.results.clone();
        bindings.unify(rule.result, result);
        let mut fillings = Vec::new();
        for hole in &rule.holes {
            if let Some(pattern) = hole.pattern.strip_prefix('@') {
                let variable = self.variable(|variable| {
                    variable.is_mutable && bindings.clone().unify(pattern, &variable.ty)
                })?;
                bindings.unify(pattern, &variable.ty);
                fillings.push((hole.name, variable.name));
            }
        }
        for (_, variable) in rule
            .holes
            .iter()
            .flat_map(|hole| grammar::variables(hole.pattern))
        {
            let ty = if "XY".contains(variable) {
                self.copy_type(0)
            } else {
                self.integer()
            };
            bindings.0.entry(variable).or_insert(ty);
        }
        self.names += 1;
        let prefix = format!("v{}_{}", self.seed, self.names);
        for hole in rule
            .holes
            .iter()
            .filter(|hole| !hole.pattern.starts_with('@'))
        {
            let outer = (self.scope.clone(), self.in_loop);
            self.scope.retain(|_| !hole.is_closed);
            for (name, pattern) in &hole.bound {
                self.declare(&name.replace('#', &prefix), &bindings.apply(pattern), false);
            }
            let ty = bindings.apply(hole.pattern);
            let filling = match ty.strip_prefix('=') {
                Some(ty) => self.literal(ty),
                None if is_block(hole) => self.block(ty == "loop", depth - 1),
                // A statement's own expressions are as deep as those of its blocks.
                None if result == "statement" && depth == 1 => self.expression(&ty, 1),
                None => self.expression(&ty, depth - 1),
            };
            fillings.push((hole.name, filling));
            (self.scope, self.in_loop) = outer;
        }
        let template = bindings.apply(self.variant(rule)).replace('#', &prefix);
        let fill = |text: String, (name, filling): &(&str, String)| {
            text.replace(&format!("${name}"), filling)
        };
        Some(fillings.iter().fold(template, fill))
    }

    fn block(&mut self, is_loop: bool, depth: u8) -> String {
        self.in_loop |= is_loop;
        let jumps = self.in_loop && self.rng.u8(..3) == 0;
        let jump = if jumps {
            self.expand("jump", 1)
        } else {
            String::new()
        };
        format!("{jump} {}", self.expand("statement", depth))
    }

    fn variant(&mut self, rule: &Rule) -> &'static str {
        let choices = if !rule.edits.is_empty() && self.is_edited() {
            &rule.edits[..]
        } else if self.mutations.f32() < self.rewritten_share {
            &rule.rewrites[..]
        } else {
            &[]
        };
        self.mutations.choice(choices).unwrap_or(&rule.code)
    }

    fn is_edited(&mut self) -> bool {
        self.sites += 1;
        self.edited == Some(self.sites - 1)
    }

    fn integer(&mut self) -> String {
        let types = self.pick(&[UNSIGNED, SIGNED]);
        types[self.pick(&[0, 0, 0, 1, 1, 2, 2, 3, 4, 5])].into()
    }

    fn copy_type(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 10 } else { 14 }) {
            0..=6 => self.integer(),
            7..=9 => self
                .pick(&["bool", "char", "Level", "Point", "Shape", "Shape"])
                .into(),
            10..=12 => format!("Option<{}>", self.copy_type(depth - 1)),
            _ => format!("({}, bool)", self.copy_type(depth - 1)),
        }
    }

    fn declare(&mut self, name: &str, ty: &str, is_mutable: bool) {
        self.scope.push(Variable {
            name: name.into(),
            ty: ty.into(),
            is_mutable,
        });
    }

    fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<&Variable> = self
            .scope
            .iter()
            .filter(|variable| fits(variable))
            .collect();
        self.rng.choice(fitting).cloned()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn weighted<T: Copy>(&mut self, choices: &[T], weight: impl Fn(T) -> usize) -> T {
        let tickets = choices
            .iter()
            .flat_map(|&choice| std::iter::repeat_n(choice, weight(choice)));
        self.pick(&tickets.collect::<Vec<T>>())
    }
}

/// Moves each marked item out of the code around it, the innermost first.
fn hoist(text: &str) -> String {
    let (mut text, mut items) = (text.to_string(), BTreeSet::new());
    while let Some((before, after)) = text.split_once('»') {
        let (before, item) = before.rsplit_once('«').unwrap();
        items.insert(format!("{item}\n"));
        text = format!("{before}{after}");
    }
    String::from_iter(items) + &text
}

fn is_block(hole: &Hole) -> bool {
    ["block", "loop"].contains(&hole.pattern)
}
