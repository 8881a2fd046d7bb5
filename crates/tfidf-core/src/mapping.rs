//! How input records become documents.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The input options that an index stores, so that later updates read records as its build did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FieldMapping {
    /// The field that contains the id, instead of `id`, `_id` or `docid`.
    pub id_field: Option<String>,
    /// The Arrow type of the input's ids, such as `int64`, which result tables restore.
    pub id_type: Option<String>,
    /// The fields that contain the text, instead of `title` and then `text` or `contents`.
    pub text_fields: Vec<TextField>,
    /// The field that contains pretokenized terms: a list, or an object of term to weight.
    pub terms_field: Option<String>,
    /// The factor that term weights are multiplied by before they are rounded to counts. The
    /// default is 1 for integers and 100 for floats.
    pub terms_scale: Option<u32>,
    /// How long documents are split.
    pub chunking: Option<Chunking>,
    /// Which files of a directory are read.
    pub files: FileSelection,
    /// The directories that the ids of files are relative to.
    pub path_roots: Vec<PathRoot>,
}

/// A field to search, parsed from `NAME` or `NAME^WEIGHT`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextField {
    /// The field's name.
    pub name: String,
    /// The factor on its term counts, at least 1.
    pub weight: u8,
}

/// The text is not a valid [`TextField`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not NAME or NAME^WEIGHT, with an integer weight from 1 to 255")]
pub struct ParseTextFieldError(String);

impl FromStr for TextField {
    type Err = ParseTextFieldError;

    fn from_str(field: &str) -> Result<Self, Self::Err> {
        let (name, weight) = field.rsplit_once('^').unwrap_or((field, "1"));
        match weight.trim().parse() {
            Ok(weight @ 1..) if !name.trim().is_empty() => Ok(Self { name: name.into(), weight }),
            _ => Err(ParseTextFieldError(field.into())),
        }
    }
}

impl fmt::Display for TextField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.weight {
            1 => f.write_str(&self.name),
            weight => write!(f, "{}^{weight}", self.name),
        }
    }
}

/// The size of chunks, in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunking {
    /// The maximum length of a chunk.
    pub words: u32,
    /// How many words a chunk repeats from the previous chunk of its section; less than `words`.
    pub overlap: u32,
}

/// Which files of a directory are read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileSelection {
    /// Globs in `.gitignore` syntax. If there are any, a file must match one.
    pub include: Vec<String>,
    /// Globs of the files and directories to skip.
    pub exclude: Vec<String>,
    /// Whether `.gitignore` files apply.
    pub gitignore: bool,
    /// Whether to follow symbolic links whose target is outside the directory.
    pub follow_links: bool,
}

/// An input directory of a build, and how the ids of its files start.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PathRoot {
    /// The path as the build received it.
    pub id_prefix: String,
    /// The path relative to the index directory.
    pub location: String,
}
