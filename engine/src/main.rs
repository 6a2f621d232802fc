fn main() -> std::process::ExitCode {
    veq::main()
}
