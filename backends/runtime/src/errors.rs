//! Codecs for errors whose type is erased. Callers read their message, downcast them, and follow
//! their sources.

use crate::codec::{Codec, Scope};
use crate::describe::{Describer, Obstacle, Style};
use crate::facet::is_native;
use crate::hooks::At;
use crate::native::session;
use crate::probe::never_built;
use crate::walk::Walk;
use std::error::Error;

/// The most errors in a chain of sources, which may have no end.
const CHAIN_LIMIT: usize = 16;

/// Says which of a side's public types an error is.
pub type NameError = fn(&(dyn Error + 'static)) -> Option<&'static str>;

/// The message of each error in a chain, and its type if callers can name that.
type Chain = Vec<(String, Option<String>)>;

#[inline(never)]
pub fn name_errors(at: At, name: NameError) {
    if is_native(at) {
        session().name_error = Some(name);
    }
}

#[inline(never)]
fn chain(error: &dyn Error) -> Chain {
    // SAFETY: the lifetime is no part of a type's identity, and nothing is downcast.
    let first = unsafe { std::mem::transmute::<&dyn Error, &(dyn Error + 'static)>(error) };
    let errors = std::iter::successors(Some(first), |&error| error.source());
    let link = |error: &(dyn Error + 'static)| {
        let name = match error.downcast_ref() {
            Some(error) => Some(io_name(error)),
            None => public_name(error).map(String::from),
        };
        (error.to_string(), name)
    };
    errors.take(CHAIN_LIMIT).map(link).collect()
}

fn public_name(error: &(dyn Error + 'static)) -> Option<&'static str> {
    let own = session().name_error.and_then(|name| name(error));
    own.or(std_name(error))
}

/// Its message need not show its kind, and its sources leave out the error that it wraps.
fn io_name(error: &std::io::Error) -> String {
    let mut name = format!("io::Error, {:?}", error.kind());
    if let Some(code) = error.raw_os_error() {
        name += &format!(", code {code}");
    }
    let inner = error
        .get_ref()
        .and_then(|inner| match inner.downcast_ref() {
            Some(inner) => Some(io_name(inner)),
            None => public_name(inner).map(String::from),
        });
    if let Some(inner) = inner {
        name += &format!(", of {inner}");
    }
    name
}

fn std_name(error: &(dyn Error + 'static)) -> Option<&'static str> {
    macro_rules! among {
        ($($module:ident::$name:ident),*) => {$(
            if error.is::<std::$module::$name>() {
                return Some(concat!(stringify!($module), "::", stringify!($name)));
            }
        )*};
    }
    among!(
        array::TryFromSliceError,
        char::CharTryFromError,
        char::ParseCharError,
        fmt::Error,
        net::AddrParseError,
        num::ParseFloatError,
        num::ParseIntError,
        num::TryFromIntError,
        str::ParseBoolError,
        str::Utf8Error,
        string::FromUtf8Error
    );
    None
}

macro_rules! erased {
    ($($own:ty),* => $name:literal, $plain:ty, $encode:expr) => {$(
        impl Codec for $own {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::sees_only("on the messages and types of its errors");

            fn veq_outline(describer: &mut Describer) {
                if describer.input {
                    return describer.opaque(stringify!($own), Obstacle::Unsupported);
                }
                describer.tuple($name, Style::Tuple, &[<$plain>::veq_describe]);
            }

            #[inline]
            fn veq_decode(_: At) -> Self {
                never_built()
            }

            #[inline]
            fn veq_encode(&self, at: At) {
                <($plain,)>::veq_encode(&($encode(self),), at);
            }

            #[inline]
            fn veq_walk(&self, walk: &mut Walk) {
                walk.leaf(self);
            }
        }
    )*};
}

erased!(
    Box<dyn Error + '_>, Box<dyn Error + Send + '_>, Box<dyn Error + Send + Sync + '_>, &(dyn Error + '_)
    => "Error", Chain, |error: &Self| chain(&**error)
);
erased!(std::io::Error => "io::Error", (String, Option<i32>, Chain), |error: &Self| {
    let inner = error.get_ref().map(|inner| chain(inner));
    (format!("{:?}", error.kind()), error.raw_os_error(), inner.unwrap_or_default())
});
