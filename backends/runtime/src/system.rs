//! Codecs for std's plain errors, times, paths and addresses, each by way of plainer data.

use crate::codec::Scope;
use crate::codec::walk_elements;
use crate::codec::{Codec, Pointee, Raw};
use crate::describe::{Describer, Obstacle, Style};
use crate::hooks::{At, veq_part};
use crate::probe::never_built;
use crate::scalars::iterable;
use crate::walk::Walk;
use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A type that travels as `$plain`. Without `$decode` it can only be observed.
macro_rules! by_way_of {
    ($own:ty, $name:literal, $plain:ty, $encode:expr $(, $decode:expr $(, $more:ident)?)?) => {
        impl Codec for $own {
            const VEQ_FROZEN: bool = true;
            const VEQ_SCOPE: Scope = Scope::WHOLE;

            fn veq_outline(describer: &mut Describer) {
                let can_be_built = !stringify!($($decode)?).is_empty();
                match describer.input && !can_be_built {
                    true => describer.opaque(stringify!($own), Obstacle::Unsupported),
                    false => describer.tuple($name, Style::Tuple, &[<$plain>::veq_describe]),
                }
            }

            #[inline]
            #[allow(unreachable_code, unused_variables, reason = "one of the two lines is meant")]
            fn veq_decode(at: At) -> Self {
                $(return $decode(<$plain>::veq_decode(veq_part(at, 0)));)?
                never_built()
            }

            #[inline]
            fn veq_encode(&self, at: At) {
                <$plain>::veq_encode(&$encode(self), veq_part(at, 0));
            }

            #[inline]
            fn veq_walk(&self, walk: &mut Walk) {
                walk.leaf(self);
            }

            $($($more!();)?)?
        }
    };
}

/// An error that is told apart by its message.
macro_rules! by_message {
    ($($own:ty),*) => {$(by_way_of!($own, "Error", String, |error: &Self| error.to_string());)*};
}

by_message!(
    std::str::Utf8Error,
    std::num::ParseFloatError,
    std::char::ParseCharError,
    std::net::AddrParseError
);

by_way_of!(
    std::string::FromUtf8Error,
    "FromUtf8Error",
    Vec<u8>,
    |error: &Self| error.as_bytes().to_vec()
);
by_way_of!(
    Ipv4Addr,
    "Ipv4Addr::from",
    [u8; 4],
    Self::octets,
    Self::from,
    iterable
);
by_way_of!(
    Ipv6Addr,
    "Ipv6Addr::from",
    [u16; 8],
    Self::segments,
    Self::from,
    iterable
);
by_way_of!(
    IpAddr,
    "IpAddr",
    Result<Ipv4Addr, Ipv6Addr>,
    |address: &Self| match *address {
        IpAddr::V4(address) => Ok(address),
        IpAddr::V6(address) => Err(address),
    },
    |address: Result<_, _>| address.map_or_else(IpAddr::V6, IpAddr::V4)
);
// `Err` is a time before the epoch, as in `duration_since`.
by_way_of!(
    SystemTime,
    "since_epoch",
    Result<Duration, Duration>,
    |time: &Self| time.duration_since(UNIX_EPOCH).map_err(|early| early.duration()),
    |since: Result<Duration, Duration>| since.map_or_else(|before| UNIX_EPOCH - before, |after| UNIX_EPOCH + after)
);

impl Codec for PathBuf {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        describer.tuple("PathBuf::from", Style::Tuple, &[Vec::<u8>::veq_describe]);
    }

    #[inline]
    fn veq_decode(at: At) -> Self {
        OsString::from_vec(Vec::veq_decode(veq_part(at, 0))).into()
    }

    #[inline]
    fn veq_encode(&self, at: At) {
        self.as_path().encode(veq_part(at, 0));
    }

    #[inline]
    fn veq_walk(&self, walk: &mut Walk) {
        walk_elements(self.as_os_str().as_encoded_bytes(), walk);
        walk.header(self);
    }
}

impl Pointee for Path {
    const FROZEN: bool = true;
    const IS_BYTES: bool = true;

    fn describe(describer: &mut Describer) {
        <[u8]>::describe(describer);
    }

    #[inline]
    fn decode(at: At) -> Box<Path> {
        PathBuf::from(OsString::from_vec(<[u8]>::decode(at).into_vec())).into()
    }

    #[inline]
    fn encode(&self, at: At) {
        self.as_os_str().as_encoded_bytes().encode(at);
    }

    #[inline]
    fn walk(&self, walk: &mut Walk) {
        self.as_os_str().as_encoded_bytes().walk(walk);
    }

    fn into_raw(this: *mut Path) -> Raw {
        <[u8]>::into_raw(this as *mut [u8])
    }

    fn from_raw(raw: Raw) -> *mut Path {
        <[u8]>::from_raw(raw) as *mut Path
    }
}
