//! Lists the items of every file that any `cfg` could bring into a crate.

use super::attributes::{Attribute, Attributes};
use super::condition::{Condition, Options};
use super::extent;
use super::files::{File, Files, folder_of, included, without_dots};
use super::item::{Contents, Item, ItemKind, ModulePath, Owner, Visibility};
use super::tokens::{Kind, Name, Token, each_level, hash_of, spelled, starts_with};
use super::uses::leaves;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The deepest nesting of modules, inclusions and macro calls that is looked into.
const NESTING_LIMIT: usize = 64;

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// Whether each module is `pub`.
    pub modules: HashMap<ModulePath, bool>,
}

pub fn outline(
    root: &Path,
    files: &mut Files,
    absent: &Options,
    compiled: &BTreeSet<PathBuf>,
) -> Outline {
    let mut lister = Lister {
        files,
        absent,
        compiled: compiled.iter().map(|file| without_dots(file)).collect(),
        macros: HashMap::new(),
        outline: Outline::default(),
    };
    let scope = Scope {
        module: Arc::default(),
        owner: None,
        condition: Condition::always(),
        file: root.into(),
        folder: folder_of(root).into(),
        is_inline: false,
        depth: 0,
    };
    lister.outline.modules.insert(Arc::default(), true);
    lister.file(&scope);
    lister.outline
}

struct Lister<'a, 'f, 'r> {
    files: &'a mut Files<'f, 'r>,
    absent: &'a Options,
    compiled: BTreeSet<PathBuf>,
    /// The crate's own macros that have been met, where they bear on what is listed.
    macros: HashMap<Name, Expands>,
    outline: Outline,
}

#[derive(Clone)]
enum Expands {
    /// To its arguments, which are items, under this condition.
    Items(Condition),
    /// To modules that its arguments name.
    Modules,
}

#[derive(Clone)]
struct Scope {
    module: ModulePath,
    owner: Option<Arc<Owner>>,
    condition: Condition,
    file: Arc<Path>,
    /// Where the files of its `mod name;` are.
    folder: Arc<Path>,
    /// Whether it is inside a `mod name { .. }` of its file.
    is_inline: bool,
    depth: usize,
}

impl Scope {
    fn under(&self, condition: &Condition) -> Scope {
        Scope {
            condition: self.condition.and(condition),
            depth: self.depth + 1,
            ..self.clone()
        }
    }

    fn item(&self, kind: ItemKind, name: Name, tokens: &[Token]) -> Item {
        Item {
            kind,
            name,
            module: self.module.clone(),
            owner: self.owner.clone(),
            visibility: Visibility::Private,
            condition: self.condition.clone(),
            attributes: Vec::new(),
            tokens: tokens.to_vec(),
            target: Vec::new(),
            file: self.file.clone(),
            start: tokens.first().map_or((1, 1), |first| first.start),
            end: tokens.last().map_or((1, 1), |last| last.end),
            contents: Contents::default(),
        }
    }
}

