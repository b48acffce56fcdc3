//! Writes the messages that the `peer` fuzzer starts from into a folder.

fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).expect("name a folder"));
    let mut messages = quadrille_fuzz::messages().into_iter().enumerate();
    messages
        .try_for_each(|(number, message)| std::fs::write(folder.join(format!("message{number}")), message))
}
