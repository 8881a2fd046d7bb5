//! The statistics of a corpus, in the form that shards exchange.

use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use tfidf_core::{Error, IndexError, Result};
use tfidf_format::{
    container::{Container, Writer},
    dictionary::{self, TermMerger},
    sections::statistics::{ANALYZER, DFS, TOTALS},
};
use tfidf_weight::CollectionStatistics;

/// `N`, the mean length and norm, and every term's df: all that a score needs of the corpus.
///
/// Shards that adopt the [sum](Statistics::sum) of their statistics score as one index would.
#[derive(Clone)]
pub struct Statistics {
    file: Arc<Container>,
    totals: CollectionStatistics,
    analyzer: String,
}

pub(crate) type DfBuilder = fst::MapBuilder<Vec<u8>>;

/// The path in errors about statistics that are not in a file.
const IN_MEMORY: &str = "the statistics data";

impl Statistics {
    /// The statistics of the union of some corpora, which must share an analyzer.
    pub fn sum(parts: &[Self]) -> Result<Self> {
        let first = parts.first().ok_or(IndexError::NoStatistics)?;
        let mut totals = CollectionStatistics::default();
        for part in parts {
            part.check_analyzer(&first.analyzer)?;
            totals.document_count =
                totals.document_count.saturating_add(part.totals.document_count);
            totals.total_length = totals.total_length.saturating_add(part.totals.total_length);
            totals.pivot_sum = totals.pivot_sum.saturating_add(part.totals.pivot_sum);
        }
        let dictionaries = parts.iter().map(Self::dictionary).collect::<Result<Vec<_>>>()?;
        let mut terms = TermMerger::new(dictionaries.iter().map(fst::Map::stream));
        let mut dfs = DfBuilder::memory();
        while let Some((term, sources)) = terms.next_term() {
            insert_df(
                &mut dfs,
                term,
                sources.iter().fold(0, |df, source| source.value.saturating_add(df)),
            )?;
        }
        Self::encode(totals, &first.analyzer, dfs)
    }

    pub(crate) fn encode(
        totals: CollectionStatistics,
        analyzer: &str,
        dfs: DfBuilder,
    ) -> Result<Self> {
        let write = || -> io::Result<Vec<u8>> {
            let mut out = Writer::new(Vec::new(), TOTALS);
            let counts = [totals.document_count, totals.total_length].map(u64::to_le_bytes);
            out.section(
                TOTALS,
                &[counts.as_flattened(), &totals.pivot_sum.to_le_bytes()].concat(),
            )?;
            out.section(ANALYZER, analyzer.as_bytes())?;
            out.section(DFS, &dfs.into_inner().map_err(io::Error::other)?)?;
            Ok(out.finish()?.0)
        };
        Self::from_bytes(write().map_err(Error::io(IN_MEMORY.as_ref()))?)
    }

    /// Reads a file that contains [`Statistics::as_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // A user's file may be rewritten in place, so it is read and not mapped.
        Self::new(Container::new(fs::read(path).map_err(Error::io(path))?, path.to_owned())?)
    }

    /// Decodes the result of [`Statistics::as_bytes`].
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Container::new(bytes, PathBuf::from(IN_MEMORY))?)
    }

    #[doc(hidden)]
    pub fn new(file: Container) -> Result<Self> {
        let wrong_kind = || file.damaged("not a statistics file");
        let ([documents, length, low, high], []) = file.section(TOTALS).all()?.as_chunks() else {
            return Err(wrong_kind());
        };
        let [documents, length, low, high] =
            [*documents, *length, *low, *high].map(u64::from_le_bytes);
        let totals = CollectionStatistics {
            document_count: documents,
            total_length: length,
            pivot_sum: u128::from(high) << 64 | u128::from(low),
        };
        let analyzer = str::from_utf8(file.section(ANALYZER).all()?).map_err(|_| wrong_kind())?;
        Ok(Self { totals, analyzer: analyzer.to_owned(), file: Arc::new(file) })
    }

    /// The statistics as the bytes of a file.
    pub fn as_bytes(&self) -> Result<&[u8]> {
        self.file.verify()
    }

    /// `N`.
    pub fn documents(&self) -> u64 {
        self.totals.document_count
    }

    /// The number of distinct terms.
    pub fn terms(&self) -> Result<u64> {
        Ok(self.dictionary()?.len() as u64)
    }

    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        self.file.fingerprint()
    }

    #[doc(hidden)]
    pub fn check_analyzer(&self, analyzer: &str) -> Result<()> {
        if self.analyzer == analyzer {
            return Ok(());
        }
        let (expected, actual) = (analyzer.to_owned(), self.analyzer.clone());
        Err(IndexError::AnalyzerMismatch { expected, actual }.into())
    }

    pub(crate) fn get_collection_statistics(&self) -> CollectionStatistics {
        self.totals
    }

    pub(crate) fn dictionary(&self) -> Result<fst::Map<&[u8]>> {
        dictionary::open(self.file.section(DFS))
    }
}

impl fmt::Debug for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Statistics").field("totals", &self.totals).finish_non_exhaustive()
    }
}

pub(crate) fn insert_df(dfs: &mut DfBuilder, term: &[u8], df: u64) -> Result<()> {
    dfs.insert(term, df).map_err(|_| Error::damaged(IN_MEMORY.as_ref(), "terms are out of order"))
}
