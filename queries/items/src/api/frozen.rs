//! Interior mutability: which types cannot change behind a shared reference.
//!
//! The compiler's `Freeze` stops at pointers, so it holds of `Rc<Cell<u8>>`. Here the fields are
//! followed through them. rustdoc does not show the fields of another crate's types, so of those only
//! the ones listed here are frozen.

use super::{Api, Head, ItemPath, Kind, Type};
use std::collections::BTreeSet;

/// std's types that hold nothing but their arguments and plain data.
pub(super) const PLAIN: &str = "Arc BTreeMap BTreeSet BinaryHeap Bound Box Cow Duration HashMap HashSet IpAddr \
    Ipv4Addr Ipv6Addr LinkedList ManuallyDrop MaybeUninit NonZero Option Ordering ParseIntError Path \
    PathBuf PhantomData Range RangeFrom RangeInclusive RangeTo Rc Result Reverse Saturating String \
    SystemTime Utf8Error Vec VecDeque Wrapping";

/// std's types that are written once.
const WRITTEN_ONCE: [&str; 3] = ["OnceLock", "LazyLock", "Once"];

impl Api {
    /// The crate's types that are frozen whenever their generic arguments are.
    pub fn frozen_types(&self) -> BTreeSet<ItemPath> {
        let types = self.definitions.iter();
        let mut frozen: BTreeSet<ItemPath> = types
            .filter(|(_, definition)| matches!(definition.kind, Kind::Type | Kind::Alias))
            .map(|(path, _)| path.clone())
            .collect();
        // A recursive type is frozen unless something in it is not.
        loop {
            let before = frozen.len();
            for (path, definition) in &self.definitions {
                let fields = definition.fields.iter().map(|field| &field.held);
                let mut held = fields.chain(&definition.aliased);
                if frozen.contains(path) && !held.all(|held| held.is_frozen(&frozen)) {
                    frozen.remove(path);
                }
            }
            if frozen.len() == before {
                return frozen;
            }
        }
    }
}

impl Type {
    /// `frozen` is from [`Api::frozen_types`].
    pub fn is_frozen(&self, frozen: &BTreeSet<ItemPath>) -> bool {
        self.is_plain(frozen, &[])
    }

    /// Whether a value is frozen but for cells that are written once, and then hold frozen values.
    pub fn is_written_once(&self, frozen: &BTreeSet<ItemPath>) -> bool {
        self.is_plain(frozen, &WRITTEN_ONCE) && !self.is_frozen(frozen)
    }

    fn is_plain(&self, frozen: &BTreeSet<ItemPath>, also: &[&str]) -> bool {
        let name = self.std_name().unwrap_or_default();
        let is_plain = match &self.head {
            Head::Own(path) => frozen.contains(path),
            Head::Foreign(_) => PLAIN.split(' ').any(|it| it == name) || also.contains(&name),
            Head::ForeignAlias(_) => name.starts_with("NonZero") || name.starts_with("c_"),
            Head::FunctionPointer => return true,
            Head::Primitive(_)
            | Head::Computed
            | Head::Parameter
            | Head::Reference
            | Head::MutableReference
            | Head::List
            | Head::Tuple => true,
            Head::RawPointer | Head::Erased | Head::Unknown => false,
        };
        is_plain && self.parts.iter().all(|part| part.is_plain(frozen, also))
    }
}
