//! The names that `use` and `extern crate` bind.

use super::{Declarations, Place};
use crate::Digest;
use crate::inventory::scopes::{Binding, Path, ROOT, ScopeId, Target};
use crate::inventory::tokens::digest;
use crate::inventory::uses::unraw;

impl Declarations {
    pub(super) fn extern_crate(&mut self, item: &syn::ItemExternCrate, place: Place) {
        let name = unraw(&item.ident);
        let rename = item.rename.as_ref().map(|(_, rename)| rename);
        let target = match name.as_str() {
            "self" => Target::Module(ROOT),
            _ => Target::Outside(vec![name]),
        };
        // At the root, a new name is one that every module can use.
        if rename.is_some() && place.scope == ROOT {
            self.global.push(digest(item));
        }
        let local = rename.unwrap_or(&item.ident);
        if place.scope != ROOT && local != "_" {
            self.inner_crates.insert(unraw(local));
        }
        self.declare(local, target, &item.vis, place);
    }

    pub(super) fn import(
        &mut self,
        tree: &syn::UseTree,
        mut path: Path,
        scope: ScopeId,
        visibility: Digest,
    ) {
        let (last, rename) = match tree {
            syn::UseTree::Path(it) => {
                path.segments.push(unraw(&it.ident));
                return self.import(&it.tree, path, scope, visibility);
            }
            syn::UseTree::Group(it) => {
                for tree in &it.items {
                    self.import(tree, path.clone(), scope, visibility);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.scopes[scope].globs.push((path, visibility)),
            syn::UseTree::Name(it) => (&it.ident, None),
            syn::UseTree::Rename(it) => (&it.ident, Some(unraw(&it.rename))),
        };
        if last != "self" || path.segments.is_empty() {
            path.segments.push(unraw(last));
        }
        self.renames.extend(rename.clone());
        let name = rename.or(path.segments.last().cloned()).unwrap_or_default();
        self.bind(scope, name, Binding::Imported(path), visibility);
    }
}
