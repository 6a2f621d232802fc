//! Rewrites functions of rustc's optimised IR into the part of LLVM that alive-tv accepts.
//!
//! Dropping an attribute, metadata or an assumption only removes undefined behaviour. A call that
//! never returns becomes a return: of the current stage if it is a panic, and otherwise of a number
//! that only this function returns, so that nothing is proved while the call can be reached.

use super::EXCLUDED;
use std::collections::{BTreeSet, HashMap};

/// The global that the harness writes its stage to, and the stage in which a panic decides nothing.
const STAGE: &str = "@VEQ_STAGE";
const UNDECIDED: u64 = 2;

/// rustc's IR, indexed by symbol.
pub struct Module<'a> {
    /// The target and the named types.
    preamble: String,
    globals: HashMap<&'a str, &'a str>,
    /// Each from its `define` line to the last line of its body.
    bodies: HashMap<&'a str, Vec<&'a str>>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Each parameter's type, and its name with the `%`.
    pub parameters: Vec<(String, String)>,
    pub has_loop: bool,
    body: String,
}

impl<'a> Module<'a> {
    pub fn new(text: &'a str) -> Module<'a> {
        let (mut preamble, mut globals, mut bodies) =
            (String::new(), HashMap::new(), HashMap::new());
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let symbol = || symbols(line).next().unwrap_or_default();
            if line.starts_with("target ") || line.starts_with('%') {
                preamble += &format!("{line}\n");
            } else if line.starts_with('@') {
                globals.insert(symbol(), line);
            } else if line.starts_with("define ") {
                let body = lines.by_ref().take_while(|line| *line != "}");
                bodies.insert(symbol(), std::iter::once(line).chain(body).collect());
            }
        }
        Module {
            preamble,
            globals,
            bodies,
        }
    }

    /// `doubt` is what it returns where it decides nothing; if that is [`EXCLUDED`], so is any panic.
    pub fn function(&self, name: &str, doubt: u64) -> Result<Function, String> {
        let symbol = format!("@{name}");
        let found = self
            .bodies
            .get(symbol.as_str())
            .and_then(|lines| lines.split_first());
        let (header, lines) = found.ok_or("rustc did not emit its function")?;
        let parameters = parameters(header, &symbol).ok_or("its signature cannot be read")?;
        let lines = lines.iter().map(|line| bare(line).trim());
        let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
        let blocks: Vec<&[&str]> = lines.chunk_by(|_, next| !next.ends_with(':')).collect();
        let mut body =
            String::from("veq.start:\n  %veq.stage = alloca i64\n  store i64 0, ptr %veq.stage\n");
        let first = lines.first().and_then(|label| label.strip_suffix(':'));
        body += &format!(
            "  br label %{}\n",
            first.ok_or("its first block has no name")?
        );
        for (number, block) in blocks.iter().enumerate() {
            let (kept, ending) = match block {
                [kept @ .., call, "unreachable"] if callee(call).is_some() => (kept, callee(call)),
                _ => (*block, None),
            };
            // What is stored just before a panic is its message.
            let is_message = |line: &str| {
                ending.is_some() && line.starts_with("store ") && !line.contains(STAGE)
            };
            for line in kept.iter().filter(|line| !is_message(line)) {
                body.extend(instruction(line)?.map(|line| line + "\n"));
            }
            body += &match ending {
                None => String::new(),
                Some(callee) if is_panic(callee) && doubt != EXCLUDED => format!(
                    "%veq.stage{number} = load i64, ptr %veq.stage\n\
                     %veq.undecided{number} = icmp eq i64 %veq.stage{number}, {UNDECIDED}\n\
                     %veq.ending{number} = select i1 %veq.undecided{number}, i64 {doubt}, i64 %veq.stage{number}\n\
                     ret i64 %veq.ending{number}\n"
                ),
                Some(_) => format!("ret i64 {doubt}\n"),
            };
        }
        Ok(Function {
            parameters,
            has_loop: has_loop(&blocks),
            body,
        })
    }

    /// A module with these two as `first` and `second`, and the constants that they use.
    pub fn with(&self, functions: [&Function; 2]) -> Result<String, String> {
        let mut text = self.preamble.clone();
        let mut waiting: Vec<&str> = functions.iter().flat_map(|it| symbols(&it.body)).collect();
        let mut seen = BTreeSet::new();
        while let Some(symbol) = waiting.pop() {
            if symbol.starts_with("@llvm.") || !seen.insert(symbol) {
                continue;
            }
            let is_constant = |line: &&&str| {
                line.split('"')
                    .next()
                    .is_some_and(|it| it.contains(" constant "))
            };
            let line = self.globals.get(symbol).filter(is_constant);
            let line =
                bare(line.ok_or_else(|| format!("it uses `{symbol}`, which is not a constant"))?);
            text += &format!("{line}\n");
            waiting.extend(symbols(line));
        }
        for (name, function) in ["first", "second"].into_iter().zip(functions) {
            let parameters = function
                .parameters
                .iter()
                .map(|(of, name)| format!("{of} noundef {name}"));
            let parameters = parameters.collect::<Vec<_>>().join(", ");
            text += &format!(
                "\ndefine i64 @{name}({parameters}) {{\n{}}}\n",
                function.body
            );
        }
        Ok(text)
    }
}

impl Function {
    /// One with the same parameters that excludes every input.
    pub fn excluding_all(&self) -> Function {
        Function {
            parameters: self.parameters.clone(),
            has_loop: false,
            body: format!("ret i64 {EXCLUDED}\n"),
        }
    }
}

