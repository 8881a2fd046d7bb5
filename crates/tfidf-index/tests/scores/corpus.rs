//! Seeded random texts, shaped to reach every encoding: columns of every width with escapes, lists
//! of one block and of many, clusters, duplicates and empty documents.

use fastrand::Rng;

fn word(rng: &mut Rng, vocabulary: f64) -> String {
    format!("w{}", vocabulary.powf(rng.f64()) as u32)
}

pub fn texts(rng: &mut Rng, documents: usize) -> Vec<String> {
    let longest = [4, 12, 40, 400][rng.usize(..if documents <= 3000 { 4 } else { 3 })];
    let mut texts: Vec<String> = Vec::new();
    for position in 0..documents {
        let mut words = Vec::new();
        for _ in 0..rng.usize(..=longest) {
            let repeats = if rng.u8(..) < 2 { rng.usize(2..400) } else { 1 };
            words.extend(vec![word(rng, 5000.0); repeats]);
        }
        if rng.u8(..4) == 0 {
            words.push(format!("topic{}", position / 1500));
        }
        let duplicate = texts.last().filter(|_| rng.u8(..) < 10).cloned();
        texts.push(duplicate.unwrap_or_else(|| words.join(" ")));
    }
    texts
}

pub fn query(rng: &mut Rng) -> String {
    let length = [1, 2, 2, 3, 4, 7, 40, 700][rng.usize(..8)];
    let vocabulary = [8.0, 200.0, 8000.0][rng.usize(..3)];
    let mut words: Vec<_> = (0..length).map(|_| word(rng, vocabulary)).collect();
    if rng.u8(..4) == 0 {
        words.push(format!("topic{}", rng.usize(..30)));
    }
    words.join(" ")
}
