//! Effectiveness measures, as trec_eval defines them.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Grades};

/// One query's hits, ranked and graded.
#[derive(Clone, Debug)]
pub struct JudgedRanking {
    /// The grade of each hit, if it is judged.
    grades: Vec<Option<i32>>,
    /// The grades of all relevant documents, descending.
    ideal_grades: Vec<i32>,
}

impl JudgedRanking {
    /// Like trec_eval, this ignores the order of `hits`, and ranks them by descending score and
    /// then by descending id.
    pub fn new(hits: &[(impl AsRef<str>, f32)], grades: &Grades) -> Self {
        // Adding zero turns -0 into 0.
        let mut ranking = Vec::from_iter(hits.iter().map(|(id, score)| (id.as_ref(), score + 0.0)));
        ranking.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| b.0.cmp(a.0)));
        let mut ideal_grades = Vec::from_iter(grades.values().copied().filter(|&grade| grade > 0));
        ideal_grades.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            grades: ranking.iter().map(|&(id, _)| grades.get(id).copied()).collect(),
            ideal_grades,
        }
    }
}

/// A measure with an optional rank cutoff, parsed from names such as `map`, `ndcg@20` and
/// trec_eval's `ndcg_cut_20`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Measure {
    kind: Kind,
    cutoff: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Ndcg,
    AveragePrecision,
    ReciprocalRank,
    Precision,
    Recall,
    Success,
    Judged,
    RPrecision,
}

impl Kind {
    const ALL: [Self; 8] = [
        Self::Ndcg,
        Self::AveragePrecision,
        Self::ReciprocalRank,
        Self::Precision,
        Self::Recall,
        Self::Success,
        Self::Judged,
        Self::RPrecision,
    ];

    /// The canonical name, the column heading, and any other spellings.
    fn get_names(self) -> &'static [&'static str] {
        match self {
            Self::Ndcg => &["ndcg", "nDCG", "ndcg_cut"],
            Self::AveragePrecision => &["map", "MAP", "ap", "map_cut"],
            Self::ReciprocalRank => &["mrr", "MRR", "rr", "recip_rank"],
            Self::Precision => &["p", "P", "precision"],
            Self::Recall => &["recall", "R"],
            Self::Success => &["success", "Success"],
            Self::Judged => &["judged", "Judged"],
            Self::RPrecision => &["rprec", "Rprec"],
        }
    }
}

impl Measure {
    /// nDCG@10, MAP, MRR, P@10 and R@100.
    pub const DEFAULTS: [Self; 5] = [
        Self { kind: Kind::Ndcg, cutoff: Some(10) },
        Self { kind: Kind::AveragePrecision, cutoff: None },
        Self { kind: Kind::ReciprocalRank, cutoff: None },
        Self { kind: Kind::Precision, cutoff: Some(10) },
        Self { kind: Kind::Recall, cutoff: Some(100) },
    ];

    /// The number of hits that the measure reads, if it is limited.
    pub fn cutoff(self) -> Option<usize> {
        self.cutoff
    }

    /// The measure that rankings of at most `depth` hits support: recall@100 becomes recall@10 at a
    /// depth of 10.
    #[must_use]
    pub fn limit_cutoff(self, depth: usize) -> Self {
        Self { cutoff: self.cutoff.map(|cutoff| cutoff.min(depth.max(1))), ..self }
    }

    /// The conventional column heading, such as `nDCG@10`.
    pub fn format_heading(self) -> String {
        self.format_name(1)
    }

    fn format_name(self, name_index: usize) -> String {
        let name = self.kind.get_names()[name_index];
        self.cutoff.map_or_else(|| name.into(), |cutoff| format!("{name}@{cutoff}"))
    }

    /// The value for one query. A grade of 1 or more is relevant, and is the gain of nDCG.
    pub fn compute_value(self, ranking: &JudgedRanking) -> f64 {
        let relevant_count = ranking.ideal_grades.len();
        let cutoff = if self.kind == Kind::RPrecision { Some(relevant_count) } else { self.cutoff };
        let depth = cutoff.unwrap_or(usize::MAX);
        let grades = &ranking.grades[..depth.min(ranking.grades.len())];
        let relevant_ranks = || {
            (1..)
                .zip(grades)
                .filter(|(_, grade)| **grade > Some(0))
                .map(|(rank, _)| f64::from(rank))
        };
        let hit_count = relevant_ranks().count() as f64;
        let (numerator, denominator) = match self.kind {
            Kind::Ndcg => (
                compute_dcg(grades.iter().map(|grade| grade.unwrap_or(0))),
                compute_dcg(ranking.ideal_grades.iter().copied().take(depth)),
            ),
            Kind::AveragePrecision => {
                let precisions =
                    (1..).zip(relevant_ranks()).map(|(count, rank)| f64::from(count) / rank);
                (precisions.sum(), relevant_count as f64)
            }
            Kind::ReciprocalRank => (1.0, relevant_ranks().next().unwrap_or(0.0)),
            Kind::Precision | Kind::RPrecision => {
                (hit_count, cutoff.unwrap_or(grades.len()) as f64)
            }
            Kind::Recall => (hit_count, relevant_count as f64),
            Kind::Success => (hit_count, hit_count),
            Kind::Judged => (grades.iter().flatten().count() as f64, grades.len() as f64),
        };
        if numerator > 0.0 && denominator > 0.0 { numerator / denominator } else { 0.0 }
    }
}

fn compute_dcg(grades: impl Iterator<Item = i32>) -> f64 {
    let gains = (1..).zip(grades).filter(|&(_, grade)| grade > 0);
    gains.map(|(rank, grade)| f64::from(grade) / f64::from(rank + 1).log2()).sum()
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = || Error::UnknownMeasure(text.into());
        let text = text.trim();
        let (name, cutoff) =
            match text.rsplit_once(['@', '_', '.']).map(|(name, cutoff)| (name, cutoff.parse())) {
                Some((name, Ok(cutoff @ 1..))) => (name, Some(cutoff)),
                _ => (text, None),
            };
        let has_name =
            |kind: &Kind| kind.get_names().iter().any(|known| known.eq_ignore_ascii_case(name));
        match Kind::ALL.into_iter().find(has_name).ok_or_else(unknown)? {
            Kind::RPrecision if cutoff.is_some() => Err(unknown()),
            kind => Ok(Self { kind, cutoff }),
        }
    }
}

/// The canonical name, such as `ndcg@10`.
impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.format_name(0))
    }
}
