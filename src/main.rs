fn main() -> std::process::ExitCode {
    abi_check::run_cli()
}
