//! An index's directory, locked by its one writer: new files, and the atomic commit.
//!
//! Files are written once, under numbers that no manifest has used. A commit syncs them and then
//! renames a new manifest over the old, so a crash at any moment leaves one commit or the other.

mod lock;

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    process,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use tfidf_core::{CancellationToken, Error, Result, parallel};
use tfidf_format::{
    container::SectionId,
    manifest::{FileKind, FileRef, MANIFEST, Manifest},
};

use self::lock::{LOCK_FILE, WriterLock};
use crate::{
    output::{ContainerFileWriter, HookedWriter, IoHook, IoOperation, PackedArrayWriter, Spool},
    platform,
};

/// The first build in a directory creates its manifest under this name before any other file, and
/// renames it to commit. So files beside it are a crashed build's, which may be removed, whereas
/// files with no manifest at all are an index that has lost it.
const FIRST_MANIFEST: &str = "tfidf-000000.tmp";
/// How many files are synced concurrently, which lets the file system batch their journal commits.
const SYNC_THREADS: usize = 4;

/// What the directory must contain when it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenMode {
    /// Nothing but a crashed build's files.
    CreateNew,
    /// Anything.
    Overwrite,
    /// A readable index.
    Update,
}

/// A locked directory. Dropping it removes the files that it wrote and did not commit.
pub struct IndexDirectory {
    path: PathBuf,
    lock: WriterLock,
    io_hook: IoHook,
    cancellation: CancellationToken,
    /// Files from this number up belong to no commit yet.
    first_new_file: u64,
    next_file: AtomicU64,
    /// Whether the directory contains an index, readable or not.
    has_index: bool,
    /// How many directories were created: this one and its ancestors.
    created_directory_count: usize,
}

impl IndexDirectory {
    /// Locks the directory. Also returns its manifest, if it has a readable one.
    pub fn acquire(
        given_path: &Path,
        mode: OpenMode,
        io_hook: IoHook,
        cancellation: CancellationToken,
    ) -> Result<(Self, Option<Manifest>)> {
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let created_directory_count = given_path.ancestors().take_while(is_missing).count();
        if mode != OpenMode::Update {
            fs::create_dir_all(given_path).map_err(Error::io(given_path))?;
        } else if !given_path.join(MANIFEST).is_file() {
            tfidf_read::read_manifest(given_path)?;
        }
        // A link to the directory, or the working directory, may change while the writer is open.
        let path = fs::canonicalize(given_path).map_err(Error::io(given_path))?;
        let inspect = || {
            let names = list_names(&path)?;
            let has_index = contains_index(&names);
            let is_foreign =
                |name: &String| name != LOCK_FILE && FileKind::parse_name(name).is_none();
            if mode == OpenMode::CreateNew && (has_index || names.iter().any(is_foreign)) {
                return Err(Error::NotEmpty { path: given_path.to_owned() });
            }
            Ok((names, has_index))
        };
        // The check before locking leaves no lock file in a directory that is refused.
        if mode == OpenMode::CreateNew {
            inspect()?;
        }
        let lock =
            WriterLock::acquire(&path)?.ok_or_else(|| Error::Busy { path: given_path.into() })?;
        let (names, has_index) = inspect()?;

        let manifest = match tfidf_read::read_manifest(&path) {
            Err(error) if mode == OpenMode::Update => return Err(error),
            manifest => manifest.ok(),
        };
        let used_numbers = names.iter().filter_map(|name| Some(FileKind::parse_name(name)?.1 + 1));
        let first_new_file =
            used_numbers.chain(manifest.as_ref().map(|m| m.next_file)).fold(1, u64::max);
        let directory = Self {
            path,
            lock,
            io_hook: forbid_forks(io_hook),
            cancellation,
            first_new_file,
            next_file: AtomicU64::new(first_new_file),
            has_index,
            created_directory_count,
        };
        directory.remove_orphans(&names, manifest.as_ref())?;
        Ok((directory, manifest))
    }

