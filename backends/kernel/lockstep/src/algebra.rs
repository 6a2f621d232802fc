//! Takes values apart, updates them, and turns them into tokens.
//!
//! Each function that is applied here is uninterpreted, and stands for the operation that it is named
//! after. So two terms are equal only if the real values are.

use crate::stop::{Flow, Stop, unsupported};
use crate::value::{
    Address, Field, Location, Record, Root, Sequence, Shared, Step, TOKEN, Value, WORD,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use veq_terms::{Term, Terms};

const STORE: &str = "store";
const REPEAT: &str = "repeat";
const WRITE: &str = "write";
const BITS: &str = "bits";

#[derive(Default)]
pub struct Algebra {
    pub terms: Terms,
    /// If so, a `&` of unknown origin may come from a raw pointer, and is read from the heap.
    pub has_unsafe: bool,
    /// If not, a `Vec` or a `String` is nothing but its contents.
    pub keeps_capacity: bool,
    /// The value that each made token stands for.
    decoded: FxHashMap<Term, Value>,
}

impl Algebra {
    pub fn fresh(&mut self) -> Term {
        self.terms.var("token", TOKEN)
    }

    pub fn apply(&mut self, name: &str, arguments: &[Term]) -> Term {
        self.terms.apply(name, arguments, TOKEN)
    }

    pub fn word(&mut self, number: u64) -> Term {
        self.terms.constant(WORD, number.into())
    }

    /// The address of a local from itself, and that of every constant.
    pub fn origin(&mut self) -> Term {
        self.terms.zero(TOKEN)
    }

    pub fn value(&self, token: Term) -> Value {
        let known = self.decoded.get(&token).cloned();
        known.unwrap_or(Value::Token(token))
    }

    pub fn applied(&mut self, name: &str, arguments: &[Term]) -> Value {
        let token = self.apply(name, arguments);
        self.value(token)
    }

    /// The arguments of a term, if it applies this function.
    fn arguments_of(&self, name: &str, term: Term) -> &[Term] {
        if self.terms.label(term) == Some(name) {
            return self.terms.arguments(term);
        }
        &[]
    }

    pub fn scalar(&mut self, value: &Value, width: u32) -> Flow<Term> {
        match *value {
            Value::Scalar(term) if self.terms.width(term) == width => Ok(term),
            Value::Token(token) => Ok(self.terms.apply(BITS, &[token], width)),
            _ => unsupported("a number of an unexpected type"),
        }
    }

    pub fn discriminant(&mut self, token: Term, width: u32) -> Term {
        self.terms.apply("discriminant", &[token], width)
    }

    pub fn record(&mut self, value: &Value) -> Flow<Rc<Record>> {
        match value {
            Value::Record(record) => Ok(record.clone()),
            Value::Token(token) => Ok(Rc::new(Record::based_on(*token))),
            _ => unsupported("a field of a value that is kept in another way"),
        }
    }

    pub fn shared(&mut self, value: &Value) -> Flow<Rc<Shared>> {
        match *value {
            Value::Shared(ref shared) => Ok(shared.clone()),
            Value::Token(token) if !self.has_unsafe => Ok(self.frozen(token)),
            _ => unsupported("a reference that is kept in another way"),
        }
    }

    /// The `&` that a token is, if its target cannot change.
    pub fn frozen(&mut self, token: Term) -> Rc<Shared> {
        Rc::new(Shared {
            address: self.address(token),
            target: self.applied("target", &[token]),
        })
    }

    pub fn address(&mut self, base: Term) -> Address {
        Address {
            slot: None,
            base,
            start: self.word(0),
        }
    }

    pub fn constant_reference(&mut self, target: Value) -> Value {
        let origin = self.origin();
        let address = self.address(origin);
        Value::Shared(Rc::new(Shared { address, target }))
    }

    pub fn length(&mut self, value: &Value) -> Flow<Term> {
        match value {
            Value::List(items) => Ok(self.word(items.len() as u64)),
            Value::Sequence(sequence) => Ok(sequence.length),
            Value::Token(token) => Ok(self.terms.apply("length", &[*token], WORD)),
            _ => unsupported("the length of what is no slice"),
        }
    }

    pub fn sequence(&mut self, value: &Value) -> Flow<Sequence> {
        if let Value::Sequence(sequence) = value {
            return Ok(*sequence);
        }
        Ok(Sequence {
            length: self.length(value)?,
            items: self.encode(value)?,
            start: self.word(0),
        })
    }

    pub fn repeat(&mut self, element: &Value, length: Term) -> Flow<Value> {
        let element = self.encode(element)?;
        Ok(Value::Sequence(Sequence {
            items: self.apply(REPEAT, &[element]),
            start: self.word(0),
            length,
        }))
    }

    pub fn get(&mut self, value: &Value, step: &Step) -> Flow<Value> {
        match *step {
            Step::Field(ref field) => self.field(value, field),
            Step::Index(index) => self.element(value, index),
            Step::Range { start, length } => self.range(value, start, length),
        }
    }

    pub fn field(&mut self, value: &Value, field: &Field) -> Flow<Value> {
        let record = self.record(value)?;
        let plain = match *field {
            Field::Overlapping(index) => &Field::at(index),
            _ => field,
        };
        match (record.fields.get(plain), record.base) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(base)) => Ok(self.applied(&field.label(), &[base])),
            (None, None) => unsupported("a field that the value lacks"),
        }
    }

    pub fn element(&mut self, value: &Value, index: Term) -> Flow<Value> {
        if let Value::List(items) = value
            && let Some(item) = self.pick(items, index)
        {
            return Ok(item);
        }
        let sequence = self.sequence(value)?;
        let index = self.terms.add(sequence.start, index);
        Ok(self.select(sequence.items, index))
    }

    /// The index is taken to be in bounds.
    fn pick(&mut self, items: &[Value], index: Term) -> Option<Value> {
        if let Some(index) = self.terms.as_const(index) {
            return items.get(usize::try_from(index).ok()?).cloned();
        }
        let mut chosen = None;
        for (position, item) in items.iter().enumerate().rev() {
            let Value::Scalar(item) = *item else {
                return None;
            };
            let position = self.word(position as u64);
            let is_here = self.terms.eq(index, position);
            chosen = Some(self.terms.ite(is_here, item, chosen.unwrap_or(item)));
        }
        chosen.map(Value::Scalar)
    }

    fn select(&mut self, mut items: Term, index: Term) -> Value {
        while let &[earlier, written, item] = self.arguments_of(STORE, items) {
            match self.terms.eq(written, index) {
                Term::TRUE => return self.value(item),
                Term::FALSE => items = earlier,
                _ => break,
            }
        }
        if let &[item] = self.arguments_of(REPEAT, items) {
            return self.value(item);
        }
        if let Value::List(list) = self.value(items)
            && let Some(item) = self.pick(&list, index)
        {
            return item;
        }
        self.applied("select", &[items, index])
    }

    fn range(&mut self, value: &Value, start: Term, length: Term) -> Flow<Value> {
        let bounds = [start, length].map(|it| usize::try_from(self.terms.as_const(it)?).ok());
        if let (Value::List(items), [Some(start), Some(length)]) = (value, bounds)
            && let Some(part) = items.get(start..start.saturating_add(length))
        {
            return Ok(Value::List(Rc::new(part.to_vec())));
        }
        let whole = self.sequence(value)?;
        Ok(Value::Sequence(Sequence {
            items: whole.items,
            start: self.terms.add(whole.start, start),
            length,
        }))
    }

    /// The value with the part at the end of some steps replaced.
    pub fn set(&mut self, value: &Value, steps: &[Step], part: Value) -> Flow<Value> {
        let Some((step, rest)) = steps.split_first() else {
            return Ok(part);
        };
        let inner = self.get(value, step)?;
        let part = self.set(&inner, rest, part)?;
        match *step {
            Step::Field(Field::Overlapping(index)) => {
                let arguments = [self.encode(value)?, self.encode(&part)?];
                Ok(self.applied(&format!("overwrite {index}"), &arguments))
            }
            Step::Field(ref field) => {
                let mut record = self.record(value)?;
                Rc::make_mut(&mut record).fields.insert(field.clone(), part);
                Ok(Value::Record(record))
            }
            Step::Index(index) => self.set_element(value, index, part),
            Step::Range { start, length } => {
                let mut whole = self.sequence(value)?;
                let part = self.sequence(&part)?;
                if self.terms.as_const(start) == Some(0) && length == whole.length {
                    return Ok(Value::Sequence(Sequence { length, ..part }));
                }
                let start = self.terms.add(whole.start, start);
                let arguments = [whole.items, start, length, part.items, part.start];
                whole.items = self.apply("splice", &arguments);
                Ok(Value::Sequence(whole))
            }
        }
    }

    fn set_element(&mut self, value: &Value, index: Term, item: Value) -> Flow<Value> {
        if let (Value::List(items), Some(index)) = (value, self.terms.as_const(index))
            && index < items.len() as u128
        {
            let mut items = items.clone();
            Rc::make_mut(&mut items)[index as usize] = item;
            return Ok(Value::List(items));
        }
        let mut sequence = self.sequence(value)?;
        let index = self.terms.add(sequence.start, index);
        sequence.items = self.store(sequence.items, index, &item)?;
        Ok(Value::Sequence(sequence))
    }

    pub fn store(&mut self, mut items: Term, index: Term, item: &Value) -> Flow<Term> {
        if let &[earlier, written, _] = self.arguments_of(STORE, items)
            && written == index
        {
            items = earlier;
        }
        let item = self.encode(item)?;
        Ok(self.apply(STORE, &[items, index, item]))
    }

    /// What a pointer points to. Only the last write can be seen through, as pointers may overlap.
    pub fn load(&mut self, heap: Term, pointer: Term) -> Value {
        match *self.arguments_of(WRITE, heap) {
            [_, written, value] if written == pointer => self.value(value),
            _ => self.applied("read", &[heap, pointer]),
        }
    }

    pub fn write(&mut self, mut heap: Term, pointer: Term, value: &Value) -> Flow<Term> {
        if let &[earlier, written, _] = self.arguments_of(WRITE, heap)
            && written == pointer
        {
            heap = earlier;
        }
        let value = self.encode(value)?;
        if value == self.apply("read", &[heap, pointer]) {
            return Ok(heap);
        }
        Ok(self.apply(WRITE, &[heap, pointer, value]))
    }

    /// The address of a part of `holder`, which lies at `address`.
    pub fn step(&mut self, address: Address, step: &Step, holder: &Value) -> Flow<Address> {
        let zero = self.word(0);
        let (base, start) = match *step {
            Step::Range { start, .. } => (address.base, self.terms.add(address.start, start)),
            Step::Index(index) => {
                let index = self.terms.add(address.start, index);
                (self.apply("element at", &[address.base, index]), zero)
            }
            // A buffer is another one once its owner has been replaced or has grown.
            Step::Field(Field::Contents) => {
                let owner = self.record(holder)?.base.unwrap_or(address.base);
                (self.apply("buffer at", &[address.base, owner]), zero)
            }
            Step::Field(ref field) => {
                let name = format!("{} at", field.label());
                (self.apply(&name, &[address.base, address.start]), zero)
            }
        };
        Ok(Address {
            slot: address.slot,
            base,
            start,
        })
    }

    /// A token for a value that holds no pointer to a local.
    pub fn encode(&mut self, value: &Value) -> Flow<Term> {
        let token = match value {
            Value::Missing => return unsupported("a value that is not there"),
            Value::Token(token) => return Ok(*token),
            Value::Scalar(term) => match *self.arguments_of(BITS, *term) {
                [token] => return Ok(token),
                _ => self.apply("number", &[*term]),
            },
            Value::Record(record) => match self.encode_record(record)? {
                base if Some(base) == record.base => return Ok(base),
                token => token,
            },
            Value::List(items) => {
                let items = items.iter().map(|item| self.encode(item));
                let items = items.collect::<Flow<Vec<_>>>()?;
                self.apply("list", &items)
            }
            Value::Sequence(sequence) => {
                if *sequence == self.sequence(&Value::Token(sequence.items))? {
                    return Ok(sequence.items);
                }
                self.apply("slice", &[sequence.items, sequence.start, sequence.length])
            }
            Value::Shared(shared) if shared.address.slot.is_none() => {
                let Address { base, start, .. } = shared.address;
                let target = self.encode(&shared.target)?;
                if self.terms.as_const(start) == Some(0) && target == self.apply("target", &[base])
                {
                    return Ok(base);
                }
                self.apply("reference", &[base, start, target])
            }
            Value::Unique(location) => return self.pointer(location),
            Value::Shared(_) => return Err(Stop::Unowned),
        };
        self.decoded.insert(token, value.clone());
        Ok(token)
    }

    fn encode_record(&mut self, record: &Record) -> Flow<Term> {
        let mut name = String::from("record");
        let mut arguments = Vec::from_iter(record.base);
        if let Some(variant) = &record.variant {
            name = format!("{name} {}", variant.name);
            arguments.extend(variant.discriminant);
        }
        for (field, value) in &record.fields {
            let value = self.encode(value)?;
            let label = field.label();
            if record.base.map(|base| self.apply(&label, &[base])) != Some(value) {
                name = format!("{name}, {label}");
                arguments.push(value);
            }
        }
        match (record.base, &arguments[..]) {
            (Some(base), [_]) => Ok(base),
            _ => Ok(self.apply(&name, &arguments)),
        }
    }

    /// A token for a pointer into the heap.
    pub fn pointer(&mut self, location: &Location) -> Flow<Term> {
        let Root::Heap(mut pointer) = location.root else {
            return Err(Stop::Unowned);
        };
        for step in &location.steps {
            pointer = match *step {
                Step::Field(ref field) => self.apply(&format!("{} of", field.label()), &[pointer]),
                Step::Index(index) => self.apply("element of", &[pointer, index]),
                Step::Range { start, length } => {
                    let is_whole = length == self.length(&Value::Token(pointer))?;
                    if is_whole && self.terms.as_const(start) == Some(0) {
                        continue;
                    }
                    self.apply("range of", &[pointer, start, length])
                }
            };
        }
        Ok(pointer)
    }
}
