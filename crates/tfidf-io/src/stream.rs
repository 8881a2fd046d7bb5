//! Splits a stream of text into blocks of whole records.

use std::cell::Cell;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::allocation::choose_capacity;
use crate::compression::ByteReader;
use crate::reader::Shared;
use crate::selection::{Columns, Selection};
use crate::source::{count_lines, validate_utf8};
use crate::syntax::{Header, ParseError, Syntax};
use crate::values::{RecordVisitor, Values};
use crate::{BATCH_BYTES, Error, ErrorKind, Format, Location, MAX_RECORD_BYTES};

/// The buffers of parsed blocks. Reusing them avoids zeroing and page faults.
pub(crate) type BufferPool = Arc<Mutex<Vec<Vec<u8>>>>;

/// Bytes that start on a known line of a file.
struct Buffer {
    /// Initialized to its end, and valid up to `len`.
    bytes: Vec<u8>,
    len: usize,
    file: Arc<str>,
    first_line: u64,
    pool: BufferPool,
}

impl Buffer {
    fn new(content: &[u8], file: Arc<str>, first_line: u64, pool: BufferPool) -> Self {
        let pooled = pool.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut bytes = pooled.unwrap_or_else(|| vec![0; BATCH_BYTES]);
        grow_buffer(&mut bytes, content.len());
        bytes[..content.len()].copy_from_slice(content);
        Self { bytes, len: content.len(), file, first_line, pool }
    }

    fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    fn locate(&self, offset: usize) -> Location {
        Location::line(&self.file, self.first_line + count_lines(&self.bytes[..offset]))
    }

    fn to_error(&self, start: usize, (offset, kind): ParseError) -> Error {
        self.locate(start + offset).error(kind)
    }

    /// Returns the first `len` bytes, and keeps the rest.
    fn split_to(&mut self, len: usize) -> Self {
        let (front, rest) = self.as_bytes().split_at(len);
        // A CRLF that is split counts in the rest.
        let counted = front.strip_suffix(b"\r").filter(|_| rest.starts_with(b"\n"));
        let line = self.first_line + count_lines(counted.unwrap_or(front));
        let rest = Self::new(rest, self.file.clone(), line, self.pool.clone());
        self.len = len;
        std::mem::replace(self, rest)
    }
}

/// Extends `bytes` with zeros, if it is shorter than `len`.
fn grow_buffer(bytes: &mut Vec<u8>, len: usize) {
    bytes.reserve(choose_capacity(len).saturating_sub(bytes.len()));
    bytes.resize(len.max(bytes.len()), 0);
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.bytes.capacity() == BATCH_BYTES {
            let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
            pool.push(std::mem::take(&mut self.bytes));
        }
    }
}

pub(crate) struct Stream {
    reader: ByteReader,
    is_eof: bool,
    buffer: Buffer,
    /// The offset in the buffer at which the next record may start.
    start: usize,
    syntax: Syntax,
}

impl Stream {
    /// Reads the header, and returns the stream with the columns that the header shows.
    pub fn open(
        reader: ByteReader,
        file: &str,
        format: Format,
        shared: &Shared,
        pool: BufferPool,
    ) -> Result<(Self, Columns), Error> {
        let buffer = Buffer::new(&[], file.into(), 1, pool);
        let mut stream = Self { reader, is_eof: false, buffer, start: 0, syntax: Syntax::Lines };
        loop {
            stream.fill_buffer()?;
            let head = stream.buffer.as_bytes();
            // Archives, workbooks and UTF-16 all have a zero byte this early.
            if head.iter().take(8).any(|&byte| byte == 0) {
                return Err(Location::file(file).error(ErrorKind::Binary));
            }
            let header = Header::parse(format, head, stream.is_eof, file, shared);
            if let Some(header) = header.map_err(|error| stream.buffer.to_error(0, error))? {
                let Header { syntax, columns, len } = header;
                return Ok((Self { syntax, start: len, ..stream }, columns));
            }
        }
    }

    /// Fills the buffer. A full buffer contains part of a single record, and grows first: by an
    /// eighth, which keeps rescanning linear and memory close to the record's size.
    fn fill_buffer(&mut self) -> Result<(), Error> {
        let buffer = &mut self.buffer;
        if buffer.len == buffer.bytes.len() {
            if buffer.len - self.start > MAX_RECORD_BYTES {
                return Err(buffer.locate(self.start).error(ErrorKind::TooLarge));
            }
            let new_len = buffer.len + BATCH_BYTES.max(buffer.len / 8);
            grow_buffer(&mut buffer.bytes, new_len.min(self.start + MAX_RECORD_BYTES + 1));
        }
        while buffer.len < buffer.bytes.len() && !self.is_eof {
            match self.reader.read(&mut buffer.bytes[buffer.len..]) {
                Ok(0) => self.is_eof = true,
                Ok(len) => buffer.len += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Location::file(&buffer.file).error(error)),
            }
        }
        Ok(())
    }

    pub fn read_block(&mut self) -> Result<Option<Block>, Error> {
        loop {
            let mut records = Vec::new();
            let mut offset = std::mem::take(&mut self.start);
            while let Some(span) = self
                .syntax
                .find_record(&self.buffer.as_bytes()[offset..], self.is_eof)
                .map_err(|error| self.buffer.to_error(offset, error))?
            {
                if span.record_len > 0 {
                    records.push(offset..offset + span.record_len);
                }
                offset += span.total_len;
                if span.record_len > BATCH_BYTES {
                    break;
                }
            }
            match (offset > 0).then(|| self.buffer.split_to(offset)) {
                Some(buffer) if !records.is_empty() => {
                    return Ok(Some(Block { buffer, records, syntax: self.syntax.clone() }));
                }
                _ if self.is_eof => return Ok(None),
                _ => self.fill_buffer()?,
            }
        }
    }
}

/// Whole records, not yet validated or parsed. Only the last may be larger than [`BATCH_BYTES`].
pub(crate) struct Block {
    buffer: Buffer,
    records: Vec<Range<usize>>,
    syntax: Syntax,
}

impl Block {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn get_byte_count(&self) -> usize {
        self.buffer.len
    }

    pub fn parse<E: From<Error>>(
        self,
        selection: &Selection,
        mut visit: impl RecordVisitor<E>,
    ) -> Result<(), E> {
        let buffer = &self.buffer;
        let text = validate_utf8(buffer.as_bytes(), &buffer.file, buffer.first_line)?;
        // The last located offset and its line, so that locating every record takes linear time.
        let located = Cell::new((0, buffer.first_line));
        let mut values = Values::default();
        for record in &self.records {
            values.clear();
            self.syntax
                .parse_record(&text[record.clone()], selection, &mut values)
                .map_err(|error| buffer.to_error(record.start, error))?;
            if record.len() > BATCH_BYTES {
                // The text is not kept both raw and unescaped while it is indexed.
                let (mut values, location) = (values.into_owned(), buffer.locate(record.start));
                drop(self.buffer);
                return visit(&mut values, &|| location.clone());
            }
            visit(&mut values, &|| {
                let (offset, line) = located.get();
                let line = line + count_lines(&buffer.bytes[offset..record.start]);
                located.set((record.start, line));
                Location::line(&buffer.file, line)
            })?;
        }
        Ok(())
    }
}
