//! Reading order for Arabic and Hebrew. PDFium turns each word round, but mostly leaves the words
//! of a line in the order in which they are drawn, from the left.

use crate::document::Letter;

fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

pub(super) fn put_in_reading_order(line: &mut [Letter]) {
    let has_own_script = |letters: &[Letter]| letters.iter().any(|letter| is_right_to_left(letter.character));
    if !has_own_script(line) {
        return;
    }
    // Turning a word round also turns the two letters of the lam-alef ligature, which share a box.
    for ligature in line.chunk_by_mut(|a, b| a.bounds == b.bounds) {
        if let [Letter { character: 'آ' | 'أ' | 'إ' | 'ا', .. }, Letter { character: 'ل', .. }] = ligature
        {
            ligature.reverse();
        }
    }
    let mut words: Vec<_> = line
        .chunk_by(|a, b| a.character.is_whitespace() == b.character.is_whitespace())
        .map(<[_]>::to_vec)
        .collect();
    let places: Vec<_> =
        words.iter().filter(|word| has_own_script(word)).map(|word| word[0].bounds.min.x).collect();
    if 2 * places.windows(2).filter(|pair| pair[0] < pair[1]).count() < places.len() {
        return;
    }
    // Punctuation has stayed on the side where it is drawn.
    let is_own_letter =
        |letter: &Letter| letter.character.is_alphabetic() && is_right_to_left(letter.character);
    for word in &mut words {
        *word = word.chunk_by(|a, b| is_own_letter(a) == is_own_letter(b)).rev().flatten().copied().collect();
    }
    // Runs of words in the other direction stay as they are within themselves.
    let is_latin = |word: &Vec<Letter>| {
        !has_own_script(word) && word.iter().any(|letter| letter.character.is_alphabetic())
    };
    let is_mostly_own = 2 * places.len() > words.iter().filter(|word| is_latin(word)).count() + places.len();
    for run in words.split_mut(|word| if is_mostly_own { has_own_script(word) } else { is_latin(word) }) {
        let is_blank = |word: &&Vec<Letter>| word[0].character.is_whitespace();
        let (start, end) = (
            run.iter().take_while(is_blank).count(),
            run.len() - run.iter().rev().take_while(is_blank).count(),
        );
        run[start.min(end)..end].reverse();
    }
    if is_mostly_own {
        words.reverse();
    }
    line.copy_from_slice(&words.concat());
}