    /// Removes a crashed writer's files, so that they do not accumulate.
    fn remove_orphans(&self, names: &[String], manifest: Option<&Manifest>) -> Result<()> {
        if !self.has_index {
            self.remove_files(|number| number > 0);
            self.create_manifest_file(FIRST_MANIFEST)?;
            return self.sync_directory(&self.path);
        }
        let file_count = names.iter().filter_map(|name| FileKind::parse_name(name)).count();
        if let Some(manifest) = manifest.filter(|manifest| manifest.files().count() < file_count) {
            // The crashed writer's rename may not be durable yet.
            self.sync_directory(&self.path)?;
            self.retain_files(manifest);
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// Whether the directory contained an index, readable or not, when it was opened.
    pub fn has_index(&self) -> bool {
        self.has_index
    }

    fn perform<T>(
        &self,
        operation: IoOperation,
        path: &Path,
        action: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T> {
        (self.io_hook)(operation).and_then(|()| action(path)).map_err(Error::io(path))
    }

    /// Creates a file, which stays writable: a copy of another index may replace a manifest.
    fn create_manifest_file(&self, name: &str) -> Result<HookedWriter<File>> {
        let file =
            self.perform(IoOperation::Create, &self.path.join(name), |path| File::create(path))?;
        Ok(HookedWriter(file, self.io_hook.clone()))
    }

    fn create_data_file(&self, path: &Path) -> Result<HookedWriter<File>> {
        let file = self.perform(IoOperation::Create, path, platform::create_read_only)?;
        Ok(HookedWriter(file, self.io_hook.clone()))
    }

    /// Starts a container, in its section `first`.
    pub fn create_container(
        &self,
        kind: FileKind,
        first: impl Into<SectionId>,
    ) -> Result<ContainerFileWriter> {
        let number = self.next_file.fetch_add(1, Relaxed);
        let path = self.path.join(kind.format_name(number, None));
        let (file, cancellation) = (self.create_data_file(&path)?, self.cancellation.clone());
        Ok(ContainerFileWriter::new(file, path, (kind, number), first.into(), cancellation))
    }

    /// Writes a finished container, whose contents are `bytes`.
    pub fn write_file(&self, kind: FileKind, fingerprint: u64, bytes: &[u8]) -> Result<FileRef> {
        let file = FileRef::new(kind, self.next_file.fetch_add(1, Relaxed), fingerprint);
        let path = self.path.join(file.name());
        self.create_data_file(&path)?.write_all(bytes).map_err(Error::io(&path))?;
        Ok(file)
    }

    pub fn create_spool(&self) -> Spool {
        self.create_spool_with_limit(256 << 10)
    }

    pub fn create_spool_with_limit(&self, max_memory_bytes: usize) -> Spool {
        Spool::new(&self.path, max_memory_bytes, self.io_hook.clone())
    }

    pub fn create_packed_array(&self) -> PackedArrayWriter {
        PackedArrayWriter::new(self.create_spool())
    }

    /// Whether this writer created `file`.
    pub fn is_new(&self, file: &FileRef) -> bool {
        file.number >= self.first_new_file
    }

    /// Makes the files with these names durable.
    pub fn sync_files(&self, names: &[String]) -> Result<()> {
        let sync = |_: &mut (), name| {
            self.perform(IoOperation::Sync, &self.path.join(name), platform::sync_file)
        };
        parallel::map_ordered(&mut [(); SYNC_THREADS], names.iter(), sync, Ok)
    }

    fn sync_directory(&self, path: &Path) -> Result<()> {
        match self.perform(IoOperation::Sync, path, platform::sync_directory) {
            // Some file systems cannot sync a directory, and none can sync an unreadable one.
            Err(Error::Io { cause, .. })
                if matches!(
                    cause.kind(),
                    ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied
                ) =>
            {
                Ok(())
            }
            result => result,
        }
    }

    /// Makes `manifest` the index's commit. Its new files are synced, except those in `synced`.
    pub fn commit(mut self, mut manifest: Manifest, synced: &[String]) -> Result<()> {
        let number = self.next_file.load(Relaxed);
        manifest.generation += 1;
        manifest.next_file = number + 1;
        let name = match self.has_index {
            true => FileKind::Temporary.format_name(number, None),
            false => FIRST_MANIFEST.to_owned(),
        };
        let (source, bytes) = (self.path.join(&name), manifest.encode()?);
        self.create_manifest_file(&name)?.write_all(&bytes).map_err(Error::io(&source))?;

        let new_names = manifest.files().filter(|file| self.is_new(file)).map(FileRef::name);
        let unsynced: Vec<_> =
            new_names.filter(|name| !synced.contains(name)).chain([name]).collect();
        self.sync_files(&unsynced)?;
        self.sync_directory(&self.path)?;
        if !self.has_index {
            // A crashed build may have created the directory, so its parent is always synced.
            let mut parents =
                self.path.ancestors().skip(1).take(self.created_directory_count.max(1));
            parents.try_for_each(|parent| self.sync_directory(parent))?;
        }
        self.cancellation.check()?;
        self.perform(IoOperation::Rename, &self.path.join(MANIFEST), |target| {
            fs::rename(&source, target)
        })?;
        // Until the rename is durable, a crash may restore either commit, so both keep their files.
        (self.first_new_file, self.has_index) = (u64::MAX, true);
        self.sync_directory(&self.path)?;
        self.retain_files(&manifest);
        Ok(())
    }

    fn retain_files(&self, manifest: &Manifest) {
        let numbers: HashSet<u64> = manifest.files().map(|file| file.number).collect();
        self.remove_files(|number| !numbers.contains(&number));
    }

    /// Removes numbered files, and returns whether it succeeded. The next writer removes the rest.
    fn remove_files(&self, should_delete: impl Fn(u64) -> bool) -> bool {
        let Ok(mut names) = list_names(&self.path) else { return false };
        names.retain(|name| {
            FileKind::parse_name(name).is_some_and(|(_, number)| should_delete(number))
        });
        let remove =
            |name| self.perform(IoOperation::Remove, &self.path.join(name), |p| fs::remove_file(p));
        names.iter().map(remove).filter(Result::is_err).count() == 0
    }
}

impl Drop for IndexDirectory {
    fn drop(&mut self) {
        if self.lock.is_inherited() || self.first_new_file == u64::MAX {
            return;
        }
        if self.has_index {
            self.remove_files(|number| number >= self.first_new_file);
        } else if self.remove_files(|number| number > 0) {
            let _ = fs::remove_file(self.path.join(FIRST_MANIFEST));
            let _ = fs::remove_file(self.path.join(LOCK_FILE));
            if self.created_directory_count > 0 {
                let _ = fs::remove_dir(&self.path);
            }
        }
    }
}

/// Whether a directory with these file names contains an index, with or without its manifest.
fn contains_index(names: &[String]) -> bool {
    let contains = |expected: &str| names.iter().any(|name| name == expected);
    let mut kinds = names.iter().filter_map(|name| Some(FileKind::parse_name(name)?.0));
    contains(MANIFEST) || !contains(FIRST_MANIFEST) && kinds.any(|kind| kind != FileKind::Temporary)
}

/// Wraps `io_hook` so that a forked child's copy of the writer changes nothing.
fn forbid_forks(io_hook: IoHook) -> IoHook {
    let owner = process::id();
    Arc::new(move |operation| match process::id() == owner {
        true => io_hook(operation),
        false => Err(io::Error::other(format!(
            "the writer belongs to process {owner}, which forked this one"
        ))),
    })
}

fn list_names(directory: &Path) -> Result<Vec<String>> {
    let get_name =
        |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let names = fs::read_dir(directory).and_then(|entries| entries.map(get_name).collect());
    names.map_err(Error::io(directory))
}
