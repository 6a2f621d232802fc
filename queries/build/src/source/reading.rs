//! All that veq takes from the text of one module file.

use crate::rustc::Compiler;
use serde::{Deserialize, Serialize};
use veq_core::Key;
use veq_db::persist::Persisted;
use veq_items::syntax::cfg::Cfg;
use veq_items::syntax::modules::ModuleFile;
use veq_items::syntax::outline::Outline;
use veq_items::syntax::parse;
use veq_items::syntax::parse::{Parsed, SyntaxError};
use veq_items::syntax::skeleton::skeleton;

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub parsed: Parsed,
    pub skeleton: Key,
    pub outline: Outline,
    pub is_verus: bool,
}

impl Reading {
    /// It is kept in the store, so that an edit parses one file.
    pub fn get(
        compiler: &Compiler,
        text: &str,
        origin: &ModuleFile,
        cfg: &Cfg,
    ) -> Result<Reading, SyntaxError> {
        let recipe = compiler.package.as_ref().map(|package| &package.recipe);
        let has_macros = compiler.proves || recipe.is_some_and(|recipe| recipe.needs_expansion);
        let inputs = (has_macros, text, origin, &cfg.0);
        Persisted::new(&*compiler.host, "parsing", &inputs)
            .of(&origin.file.to_string_lossy())
            .public()
            .get_or(|| Reading::new(text, origin, cfg, has_macros))
    }

    fn new(
        text: &str,
        origin: &ModuleFile,
        cfg: &Cfg,
        has_macros: bool,
    ) -> Result<Reading, SyntaxError> {
        let (parsed, mut outline) = (parse::parse(text, origin, cfg)?, Outline::default());
        let has_calls = parsed.needs_expansion || text.contains("vstd");
        Ok(Reading {
            parsed,
            skeleton: skeleton(text, has_macros),
            is_verus: has_calls && outline.add(text, origin, cfg),
            outline,
        })
    }
}
