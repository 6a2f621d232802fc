//! Codecs for std's errors, times, paths and addresses, each by way of plainer data.

use crate::codec::{Codec, Pointee, Raw};
use crate::describe::{Describer, Obstacle, Style};
use crate::hooks::{At, veq_part};
use crate::probe::never_built;
use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A type that travels as `$plain`. Without `$decode` it can only be observed.
macro_rules! by_way_of {
    ($own:ty, $name:literal, $plain:ty, $encode:expr $(, $decode:expr)?) => {
        impl Codec for $own {
            const VEQ_FROZEN: bool = true;

            fn veq_describe(describer: &mut Describer) {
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
by_message!(
    Box<dyn Error + '_>,
    Box<dyn Error + Send + Sync + '_>,
    &(dyn Error + '_)
);

by_way_of!(
    std::string::FromUtf8Error,
    "FromUtf8Error",
    Vec<u8>,
    |error: &Self| error.as_bytes().to_vec()
);
by_way_of!(
    std::io::Error,
    "io::Error",
    (String, Option<i32>, Option<String>),
    |error: &Self| {
        (
            format!("{:?}", error.kind()),
            error.raw_os_error(),
            error.get_ref().map(ToString::to_string),
        )
    }
);
by_way_of!(
    Ipv4Addr,
    "Ipv4Addr::from",
    [u8; 4],
    Self::octets,
    Self::from
);
by_way_of!(
    Ipv6Addr,
    "Ipv6Addr::from",
    [u16; 8],
    Self::segments,
    Self::from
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
by_way_of!(
    PathBuf,
    "PathBuf::from",
    Box<Path>,
    |path: &Self| path.as_path().into(),
    Self::from
);

impl Pointee for Path {
    const FROZEN: bool = true;

    fn describe(describer: &mut Describer) {
        <[u8]>::describe(describer);
    }

    #[inline]
    fn decode(at: At) -> Box<Path> {
        PathBuf::from(
            <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(Vec::veq_decode(at)),
        )
        .into()
    }

    #[inline]
    fn encode(&self, at: At) {
        self.as_os_str().as_encoded_bytes().encode(at);
    }

    fn into_raw(this: *mut Path) -> Raw {
        <[u8]>::into_raw(this as *mut [u8])
    }

    fn from_raw(raw: Raw) -> *mut Path {
        <[u8]>::from_raw(raw) as *mut Path
    }
}
