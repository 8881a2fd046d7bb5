//! Transposes the postings of a CIFF file into pretokenized documents.
//!
//! Postings are partitioned by document range as they are read, and each partition is sorted when
//! its documents are due. That takes 12 bytes of memory for each posting.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use prost::Message;
use tfidf_index::{CancellationToken, FieldValue};

use super::{DocRecord, Header, PostingsList, VERSION};
use crate::batch::{Content, Input};
use crate::buffered_records::BufferedRecords;
use crate::compression::ByteReader;
use crate::selection::{BARE_ID, Columns, TERMS};
use crate::source::Source;
use crate::{Error, ErrorKind, RecordReader};

const DOCUMENTS_PER_PARTITION: u32 = 4096;
const MAX_VARINT_BYTES: usize = 10;

struct Entry {
    doc: u32,
    term: u32,
    count: u32,
}

struct MessageReader {
    input: BufReader<ByteReader>,
    bytes: Vec<u8>,
    cancellation: CancellationToken,
}

impl MessageReader {
    /// Reads `len` more bytes. The buffer grows with the input, not with a corrupt length.
    fn read_bytes(&mut self, len: usize) -> Result<(), ErrorKind> {
        match self.input.by_ref().take(len as u64).read_to_end(&mut self.bytes)? {
            found if found == len => Ok(()),
            _ => Err(ErrorKind::Ciff("the file ends before its last document".into())),
        }
    }

    fn read_message<M: Message + Default>(&mut self) -> Result<M, ErrorKind> {
        let to_error = |error: prost::DecodeError| ErrorKind::Ciff(error.to_string());
        self.cancellation.check()?;
        self.bytes.clear();
        while self.bytes.last().is_none_or(|&byte| byte >= 0x80)
            && self.bytes.len() < MAX_VARINT_BYTES
        {
            self.read_bytes(1)?;
        }
        let len = prost::decode_length_delimiter(&self.bytes[..]).map_err(to_error)?;
        self.bytes.clear();
        self.read_bytes(len)?;
        M::decode(&self.bytes[..]).map_err(to_error)
    }
}

#[derive(Default)]
struct Documents {
    terms: Vec<String>,
    partitions: HashMap<u32, Vec<Entry>>,
    /// The entries of the current partition that are still due, in descending order.
    pending: Vec<Entry>,
    ids: std::vec::IntoIter<String>,
    next_doc: u32,
}

pub(crate) fn open(source: &Source, reader: &RecordReader) -> Result<(Input, Columns), Error> {
    let input = source.open_bytes(&reader.0.bytes_read).map_err(|error| source.error(error))?;
    let messages = MessageReader {
        input: BufReader::new(input),
        bytes: Vec::new(),
        cancellation: reader.0.options.cancellation.clone(),
    };
    let mut documents = Documents::read(messages).map_err(|error| source.error(error))?;
    let batches = std::iter::from_fn(move || documents.take_batch());
    Ok((
        Box::new(batches.map(|records| Ok(Content::Buffered(records)))),
        Columns::unnamed(BARE_ID | TERMS),
    ))
}

impl Documents {
    fn read(mut messages: MessageReader) -> Result<Self, ErrorKind> {
        let invalid = |message: String| Err(ErrorKind::Ciff(message));
        let Header { version, num_postings_lists, num_docs, .. } = messages.read_message()?;
        if version != VERSION {
            return invalid(format!("version={version}, expected {VERSION}"));
        }
        let mut documents = Self::default();
        for term in 0..num_postings_lists {
            let list: PostingsList = messages.read_message()?;
            let mut doc = 0;
            for (position, posting) in list.postings.iter().enumerate() {
                doc += i64::from(posting.docid);
                let is_ascending = posting.docid >= i32::from(position > 0);
                if !is_ascending || doc >= num_docs.into() || posting.tf < 0 {
                    let (term, tf) = (&list.term, posting.tf);
                    return invalid(format!(
                        "term {term:?} has a posting with docid={doc} and tf={tf}, which is out \
                         of order or out of range for num_docs={num_docs}"
                    ));
                }
                let entry = Entry { doc: doc as u32, term: term as u32, count: posting.tf as u32 };
                let partition = entry.doc / DOCUMENTS_PER_PARTITION;
                documents.partitions.entry(partition).or_default().push(entry);
            }
            documents.terms.push(list.term);
        }
        let records = (0..num_docs).map(|_| messages.read_message::<DocRecord>());
        let mut records = records.collect::<Result<Vec<_>, _>>()?;
        records.sort_by_key(|record| record.docid);
        if let Some((_, docid)) =
            records.iter().zip(0..).find(|(record, docid)| record.docid != *docid)
        {
            return invalid(format!("expected one record with docid={docid}"));
        }
        // Reading to the end also verifies the checksum of a compressed file.
        if let len @ 1.. = io::copy(&mut messages.input, &mut io::sink())? {
            return invalid(format!("{len} bytes follow the last of num_docs={num_docs} records"));
        }
        let ids: Vec<_> = records.into_iter().map(|record| record.collection_docid).collect();
        Ok(Self { ids: ids.into_iter(), ..documents })
    }

    fn take_batch(&mut self) -> Option<BufferedRecords> {
        let mut records = BufferedRecords::starting_after(self.next_doc.into());
        while !records.is_full()
            && let Some(id) = self.ids.next()
        {
            let doc = self.next_doc;
            if doc.is_multiple_of(DOCUMENTS_PER_PARTITION) {
                let partition = self.partitions.remove(&(doc / DOCUMENTS_PER_PARTITION));
                self.pending = partition.unwrap_or_default();
                self.pending
                    .sort_unstable_by_key(|entry| std::cmp::Reverse((entry.doc, entry.term)));
            }
            records.values.push_display(BARE_ID, None, id);
            records.values.present |= TERMS;
            while let Some(Entry { term, count, .. }) =
                self.pending.pop_if(|entry| entry.doc == doc)
            {
                let (term, count) = (&self.terms[term as usize], FieldValue::Integer(count.into()));
                records.values.push_with(TERMS, Some(count), |text| text.push_str(term));
            }
            records.end_record();
            self.next_doc += 1;
        }
        (records.len() > 0).then_some(records)
    }
}
