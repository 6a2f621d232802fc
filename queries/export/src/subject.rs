//! One task as a project sees it: its names, and its whole input as one record.

use crate::code::Names;
use std::collections::BTreeMap;
use veq_core::{Case, Field, Harness, Shape, ShapeId, Shapes, Step, Style, Value};
use veq_db::TaskName;
use veq_db::settings::outside::Kind;
use veq_harness::task::Task;

/// The local variables of a generated harness.
const LOCALS: [&str; 8] = [
    "sides", "old", "new", "holds", "source", "this", "calls", "call",
];

#[derive(Clone, Debug)]
pub struct Subject {
    pub name: TaskName,
    /// Such as `Bitmap___alloc`.
    pub stem: String,
    pub harness: Harness,
    /// A record: the receiver if there is one, then each argument or else the list of calls.
    pub input: ShapeId,
    /// For each call, a variable for each parameter.
    pub variables: Vec<Vec<String>>,
}

/// A stem for each task. It does not depend on which of them are exported.
pub fn stems<'a>(names: impl Iterator<Item = &'a TaskName>) -> BTreeMap<TaskName, String> {
    let mut taken = Names::without(&["main", "search", "any", "find"]);
    names
        .map(|name| (name.clone(), taken.fresh(&name.to_string())))
        .collect()
}

impl Subject {
    /// Or why a project of this kind cannot check the task.
    pub fn new(
        name: &TaskName,
        stem: &str,
        task: &Task,
        kind: Kind,
        preconditions: bool,
    ) -> Result<Subject, String> {
        let mut harness = Harness::clone(task.harness.as_ref()?);
        for call in &mut harness.calls {
            if kind == Kind::Test || !(preconditions || task.is_unsafe) {
                call.clauses.clear();
            }
            if let Some(clause) = call.clauses.iter().find(|clause| clause.entry.is_err()) {
                return Err(format!("`{}` could not be translated", clause.text));
            }
        }
        let variables = harness.calls.iter().map(|call| {
            let mut names = Names::without(&LOCALS);
            let fresh = |parameter: &String| names.fresh(parameter);
            call.parameters.iter().map(fresh).collect()
        });
        let variables: Vec<Vec<String>> = variables.collect();
        let input = add_input(&mut harness, &variables);
        let subject = Subject {
            name: name.clone(),
            stem: stem.into(),
            harness,
            input,
            variables,
        };
        let shapes = &subject.harness.shapes;
        let reached = shapes.reachable(input);
        if !inhabited(shapes, input).contains(&input) {
            return Err("its input has no values".into());
        }
        if kind == Kind::Kani && reached.iter().any(|&id| contains_itself(shapes, id)) {
            return Err("its input is of a recursive type".into());
        }
        Ok(subject)
    }

    /// What proptest and Kani call its harness.
    pub fn harness_name(&self) -> String {
        format!("check_{}", self.stem)
    }

    /// Whether its input holds a list, a string or a sequence of calls.
    pub fn has_lengths(&self) -> bool {
        let shapes = &self.harness.shapes;
        let mut reached = shapes.reachable(self.input).into_iter();
        reached.any(|id| matches!(shapes[id], Shape::List { .. } | Shape::Text))
    }

    /// The case that a project has written, if the bytes are a valid input.
    pub fn decode(&self, bytes: &[u8]) -> Option<Case> {
        let shapes = &self.harness.shapes;
        let input = Value::decode(shapes, self.input, bytes)?;
        let mut parts = input.elements(shapes, self.input);
        let receiver = self.harness.receiver.as_ref().map(|_| parts.remove(0));
        let step = |call: &Value| match call {
            Value::Variant(call, record) => Some(Step {
                call: *call,
                arguments: record.elements(shapes, self.harness.calls[*call].input),
            }),
            _ => None,
        };
        let steps = match (self.harness.sequences, &parts[..]) {
            (true, [Value::Parts(calls)]) => calls.iter().map(step).collect::<Option<_>>()?,
            _ => vec![Step {
                call: 0,
                arguments: parts,
            }],
        };
        Some(Case { receiver, steps }).filter(|case| self.harness.admits(case))
    }
}

pub fn contains_itself(shapes: &Shapes, id: ShapeId) -> bool {
    let mut parts = shapes[id].parts().into_iter();
    parts.any(|part| shapes.reachable(part).contains(&id))
}

/// The shapes inside `root` that have values, each after those that its simplest value is made of.
pub fn inhabited(shapes: &Shapes, root: ShapeId) -> Vec<ShapeId> {
    let (mut waiting, mut found) = (shapes.reachable(root), Vec::new());
    loop {
        let has_values = |id: &ShapeId| match &shapes[*id] {
            Shape::Choice { variants } => variants.iter().any(|part| found.contains(part)),
            Shape::List { .. } | Shape::Array { length: 0, .. } => true,
            shape => shape.parts().iter().all(|part| found.contains(part)),
        };
        let ready: Vec<ShapeId> = waiting.extract_if(.., |id| has_values(id)).collect();
        if ready.is_empty() {
            return found;
        }
        found.extend(ready);
    }
}

fn add_input(harness: &mut Harness, variables: &[Vec<String>]) -> ShapeId {
    let field = |name: &str, shape| Field {
        name: name.into(),
        private: false,
        shape,
    };
    let record = |name, fields| Shape::Record {
        name,
        style: Style::Struct,
        fields,
    };
    let shapes = &mut harness.shapes;
    let mut calls = harness.calls.iter().zip(variables).map(|(call, names)| {
        let fields = shapes.fields(call.input).iter().zip(names);
        let fields = fields.map(|(parameter, name)| field(name, parameter.shape));
        (&call.name, fields.collect::<Vec<_>>())
    });
    let mut fields = Vec::from_iter(harness.receiver.iter().map(|it| field("this", it.input)));
    if harness.sequences {
        let calls: Vec<_> = calls.collect();
        let variants = calls.into_iter().map(|(name, fields)| {
            shapes.add(record(format!("{}Call::{name}", harness.name), fields))
        });
        let variants = variants.collect();
        let element = shapes.add(Shape::Choice { variants });
        let unordered = false;
        fields.push(field(
            "calls",
            shapes.add(Shape::List { element, unordered }),
        ));
    } else {
        fields.extend(calls.next().into_iter().flat_map(|(_, fields)| fields));
    }
    shapes.add(record(String::new(), fields))
}
