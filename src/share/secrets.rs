//! What sharing keeps in the data folder, and never in a board: a host's key and secrets, and a guest's invitation.
//!
//! They belong to one file, and not to all copies of a board. Otherwise a copy that was made for other people, or a
//! restored version, would be merged with what the old guests have.

use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use iroh::SecretKey;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::invitation::{Invitation, Secret};
use crate::files::{Access, NewFile};
use crate::store::{Drafts, place_checksum};

const FOLDER: &str = "sharing";

const HOST: &str = "host.json";
const GUEST: &str = "guest.json";

/// Where the secrets of one board's file are kept.
pub struct Secrets<'a> {
    pub drafts: &'a Drafts,
    pub board: i64,
    pub file: &'a Path,
}

impl Secrets<'_> {
    /// Gives them to the file that has taken this one's place.
    pub fn move_to(&self, file: &Path) {
        let new = Secrets { file, ..*self };
        new.forget();
        let _ = std::fs::rename(self.path(HOST), new.path(HOST));
        Membership::forget(self);
    }

    pub fn forget(&self) {
        let _ = std::fs::remove_file(self.path(HOST));
        Membership::forget(self);
    }

    fn path(&self, role: &str) -> PathBuf {
        self.drafts.beside(FOLDER).join(format!(
            "{:016x}-{:08x}-{role}",
            self.board,
            place_checksum(self.file)
        ))
    }

    fn write(&self, role: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(role);
        let write = || -> Result<()> {
            self.drafts.private_folder(FOLDER)?;
            let mut new = NewFile::replacing(&path, Access::PRIVATE)?;
            new.file.write_all(&serde_json::to_vec(value)?)?;
            Ok(new.finish()?)
        };
        write().with_context(|| format!("{}: cannot keep the invitation there", path.display()))
    }
}

/// With these, a host that starts again has the same invitations.
#[derive(Clone, Serialize, Deserialize)]
pub struct HostKeys {
    pub(super) key: [u8; 32],
    /// The first is for editing, and the second for viewing.
    pub(super) secrets: [Secret; 2],
    pub(super) listen: Option<SocketAddr>,
}

impl HostKeys {
    pub(super) fn of(secrets: &Secrets<'_>) -> Result<Self> {
        let new = || Self { key: SecretKey::generate().to_bytes(), secrets: new_secrets(), listen: None };
        Ok(read(&secrets.path(HOST))?.unwrap_or_else(new))
    }

    pub(super) fn save(&self, secrets: &Secrets<'_>) -> Result<()> {
        secrets.write(HOST, self)
    }

    /// Makes the board's invitations worthless.
    pub fn revoke(secrets: &Secrets<'_>) -> Result<Self> {
        let keys = Self { secrets: new_secrets(), ..Self::of(secrets)? };
        keys.save(secrets).map(|()| keys)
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
    pub fn of(secrets: &Secrets<'_>) -> Option<Self> {
        read(&secrets.path(GUEST)).ok()?
    }

    pub(super) fn all(drafts: &Drafts) -> impl Iterator<Item = Self> {
        let paths = drafts.beside(FOLDER).read_dir().into_iter().flatten().flatten().map(|file| file.path());
        paths.filter(|path| crate::files::name(path).ends_with(GUEST)).filter_map(|path| read(&path).ok()?)
    }

    pub fn save(secrets: &Secrets<'_>, invitation: &Invitation) -> Result<()> {
        secrets
            .write(GUEST, &Self { invitation: invitation.clone(), copy: std::path::absolute(secrets.file)? })
    }

    pub fn forget(secrets: &Secrets<'_>) {
        let _ = std::fs::remove_file(secrets.path(GUEST));
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse =
        || -> Result<T> { serde_json::from_slice(&std::fs::read(path)?).ok().context("it is damaged") };
    let advice = || format!("{}: cannot read it; remove it to share with new invitations", path.display());
    path.exists().then(parse).transpose().with_context(advice)
}
