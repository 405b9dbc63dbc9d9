fn main() -> std::process::ExitCode {
    facade_cli::main()
}
