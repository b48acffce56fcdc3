//! Fetching the publisher's models. It happens only when the user has said yes.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::files::{Access, NewFile};

const PATIENCE: Duration = Duration::from_secs(30);
pub const OFFER: &str = "Searching these needs two models, PP-OCRv6 small by PaddlePaddle: 31 MB, under the Apache 2.0 licence. They run on this computer, and nothing of your boards is sent anywhere.";

pub struct RemoteFile<'a> {
    pub repository: &'a str,
    pub revision: &'a str,
    pub name: &'a str,
    pub length: u64,
    pub sha256: &'a str,
}

const READER: RemoteFile<'_> = RemoteFile {
    repository: "PP-OCRv6_small_rec_onnx",
    revision: "b8f84f0b80c529de40b4fbb3544b84fa7233a513",
    name: "inference.onnx",
    length: 21_159_378,
    sha256: "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
};

pub const MODELS: [RemoteFile<'_>; 3] = [
    RemoteFile {
        repository: "PP-OCRv6_small_det_onnx",
        revision: "28fe5895c24fd108c19eb3e8479f4ab385fbfc62",
        name: "inference.onnx",
        length: 9_880_512,
        sha256: "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e",
    },
    READER,
    RemoteFile {
        name: "inference.yml",
        length: 150_579,
        sha256: "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
        ..READER
    },
];

/// Returns Hugging Face's address, or the mirror that its own tools would use.
pub fn hub() -> String {
    std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into())
}

/// Puts each file in `folder`, whole or not at all. `progress` hears of the share that is done, and may cancel.
pub fn download(
    hub: &str,
    files: &[RemoteFile<'_>],
    folder: &Path,
    progress: impl Fn(f32) -> Result<()>,
) -> Result<()> {
    // The HTTP client has no ciphers of its own, and takes those that sharing uses.
    let _ = std::sync::Arc::unwrap_or_clone(iroh::tls::default_provider()).install_default();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (total, mut done) = (files.iter().map(|file| file.length).sum::<u64>(), 0);
    for &RemoteFile { repository, revision, name, length, sha256 } in files {
        let address =
            format!("{}/PaddlePaddle/{repository}/resolve/{revision}/{name}", hub.trim_end_matches('/'));
        let fetch = async {
            let client =
                reqwest::Client::builder().connect_timeout(PATIENCE).read_timeout(PATIENCE).build()?;
            let mut response = client.get(&address).send().await?;
            ensure!(response.status().is_success(), "the server answers {}", response.status());
            let mut bytes = Vec::new();
            while bytes.len() as u64 <= length
                && let Some(piece) = response.chunk().await?
            {
                bytes.extend_from_slice(&piece);
                progress((done + bytes.len() as u64) as f32 / total as f32)?;
            }
            let hash = hex::encode(Sha256::digest(&bytes));
            ensure!(hash == sha256, "what arrived is cut off, or is not the publisher's file");
            std::fs::create_dir_all(folder.join(repository))?;
            let mut file = NewFile::replacing(&folder.join(repository).join(name), Access::PRIVATE)?;
            file.file.write_all(&bytes)?;
            anyhow::Ok(file.finish()?)
        };
        let outcome = runtime.block_on(fetch).map_err(|error| anyhow::anyhow!("{}", error.root_cause()));
        outcome.with_context(|| format!("Cannot download {repository} from {hub}"))?;
        done += length;
    }
    Ok(())
}