/// The line as alive-tv is to see it, if at all.
fn instruction(line: &str) -> Result<Option<String>, String> {
    let line = match line.contains(STAGE) {
        true => line.replace(STAGE, "%veq.stage").replace("volatile ", ""),
        false => line.into(),
    };
    let (result, operation) = line
        .split_once(" = ")
        .map_or((None, &line[..]), |it| (Some(it.0), it.1));
    if ["invoke ", "landingpad ", "resume "]
        .iter()
        .any(|it| operation.starts_with(it))
    {
        return Err("it has clean-up code that runs after a panic".into());
    }
    let Some(callee) = callee(&line) else {
        return Ok(Some(line));
    };
    let is_allocator = |name: &str| callee.contains("7___rustc") && callee.ends_with(name);
    let ignored = ["@llvm.assume", "@llvm.experimental.noalias.scope.decl"];
    if ignored.contains(&callee)
        || is_allocator("__rust_dealloc")
        || callee.contains("__rust_no_alloc_shim")
    {
        return Ok(None);
    }
    if callee.starts_with("@llvm.") {
        let call = line
            .rsplit_once(") #")
            .map_or(line.clone(), |(call, _)| format!("{call})"));
        return Ok(Some(call.replacen("tail call ", "call ", 1)));
    }
    // The harness boxes what it lends to a call. A block of a fixed size can be on the stack.
    let arguments = line.split_once(callee).and_then(|it| it.1.rsplit_once(')'));
    let arguments = arguments.into_iter().flat_map(|it| it.0.split(", i"));
    let numbers: Option<Vec<u64>> = arguments
        .map(|it| it.rsplit(' ').next()?.parse().ok())
        .collect();
    match (result, numbers.as_deref()) {
        (Some(result), Some([size, align])) if is_allocator("__rust_alloc") => Ok(Some(format!(
            "{result} = alloca [{size} x i8], align {align}"
        ))),
        _ => Err(format!(
            "it calls `{}`, which alive-tv does not follow",
            &callee[callee.len().min(1)..]
        )),
    }
}

/// What the line calls, if it is a call.
fn callee(line: &str) -> Option<&str> {
    let operation = line
        .split_once(" = ")
        .map_or(line, |(_, operation)| operation);
    let mut words = operation
        .split(' ')
        .skip_while(|word| word.ends_with("tail"));
    (words.next()? == "call").then(|| {
        let is_called = |symbol: &&str| operation.contains(&format!("{symbol}("));
        symbols(operation)
            .next()
            .filter(is_called)
            .unwrap_or("@a pointer")
    })
}

/// Whether std's function of this name starts to unwind, rather than aborts.
fn is_panic(symbol: &str) -> bool {
    let has_any = |parts: &[&str]| parts.iter().any(|part| symbol.contains(part));
    has_any(&["4core", "3std"])
        && has_any(&["panic", "_fail"])
        && !has_any(&[
            "nounwind",
            "cannot_unwind",
            "in_cleanup",
            "misaligned",
            "null_pointer",
            "invalid_enum",
        ])
}

fn parameters(header: &str, symbol: &str) -> Option<Vec<(String, String)>> {
    let list = header
        .split_once(&format!("{symbol}("))?
        .1
        .split_once(')')?
        .0;
    let parameter = |text: &str| {
        let mut words = text.split_whitespace();
        Some((words.next()?.into(), words.next_back()?.into()))
    };
    list.split(',').map(parameter).collect()
}

/// Whether some blocks are left once those with no predecessor have been taken away, again and again.
fn has_loop(blocks: &[&[&str]]) -> bool {
    fn successors<'a>(block: &[&'a str]) -> Vec<&'a str> {
        let uses = block.iter().flat_map(|line| line.split("label %").skip(1));
        uses.map(name).collect()
    }
    let labelled = blocks
        .iter()
        .filter_map(|block| Some((block.first()?.strip_suffix(':')?, successors(block))));
    let mut edges: HashMap<&str, Vec<&str>> = labelled.collect();
    let mut entries: HashMap<&str, usize> = HashMap::new();
    edges
        .values()
        .flatten()
        .for_each(|label| *entries.entry(label).or_default() += 1);
    let mut free: Vec<&str> = edges
        .keys()
        .copied()
        .filter(|it| !entries.contains_key(it))
        .collect();
    while let Some(label) = free.pop() {
        for next in edges.remove(label).unwrap_or_default() {
            let count = entries.entry(next).or_insert(1);
            *count -= 1;
            free.extend((*count == 0).then_some(next));
        }
    }
    !edges.is_empty()
}

/// The line without its metadata and its comment.
fn bare(line: &str) -> &str {
    let is_end =
        |&index: &usize| line[index..].starts_with(';') || line[index..].starts_with(", !");
    &line[..outside_quotes(line).find(is_end).unwrap_or(line.len())]
}

/// Each global symbol in the text, with its `@`.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    let starts = outside_quotes(text).filter(|&index| text.as_bytes()[index] == b'@');
    starts.map(|index| &text[index..index + 1 + name(&text[index + 1..]).len()])
}

/// The name, quoted or not, that the text starts with.
fn name(text: &str) -> &str {
    let end = match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map(|end| end + 2),
        None => text.find(|it: char| !it.is_ascii_alphanumeric() && !"-$._".contains(it)),
    };
    &text[..end.unwrap_or(text.len())]
}

fn outside_quotes(text: &str) -> impl Iterator<Item = usize> {
    let mut is_quoted = false;
    text.char_indices().filter_map(move |(index, character)| {
        is_quoted ^= character == '"';
        (!is_quoted).then_some(index)
    })
}
