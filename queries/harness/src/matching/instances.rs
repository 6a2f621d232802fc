//! The instances of each generic pair, from the store unless its signature or a declaration changed.

use crate::instantiate::Instantiator;
use std::cell::RefCell;
use veq_core::Key;
use veq_db::persist::{Persisted, PersistedTable};
use veq_db::{Comparison, Db};
use veq_items::syntax::functions::Function;

type Named = Vec<(String, [Function; 2])>;

pub struct Instances<'a> {
    instantiator: Instantiator<'a>,
    /// Stands for all that the instantiator knows.
    context: Key,
    table: RefCell<PersistedTable<'a, Named>>,
}

impl<'a> Instances<'a> {
    /// `declarations` stands for both sides, less the code inside their functions.
    pub fn new(
        db: &'a dyn Db,
        comparison: Comparison,
        declarations: [Key; 2],
        instantiator: Instantiator<'a>,
    ) -> Self {
        let table = Persisted::new(&**db.host(), "matching", &comparison.identity(db)).table();
        Instances {
            instantiator,
            context: Key::of("context", &(declarations, comparison.rules(db))),
            table: RefCell::new(table),
        }
    }

    pub fn of(&self, name: &str, functions: [&Function; 2]) -> Named {
        let instantiate = || self.instantiator.instances(name, functions);
        if !functions.into_iter().any(Function::is_generic) {
            return instantiate();
        }
        let inputs = (self.context, name, functions.map(Function::key));
        let mut table = self.table.borrow_mut();
        let instances = table.get_or(name, &inputs, instantiate).iter().cloned();
        let placed = |(name, [old, new]): (String, [Function; 2])| {
            (
                name,
                [old.placed_as(functions[0]), new.placed_as(functions[1])],
            )
        };
        instances.map(placed).collect()
    }

    pub fn save(self) {
        self.table.into_inner().save();
    }
}
