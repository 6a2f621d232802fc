//! What the allow-lists let through.

use veq_ir::{Effects, closure};

use crate::{VARIANTS, batch, compile, program};

/// Name, effects, and the body of `fn f(s: &str, x: f64)`.
const CASES: &[(&str, &str, &str)] = &[
    (
        "text",
        "",
        "format!(\"{x:e} {:?}\", s.to_uppercase().parse::<f32>()).into_bytes().sort()",
    ),
    (
        "maths",
        "",
        "black_box(x.sin() + x.cbrt() + x.tan() + x.powf(x) % x.hypot(x) + x.ln_1p())",
    ),
    (
        "trees",
        "",
        "s.chars().collect::<BTreeSet<_>>().into_iter().collect::<VecDeque<_>>()",
    ),
    (
        "counted",
        "",
        "(std::rc::Rc::new(x).clone(), Arc::new(x).clone())",
    ),
    (
        "locks",
        "",
        "(Mutex::new(1).lock().is_ok(), RwLock::new(1).write().is_ok(), OnceLock::new().set(1))",
    ),
    ("caught", "", "std::panic::catch_unwind(|| s.len() - 1)"),
    (
        "io_error",
        "",
        "(Error::other(s).kind(), Error::from(ErrorKind::NotFound).to_string())",
    ),
    (
        "io_memory",
        "",
        "(write!(Vec::new(), \"{s}\"), Cursor::new(s).read_to_end(&mut vec![]), s.as_bytes().lines().count(), s.as_bytes().read_exact(&mut [0]))",
    ),
    (
        "boxed_error",
        "",
        "Box::<dyn std::error::Error>::from(s).to_string()",
    ),
    (
        "paths",
        "",
        "(Path::new(s).join(s).with_extension(s).components().count(), Path::new(s).parent() == None, Path::new(s).display().to_string(), Path::new(s).is_absolute())",
    ),
    ("c_string", "", "std::ffi::CString::new(s)"),
    ("duration", "", "std::time::Duration::from_secs_f64(x) * 2"),
    (
        "hasher",
        "",
        "std::hash::Hash::hash(s, &mut std::hash::DefaultHasher::new())",
    ),
    ("constant", "", "static T: [u8; 2] = [1, 2]; T[s.len()]"),
    ("hash_map", "seeds", "HashMap::new().insert(s, x)"),
    ("print", "prints", "println!(\"{s}\")"),
    ("eprint", "prints", "dbg!(s)"),
    (
        "handles",
        "prints",
        "(writeln!(stdout().lock(), \"{s}\"), BufWriter::new(stderr()).write_all(b\"a\"))",
    ),
    ("exit", "exits", "std::process::exit(1)"),
    ("abort", "exits", "std::process::abort()"),
    (
        "counter",
        "statics",
        "static N: atomic::AtomicU8 = atomic::AtomicU8::new(0); N.swap(1, atomic::Ordering::SeqCst)",
    ),
    (
        "local",
        "statics",
        "thread_local!(static N: std::cell::Cell<u8> = 0.into()); N.set(1)",
    ),
    (
        "local_drop",
        // std prints and aborts if the destructor panics.
        "prints exits statics",
        "thread_local!(static N: std::cell::RefCell<String> = Default::default()); N.take()",
    ),
    (
        "in_impl",
        "statics",
        "struct M; impl From<M> for u8 { fn from(_: M) -> u8 { static mut N: u8 = 0; unsafe { N } } } u8::from(M)",
    ),
    ("remove", "outside", "std::fs::remove_dir_all(s)"),
    ("read", "outside", "std::fs::read(s)"),
    ("exists", "outside", "Path::new(s).exists()"),
    ("is_dir", "outside", "Path::new(s).is_dir()"),
    ("absolute", "outside", "std::path::absolute(s)"),
    (
        "close",
        "outside",
        "drop(unsafe { <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(9) })",
    ),
    (
        "process",
        "outside",
        "std::process::Command::new(s).status()",
    ),
    ("process_id", "outside", "std::process::id()"),
    ("network", "outside", "std::net::TcpStream::connect(s)"),
    ("environment", "outside", "std::env::var(s)"),
    ("clock", "outside", "std::time::Instant::now()"),
    ("sleep", "outside", "std::thread::sleep(Default::default())"),
    ("thread", "outside", "std::thread::spawn(|| ())"),
    ("input", "outside", "stdin().read_line(&mut String::new())"),
    ("errno", "outside", "Error::last_os_error()"),
    ("hook", "outside", "std::panic::set_hook(Box::new(|_| ()))"),
    (
        "foreign",
        "outside",
        "extern \"C\" { fn unlink(p: *const u8); } unsafe { unlink(s.as_ptr()) }",
    ),
    ("assembly", "outside", "unsafe { std::arch::asm!(\"nop\") }"),
    (
        "address_taken",
        "outside",
        "black_box(std::env::temp_dir as fn() -> _)",
    ),
    (
        "vtable",
        "outside",
        "black_box(&std::env::temp_dir as &dyn Fn() -> _)",
    ),
];

fn describe(effects: &Effects) -> String {
    if !effects.outside.is_empty() {
        return "outside".into();
    }
    let statics = !effects.mutable_statics.is_empty();
    let all = [
        (effects.prints, "prints"),
        (effects.exits, "exits"),
        (effects.hash_seeds, "seeds"),
        (statics, "statics"),
    ];
    all.iter()
        .filter(|effect| effect.0)
        .map(|effect| effect.1)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn calls_are_judged() {
    let uses = "use std::{collections::*, hint::black_box, io::*, path::Path, sync::*};";
    let code = |body| format!("{uses} pub fn f(s: &str, x: f64) {{ let _ = {{ {body} }}; }}");
    let source = batch(CASES.iter().map(|&(name, _, body)| (name, code(body))));
    for arguments in VARIANTS {
        let program = program(&compile(&source, arguments));
        let effects = |name| {
            closure(&program, &[&format!("case_{name}")])
                .unwrap()
                .effects
        };
        let wrong: Vec<_> = (CASES
            .iter()
            .map(|&(name, expected, _)| (name, expected, effects(name))))
        .filter(|(_, expected, effects)| describe(effects) != *expected)
        .collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
        assert_eq!(effects("foreign").outside, ["unlink"]);
        assert!(effects("counter").mutable_statics[0].starts_with("side::counter::"));
    }
}

#[test]
fn what_runs_at_load_time_counts() {
    let effects = |item: &str| {
        let program = program(&compile(
            &format!("{item} #[no_mangle] pub fn case_f() {{}}"),
            &[],
        ));
        closure(&program, &["case_f"]).unwrap().effects
    };
    assert_eq!(
        effects("std::arch::global_asm!(\"nop\");").outside,
        ["module assembly"]
    );
    let constructor = "extern \"C\" fn g() { println!() }
        #[used] #[link_section = \".init_array\"] static I: extern \"C\" fn() = g;";
    assert_eq!(describe(&effects(constructor)), "prints");
}
