//! Writes the encoded postings and positions of one term after another, and their offsets.

use tfidf_core::Result;
use tfidf_format::{block, positions, sections::segment::*};

use crate::{
    directory::IndexDirectory,
    output::{ContainerFileWriter, PackedArrayWriter, Spool},
};

/// Postings go directly to a file whose current section is [`POSTINGS`], and the rest is spooled.
pub struct PostingsWriter {
    posting_offsets: PackedArrayWriter,
    /// The encoded positions and their offsets, if the schema has positions.
    positions: Option<(Spool, PackedArrayWriter)>,
    position_bytes: u64,
}

impl PostingsWriter {
    pub fn new(directory: &IndexDirectory, has_positions: bool) -> Self {
        let positions =
            has_positions.then(|| (directory.create_spool(), directory.create_packed_array()));
        Self { posting_offsets: directory.create_packed_array(), positions, position_bytes: 0 }
    }

    /// Appends a term. Those with no `positions` must follow all the others.
    #[inline]
    pub fn push(
        &mut self,
        file: &mut ContainerFileWriter,
        postings: &[u8],
        positions: Option<&[u8]>,
    ) -> Result<()> {
        if let Some(((spool, offsets), positions)) = self.positions.as_mut().zip(positions) {
            offsets.push(self.position_bytes)?;
            spool.push(positions)?;
            self.position_bytes += positions.len() as u64;
        }
        self.posting_offsets.push(file.position())?;
        file.write(postings)
    }

    pub fn finish(mut self, file: &mut ContainerFileWriter) -> Result<()> {
        self.posting_offsets.push(file.position())?;
        file.write(&[0; block::PADDING])?;
        file.write_packed_array(POSTING_OFFSETS, self.posting_offsets)?;
        let Some((mut spool, mut offsets)) = self.positions else { return Ok(()) };
        offsets.push(self.position_bytes)?;
        spool.push(&[0; positions::PADDING])?;
        file.write_spool(POSITIONS, spool)?;
        file.write_packed_array(POSITION_OFFSETS, offsets)
    }
}
