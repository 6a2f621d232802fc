//! Writes a random function over state, and its mutant.
//!
//! A program is a tree of rules. The old side has each rule's code, and the new side has an edit or
//! a rewrite in place of some.

use super::rules::{RULES, Rule, holes, sort_of};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

const PARAMETERS: &str = "mut x: u8, mut y: u8, i: u8, s: &mut State, g: &mut G, \
    a: &Cell<u8>, b: &Cell<u8>, l: &Rc<RefCell<u8>>, r: &Rc<RefCell<u8>>, port: &'static dyn Port";
const ARGUMENTS: &str = "x, y, i, s, g, a, b, l, r, port";
/// A program draws on few topics, so that its reads and writes meet.
const TOPICS: usize = 3;
const DEPTH: usize = 3;

pub struct Program {
    /// The function that calls the others.
    pub name: String,
    /// Whether its functions also take the raw pointers `p` and `q`.
    pub is_unsafe: bool,
    /// Each side's functions, by name.
    sides: [BTreeMap<String, String>; 2],
}

struct Node {
    rule: &'static Rule,
    /// The code on each side.
    forms: [&'static str; 2],
    /// The node that fills each hole.
    children: BTreeMap<&'static str, usize>,
}

struct Tree {
    rng: Rng,
    topics: Vec<&'static str>,
    nodes: Vec<Node>,
}

/// One side of some programs, as a crate.
pub fn source(programs: &[Program], side: usize) -> String {
    let lints = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]";
    let functions: String = programs.iter().map(|it| it.text(side)).collect();
    format!("{lints}\n{}{functions}", include_str!("prelude.rs"))
}

impl Program {
    pub fn new(seed: u64) -> Program {
        let mut rng = Rng::with_seed(seed);
        loop {
            let mut tree = Tree::new(rng.fork());
            let root = tree.grow("body", DEPTH, false);
            tree.mutate();
            let mut program = Program {
                name: format!("f{seed}"),
                is_unsafe: tree.topics.iter().any(|it| it.starts_with("unsafe")),
                sides: Default::default(),
            };
            for side in 0..2 {
                let body = program.render(&tree, root, side);
                program.define(side, program.name.clone(), &body);
            }
            if program.sides[0] != program.sides[1] {
                return program;
            }
        }
    }

    pub fn text(&self, side: usize) -> String {
        self.sides[side].values().map(String::as_str).collect()
    }

    /// The functions that both sides have.
    pub fn pairs(&self) -> impl Iterator<Item = &String> {
        let [old, new] = &self.sides;
        old.keys().filter(|name| new.contains_key(*name))
    }

    fn render(&mut self, tree: &Tree, index: usize, side: usize) -> String {
        let node = &tree.nodes[index];
        let mut code = node.forms[side].to_string();
        for (at, hole) in holes(node.forms[side]).rev() {
            let filling = self.render(tree, node.children[hole], side);
            code.replace_range(at..at + hole.len(), &filling);
        }
        if let [before, body, after] = code.split(['«', '»']).collect::<Vec<_>>()[..] {
            let call = self.define(side, format!("{}_{index}", self.name), body);
            code = format!("{before}{call}{after}");
        }
        match node.rule.sort {
            "body" => code,
            "statement" => format!("{{ {code} }}"),
            _ if code.contains([' ', '*', '!']) => format!("({code})"),
            _ => code,
        }
    }

    /// Adds a function to a side, and returns a call of it.
    fn define(&mut self, side: usize, name: String, body: &str) -> String {
        let (keywords, pointers, call) = if self.is_unsafe {
            let call = format!("(unsafe {{ {name}({ARGUMENTS}, p, q) }})");
            ("pub unsafe fn", ", p: *mut u8, q: *mut u8", call)
        } else {
            ("pub fn", "", format!("{name}({ARGUMENTS})"))
        };
        let head = format!("{keywords} {name}<G: Source>({PARAMETERS}{pointers}) -> u8");
        self.sides[side].insert(name, format!("{head} {{\n    {body}\n}}\n"));
        call
    }
}

impl Tree {
    fn new(mut rng: Rng) -> Tree {
        let all = BTreeSet::from_iter(RULES.iter().map(|rule| rule.topic));
        let mut topics = Vec::from_iter(all.into_iter().filter(|it| *it != "plain"));
        rng.shuffle(&mut topics);
        topics.truncate(rng.usize(1..=TOPICS));
        Tree {
            rng,
            topics,
            nodes: Vec::new(),
        }
    }

    /// Adds a subtree, and returns the index of its root.
    fn grow(&mut self, sort: &str, depth: usize, is_in_borrow: bool) -> usize {
        let fitting = RULES.iter().filter(|rule| {
            rule.sort == sort
                && (rule.topic == "plain" || self.topics.contains(&rule.topic))
                && (depth > 0 || rule.is_leaf())
                && (!is_in_borrow || rule.fits_in_borrow())
        });
        let rule = self.rng.choice(Vec::from_iter(fitting)).unwrap();
        let mut children = BTreeMap::new();
        for (_, hole) in rule.forms().flat_map(holes) {
            children.entry(hole).or_insert_with(|| {
                let depth = depth.saturating_sub(self.rng.usize(1..=2));
                self.grow(sort_of(hole), depth, is_in_borrow || hole.starts_with('@'))
            });
        }
        self.nodes.push(Node {
            rule,
            forms: [rule.code; 2],
            children,
        });
        self.nodes.len() - 1
    }

    /// Makes rewrites, one edit, or both.
    fn mutate(&mut self) {
        let (share, has_edit) = match self.rng.u8(..5) {
            0 | 1 => (0.4, false),
            2 | 3 => (0.0, true),
            _ => (0.25, true),
        };
        for node in &mut self.nodes {
            if self.rng.f64() < share {
                node.forms[1] = self
                    .rng
                    .choice(&node.rule.rewrites)
                    .unwrap_or(&node.rule.code);
            }
        }
        // Most nodes are leaves, whose edits are the easiest to see, so larger rules weigh more.
        let mut edits = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().filter(|_| has_edit) {
            let weight = if node.children.is_empty() { 1 } else { 3 };
            edits.extend(node.rule.edits.repeat(weight).iter().map(|it| (index, *it)));
        }
        if let Some((index, edit)) = self.rng.choice(edits) {
            self.nodes[index].forms[1] = edit;
        }
    }
}
