//! Messages, progress bars and password prompts.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::formats::Progress;
use crate::pdf::{PASSWORD_VARIABLE, password_in_environment};

const PROMPTS: u32 = 3;
/// Shorter work shows no bar.
const LONG: Duration = Duration::from_millis(200);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A stranger's text must not reach the terminal as control codes. They are spelled as JSON spells
/// them, so a line of JSON means the same afterwards.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |each: char| each.is_control() || matches!(each, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let escape =
        |each| -> String { if is_unsafe(each) { format!("\\u{:04x}", each as u32) } else { each.into() } };
    text.chars().map(escape).collect()
}

/// Prints one line on standard error.
pub fn tell(message: impl std::fmt::Display) {
    eprintln!("quadrille: {}", printable(&format!("{message:#}")));
}

/// Prints one line on standard output.
pub fn print(line: impl AsRef<str>) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", printable(line.as_ref()))
}

/// Ctrl+C then fails the work at its next step, so that it cleans up. A second one ends it at once.
pub fn cancel_on_interrupt() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    })?)
}

/// Draws only on a terminal, and leaves nothing behind.
pub struct Bar(ProgressBar);

impl Default for Bar {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4}")
            .expect("the template is valid");
        Self(ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Bar {
    /// It is for work that cannot be cancelled. At 1, the bar goes.
    pub fn show_share(&self, what: &str, share: f32) {
        if share == 0.0 {
            self.begin(what, 100);
        }
        let _ = self.advance(((100.0 * share) as u64).saturating_sub(self.0.position()));
        if share >= 1.0 {
            self.0.finish_and_clear();
        }
    }
}

impl Progress for Bar {
    fn begin(&self, what: &str, total: u64) {
        self.0.reset();
        self.0.set_length(total);
        self.0.set_message(printable(what));
    }

    fn advance(&self, steps: u64) -> Result<()> {
        if self.0.is_hidden() && self.0.elapsed() > LONG {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.inc(steps);
        ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{name} {}; set {PASSWORD_VARIABLE} to it, or run this in a terminal to be asked", if *tried { "has another password" } else { "needs a password" })]
pub struct NoPassword {
    name: String,
    tried: bool,
}

/// Offers the environment's password, once.
pub fn password_from_environment(name: &str, wrong: u32) -> Result<String> {
    let given = if wrong == 0 { password_in_environment() } else { None };
    Ok(given.ok_or_else(|| NoPassword { name: name.into(), tried: wrong > 0 })?)
}

pub fn ask_password(name: &str, wrong: u32) -> Result<String> {
    password_from_environment(name, wrong).or_else(|none| {
        if !std::io::stdin().is_terminal() {
            return Err(none);
        }
        ensure!(wrong < PROMPTS, "the password is wrong");
        let again = if wrong > 0 { "That is not it. " } else { "" };
        Ok(rpassword::prompt_password(format!("{again}Password for {}: ", printable(name)))?)
    })
}

/// Passing `ulimit -f` would end the program at once. With this, the write fails as on a full disk.
pub fn report_a_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(AtomicBool::new(false)),
    );
}
