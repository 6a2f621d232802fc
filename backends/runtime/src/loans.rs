//! Lets the pointers in an input alias, and watches what can change behind them.
//!
//! A pointer aliases only a value that is equal to its own. So an input means the same to a clause,
//! which builds only some of the arguments. All this is native: the prover's inputs never alias, and
//! it takes the addresses of the arguments to be unknown instead.

use crate::codec::{Codec, Pointee, Raw};
use crate::describe::Describer;
use crate::facet::{Facet, is_native};
use crate::hooks::At;
use crate::native::{capture, session};
use crate::walk::Walk;
use std::any::type_name;

/// The states of [`Facet::Alias`] and [`Facet::CellAlias`].
const ALIASES: [&str; 4] = [
    "Lies::Apart",
    "Lies::AtFirstMatch",
    "Lies::AtLastMatch",
    "Lies::InSelf",
];
pub(crate) const APART: usize = 0;
const AT_FIRST_MATCH: usize = 1;
const IN_SELF: usize = 3;

/// Something that the input points to, and that another pointer may.
pub(crate) struct Loan {
    /// How many values are kept, its own among them. That says when it is released.
    pub mark: usize,
    type_name: &'static str,
    /// What it was built from, unless it is the receiver.
    input: Option<Vec<u8>>,
    raw: Raw,
    /// The runs of numbers in it, if it cannot change.
    numbers: Vec<(*const u8, usize)>,
    /// The state of its facet.
    state: usize,
}

/// Something that the caller can look at after the call.
pub(crate) struct Watch {
    pub mark: usize,
    raw: Raw,
    encode: unsafe fn(Raw, At),
}

pub(crate) fn describe_alias(describer: &mut Describer) {
    describer.names(&ALIASES);
}

/// What is yet to be read, if the facet is kept natively.
#[inline]
pub(crate) fn unread(facet: Facet, at: At) -> Option<&'static [u8]> {
    if !facet.is_kept(at) || !is_native(at) {
        return None;
    }
    Some(session().input)
}

