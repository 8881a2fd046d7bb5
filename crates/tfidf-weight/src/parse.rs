//! Weightings as text: `name` or `name:key=value,key=value`.

use std::{fmt, str::FromStr};

use crate::{Idf, Norm, Tf, Weighting, weighting::Formula};

const NAMES: &[(&str, Weighting)] = &[
    ("tfidf", Weighting::TFIDF),
    ("sklearn", Weighting::SKLEARN),
    ("classic", Weighting::CLASSIC),
    ("relative", Weighting::RELATIVE),
    ("pivoted", Weighting::PIVOTED),
    ("bm25", Weighting::BM25),
];
const TFS: &[(&str, Tf)] = &[
    ("raw", Tf::Raw),
    ("binary", Tf::Binary),
    ("ln", Tf::Ln),
    ("log10", Tf::Log10),
    ("relative", Tf::Relative),
];
const IDFS: &[(&str, Idf)] = &[
    ("none", Idf::None),
    ("ln", Idf::Ln),
    ("log10", Idf::Log10),
    ("smooth", Idf::Smooth),
    ("unsmoothed", Idf::Unsmoothed),
    ("offset", Idf::Offset),
];
const NORMS: &[(&str, Norm)] = &[("l2", Norm::L2), ("l1", Norm::L1), ("none", Norm::None)];

/// A text that names no weighting.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{found:?} is not a valid {option}; expected {expected}")]
pub struct ParseWeightingError {
    option: String,
    found: String,
    expected: String,
}

fn create_error(option: &str, found: &str, expected: impl Into<String>) -> ParseWeightingError {
    ParseWeightingError { option: option.into(), found: found.into(), expected: expected.into() }
}

fn parse_choice<T: Copy>(
    option: &str,
    name: &str,
    table: &[(&str, T)],
) -> Result<T, ParseWeightingError> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|entry| entry.0).collect();
        create_error(option, name, format!("one of {}", names.join(", ")))
    })
}

fn find_name<T: PartialEq>(value: T, table: &[(&'static str, T)]) -> &'static str {
    table.iter().find(|entry| entry.1 == value).map_or("", |entry| entry.0)
}

fn parse_number(option: &str, text: &str, max: f64) -> Result<f64, ParseWeightingError> {
    let number = text.parse().ok().filter(|number| (0.0..=max).contains(number));
    number.ok_or_else(|| create_error(option, text, format!("a number from 0 to {max}")))
}

impl FromStr for Weighting {
    type Err = ParseWeightingError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let (name, options) = text.split_once(':').unwrap_or((&text, ""));
        let Self(mut formula) = parse_choice("weighting", name.trim(), NAMES)?;
        for option in options.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            let (key, value) = (key.trim(), value.trim());
            match (&mut formula, key) {
                (Formula::Vector(scheme), "tf") => scheme.tf = parse_choice(key, value, TFS)?,
                (Formula::Vector(scheme), "idf") => scheme.idf = parse_choice(key, value, IDFS)?,
                (Formula::Vector(scheme), "norm") => scheme.norm = parse_choice(key, value, NORMS)?,
                (Formula::Pivoted { slope }, "slope") => *slope = parse_number(key, value, 1.0)?,
                (Formula::Bm25 { k1, .. }, "k1") => *k1 = parse_number(key, value, 1000.0)?,
                (Formula::Bm25 { b, .. }, "b") => *b = parse_number(key, value, 1.0)?,
                _ => {
                    let keys = match formula {
                        Formula::Vector(_) => "tf, idf or norm",
                        Formula::Pivoted { .. } => "slope",
                        Formula::Bm25 { .. } => "k1 or b",
                    };
                    return Err(create_error(&format!("option of {name}"), key, keys));
                }
            }
        }
        Ok(Self(formula))
    }
}

impl fmt::Display for Weighting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match (find_name(*self, NAMES), self.0) {
            ("", Formula::Vector(scheme)) => format!(
                "tfidf:tf={},idf={},norm={}",
                find_name(scheme.tf, TFS),
                find_name(scheme.idf, IDFS),
                find_name(scheme.norm, NORMS)
            ),
            ("", Formula::Pivoted { slope }) => format!("pivoted:slope={slope}"),
            ("", Formula::Bm25 { k1, b }) => format!("bm25:k1={k1},b={b}"),
            (name, _) => name.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weighting_prints_as_text_that_parses_to_it() {
        for (text, printed) in [
            ("BM25", "bm25"),
            ("tfidf:tf=raw", "sklearn"),
            ("bm25: k1 = 0.9, b=0.4", "bm25:k1=0.9,b=0.4"),
            ("pivoted:slope=0.25", "pivoted:slope=0.25"),
            ("classic:norm=l1", "tfidf:tf=log10,idf=log10,norm=l1"),
        ] {
            let weighting: Weighting = text.parse().unwrap();
            assert_eq!(weighting.to_string(), printed);
            assert_eq!(printed.parse(), Ok(weighting));
        }
    }

    #[test]
    fn an_error_names_what_is_allowed() {
        for (text, hint) in [
            ("okapi", "one of tfidf, sklearn"),
            ("tfidf:tf=sqrt", "one of raw, binary"),
            ("bm25:b=2", "from 0 to 1"),
            ("bm25:k1=nan", "from 0 to 1000"),
            ("pivoted:k1=1", "expected slope"),
        ] {
            let message = text.parse::<Weighting>().unwrap_err().to_string();
            assert!(message.contains(hint), "{message}");
        }
    }
}
