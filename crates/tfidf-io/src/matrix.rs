//! A document-term matrix for SciPy: `matrix.npz`, `terms.json` and `ids.json`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{AtomicFile, Error, Location};

/// Writes a matrix that `scipy.sparse.load_npz` reads as CSR, row by row, in constant memory.
///
/// An array's header contains its length, so the arrays are spooled to unnamed files until
/// [`finish`](Self::finish). An export that fails leaves the previous export as it was.
pub struct MatrixWriter {
    directory: PathBuf,
    terms: Spool,
    ids: Spool,
    data: Spool,
    indices: Spool,
    indptr: Spool,
}

impl MatrixWriter {
    /// Starts an export into `directory`, creating it if necessary.
    pub fn create(directory: impl Into<PathBuf>) -> Result<Self, Error> {
        let directory = directory.into();
        let spool = || Spool::new(&directory);
        in_directory(&directory, || {
            fs::create_dir_all(&directory)?;
            let (terms, ids, data, indices) = (spool()?, spool()?, spool()?, spool()?);
            let mut indptr = spool()?;
            indptr.push(&0_u64.to_le_bytes())?;
            Ok(Self { directory: directory.clone(), terms, ids, data, indices, indptr })
        })
    }

    /// Names the next column.
    pub fn add_term(&mut self, term: &str) -> Result<(), Error> {
        in_directory(&self.directory, || self.terms.push_json(term))
    }

    /// Adds the next row, as (column, weight) in order of column.
    pub fn add_row(
        &mut self,
        id: &str,
        row: impl IntoIterator<Item = (u32, f32)>,
    ) -> Result<(), Error> {
        in_directory(&self.directory, || {
            for (column, weight) in row {
                let column = i32::try_from(column).map_err(io::Error::other)?;
                self.indices.push(&column.to_le_bytes())?;
                self.data.push(&weight.to_le_bytes())?;
            }
            self.indptr.push(&self.data.len.to_le_bytes())?;
            self.ids.push_json(id)
        })
    }

    /// Writes the three files, replacing any of those names.
    pub fn finish(self) -> Result<(), Error> {
        let Self { directory, terms, ids, data, indices, indptr } = self;
        let create = |name| AtomicFile::create(directory.join(name));
        let mut files = [create("matrix.npz")?, create("terms.json")?, create("ids.json")?];
        let [matrix_file, terms_file, ids_file] = &mut files;
        in_directory(&directory, || {
            let mut npz = ZipWriter::new(matrix_file);
            start_array(&mut npz, "format", "|S3", "()")?;
            npz.write_all(b"csr")?;
            start_array(&mut npz, "shape", "<i8", "(2,)")?;
            npz.write_all([ids.len, terms.len].map(u64::to_le_bytes).as_flattened())?;
            for (name, dtype, array) in
                [("data", "<f4", data), ("indices", "<i4", indices), ("indptr", "<i8", indptr)]
            {
                start_array(&mut npz, name, dtype, &format!("({},)", array.len))?;
                array.copy_to(&mut npz)?;
            }
            npz.finish()?;
            for (file, strings) in [(terms_file, terms), (ids_file, ids)] {
                file.write_all(b"[")?;
                strings.copy_to(file)?;
                file.write_all(b"\n]\n")?;
            }
            Ok(())
        })?;
        files.iter_mut().try_for_each(AtomicFile::sync)?;
        files.into_iter().try_for_each(AtomicFile::commit)
    }
}

fn in_directory<T>(directory: &Path, write: impl FnOnce() -> io::Result<T>) -> Result<T, Error> {
    write().map_err(|error| Location::file(directory.display()).error(error))
}

/// Starts a member in NumPy's format 1.0, whose header is padded to a multiple of 64 bytes.
fn start_array(
    npz: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    dtype: &str,
    shape: &str,
) -> io::Result<()> {
    const HEADER_LEN: u16 = 128 - 10;
    npz.start_file(format!("{name}.npy"), SimpleFileOptions::default().large_file(true))?;
    npz.write_all(b"\x93NUMPY\x01\x00")?;
    npz.write_all(&HEADER_LEN.to_le_bytes())?;
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}");
    writeln!(npz, "{header:0$}", usize::from(HEADER_LEN) - 1)
}

/// The items of one array, on disk.
struct Spool {
    file: BufWriter<File>,
    len: u64,
}

impl Spool {
    fn new(directory: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, tempfile::tempfile_in(directory)?),
            len: 0,
        })
    }

    fn push(&mut self, item: &[u8]) -> io::Result<()> {
        self.len += 1;
        self.file.write_all(item)
    }

    fn push_json(&mut self, text: &str) -> io::Result<()> {
        self.push(if self.len == 0 { b"\n" } else { b",\n" })?;
        Ok(serde_json::to_writer(&mut self.file, text)?)
    }

    fn copy_to(self, target: &mut impl Write) -> io::Result<()> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(1 << 16, file), target).map(drop)
    }
}
