//! How far the text of PDFs agrees with pdftotext's. Give a folder of PDFs, or have the corpus in `../shared`.

#[path = "support/page_texts.rs"]
mod page_texts;
#[path = "support/sessions.rs"]
#[expect(dead_code, reason = "no window is needed here")]
mod sessions;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use quadrille::formats::Source;
use quadrille::store::BoardFile;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Words and then pairs: how many pdftotext has, and how many of those we have too.
type Counts = [[usize; 2]; 2];

/// By Unicode's rules, under which each Chinese character is a word.
fn words(text: &str) -> Vec<String> {
    let is_direction_mark = |character: char| ('\u{202a}'..='\u{202e}').contains(&character);
    let text: String = text.replace(is_direction_mark, "").nfkc().collect();
    text.unicode_words().map(String::from).collect()
}

/// Of the runs of `length` words in `theirs`, with each of ours standing for only one.
fn shared(theirs: &[String], ours: &[String], length: usize) -> [usize; 2] {
    let mut left = HashMap::<_, usize>::new();
    ours.windows(length).for_each(|run| *left.entry(run).or_default() += 1);
    let mut is_ours = |run| left.get_mut(run).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    [theirs.windows(length).count(), theirs.windows(length).filter(|&run| is_ours(run)).count()]
}

fn add(sum: &mut Counts, more: Counts) {
    sum.as_flattened_mut().iter_mut().zip(more.as_flattened()).for_each(|(sum, more)| *sum += more);
}

fn compare(pdf: &Path) -> Result<Counts> {
    let folder = tempfile::tempdir()?;
    let board = BoardFile::create(&folder.path().join("board.quad"))?;
    sessions::import(&board, Source::File(pdf.into()))?;
    let theirs = Command::new("pdftotext").arg("-cropbox").arg(pdf).arg("-").output()?.stdout;
    let mut counts = Counts::default();
    for (theirs, ours) in
        String::from_utf8_lossy(&theirs).split('\u{c}').zip(page_texts::page_texts(&board.path())?)
    {
        let (theirs, ours) = (words(theirs), words(&ours));
        add(&mut counts, [1, 2].map(|length| shared(&theirs, &ours, length)));
    }
    Ok(counts)
}

fn print_row(name: &str, counts: Counts) {
    let [words, pairs] = counts.map(|[all, shared]| 100.0 * shared as f64 / all as f64);
    println!("| {name} | {} | {words:.1}% | {pairs:.1}% |", counts[0][0]);
}

fn main() -> Result<()> {
    let folder =
        std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or("../shared/corpus/pdf".into());
    let Ok(entries) = std::fs::read_dir(&folder) else {
        println!("Skipped: there is no folder {folder}");
        return Ok(());
    };
    let mut pdfs = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    pdfs.sort();
    println!("| PDF | Words by pdftotext | Words that agree | Pairs that agree |\n|---|---|---|---|");
    let mut total = Counts::default();
    for pdf in pdfs {
        let name = pdf.file_name().unwrap_or_default().to_string_lossy();
        match compare(&pdf) {
            Ok([[0, _], _]) => {}
            Ok(counts) => {
                print_row(&name, counts);
                add(&mut total, counts);
            }
            Err(error) => eprintln!("{name} is left out: {error:#}"),
        }
    }
    print_row("All", total);
    Ok(())
}
