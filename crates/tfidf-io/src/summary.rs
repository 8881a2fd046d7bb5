//! What a reader reports to the user after reading.

use std::fmt;

use crate::Remedy;
use crate::error::format_names;
use crate::term_weights::DEFAULT_FLOAT_SCALE;

/// The result of reading all inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of records read, before chunking.
    pub document_count: u64,
    /// What was skipped, or read in a way that the user may not expect.
    pub notes: Vec<Note>,
}

/// Why an entry of a directory was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SkipReason {
    /// Not a text file: binary data, part of an index, a socket, a pipe, a device, or a broken link.
    Binary,
    /// Its name starts with a dot, or it is metadata of Spark or Hive.
    Hidden,
    /// A symbolic link whose target is outside the input directory.
    ExternalLink,
}

/// Something about the input that is not an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum Note {
    /// The rows above a table's header were skipped.
    Preamble { file: String, header_line: u64 },
    /// A table has no header, and its first id looks like text.
    NoHeader { file: String, first_id: String },
    /// The title is the only default text field that the input has.
    TitleOnly { input: String, unread: Vec<String> },
    /// No record of an update has this field.
    AbsentField(String),
    /// This many records have no text field.
    WithoutText(u64),
    /// Records without ids were numbered.
    Numbered,
    /// Float term weights were quantized with the default scale.
    ScaledWeights,
    /// No file matches this `include` glob.
    UnmatchedGlob(String),
    /// Directory entries that were skipped, by reason.
    Skipped(Vec<(SkipReason, u64)>),
}

impl Note {
    /// The option that changes the behavior.
    pub fn remedy(&self) -> Option<Remedy> {
        let has_links = |counts: &[_]| matches!(counts, [.., (SkipReason::ExternalLink, _)]);
        let option = match self {
            Self::TitleOnly { .. } => "text_field",
            Self::ScaledWeights => "terms_scale",
            Self::UnmatchedGlob(_) => "include",
            Self::Skipped(counts) if has_links(counts) => "follow_links",
            _ => return None,
        };
        Some(Remedy { option, example: None })
    }
}

fn format_count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preamble { file, header_line } => {
                write!(f, "{file}: skipped the rows above the header on line {header_line}")
            }
            Self::NoHeader { file, first_id } => write!(
                f,
                "{file}: there is no header, so each row is an id and a text; the first id is \
                 \"{first_id:.40}\""
            ),
            Self::TitleOnly { input, unread } => {
                write!(f, "{input}: only the title is searched, not {}", format_names(unread))
            }
            Self::AbsentField(name) => write!(f, "none of these documents has the field {name:?}"),
            Self::WithoutText(count) => {
                write!(f, "{} had no text field, and so no terms", format_count(*count, "document"))
            }
            Self::Numbered => f.write_str("documents with no id field are numbered from 1"),
            Self::ScaledWeights => {
                write!(f, "term weights are multiplied by {DEFAULT_FLOAT_SCALE} and rounded")
            }
            Self::UnmatchedGlob(glob) => write!(f, "no file matches {glob:?}"),
            Self::Skipped(counts) => {
                let parts = counts.iter().map(|&(reason, count)| match reason {
                    SkipReason::Binary => format_count(count, "binary file"),
                    SkipReason::Hidden => format_count(count, "hidden file"),
                    SkipReason::ExternalLink => {
                        format_count(count, "link") + " to outside the directory"
                    }
                });
                write!(f, "skipped {}", parts.collect::<Vec<_>>().join(" and "))
            }
        }
    }
}
