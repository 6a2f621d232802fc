//! Whether compiled code can tell more of std's containers than their contents.
//!
//! It cannot if each function that it calls in a container's module is listed here. What std calls
//! on its behalf, such as `capacity` inside `push`, does not count.

use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use veq_ir::Called;

/// The methods of traits that go by contents alone, whatever the container.
const TRAIT_METHODS: &str = "add add_assign as_mut as_ref borrow borrow_mut call call_mut call_once \
    clone clone_from cmp default deref deref_mut drop eq extend extend_one fmt from from_iter from_str \
    ge gt hash index index_mut into into_iter le lt ne partial_cmp to_owned to_string try_from \
    write_char write_fmt write_str";

struct Containers {
    /// The paths of their types and functions start with one of these.
    paths: &'static str,
    /// The functions that show nothing but the contents.
    blind: &'static str,
}

/// A list's room carries over into the others, and into a box or a raw allocation.
const WITH_ROOM: Containers = Containers {
    paths: "alloc::vec::Vec alloc::string::String alloc::collections::vec_deque::VecDeque \
        alloc::collections::binary_heap::BinaryHeap alloc::boxed::Box alloc::alloc:: \
        std::path::PathBuf std::ffi::os_str::OsString",
    blind: "append as_bytes as_bytes_mut as_mut_ptr as_mut_slice as_mut_str as_os_str as_path as_ptr \
        as_slice as_str assume_init back back_mut binary_search binary_search_by binary_search_by_key \
        clear contains dedup dedup_by dedup_by_key drain exchange_malloc extend_from_slice \
        extend_from_within extract_if flush fold from_utf8 from_utf8_lossy from_utf8_unchecked \
        from_utf16 from_utf16_lossy from_vec front front_mut get get_mut insert insert_str \
        into_boxed_path into_boxed_slice into_boxed_str into_bytes into_flattened into_os_string \
        into_sorted_vec into_string into_vec is_empty iter iter_mut last leak len make_contiguous new \
        new_uninit new_uninit_slice next next_back nth nth_back partition_point peek peek_mut pin pop \
        pop_back pop_front pop_if push push_back push_front push_str range range_mut read_exact \
        read_to_end remove replace_range reserve reserve_exact resize resize_with retain retain_mut \
        rotate_left rotate_right set_extension set_file_name shrink_to shrink_to_fit size_hint \
        source splice split_off swap swap_remove swap_remove_back swap_remove_front truncate \
        with_capacity write write_all",
};

/// Of those, the ones that never move the contents, which would show in their address.
const STAYING: &str = "as_bytes as_mut as_mut_ptr as_mut_slice as_ptr as_ref as_slice as_str clear clone \
    default deref deref_mut drop eq exchange_malloc from from_iter index index_mut into_iter is_empty len \
    new new_uninit pop remove swap_remove truncate with_capacity";

const WITH_OWNERS: Containers = Containers {
    paths: "alloc::rc:: alloc::sync::",
    blind: "new pin",
};

const WITH_BORROWS: Containers = Containers {
    paths: "core::cell::RefCell",
    blind: "as_ptr default drop from get_mut into_inner new",
};

const SYNCHRONISING: Containers = Containers {
    paths: "core::sync::atomic:: std::sync::",
    blind: "default deref deref_mut drop fmt from get_mut into_inner new",
};

/// What some code may ask of the containers and references that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tells {
    /// Their spare capacity, and where a deque wraps.
    pub room: bool,
    pub owners: bool,
    /// Whether a `RefCell` is borrowed.
    pub borrows: bool,
    /// Their addresses. This only steers testing, as to the prover every address is unknown.
    pub addresses: bool,
    /// The sum of a hash for each call of an atomic operation or a lock.
    pub synchronisation: u64,
}

impl Tells {
    pub fn of(callees: &[Called]) -> Tells {
        let mut tells = Tells::default();
        let mut may_move = false;
        for Called { name, is_direct } in callees {
            let owner = owner(name);
            let Some(method) = method(name) else { continue };
            let shows_address = name.contains("core::fmt::Pointer");
            let is_of_trait = is_listed(TRAIT_METHODS, method) && !shows_address;
            tells.room |= WITH_ROOM.may_show(owner, method) && !is_of_trait;
            may_move |= WITH_ROOM.owns(owner) && !is_listed(STAYING, method);
            tells.owners |= WITH_OWNERS.may_show(owner, method) && !is_of_trait;
            // Even `clone` and `eq` borrow a cell.
            tells.borrows |= WITH_BORROWS.may_show(owner, method);
            if *is_direct && SYNCHRONISING.may_show(owner, method) {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(method);
                tells.synchronisation = tells.synchronisation.wrapping_add(hash);
            }
            let is_of_pointer = owner.starts_with('*')
                || owner.starts_with("core::ptr::") && method != "drop_in_place"
                || method.contains("ptr");
            tells.addresses |= shows_address || *is_direct && is_of_pointer;
        }
        tells.room |= tells.addresses && may_move;
        tells
    }

