//! The program that Windows starts from the menu or a double click. It opens no console, and so is of
//! no use in one.
#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    quadrille::cli::main_without_terminal()
}
