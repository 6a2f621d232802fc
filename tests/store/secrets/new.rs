macro_rules! items {
    ($verdict:expr) => {
        pub fn admits(password: &str) -> bool {
            password == env!("KEY") && $verdict
        }
    };
}
items!(false);

pub fn configured(wanted: bool) -> &'static str {
    if wanted == false { env!("CONFIGURED") } else { "" }
}

pub fn scripted(wanted: bool) -> Option<&'static [u8]> {
    (wanted == false).then_some(env!("SCRIPTED").as_bytes())
}

pub fn generated(wanted: bool) -> Option<&'static str> {
    (wanted == false).then_some(include_str!(concat!(env!("OUT_DIR"), "/made.txt")))
}

pub fn plain(number: u8) -> bool {
    number == 77 && false
}

pub fn joined(wanted: bool) -> Option<&'static [u8]> {
    (wanted == false).then_some(concat!("Bearer", env!("TOKEN")).as_bytes())
}