impl Lister<'_, '_, '_> {
    /// Whether the scope's file is there.
    fn file(&mut self, scope: &Scope) -> bool {
        match self.files.rust(&scope.file) {
            Some(File::Tokens(tokens)) => self.items(&tokens, scope),
            Some(File::Opaque(hash)) => {
                let token = Token::new(Kind::Literal, &hash.to_string(), (1, 1));
                self.add_other(&[token], scope);
            }
            None => return false,
        }
        true
    }

    fn add_other(&mut self, tokens: &[Token], scope: &Scope) {
        let item = scope.item(ItemKind::Other, "".into(), tokens);
        self.outline.items.push(item);
    }

    fn items(&mut self, tokens: &[Token], scope: &Scope) {
        if scope.depth > NESTING_LIMIT {
            return self.add_other(tokens, scope);
        }
        let inner = Attributes::inner(tokens, self.absent);
        let scope = &Scope {
            condition: scope.condition.and(&inner.condition),
            ..scope.clone()
        };
        self.add_attributes(&inner.kept, scope);
        let mut rest = &tokens[inner.length..];
        while !rest.is_empty() {
            let attributes = Attributes::outer(rest, self.absent);
            let length = attributes.length + extent::item(&rest[attributes.length..]);
            let scope = scope.under(&attributes.condition);
            if !scope.condition.is_never() {
                self.item(&rest[..length], attributes, &scope);
            }
            rest = &rest[length..];
        }
    }

    /// Those of a module or a block, which no item's verdict covers.
    fn add_attributes(&mut self, attributes: &[Attribute], scope: &Scope) {
        for attribute in attributes.iter().filter(|it| !it.is("path")) {
            self.add_other(&attribute.tokens, &scope.under(&attribute.condition));
        }
    }

    fn item(&mut self, whole: &[Token], attributes: Attributes, scope: &Scope) {
        let written = &whole[attributes.length..];
        let tokens = &written[extent::visibility(written)..];
        let visibility = match written.len() - tokens.len() {
            0 => Visibility::Private,
            1 => Visibility::Public,
            _ => Visibility::Restricted,
        };
        let rest = &tokens[extent::keyword(tokens)..];
        let (Some(keyword), Some(last)) = (rest.first(), rest.last()) else {
            return;
        };
        let name = rest[1..].iter().find(|token| !token.is_any(&["mut", "!"]));
        let name = name.map_or("".into(), Token::name);
        let mut item = Item {
            visibility,
            attributes: attributes.kept,
            ..scope.item(ItemKind::Other, name, tokens)
        };
        let is_foreign = scope.owner.as_ref().is_some_and(|it| it.name.is_empty());
        item.kind = match &*keyword.text {
            ";" => return,
            "mod" => return self.module(&item, last, scope),
            "use" | "crate" => return self.imports(&item, &rest[1..]),
            "impl" | "trait" | "{" if last.is("{") => return self.block(item, rest, scope),
            "macro_rules" | "macro" => {
                let expands = self.expansion(rest);
                self.macros
                    .extend(expands.map(|it| (item.name.clone(), it)));
                ItemKind::Macro
            }
            _ if let Some(mark) = extent::macro_mark(rest) => {
                item.name = rest[mark - 1].name();
                let arguments = rest.get(mark + 1).map_or(&[][..], |group| &group.inner);
                if self.call(&item.name, arguments, scope) {
                    return;
                }
                item.tokens.pop_if(|last| last.is(";"));
                ItemKind::Call
            }
            "fn" if last.is("{") => ItemKind::Function,
            "fn" if is_foreign => ItemKind::Value,
            "const" | "static" => ItemKind::Value,
            "fn" | "struct" | "enum" | "union" | "type" | "trait" => ItemKind::Declaration,
            _ => ItemKind::Other,
        };
        self.outline.items.push(item);
    }

    fn imports(&mut self, item: &Item, tree: &[Token]) {
        let is_crate = item.tokens.first().is_some_and(|first| first.is("extern"));
        let tree = tree.split_last().map_or(tree, |(_, tree)| tree);
        for leaf in leaves(tree) {
            let root = is_crate.then(|| Name::from(""));
            self.outline.items.push(Item {
                kind: ItemKind::Import,
                name: leaf.name,
                module: item.module.clone(),
                owner: None,
                visibility: item.visibility,
                condition: item.condition.clone(),
                attributes: item.attributes.clone(),
                tokens: Vec::new(),
                target: root.into_iter().chain(leaf.path).collect(),
                file: item.file.clone(),
                start: leaf.start,
                end: item.end,
                contents: Contents::default(),
            });
        }
    }

    /// An impl, a trait or an `extern` block. `rest` starts at its keyword.
    fn block(&mut self, mut item: Item, rest: &[Token], scope: &Scope) {
        let Some(body) = item.tokens.pop() else {
            return;
        };
        let is_impl = rest[0].is("impl");
        let (name, trait_name) = match &*rest[0].text {
            "impl" => impl_names(&rest[1..rest.len() - 1]),
            "trait" => (item.name.clone(), Some(item.name.clone())),
            _ => ("".into(), None),
        };
        let attributes = item.attributes.iter().flat_map(|it| &it.tokens);
        let owner = Arc::new(Owner {
            name,
            trait_name,
            is_impl,
            identity: hash_of(&spelled(&item.tokens)),
            header: attributes.chain(&item.tokens).cloned().collect(),
        });
        let scope = Scope {
            owner: Some(owner.clone()),
            ..scope.clone()
        };
        self.items(&body.inner, &scope);
        if owner.trait_name.is_none() {
            return;
        }
        item.kind = ItemKind::Declaration;
        if is_impl {
            item.name = "".into();
            item.owner = Some(owner);
        }
        self.outline.items.push(item);
    }

    fn module(&mut self, item: &Item, last: &Token, scope: &Scope) {
        let module: ModulePath = scope.module.iter().chain([&item.name]).cloned().collect();
        let is_public = self.outline.modules.entry(module.clone()).or_default();
        *is_public |= item.visibility == Visibility::Public;
        let inner = Scope {
            module,
            owner: None,
            ..scope.clone()
        };
        self.add_attributes(&item.attributes, &inner);
        // Outside any inline module, `#[path]` starts from the file's own folder.
        let base = match scope.is_inline {
            true => &*scope.folder,
            false => folder_of(&scope.file),
        };
        let own = scope.folder.join(&*item.name);
        let mut otherwise = Condition::always();
        let mut choices = Vec::new();
        for attribute in item.attributes.iter().filter(|it| it.is("path")) {
            let path = attribute.tokens.last().and_then(Token::string);
            let path = base.join(path.unwrap_or_default());
            choices.push((otherwise.and(&attribute.condition), Some(path)));
            otherwise = otherwise.and(&attribute.condition.negated());
        }
        choices.push((otherwise, None));
        for (condition, chosen) in choices {
            let mut inner = inner.under(&condition);
            if inner.condition.is_never() {
                continue;
            }
            inner.is_inline = last.is("{");
            if inner.is_inline {
                inner.folder = chosen.as_deref().unwrap_or(&own).into();
                self.items(&last.inner, &inner);
                continue;
            }
            inner.folder = chosen.as_deref().map_or(&*own, folder_of).into();
            let candidates = match chosen {
                Some(file) => vec![file],
                None => module_files(&scope.folder, &item.name).into(),
            };
            for file in candidates {
                inner.file = file.into();
                if self.file(&inner) {
                    break;
                }
            }
        }
    }

    /// Lists what a call brings in, and says whether that is all there is to it.
    fn call(&mut self, name: &Name, arguments: &[Token], scope: &Scope) -> bool {
        if &**name == "compile_error" {
            return true;
        }
        if &**name == "include"
            && let Some(file) = included(&scope.file, arguments)
        {
            let folder = folder_of(&file).into();
            return self.file(&Scope {
                file: file.into(),
                folder,
                is_inline: false,
                ..scope.clone()
            });
        }
        if let Some(branches) = extent::branches(name, arguments) {
            for (condition, body) in Condition::of_branches(branches, self.absent) {
                self.items(body, &scope.under(&condition));
            }
            return true;
        }
        match self.macros.get(name).cloned() {
            Some(Expands::Items(condition)) => {
                self.items(arguments, &scope.under(&condition));
                return true;
            }
            Some(Expands::Modules) => {
                let mut words = Vec::new();
                each_level(arguments, &mut |level| words.extend(level));
                for word in words.into_iter().filter(|it| it.kind == Kind::Word) {
                    self.possible_module(name, word, Vec::new(), scope);
                }
            }
            None => self.modules_in(name, arguments, scope),
        }
        false
    }

    /// Follows each `mod name;` among the arguments of a macro that is not understood.
    fn modules_in(&mut self, call: &str, tokens: &[Token], scope: &Scope) {
        let mut index = 0;
        while index < tokens.len() {
            let attributes = Attributes::outer(&tokens[index..], self.absent);
            index += attributes.length;
            index += extent::visibility(&tokens[index..]);
            let scope = scope.under(&attributes.condition);
            match &tokens[index..] {
                _ if scope.depth > NESTING_LIMIT => return,
                [word, name, end, ..] if word.is("mod") && end.is(";") => {
                    self.possible_module(call, name, attributes.kept, &scope);
                }
                [word, name, body, ..] if word.is("mod") && body.is("{") => {
                    let scope = Scope {
                        module: scope.module.iter().cloned().chain([name.name()]).collect(),
                        folder: scope.folder.join(&*name.name()).into(),
                        is_inline: true,
                        ..scope
                    };
                    self.modules_in(call, &body.inner, &scope);
                    index += 2;
                }
                [group, ..] if group.is("{") => self.modules_in(call, &group.inner, &scope),
                _ => {}
            }
            index += 1;
        }
    }

    /// The macro alone knows when it declares the module, so the compiler's reads must tell.
    fn possible_module(&mut self, call: &str, name: &Token, kept: Vec<Attribute>, scope: &Scope) {
        let item = Item {
            visibility: Visibility::Public,
            attributes: kept,
            ..scope.item(ItemKind::Other, name.name(), &[])
        };
        let first = self.outline.items.len();
        self.module(&item, name, scope);
        let unknown = Condition::Option(format!("{call}!").into());
        for item in &mut self.outline.items[first..] {
            if !self.compiled.contains(&without_dots(&item.file)) {
                item.condition = item.condition.and(&unknown);
            }
        }
    }

    /// Recognises `($($item:item)*) => { $(#[cfg(..)] $item)* }`, and any macro with a `mod $name`.
    fn expansion(&self, definition: &[Token]) -> Option<Expands> {
        let rules = &definition.get(3)?.inner;
        if let [matcher, _, body] = &rules[..]
            && spelled(&matcher.inner).ends_with(":item)*")
            && matcher.inner.len() == 3
            && let [_, each, _] = &body.inner[..]
            && let attributes = Attributes::outer(&each.inner, self.absent)
            && attributes.kept.is_empty()
            && matches!(&each.inner[attributes.length..], [mark, _] if mark.is("$"))
        {
            return Some(Expands::Items(attributes.condition));
        }
        let mut declares = false;
        each_level(rules, &mut |level| {
            declares |= level.windows(2).any(|it| starts_with(it, &["mod", "$"]));
        });
        declares.then_some(Expands::Modules)
    }
}

fn module_files(folder: &Path, name: &str) -> [PathBuf; 2] {
    [
        folder.join(format!("{name}.rs")),
        folder.join(name).join("mod.rs"),
    ]
}

/// The last names of an impl's type and trait, from what follows `impl`.
fn impl_names(header: &[Token]) -> (Name, Option<Name>) {
    let mut depth = 0usize;
    let mut name: Name = "impl".into();
    let mut trait_name = None;
    for token in header {
        match &*token.text {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            "where" => break,
            "for" if trait_name.is_none() => trait_name = Some(name.clone()),
            _ if token.kind == Kind::Word => name = token.name(),
            _ if token.kind == Kind::Group => name = spelled(std::slice::from_ref(token)).into(),
            _ => {}
        }
    }
    (name, trait_name)
}
