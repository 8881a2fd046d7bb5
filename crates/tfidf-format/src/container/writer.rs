//! Writes a container as a stream.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    ops::Range,
};

use super::{CHUNK_BYTES, SectionId, footer::Footer};

/// Writes are aligned and have the size of a huge page. Linux then caches and maps the file in
/// huge pages, and a search has far fewer TLB misses.
const WRITE_BUFFER_BYTES: usize = 2 << 20;
/// Sections start on a cache line.
const ALIGNMENT: usize = 64;

/// Writes a container. Bytes go to the section that was last begun.
pub struct Writer<W> {
    output: W,
    payload_size: usize,
    /// The end of the payload, which has not been written to `output` yet.
    buffer: Vec<u8>,
    checksums: Vec<u8>,
    sections: BTreeMap<SectionId, Range<usize>>,
    /// The current section and its start.
    current: (SectionId, usize),
}

impl<W: Write> Writer<W> {
    /// Starts a container in the section `first`.
    pub fn new(output: W, first: impl Into<SectionId>) -> Self {
        let (buffer, checksums, sections) = Default::default();
        Self { output, payload_size: 0, buffer, checksums, sections, current: (first.into(), 0) }
    }

    fn end_section(&mut self) {
        self.sections.insert(self.current.0, self.current.1..self.payload_size);
    }

    /// Ends the current section and begins another.
    pub fn begin(&mut self, section: impl Into<SectionId>) -> io::Result<()> {
        self.end_section();
        let padding = self.payload_size.next_multiple_of(ALIGNMENT) - self.payload_size;
        self.write_all(&[0; ALIGNMENT][..padding])?;
        self.current = (section.into(), self.payload_size);
        Ok(())
    }

    /// Begins a section with `bytes`.
    pub fn section(&mut self, section: impl Into<SectionId>, bytes: &[u8]) -> io::Result<()> {
        self.begin(section)?;
        self.write_all(bytes)
    }

    /// The size of the current section so far.
    pub fn position(&self) -> u64 {
        (self.payload_size - self.current.1) as u64
    }

    fn append_checksums(&mut self) {
        let checksums = self.buffer.chunks(CHUNK_BYTES).map(crc32fast::hash);
        self.checksums.extend(checksums.flat_map(u32::to_le_bytes));
    }

    /// Writes the checksums and the footer. Returns the output and the contents' fingerprint.
    pub fn finish(mut self) -> io::Result<(W, u64)> {
        self.end_section();
        self.append_checksums();
        let sections = self.sections.into_iter().collect();
        let footer = Footer::new(sections, self.payload_size, &self.checksums);
        self.buffer.extend(self.checksums);
        self.buffer.extend(footer.encode());
        self.output.write_all(&self.buffer)?;
        Ok((self.output, footer.fingerprint))
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == WRITE_BUFFER_BYTES {
            self.append_checksums();
            self.output.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        let count = bytes.len().min(WRITE_BUFFER_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.payload_size += count;
        Ok(count)
    }

    /// Does nothing: only [`Writer::finish`] may write a partial buffer.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
