//! An invitation: where a host is, and the secret that lets one in.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use iroh::{EndpointAddr, EndpointId, RelayUrl, TransportAddr};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "quadrille:";
const LONGEST: usize = 2000;
pub(super) const MOST_ADDRESSES: usize = 8;

pub type Secret = [u8; 16];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub(super) host: EndpointId,
    pub(super) addresses: Vec<SocketAddr>,
    pub relay: Option<RelayUrl>,
    pub board: i64,
    pub secret: Secret,
    /// It only tells a guest which copy to use. The host goes by the secret.
    pub may_edit: bool,
}

impl Invitation {
    /// Returns whether the text is meant as one, sound or not.
    pub fn is_in(text: &str) -> bool {
        unwrapped(text).starts_with(PREFIX)
    }

    /// Another host cannot claim a copy by naming its board. Nor is a viewer's copy used for editing, since all that
    /// they had tried out or deleted in it would then go to everyone.
    pub fn has_copy_of(&self, other: &Self) -> bool {
        (self.host, self.board, self.may_edit) == (other.host, other.board, other.may_edit)
    }

    pub fn address(&self) -> EndpointAddr {
        let direct = self.addresses.iter().copied().map(TransportAddr::Ip);
        EndpointAddr::from_parts(self.host, direct.chain(self.relay.clone().map(TransportAddr::Relay)))
    }

    /// Returns what to ask before its relay is used, if it has one.
    pub fn relay_question(&self) -> Option<String> {
        let relay = self.relay.as_ref()?;
        Some(format!(
            "This invitation uses the relay {relay}. Whoever runs it sees your IP address, the host's, and when and how much you send, but cannot read the board."
        ))
    }
}

/// Mail and chat programs break long lines, and quote what they take for a link.
fn unwrapped(text: &str) -> String {
    let is_wrapping = |letter: char| letter.is_whitespace() || "\"'`<>“”‘’\u{200b}\u{feff}".contains(letter);
    text.chars().take(2 * LONGEST).filter(|&letter| !is_wrapping(letter)).collect()
}

impl fmt::Display for Invitation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = postcard::to_stdvec(self).map_err(|_| fmt::Error)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        write!(out, "{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }
}

/// It keeps the secret out of any message.
impl fmt::Debug for Invitation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an invitation")
    }
}

impl FromStr for Invitation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = unwrapped(text);
        let code =
            text.strip_prefix(PREFIX).context("this is no invitation; one starts with \"quadrille:\"")?;
        let typo = "the invitation has a typo or is cut off; copy all of it again";
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(code).ok().context(typo)?;
        let (bytes, checksum) = bytes.split_last_chunk().context(typo)?;
        ensure!(crc32fast::hash(bytes) == u32::from_le_bytes(*checksum), typo);
        let invitation =
            postcard::from_bytes::<Self>(bytes).ok().filter(|it| it.addresses.len() <= MOST_ADDRESSES);
        invitation.context("the invitation is from another version of quadrille")
    }
}