/// What has been read since [`unread`] gave this.
pub(crate) fn read_since(unread: &'static [u8]) -> &'static [u8] {
    &unread[..unread.len() - session().input.len()]
}

/// Offers what was just built from `input`, and gives what a reference to it should point to.
pub(crate) fn lend<T: Pointee + ?Sized>(own: *mut T, input: &[u8], state: usize, at: At) -> Raw {
    // SAFETY: it has just been built.
    offer(unsafe { &*own }, Some(input), state, at);
    alias(own)
}

/// Lets the arguments of a call that takes `&self` point to the receiver.
pub fn lend_receiver<T: Codec>(receiver: &T, at: At) {
    if unread(Facet::Alias, at).is_some() || unread(Facet::CellAlias, at).is_some() {
        offer(receiver, None, APART, at);
    }
}

fn offer<T: Pointee + ?Sized>(value: &T, input: Option<&[u8]>, state: usize, at: At) {
    let raw = T::into_raw(&raw const *value as *mut T);
    let numbers = match T::FROZEN {
        true => Walk::numbers_of(at, &|walk| T::walk(value, walk)),
        false => Vec::new(),
    };
    add(type_name::<T>(), input, raw, numbers, state);
}

#[inline(never)]
fn add(
    type_name: &'static str,
    input: Option<&[u8]>,
    raw: Raw,
    numbers: Vec<(*const u8, usize)>,
    state: usize,
) {
    let loan = Loan {
        mark: session().kept.len(),
        type_name,
        input: input.map(Vec::from),
        raw,
        numbers,
        state,
    };
    session().loans.push(loan);
}

/// Where a reference to a value that was offered should point, among all that is offered so far.
pub(crate) fn alias<T: Pointee + ?Sized>(own: *mut T) -> Raw {
    // SAFETY: it is kept until the case is over.
    let value = unsafe { &*own };
    let layout = (size_of_val(value), align_of_val(value));
    find_alias(type_name::<T>(), T::into_raw(own), layout, T::IS_BYTES)
}

#[inline(never)]
fn find_alias(type_name: &str, raw: Raw, layout: (usize, usize), is_bytes: bool) -> Raw {
    let loans = &session().loans;
    let is_own = |loan: &Loan| loan.raw == raw && loan.type_name == type_name;
    let Some(index) = loans.iter().rposition(is_own) else {
        return raw;
    };
    let own = &loans[index];
    if own.state == APART {
        return raw;
    }
    let mut found = Vec::new();
    // Only what stays where it is can be pointed into.
    for other in loans.iter().filter(|other| other.state == APART) {
        let is_receiver = other.input.is_none();
        if is_receiver != (own.state == IN_SELF) {
            continue;
        }
        if other.type_name == type_name && (is_receiver || other.input == own.input) {
            found.push(other.raw);
        } else if is_bytes {
            let inside = other
                .numbers
                .iter()
                .flat_map(|&run| matches(run, raw.0, layout));
            found.extend(inside.map(|address| (address, raw.1)));
        }
    }
    let chosen = match own.state {
        AT_FIRST_MATCH => found.first(),
        _ => found.last(),
    };
    *chosen.unwrap_or(&raw)
}

/// The first and the last place in a run that holds the same bytes as `own`.
fn matches(run: (*const u8, usize), own: *mut u8, layout: (usize, usize)) -> Vec<*mut u8> {
    let (size, align) = layout;
    // SAFETY: both are numbers that the input holds.
    let [whole, part] = [run, (own.cast_const(), size)]
        .map(|(start, length)| unsafe { std::slice::from_raw_parts(start, length) });
    let offsets = 0..(whole.len() + 1).saturating_sub(size);
    let mut offsets = offsets.filter(|&offset| {
        (run.0.addr() + offset).is_multiple_of(align) && whole[offset..].starts_with(part)
    });
    let ends = [offsets.next(), offsets.next_back()].into_iter().flatten();
    ends.map(|offset| run.0.wrapping_add(offset).cast_mut())
        .collect()
}

/// A weak pointer to an earlier `Rc` of this type that was built from the same input.
#[inline(never)]
pub(crate) fn find_owner(type_name: &str, input: &[u8]) -> Option<Raw> {
    let is_equal =
        |loan: &&Loan| loan.type_name == type_name && loan.input.as_deref() == Some(input);
    session().loans.iter().find(is_equal).map(|loan| loan.raw)
}

/// Offers a weak pointer to [`find_owner`].
#[inline(never)]
pub(crate) fn offer_owner(type_name: &'static str, input: &[u8], weak: Raw) {
    // No reference may take it for a value of its own type.
    const NO_VALUE: usize = usize::MAX;
    add(type_name, Some(input), weak, Vec::new(), NO_VALUE);
}

/// Has [`encode_changes`] look at this after each call, if [`Facet::Watched`] is kept.
#[inline(never)]
pub(crate) fn watch(at: At, raw: Raw, encode: unsafe fn(Raw, At)) {
    if unread(Facet::Watched, at).is_some() {
        let mark = session().kept.len();
        session().watches.push(Watch { mark, raw, encode });
    }
}

pub(crate) fn describe_changes(describer: &mut Describer) {
    Vec::<Vec<u8>>::veq_describe(describer);
}

/// Writes the state of [`Facet::Changes`], if it is kept.
#[inline]
pub fn encode_changes(at: At) {
    if let Some(at) = Facet::Changes.state(at) {
        encode_watched(at);
    }
}

#[inline(never)]
fn encode_watched(at: At) {
    let mut changes = Vec::new();
    if is_native(at) {
        while let Some(&Watch { raw, encode, .. }) = session().watches.get(changes.len()) {
            // SAFETY: it is kept until the case is over, and the call has returned.
            changes.push(capture(&|| unsafe { encode(raw, at) }));
        }
    }
    changes.veq_encode(at);
}
