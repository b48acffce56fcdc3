fn main() -> std::process::ExitCode {
    quadrille::cli::main()
}
