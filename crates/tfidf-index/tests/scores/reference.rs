//! The formulas of `docs/scoring.md` in `f64`, as naively as they can be written.
//! It shares no code with the engine, and splits text at spaces.

use std::collections::{BTreeMap, HashMap};

pub type Vector<'a> = BTreeMap<&'a str, f64>;

#[derive(Clone, Copy, Debug)]
pub enum Formula {
    Parts(&'static str, &'static str, &'static str),
    Pivoted(f64),
    Bm25(f64, f64),
}

impl Formula {
    pub fn random(rng: &mut fastrand::Rng) -> Self {
        let mut pick = |names: &[&'static str]| names[rng.usize(..names.len())];
        let parts = Self::Parts(
            pick(&["raw", "binary", "ln", "log10", "relative"]),
            pick(&["none", "ln", "log10", "smooth", "unsmoothed", "offset"]),
            pick(&["l2", "l1", "none"]),
        );
        let [a, b] = [(); 2].map(|()| f64::from(rng.u8(0..=4)) / 4.0);
        [parts, parts, Self::Pivoted(a), Self::Bm25(a * 2.0, b)][rng.usize(..4)]
    }

    pub fn name(self) -> String {
        match self {
            Self::Parts(tf, idf, norm) => format!("tfidf:tf={tf},idf={idf},norm={norm}"),
            Self::Pivoted(slope) => format!("pivoted:slope={slope}"),
            Self::Bm25(k1, b) => format!("bm25:k1={k1},b={b}"),
        }
    }
}

pub fn counts(text: &str) -> Vector<'_> {
    let mut counts = Vector::new();
    text.split_whitespace().for_each(|word| *counts.entry(word).or_default() += 1.0);
    counts
}

pub struct Reference<'a> {
    formula: Formula,
    n: f64,
    df: HashMap<&'a str, f64>,
    pub vectors: Vec<Vector<'a>>,
}

impl<'a> Reference<'a> {
    pub fn new(texts: &'a [String], formula: Formula) -> Self {
        let documents: Vec<_> = texts.iter().map(|text| counts(text)).collect();
        let mut df = HashMap::new();
        documents.iter().flat_map(Vector::keys).for_each(|&w| *df.entry(w).or_default() += 1.0);
        let mut reference = Self { formula, n: texts.len() as f64, df, vectors: Vec::new() };

        let length = |d: &Vector<'_>| d.values().sum::<f64>();
        let pivot = |d: &Vector<'_>| d.values().map(|c| (1.0 + c.ln()).powi(2)).sum::<f64>().sqrt();
        let mean_length = documents.iter().map(length).sum::<f64>() / reference.n;
        let mean_pivot = documents.iter().map(pivot).sum::<f64>() / reference.n;
        let weigh = |d: &Vector<'a>| -> Vector<'a> {
            match formula {
                Formula::Parts(tf, idf, norm) => reference.weigh(d, tf, idf, norm),
                Formula::Pivoted(slope) => {
                    let norm = (1.0 - slope) * mean_pivot + slope * pivot(d);
                    d.iter().map(|(&w, c)| (w, (1.0 + c.ln()) / norm)).collect()
                }
                Formula::Bm25(k1, b) => {
                    let k = k1 * (1.0 - b + b * length(d) / mean_length);
                    d.iter().map(|(&w, c)| (w, c / (c + k))).collect()
                }
            }
        };
        reference.vectors = documents.iter().map(weigh).collect();
        reference
    }

    fn weigh<'t>(&self, counts: &Vector<'t>, tf: &str, idf: &str, norm: &str) -> Vector<'t> {
        let (n, length) = (self.n, counts.values().sum::<f64>());
        let weigh = |(&word, &c): (&&'t str, &f64)| {
            let df = *self.df.get(word)?;
            let tf = match tf {
                "raw" => c,
                "binary" => 1.0,
                "ln" => 1.0 + c.ln(),
                "log10" => 1.0 + c.log10(),
                _ => c / length,
            };
            let idf = match idf {
                "none" => 1.0,
                "ln" => (n / df).ln(),
                "log10" => (n / df).log10(),
                "smooth" => ((1.0 + n) / (1.0 + df)).ln() + 1.0,
                "unsmoothed" => (n / df).ln() + 1.0,
                "offset" => (n / (1.0 + df)).ln(),
                _ => (1.0 + (n - df + 0.5) / (df + 0.5)).ln(),
            };
            Some((word, tf * idf))
        };
        let weights: Vector<'t> = counts.iter().filter_map(weigh).collect();
        let norm = match norm {
            "l2" => weights.values().map(|w| w * w).sum::<f64>().sqrt(),
            "l1" => weights.values().map(|w| w.abs()).sum(),
            _ => 1.0,
        };
        weights
            .into_iter()
            .map(|(word, w)| (word, if norm > 0.0 { w / norm } else { 0.0 }))
            .collect()
    }

    /// Every document's score.
    pub fn scores(&self, query: &str) -> Vec<f64> {
        let query = match self.formula {
            Formula::Parts(tf, idf, norm) => self.weigh(&counts(query), tf, idf, norm),
            Formula::Pivoted(_) => self.weigh(&counts(query), "ln", "ln", "l2"),
            Formula::Bm25(..) => self.weigh(&counts(query), "raw", "bm25", "none"),
        };
        let dot = |d: &Vector<'_>| query.iter().map(|(w, q)| q * d.get(w).unwrap_or(&0.0)).sum();
        self.vectors.iter().map(dot).collect()
    }
}
