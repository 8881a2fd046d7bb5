//! The flags that describe input files.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use tfidf_index::{Chunking, DecimalSeparator, FieldMapping, FileSelection, TextField};
use tfidf_io::{Delimiter, Encoding, Escape, Format, Options};

#[derive(Args)]
pub struct EncodingArgs {
    /// The encoding of files with no byte-order mark, as in windows-1252 [default: UTF-8]
    #[arg(long, value_name = "E")]
    pub encoding: Option<Encoding>,
}

/// How the bytes of the input files are parsed. An index does not store these.
#[derive(Args)]
pub struct ReadArgs {
    /// The format of every input [default: by extension; JSON on standard input]
    #[arg(long, value_name = "F", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Format::names()).try_map(|name| name.parse::<Format>()))]
    pub format: Option<Format>,
    #[command(flatten)]
    pub decoding: EncodingArgs,
    /// The character between cells, or tab [default: the header's , ; | or tab]
    #[arg(long, value_name = "C")]
    delimiter: Option<Delimiter>,
    /// The escape character of CSV and TSV, as in '\' for Spark and PostgreSQL, or none
    #[arg(long, value_name = "C")]
    escape_char: Option<Escape>,
}

impl ReadArgs {
    pub fn to_options(&self) -> Options {
        self.apply(Options::default())
    }

    pub fn apply(&self, options: Options) -> Options {
        Options {
            format: self.format,
            encoding: self.decoding.encoding,
            delimiter: self.delimiter,
            escape: self.escape_char,
            ..options
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Files or directories; - is standard input
    #[arg(value_name = "INPUT", required = true, help_heading = None::<&str>)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: ReadArgs,
    /// The field that contains the id [default: id, _id or docid]
    #[arg(long, value_name = "F")]
    id_field: Option<String>,
    /// A field to search; a weight multiplies its counts (repeatable) [default: title, then text or
    /// contents]
    #[arg(long = "text-field", value_name = "F[^WEIGHT]")]
    text_fields: Vec<TextField>,
    /// A field of terms to index instead of the text: a list, or an object of term to weight
    #[arg(long, value_name = "F")]
    terms_field: Option<String>,
    /// The factor on term weights, which are then rounded [default: 1 for integers, 100 for floats]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    terms_scale: Option<u32>,
    /// The decimal separator of numbers that are written as text: . or ,
    #[arg(long, value_name = "C")]
    pub decimal_separator: Option<DecimalSeparator>,
    /// The strptime format of dates that are not ISO 8601, as in %d.%m.%Y
    #[arg(long, value_name = "FORMAT")]
    pub date_format: Option<String>,
    /// Split documents into chunks of at most N words, at headings, paragraphs and sentences
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    chunk_words: Option<u32>,
    /// How many words a chunk repeats from the previous one
    #[arg(long, value_name = "N", requires = "chunk_words", default_value_t = 0)]
    chunk_overlap: u32,
    /// Read only the files of a directory that match this glob, as in '*.md' (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Skip the files and subdirectories that match this glob (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Skip what .gitignore files exclude
    #[arg(long)]
    gitignore: bool,
    /// Follow symbolic links whose target is outside the directory
    #[arg(long)]
    follow_links: bool,
}

impl InputArgs {
    /// Overrides an index's options with the flags that describe these files.
    pub fn apply(&self, options: Options) -> Options {
        self.reading.apply(Options {
            decimal_separator: self.decimal_separator.or(options.decimal_separator),
            date_format: self.date_format.clone().or(options.date_format),
            ..options
        })
    }

    pub fn to_mapping(&self) -> FieldMapping {
        FieldMapping {
            id_field: self.id_field.clone(),
            text_fields: self.text_fields.clone(),
            terms_field: self.terms_field.clone(),
            terms_scale: self.terms_scale,
            chunking: self.chunk_words.map(|words| Chunking { words, overlap: self.chunk_overlap }),
            files: FileSelection {
                include: self.include.clone(),
                exclude: self.exclude.clone(),
                gitignore: self.gitignore,
                follow_links: self.follow_links,
            },
            ..FieldMapping::default()
        }
    }
}
