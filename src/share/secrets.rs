//! What sharing keeps in the data folder, and never in a board: a host's key and secrets, and a guest's invitation.

use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use iroh::SecretKey;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::invitation::{Invitation, Secret};
use crate::files::{Access, NewFile};
use crate::store::Drafts;

const FOLDER: &str = "sharing";

/// With these, a host that starts again has the same invitations.
#[derive(Clone, Serialize, Deserialize)]
pub struct HostKeys {
    pub(super) key: [u8; 32],
    /// The first is for editing, and the second for viewing.
    pub(super) secrets: [Secret; 2],
    pub(super) listen: Option<SocketAddr>,
}

impl HostKeys {
    pub(super) fn of(drafts: &Drafts, board: i64) -> Result<Self> {
        let new = || Self { key: SecretKey::generate().to_bytes(), secrets: new_secrets(), listen: None };
        Ok(read(drafts, board, "host")?.unwrap_or_else(new))
    }

    pub(super) fn save(&self, drafts: &Drafts, board: i64) -> Result<()> {
        write(drafts, board, "host", self)
    }

    /// Makes the board's invitations worthless.
    pub fn revoke(drafts: &Drafts, board: i64) -> Result<Self> {
        let keys = Self { secrets: new_secrets(), ..Self::of(drafts, board)? };
        keys.save(drafts, board).map(|()| keys)
    }
}

fn new_secrets() -> [Secret; 2] {
    let random = SecretKey::generate().to_bytes();
    std::array::from_fn(|half| random.as_chunks().0[half])
}

/// A board that this user has joined.
#[derive(Serialize, Deserialize)]
pub struct Membership {
    #[serde(with = "serde_with::As::<serde_with::DisplayFromStr>")]
    pub invitation: Invitation,
    pub copy: PathBuf,
}

impl Membership {
    pub fn of(drafts: &Drafts, board: i64) -> Option<Self> {
        read(drafts, board, "guest").ok()?
    }

    pub fn save(drafts: &Drafts, invitation: &Invitation, copy: &Path) -> Result<()> {
        let membership = Self { invitation: invitation.clone(), copy: std::path::absolute(copy)? };
        write(drafts, invitation.board, "guest", &membership)
    }

    pub fn forget(drafts: &Drafts, board: i64) {
        let _ = std::fs::remove_file(path(drafts, board, "guest"));
    }
}

fn path(drafts: &Drafts, board: i64, role: &str) -> PathBuf {
    drafts.beside(FOLDER).join(format!("{board:016x}-{role}.json"))
}

fn read<T: DeserializeOwned>(drafts: &Drafts, board: i64, role: &str) -> Result<Option<T>> {
    let path = path(drafts, board, role);
    let parse =
        || -> Result<T> { serde_json::from_slice(&std::fs::read(&path)?).ok().context("it is damaged") };
    let advice = || format!("{}: cannot read it; remove it to share with new invitations", path.display());
    path.exists().then(parse).transpose().with_context(advice)
}

fn write(drafts: &Drafts, board: i64, role: &str, value: &impl Serialize) -> Result<()> {
    let path = path(drafts, board, role);
    let write = || -> Result<()> {
        drafts.private_folder(FOLDER)?;
        let mut new = NewFile::replacing(&path, Access::PRIVATE)?;
        new.file.write_all(&serde_json::to_vec(value)?)?;
        Ok(new.finish()?)
    };
    write().with_context(|| format!("{}: cannot keep the invitation there", path.display()))
}
