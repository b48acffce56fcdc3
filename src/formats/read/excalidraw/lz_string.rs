//! Unpacking the LZ-String format. The crates for it have no limit, and a small file can fill any memory.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const MOST_CHARACTERS: usize = 500_000_000;
/// The codes below this one stand for a new character of 8 or 16 bits, and for the end.
const FIRST_ENTRY: usize = 3;

pub(super) fn decompress(base64: &str) -> Result<String> {
    let values = base64.bytes().filter_map(|digit| memchr::memchr(digit, DIGITS));
    let mut bits = values.flat_map(|value| (0..6).rev().map(move |bit| value >> bit & 1));
    let mut read = |count: u32| {
        (0..count).map(|bit| Some(bits.next()? << bit)).sum::<Option<usize>>().context("it is cut off")
    };
    // Each entry of the dictionary is a stretch of the text so far.
    let (mut text, mut entries, mut previous) =
        (Vec::<u16>::new(), Vec::<Range<usize>>::new(), None::<usize>);
    loop {
        let (start, codes) = (text.len(), FIRST_ENTRY + entries.len());
        match read(codes.ilog2() + 1)? {
            wide @ (0 | 1) => {
                text.push(read(8 << wide)? as u16);
                entries.push(start..start + 1);
            }
            2 => return Ok(String::from_utf16_lossy(&text)),
            code => match (entries.get(code - FIRST_ENTRY), previous) {
                (Some(entry), _) => text.extend_from_within(entry.clone()),
                // This is the entry that is about to be made.
                (None, Some(previous)) if code == codes => {
                    text.extend_from_within(previous..start);
                    text.push(text[previous]);
                }
                _ => bail!("it is not LZ-String"),
            },
        }
        ensure!(text.len() <= MOST_CHARACTERS, "it unpacks to more than the limit of 500 million characters");
        entries.extend(previous.replace(start).map(|previous| previous..start + 1));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_unpacks_what_another_implementation_packs() {
        let mut random = fastrand::Rng::with_seed(7);
        for length in 0..400 {
            let text: String =
                (0..length).filter_map(|_| random.choice(['a', 'a', 'b', 'é', '図', '😀'])).collect();
            assert_eq!(super::decompress(&lz_str::compress_to_base64(&*text)).unwrap(), text);
        }
    }
}
