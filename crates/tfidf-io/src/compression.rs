//! Compressed files, which are recognized by their extension.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

pub(crate) type ByteReader = Box<dyn Read + Send>;

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let known =
            [("gz", Self::Gzip), ("zst", Self::Zstd), ("bz2", Self::Bzip2), ("xz", Self::Xz)];
        known
            .into_iter()
            .find(|(name, _)| extension.eq_ignore_ascii_case(name))
            .map(|found| found.1)
    }

    /// The extension under any compression suffix, in lower case.
    pub fn get_content_extension(path: &Path) -> String {
        let name =
            if Self::from_path(path).is_some() { path.file_stem() } else { path.file_name() };
        let extension = name.and_then(|name| Path::new(name).extension()).and_then(OsStr::to_str);
        extension.unwrap_or_default().to_ascii_lowercase()
    }

    /// Decompresses every stream of a file that may have several.
    pub fn decompress(self, input: impl Read + Send + 'static) -> io::Result<ByteReader> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(input)),
            Self::Xz => Box::new(liblzma::read::XzDecoder::new_multi_decoder(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::new(input)?;
                // Large dumps are made with `zstd --long=31`.
                decoder.window_log_max(if usize::BITS == 64 { 31 } else { 30 })?;
                Box::new(decoder)
            }
        })
    }
}
