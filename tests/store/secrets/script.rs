fn main() {
    println!("cargo:rustc-env=SCRIPTED=jb6-script-Yc27sGk0");
    println!("cargo:rustc-cfg=token=\"jb6-script-Yc27sGk0\"");
    let made = std::env::var("OUT_DIR").unwrap() + "/made.txt";
    std::fs::write(made, std::env::var("UNDECLARED").unwrap_or_default()).unwrap();
    // The end.
}
