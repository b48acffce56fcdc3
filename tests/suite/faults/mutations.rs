//! Seeded mutations of the fixtures, and what the fuzzers have found.

#[path = "../../../fuzz/src/lib.rs"]
mod trial;

use std::panic::catch_unwind;

use fastrand::Rng;

use super::{EXCALIDRAW, RNOTE, XOURNAL, altered, connect, rounds};
use crate::store::EVERY_KIND;

fn scramble(bytes: &mut Vec<u8>, random: &mut Rng) {
    let start = random.usize(..bytes.len());
    let stretch = start..bytes.len().min(start + random.usize(1..12));
    match random.u8(..6) {
        0 => drop(bytes.drain(stretch)),
        1 => drop(bytes.splice(start..start, bytes[stretch].to_vec())),
        2 => bytes[stretch].fill(0xff),
        _ => bytes[start] = random.u8(..),
    }
}

/// Mostly swaps numbers, since text that no longer parses reaches little of our own code.
fn mutated(text: &str, random: &mut Rng) -> Vec<u8> {
    const NUMBERS: &str = "0 -1 1e-320 1e-7 999999999 -1e9 4294967296 1e39 1e308 -1e308 1e999 NaN inf null";
    let (mut bytes, numbers) = (text.as_bytes().to_vec(), NUMBERS.split(' ').collect::<Vec<_>>());
    for _ in 0..random.u8(1..3) {
        let starts =
            (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && b" :,[\"".contains(&bytes[at - 1]));
        let start = random.choice(starts.collect::<Vec<_>>()).unwrap();
        let length = bytes[start..].iter().take_while(|byte| b"0123456789.e-".contains(byte)).count();
        bytes.splice(start..start + length, random.choice(&numbers).unwrap().bytes());
    }
    if random.u8(..4) == 0 {
        scramble(&mut bytes, random);
    }
    bytes
}

#[test]
fn no_mutated_file_panics_or_brings_in_a_number_that_is_not_finite() {
    // Without PDFs, which others parse, and without most of the strokes, which are alike.
    let is_wanted = |line: &&str| !["page_size", "page.pdf", ",0.3]]"].iter().any(|word| line.contains(word));
    let lines = EVERY_KIND.lines().filter(is_wanted).collect::<Vec<_>>().join("\n");
    for (kind, text) in [("jsonl", &*lines), ("xopp", XOURNAL), ("rnote", RNOTE), ("excalidraw", EXCALIDRAW)]
    {
        trial::import(kind, text.as_bytes()).unwrap();
        let (total, mut accepted) = (rounds("QUADRILLE_MUTATIONS", 200), 0);
        for seed in 0..total {
            let bytes = mutated(text, &mut Rng::with_seed(seed));
            let outcome = catch_unwind(|| trial::import(kind, &bytes).is_ok());
            accepted += u64::from(outcome.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&bytes))));
        }
        // Only a file that is accepted has its numbers checked.
        assert!(accepted > total / 10 && accepted < total, "{kind}: {accepted} of {total} were accepted");
    }
}

#[test]
fn no_mutated_chunk_panics_even_with_a_right_checksum() {
    let query = "SELECT data FROM chunk_data JOIN chunks USING (id) WHERE count > 1";
    let data: Vec<u8> = connect(&altered("")).query_row(query, [], |row| row.get(0)).unwrap();
    for seed in 0..rounds("QUADRILLE_MUTATIONS", 200) {
        let mut bytes = data[..data.len() - 4].to_vec();
        scramble(&mut bytes, &mut Rng::with_seed(seed));
        assert!(catch_unwind(|| trial::read_chunk(&bytes)).is_ok(), "seed {seed}");
    }
}

#[test]
fn no_mutated_message_from_a_peer_panics_or_harms_the_board() {
    let messages = trial::messages();
    assert!(messages.len() > 40);
    for seed in 0..rounds("QUADRILLE_MUTATIONS", 200) {
        let mut random = Rng::with_seed(seed);
        let mut bytes = random.choice(&messages).unwrap().clone();
        // A changed digit mostly leaves a record that still parses.
        match random.choice(Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()))) {
            Some(at) if random.bool() => bytes[at] = *random.choice(b"0123456789e-").unwrap(),
            _ => scramble(&mut bytes, &mut random),
        }
        assert!(catch_unwind(|| trial::receive(&bytes)).is_ok(), "seed {seed}");
    }
}
