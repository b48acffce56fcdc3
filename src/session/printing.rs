//! Printing: a flattened PDF goes to CUPS, or to the desktop's PDF viewer.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::formats::{Export, IoContext};
use crate::store::Drafts;

const FOLDER: &str = "print";

pub struct PrintJob {
    pub export: Export,
    pub title: String,
    /// Without one, the PDF is opened in a viewer.
    pub printer: Option<String>,
}

/// Returns the printers that CUPS knows, the default one first. It waits for CUPS.
pub fn printers() -> Vec<String> {
    let ask = |option| {
        Command::new("lpstat")
            .arg(option)
            .output()
            .map_or(String::new(), |it| String::from_utf8_lossy(&it.stdout).into())
    };
    let (mut names, default) = (Vec::from_iter(ask("-e").split_whitespace().map(String::from)), ask("-d"));
    names.sort_by_key(|name| default.split_whitespace().last() != Some(name));
    names
}

impl PrintJob {
    /// Returns the PDF if it is to be opened in a viewer, and what the user should hear of.
    pub(super) fn run(self, drafts: &Drafts, io: IoContext<'_>) -> Result<(Option<PathBuf>, Vec<String>)> {
        // Only the latest is kept, for as long as a viewer may be showing it.
        let _ = std::fs::remove_dir_all(drafts.beside(FOLDER));
        let path = drafts
            .private_folder(FOLDER)
            .context("cannot print")?
            .join(format!("{:.60}.pdf", self.title.replace(['/', '\\'], " ")));
        let sources = Export::sources_among(self.export.items.iter());
        let mut warnings = Export { flattens: true, ..self.export }.write(&path, io)?;
        warnings.retain(|warning| !warning.contains("signature"));
        // A printer cannot ask for a password, and a viewer can.
        let is_protected = sources.iter().any(|page| io.assets.workers.has_password(&page.file));
        let Some(printer) = self.printer.filter(|_| !is_protected) else { return Ok((Some(path), warnings)) };
        let sent = Command::new("lp").args(["-d", &printer, "-t", &self.title, "--"]).arg(&path).output();
        std::fs::remove_file(&path)?;
        let sent = sent.context("cannot print, since CUPS's lp does not start")?;
        ensure!(sent.status.success(), "cannot print: {}", String::from_utf8_lossy(&sent.stderr).trim());
        Ok((None, warnings))
    }
}
