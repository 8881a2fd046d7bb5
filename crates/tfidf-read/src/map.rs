//! Opens the files of an index.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use memmap2::Mmap;
use tfidf_core::{Error, Result};
use tfidf_format::{
    container::{Container, SectionId},
    manifest::{FileRef, MANIFEST, Manifest},
};

/// Maps a container. The map outlives the file's descriptor and, on Unix, its name.
pub fn map_file(path: &Path) -> Result<Container> {
    Container::new(map_bytes(path)?, path.to_owned())
}

#[allow(unsafe_code)]
fn map_bytes(path: &Path) -> Result<Mmap> {
    let file = fs::File::open(path).map_err(Error::io(path))?;
    // SAFETY: mapped bytes must not change. A writer creates each file read-only under a new
    // name, finishes it before anything maps it, and afterwards only deletes it.
    unsafe { Mmap::map(&file) }.map_err(Error::io(path))
}

/// The map of a file that is read once, and need not stay resident.
#[derive(Clone)]
pub struct TransientMap(Arc<Mmap>);

impl TransientMap {
    /// Maps a container, as [`map_file`] does.
    pub fn open(path: &Path) -> Result<(Self, Container)> {
        let map = Self(Arc::new(map_bytes(path)?));
        Ok((map.clone(), Container::new(map, path.to_owned())?))
    }

    /// Removes the pages from the process's resident memory. Later reads load them again.
    #[allow(unsafe_code)]
    pub fn release_pages(&self) {
        #[cfg(unix)]
        // SAFETY: the map is shared and read-only, so reloaded pages have the same bytes.
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl AsRef<[u8]> for TransientMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Maps a file that a manifest refers to, and checks its fingerprint.
pub fn open_file(directory: &Path, file: &FileRef) -> Result<Container> {
    let container = map_file(&directory.join(file.name()))?;
    let (actual, expected) = (container.fingerprint(), file.fingerprint);
    if actual != expected {
        let problem = format!("fingerprint={actual:016x}, but the manifest has {expected:016x}");
        return Err(container.damaged(problem));
    }
    Ok(container)
}

/// The mapped files of one directory, so that each is mapped and verified only once.
pub struct FileCache {
    directory: PathBuf,
    /// The files by number and fingerprint.
    files: HashMap<(u64, u64), Container>,
}

impl FileCache {
    /// An empty cache for `directory`.
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), files: HashMap::new() }
    }

    /// Shares those of `files` that `other` has mapped.
    pub(crate) fn copy_from<'a>(&mut self, other: &Self, files: impl Iterator<Item = &'a FileRef>) {
        let keys = files.map(|file| (file.number, file.fingerprint));
        self.files.extend(keys.filter_map(|key| Some((key, other.files.get(&key)?.clone()))));
    }

    /// Returns a file, which is mapped unless it is in the cache.
    pub fn open(&mut self, file: &FileRef) -> Result<Container> {
        let key = (file.number, file.fingerprint);
        if !self.files.contains_key(&key) {
            self.files.insert(key, open_file(&self.directory, file)?);
        }
        Ok(self.files[&key].clone())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Container> {
        self.files.values()
    }
}

/// Reads the latest commit's manifest.
pub fn read_manifest(directory: &Path) -> Result<Manifest> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let path = directory.join(MANIFEST);
    match fs::read(&path) {
        Ok(bytes) => Manifest::decode(&bytes, &path),
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => {
            Err(Error::NoIndex { path: directory.to_owned() })
        }
        Err(cause) => Err(Error::Io { path, cause }),
    }
}

/// A section of a mapped file as an array of `T`.
#[inline]
pub(crate) fn cast_section<T: bytemuck::Pod>(
    file: &Container,
    section: impl Into<SectionId>,
) -> Result<&[T]> {
    let id = section.into();
    bytemuck::try_cast_slice(file.section(id).all()?)
        .map_err(|error| file.damaged(format!("{id:?} is not an array: {error}")))
}
