//! The Common Index File Format (Lin et al., SIGIR 2020): a header, each term's postings and each
//! document's record, as length-delimited Protocol Buffers messages.

mod import;

use std::io::Write;
use std::path::Path;

use prost::Message;
use tfidf_index::{DocId, Index};

pub(crate) use self::import::open;
use crate::{AtomicFile, Error, ErrorKind};

const VERSION: i32 = 1;

#[derive(Message)]
struct Header {
    #[prost(int32, tag = "1")]
    version: i32,
    #[prost(int32, tag = "2")]
    num_postings_lists: i32,
    #[prost(int32, tag = "3")]
    num_docs: i32,
    #[prost(int32, tag = "4")]
    total_postings_lists: i32,
    #[prost(int32, tag = "5")]
    total_docs: i32,
    #[prost(int64, tag = "6")]
    total_terms_in_collection: i64,
    #[prost(double, tag = "7")]
    average_doclength: f64,
    #[prost(string, tag = "8")]
    description: String,
}

#[derive(Message)]
struct PostingsList {
    #[prost(string, tag = "1")]
    term: String,
    #[prost(int64, tag = "2")]
    df: i64,
    #[prost(int64, tag = "3")]
    cf: i64,
    #[prost(message, repeated, tag = "4")]
    postings: Vec<Posting>,
}

#[derive(Message)]
struct Posting {
    /// The gap from the previous posting's document.
    #[prost(int32, tag = "1")]
    docid: i32,
    #[prost(int32, tag = "2")]
    tf: i32,
}

#[derive(Message)]
struct DocRecord {
    #[prost(int32, tag = "1")]
    docid: i32,
    #[prost(string, tag = "2")]
    collection_docid: String,
    #[prost(int32, tag = "3")]
    doclength: i32,
}

fn to_int32(value: u64) -> Result<i32, Error> {
    let expected = "in the range of CIFF's 32-bit integers";
    i32::try_from(value).map_err(|_| ErrorKind::invalid_option(value, expected))
}

fn write_message(file: &mut AtomicFile, message: &impl Message) -> Result<(), Error> {
    file.write_all(&message.encode_length_delimited_to_vec()).map_err(|error| file.to_error(error))
}

/// Visits each term with its live postings, stopping at the first error.
fn for_each_postings(
    index: &Index,
    mut visit: impl FnMut(&str, Vec<(DocId, u32)>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut result = Ok(());
    index.for_each_term(|term, _| {
        if result.is_ok() {
            result = index.postings(term).map_err(Error::from).and_then(|list| visit(term, list));
        }
    })?;
    result
}

/// Writes the live documents' postings to `path` atomically, and returns the number of terms.
pub fn write_ciff(index: &Index, path: impl AsRef<Path>) -> Result<u64, Error> {
    // CIFF numbers documents without gaps, and needs the total length before the postings.
    let (mut records, mut numbers) = (Vec::new(), Vec::new());
    let document_count = to_int32(index.documents())?;
    index.for_each_document(|doc, id| {
        numbers.resize(doc.0 as usize + 1, records.len());
        records.push((id.to_owned(), 0_u64));
    })?;
    let mut term_count = 0;
    for_each_postings(index, |_, postings| {
        term_count += 1;
        for (doc, count) in postings {
            records[numbers[doc.0 as usize]].1 += u64::from(count);
        }
        Ok(())
    })?;
    let total_length: u64 = records.iter().map(|(_, length)| length).sum();

    let mut file = AtomicFile::create(path)?;
    let header = Header {
        version: VERSION,
        num_postings_lists: to_int32(term_count)?,
        num_docs: document_count,
        total_postings_lists: to_int32(term_count)?,
        total_docs: document_count,
        total_terms_in_collection: total_length.cast_signed(),
        average_doclength: total_length as f64 / f64::from(document_count.max(1)),
        description: format!("tfidf-index, {} analyzer", index.analyzer().tokenizer().name()),
    };
    write_message(&mut file, &header)?;
    for_each_postings(index, |term, postings| {
        let mut list = PostingsList { term: term.into(), ..PostingsList::default() };
        let mut previous = 0;
        for (doc, count) in postings {
            let number = numbers[doc.0 as usize];
            let gap = number - std::mem::replace(&mut previous, number);
            list.postings.push(Posting { docid: gap as i32, tf: to_int32(count.into())? });
            list.df += 1;
            list.cf += i64::from(count);
        }
        write_message(&mut file, &list)
    })?;
    for ((collection_docid, length), docid) in records.into_iter().zip(0..) {
        write_message(
            &mut file,
            &DocRecord { docid, collection_docid, doclength: to_int32(length)? },
        )?;
    }
    file.commit()?;
    Ok(term_count)
}
