//! The names of an index's files.

/// What a file contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`crate::sections` describes each")]
pub enum FileKind {
    Segment,
    Weights,
    Deletions,
    Statistics,
    /// Exists only while a writer is open.
    Temporary,
}

impl FileKind {
    pub(super) const ALL: [Self; 5] =
        [Self::Segment, Self::Weights, Self::Deletions, Self::Statistics, Self::Temporary];
    const EXTENSIONS: [&str; 5] = ["segment", "weights", "deletions", "statistics", "tmp"];

    /// The name of a file of this kind. An unfinished file has no `fingerprint` yet.
    pub fn format_name(self, number: u64, fingerprint: Option<u64>) -> String {
        let extension = Self::EXTENSIONS[self as usize];
        match fingerprint {
            Some(fingerprint) => format!("tfidf-{number:06}-{fingerprint:016x}.{extension}"),
            None => format!("tfidf-{number:06}.{extension}"),
        }
    }

    /// The kind and number of a file, if [`FileKind::format_name`] can produce its name.
    pub fn parse_name(name: &str) -> Option<(Self, u64)> {
        let (stem, extension) = name.strip_prefix("tfidf-")?.split_once('.')?;
        let kind = Self::ALL[Self::EXTENSIONS.iter().position(|known| *known == extension)?];
        let (digits, fingerprint) = match stem.split_once('-') {
            Some((digits, hex)) => (digits, Some(u64::from_str_radix(hex, 16).ok()?)),
            None => (stem, None),
        };
        let number = digits.parse().ok().filter(|&number| number < u64::MAX / 2)?;
        (kind.format_name(number, fingerprint) == name).then_some((kind, number))
    }
}

/// A manifest's reference to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRef {
    /// What the file contains.
    pub kind: FileKind,
    /// The number in its name. Files are numbered in order of creation.
    pub number: u64,
    /// The [fingerprint](crate::container::Container::fingerprint) that it must have.
    pub fingerprint: u64,
    /// Whether its name contains the fingerprint, which is so unless format 1 named it.
    pub is_named_by_content: bool,
}

impl FileRef {
    /// Refers to a new file. Its name contains its fingerprint, so copying another index into the
    /// directory cannot replace a mapped file with different bytes.
    pub fn new(kind: FileKind, number: u64, fingerprint: u64) -> Self {
        Self { kind, number, fingerprint, is_named_by_content: true }
    }

    /// The file's name in the index's directory.
    pub fn name(&self) -> String {
        self.kind.format_name(self.number, self.is_named_by_content.then_some(self.fingerprint))
    }
}
