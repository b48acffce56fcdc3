//! `quadrille serve` on loopback, until it is dropped.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use quadrille::share::Invitation;

pub struct Server {
    pub process: Child,
    pub invitations: [Invitation; 2],
}

impl Server {
    pub fn start(board: &Path) -> Result<Self> {
        let is_isolated = std::fs::read_to_string("/proc/net/route")?.lines().count() <= 1;
        ensure!(is_isolated, "run this through scripts/bench, which gives it a network namespace");
        let mut command = Command::new(env!("CARGO_BIN_EXE_quadrille"));
        command
            .args(["serve", "--json", "--listen", "127.0.0.1:0"])
            .arg(board)
            .env("HOME", board.with_file_name(""));
        let mut process = command.env_remove("XDG_DATA_HOME").stdout(Stdio::piped()).spawn()?;
        let line = BufReader::new(process.stdout.take().context("no output")?)
            .lines()
            .next()
            .context("no invitations")??;
        let both: std::collections::HashMap<String, String> = serde_json::from_str(&line)?;
        Ok(Self { process, invitations: [both["edit"].parse()?, both["view"].parse()?] })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
