//! How many words are found in real handwriting.

use super::{rect, search, with_models};
use crate::formats::corpus;

#[test]
#[ignore = "needs the corpus in ../shared"]
fn most_model_labelled_words_of_real_handwriting_are_found() {
    let list = std::fs::read_to_string(corpus().join("../notes/words.tsv")).unwrap();
    let mut rows = Vec::from_iter(list.lines().skip(1).map(|row| Vec::from_iter(row.split('\t'))));
    rows.sort();
    let (mut found, mut false_hits, mut tries) = (0, 0, 0);
    for words in rows.chunk_by(|a, b| a[0] == b[0]) {
        let folder = with_models();
        folder.run(&["import", "board.quad", corpus().join(words[0][0]).to_str().unwrap()]);
        folder.run(&["recognise", "board.quad"]);
        let recognised =
            |word| search(&folder, "board.quad", word).into_iter().filter(|hit| hit["guess"].is_boolean());
        for row in words {
            let area = Vec::from_iter(row[2].split(',').map(|number| number.parse::<f64>().unwrap()));
            let is_inside = |[left, top, right, bottom]: [f64; 4]| {
                left < area[0] + area[2] && right > area[0] && top < area[1] + area[3] && bottom > area[1]
            };
            found += usize::from(recognised(row[1]).any(|hit| is_inside(rect(&hit))));
        }
        for absent in include_str!("../../../fixtures/absent-words.txt").split_whitespace() {
            (false_hits, tries) = (false_hits + usize::from(recognised(absent).next().is_some()), tries + 1);
        }
    }
    assert!(
        100 * found >= 85 * rows.len() && 100 * false_hits < 5 * tries,
        "{found} found, {false_hits} false"
    );
}
