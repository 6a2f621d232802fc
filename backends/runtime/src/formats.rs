//! Stands in for `fmt` methods, whose `Formatter` cannot be built: formats a value in a few ways.

#![allow(non_snake_case, reason = "each function has the name of its trait")]

use std::fmt::{self, Write};

type Formatted = Result<[String; 4], fmt::Error>;

macro_rules! formats {
    ($($name:ident)*) => {$(
        pub fn $name<T: fmt::$name + ?Sized>(value: &T) -> Formatted {
            in_each_way(&fmt::from_fn(|formatter| fmt::$name::fmt(value, formatter)))
        }
    )*};
}

formats!(Display Debug Binary Octal LowerHex UpperHex LowerExp UpperExp);

fn in_each_way(value: &dyn fmt::Display) -> Formatted {
    let mut texts = [const { String::new() }; 4];
    write!(texts[0], "{value}")?;
    write!(texts[1], "{value:#}")?;
    write!(texts[2], "{value:*>12.3}")?;
    write!(texts[3], "{value:+08}")?;
    Ok(texts)
}