    pub fn or(self, other: Tells) -> Tells {
        Tells {
            room: self.room || other.room,
            owners: self.owners || other.owners,
            borrows: self.borrows || other.borrows,
            addresses: self.addresses || other.addresses,
            synchronisation: self.synchronisation.wrapping_add(other.synchronisation),
        }
    }
}

impl Containers {
    fn owns(&self, owner: &str) -> bool {
        let mut paths = self.paths.split_ascii_whitespace();
        paths.any(|path| owner.starts_with(path))
    }

    fn may_show(&self, owner: &str, method: &str) -> bool {
        self.owns(owner) && !is_listed(self.blind, method)
    }
}

/// Whether a function is the harness's own, which builds and observes containers.
pub fn is_of_harness(name: &str) -> bool {
    let start = name.trim_start_matches('<');
    let is_hook =
        name.starts_with("veq_") && !name.starts_with("veq_entry_") && !name.contains("::");
    is_hook
        || start.starts_with("veq_runtime::")
        || start.starts_with("precond_runtime::")
        || name.contains(" as precond_runtime::")
        || name.contains("veq_runtime::codec::")
}

/// A function's own name. `None` for one inside a method, which only that method can name.
fn method(name: &str) -> Option<&str> {
    let mut depth = 0;
    let mut outside = Vec::new();
    let mut start = 0;
    for (index, character) in name.char_indices() {
        if character == '<' {
            if depth == 0 {
                outside.push(&name[start..index]);
            }
            depth += 1;
        } else if character == '>' && !name[..index].ends_with('-') {
            depth -= 1;
            start = index + 1;
        }
    }
    outside.push(&name[start..]);
    // The first stretch is the path of a type or a function, and the others follow a type.
    let segments = |stretch: &&'_ str| stretch.split("::").filter(|it| !it.is_empty()).count();
    if outside[1..].iter().map(segments).sum::<usize>() > 1 || name.ends_with('}') {
        return None;
    }
    let mut backwards = outside
        .into_iter()
        .rev()
        .flat_map(|stretch| stretch.rsplit("::"));
    backwards.find(|segment| !segment.is_empty())
}

/// The end of a name, from the type or module that it belongs to. An impl is named `<Type as Trait>`,
/// `module::<impl Trait for Type>`, `<Type>` or `Type`.
fn owner(name: &str) -> &str {
    let implementor = name
        .split_once("::<impl ")
        .and_then(|(_, rest)| rest.split_once(" for "));
    let owner = implementor.map_or(name, |(_, owner)| owner);
    owner
        .trim_start_matches(['<', '&'])
        .trim_start_matches("mut ")
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_listed_goes_by_contents() {
        let tells = |name: &str| {
            let callee = Called {
                name: name.into(),
                is_direct: true,
            };
            let found = Tells::of(&[callee]);
            [found.room, found.owners, found.borrows]
        };
        for (name, expected) in [
            ("alloc::vec::Vec<T,A>::push", [false; 3]),
            (
                "<alloc::vec::Vec<u8>>::retain::<side::f::{closure#0}>",
                [false; 3],
            ),
            (
                "<core::option::Option<alloc::rc::Rc<u8>>>::take",
                [false; 3],
            ),
            (
                "<alloc::rc::Rc<T> as core::clone::Clone>::clone",
                [false; 3],
            ),
            (
                "alloc::vec::Vec<T,A>::extend_trusted::{{closure}}",
                [false; 3],
            ),
            (
                "<alloc::sync::Weak<_, _>>::upgrade::checked_increment",
                [false; 3],
            ),
            ("<alloc::vec::Vec<u8>>::capacity", [true, false, false]),
            (
                "alloc::vec::Vec<T>::a_method_of_a_later_std",
                [true, false, false],
            ),
            ("alloc::boxed::Box<T>::from_raw", [true, false, false]),
            (
                "std::io::impls::<impl std::io::Read for alloc::collections::vec_deque::VecDeque<u8,A>>::read",
                [true, false, false],
            ),
            (
                "<alloc::sync::Arc<u8> as core::fmt::Pointer>::fmt",
                [false, true, false],
            ),
            (
                "<core::cell::RefCell<T> as core::clone::Clone>::clone",
                [false, false, true],
            ),
        ] {
            assert_eq!(tells(name), expected, "{name}");
        }
    }
}
