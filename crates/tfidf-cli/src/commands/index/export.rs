//! The commands that write an index's contents in other formats.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use tfidf_index::{Index, Weighting};
use tfidf_io::{MatrixWriter, dump_documents, write_ciff};

use crate::flags::{IndexArgs, ThreadArgs, WeightingArgs};
use crate::output::{Output, format_count};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ExportFormat {
    /// A directory with matrix.npz, terms.json and ids.json
    Npz,
    /// One file of term counts in the Common Index File Format
    Ciff,
}

/// Write the document-term matrix for SciPy, or the postings as CIFF
#[derive(Args)]
#[command(after_help = "\
`scipy.sparse.load_npz` reads the matrix as CSR, with a row for each id and a column for each term.

Examples:
  tfidf export books.idx features --weighting sklearn
  tfidf export books.idx books.ciff --format ciff")]
pub struct Export {
    #[command(flatten)]
    index: IndexArgs,
    /// The directory or file to write
    #[arg(value_name = "OUTPUT")]
    path: PathBuf,
    /// The output format [default: ciff if OUTPUT ends in .ciff, otherwise npz]
    #[arg(long, value_name = "F")]
    format: Option<ExportFormat>,
    #[command(flatten)]
    weighting: WeightingArgs,
}

impl Export {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let index = self.index.open()?;
        let is_named_ciff = self.path.extension().is_some_and(|extension| extension == "ciff");
        let term_count = if self.format.map_or(is_named_ciff, |format| format == ExportFormat::Ciff)
        {
            ensure!(self.weighting.weighting.is_none(), "CIFF contains counts; omit --weighting");
            write_ciff(&index, &self.path)?
        } else {
            write_matrix(&index, self.weighting.resolve_weighting(&index), &self.path)?
        };
        Ok(output.write_summary(
            &json!({ "documents": index.documents(), "terms": term_count }),
            format_args!(
                "Wrote {} by {} to {}",
                format_count(index.documents(), "document"),
                format_count(term_count, "term"),
                self.path.display()
            ),
        )?)
    }
}

/// Returns the number of terms.
fn write_matrix(index: &Index, weighting: Weighting, directory: &Path) -> Result<u64> {
    let mut matrix = MatrixWriter::create(directory)?;
    let (mut term_count, mut result) = (0, Ok(()));
    index.for_each_term(|term, _| {
        term_count += 1;
        if result.is_ok() {
            result = matrix.add_term(term);
        }
    })?;
    result?;
    index.for_each_row(weighting, |doc, columns, weights| {
        let row = columns.iter().zip(weights).map(|(&column, &weight)| (column, weight as f32));
        anyhow::Ok(matrix.add_row(&index.id(doc)?, row)?)
    })?;
    matrix.finish()?;
    Ok(term_count)
}

/// Print the documents as JSON Lines that `build` reads
#[derive(Args)]
#[command(after_help = "\
An index that stores no text prints each document's term counts, for `build --terms-field terms`.

Examples:
  tfidf dump old.idx | tfidf build new.idx - --language english")]
pub struct Dump {
    #[command(flatten)]
    index: IndexArgs,
    #[command(flatten)]
    threads: ThreadArgs,
}

impl Dump {
    pub fn run(self, output: &mut Output) -> Result<()> {
        output.json = true;
        let index = self.index.open()?;
        dump_documents(&index, self.threads.get_thread_count(), |document| {
            Ok(output.write_result(document, "")?)
        })
    }
}
