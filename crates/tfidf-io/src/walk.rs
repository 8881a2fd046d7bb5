//! Lists the files of input directories.
//!
//! A walk never follows a symbolic link. Links are resolved after it, and a target is listed only
//! if no other path has listed it, so each file is read once and keeps its real name if possible.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, Match, WalkBuilder};

use crate::partitions::remove_dataset_metadata;
use crate::path_ids::{PathIds, resolve_path};
use crate::reader::Shared;
use crate::source::{Source, get_display_name};
use crate::{Error, ErrorKind, Location, Note, SkipReason};

/// The files of all inputs, in order.
#[derive(Default)]
pub(crate) struct Listing {
    pub sources: Vec<Source>,
    pub empty_directories: Vec<String>,
}

pub(crate) fn list_files<'a>(
    inputs: impl Iterator<Item = &'a Path>,
    shared: &Arc<Shared>,
) -> Result<Listing, Error> {
    let (options, globs) = (&shared.options, &shared.options.mapping.files);
    let index_directory = options.index_directory.as_deref().map(resolve_path);
    let mut walker = Walker {
        shared,
        include: compile_globs(&globs.include)?,
        exclude: Arc::new(compile_globs(&globs.exclude)?),
        matched_globs: HashSet::new(),
        visited_directories: Arc::new(Mutex::new(index_directory.iter().cloned().collect())),
        real_paths: HashSet::new(),
        path_ids: PathIds::new(options),
    };
    let (mut listing, mut has_directory) = (Listing::default(), false);
    for input in inputs {
        let metadata = Source::read_metadata(input)?;
        if !metadata.as_ref().is_some_and(Metadata::is_dir) {
            let mut source = Source::new(input.into(), metadata.as_ref(), options.format);
            walker.path_ids.assign_id(&mut source);
            listing.sources.push(source);
            continue;
        }
        let real_path = resolve_path(input);
        if Some(&real_path) == index_directory.as_ref() {
            return Err(Location::file(get_display_name(input)).error(ErrorKind::InputIsIndex));
        }
        has_directory = true;
        if walker.visit_directory(&real_path) {
            let sources = walker.list_directory(input, &real_path)?;
            if sources.is_empty() {
                let prefix = walker.path_ids.find_prefix(input).unwrap_or_else(|| input.into());
                listing.empty_directories.push(get_display_name(prefix));
            }
            listing.sources.extend(sources);
        }
    }
    let is_unmatched =
        |glob: &&String| !glob.starts_with('!') && !walker.matched_globs.contains(*glob);
    for glob in globs.include.iter().filter(is_unmatched).filter(|_| has_directory) {
        shared.add_note(Note::UnmatchedGlob(glob.clone()));
    }
    Ok(listing)
}

fn compile_globs(globs: &[String]) -> Result<Gitignore, Error> {
    let to_error = |glob: &str, error| ErrorKind::invalid_option(glob, format!("a glob ({error})"));
    let mut builder = GitignoreBuilder::new("");
    builder.allow_unclosed_class(false);
    for glob in globs {
        builder.add_line(None, glob).map_err(|error| to_error(glob, error))?;
    }
    builder.build().map_err(|error| to_error(&globs.join(" "), error))
}

struct Walker<'a> {
    shared: &'a Arc<Shared>,
    include: Gitignore,
    exclude: Arc<Gitignore>,
    matched_globs: HashSet<String>,
    /// The real paths of the directories that have been walked, and of the index.
    visited_directories: Arc<Mutex<HashSet<PathBuf>>>,
    /// The real paths of the listed files, as bytes, which hash faster than paths.
    real_paths: HashSet<std::ffi::OsString>,
    path_ids: PathIds,
}

impl Walker<'_> {
    /// Marks a directory as visited, and returns whether it is new.
    fn visit_directory(&self, real_path: &Path) -> bool {
        let mut visited = self.visited_directories.lock().unwrap_or_else(PoisonError::into_inner);
        visited.insert(real_path.into())
    }

    fn list_directory(&mut self, root: &Path, real_root: &Path) -> Result<Vec<Source>, Error> {
        let (mut sources, mut links) = (Vec::new(), VecDeque::new());
        self.walk(root, root, real_root, &mut sources, &mut links)?;
        let walked_count = sources.len();
        while let Some(link) = links.pop_front() {
            let Ok((target, metadata)) = fs::canonicalize(&link)
                .and_then(|target| fs::metadata(&target).map(|metadata| (target, metadata)))
            else {
                self.shared.count_skipped(SkipReason::Binary);
                continue;
            };
            if !target.starts_with(real_root) && !self.shared.options.mapping.files.follow_links {
                self.shared.count_skipped(SkipReason::ExternalLink);
            } else if !metadata.is_dir() {
                sources.extend(self.select_file(root, link, target, &metadata));
            } else if self.visit_directory(&target) {
                self.walk(root, &link, &target, &mut sources, &mut links)?;
            }
        }
        if sources.len() > walked_count {
            sources.sort_by(|left, right| left.path.cmp(&right.path));
        }
        for _ in 0..remove_dataset_metadata(root, &mut sources) {
            self.shared.count_skipped(SkipReason::Hidden);
        }
        Ok(sources)
    }

    /// Walks `directory`, which is `root` or a link under it, and defers the links that it finds.
    fn walk(
        &mut self,
        root: &Path,
        directory: &Path,
        real_directory: &Path,
        sources: &mut Vec<Source>,
        links: &mut VecDeque<PathBuf>,
    ) -> Result<(), Error> {
        let uses_gitignore = self.shared.options.mapping.files.gitignore;
        let walk = WalkBuilder::new(directory)
            .standard_filters(false)
            .git_ignore(uses_gitignore)
            .git_exclude(uses_gitignore)
            .parents(uses_gitignore)
            .require_git(false)
            .sort_by_file_path(|left, right| left.as_os_str().cmp(right.as_os_str()))
            .filter_entry(self.create_filter(root, directory, real_directory))
            .build();
        for entry in walk {
            self.shared.options.cancellation.check()?;
            let entry = entry.and_then(|entry| Ok((entry.metadata()?, entry)));
            match entry {
                Ok((metadata, entry)) if entry.depth() == 0 || metadata.is_dir() => {}
                Ok((metadata, entry)) if metadata.is_symlink() => {
                    links.push_back(entry.into_path())
                }
                Ok((metadata, entry)) => {
                    let real_path = real_directory.join(get_relative(entry.path(), directory));
                    sources.extend(self.select_file(root, entry.into_path(), real_path, &metadata));
                }
                Err(error) => match error.io_error().map(io::Error::kind) {
                    // The file was removed during the walk, or a `.gitignore` has an invalid line.
                    Some(io::ErrorKind::NotFound) | None => {}
                    Some(kind) => {
                        let error = io::Error::new(kind, error.to_string());
                        return Err(Location::file(get_display_name(root)).error(error));
                    }
                },
            }
        }
        Ok(())
    }

    /// Prunes hidden and excluded entries, and directories that have been visited.
    fn create_filter(
        &self,
        root: &Path,
        directory: &Path,
        real_directory: &Path,
    ) -> impl Fn(&DirEntry) -> bool + use<> {
        let (shared, exclude) = (self.shared.clone(), self.exclude.clone());
        let visited = self.visited_directories.clone();
        let [root, directory, real_directory] =
            [root, directory, real_directory].map(PathBuf::from);
        move |entry| {
            let name = entry.file_name();
            // Spark and Hadoop write the last two, and hide them from their own readers.
            if name.as_encoded_bytes().starts_with(b".")
                || name == "_SUCCESS"
                || name == "_temporary"
            {
                shared.count_skipped(SkipReason::Hidden);
                return false;
            }
            let file_type = entry.file_type();
            let is_directory = file_type.is_some_and(|file_type| file_type.is_dir());
            if !exclude.is_empty() {
                let leads_to_directory =
                    is_directory || entry.path_is_symlink() && entry.path().is_dir();
                if exclude
                    .matched(get_relative(entry.path(), &root), leads_to_directory)
                    .is_ignore()
                {
                    return false;
                }
            }
            !is_directory || {
                let real_path = real_directory.join(get_relative(entry.path(), &directory));
                visited.lock().unwrap_or_else(PoisonError::into_inner).insert(real_path)
            }
        }
    }

    fn select_file(
        &mut self,
        root: &Path,
        path: PathBuf,
        real_path: PathBuf,
        metadata: &Metadata,
    ) -> Option<Source> {
        if !self.include.is_empty() {
            let relative = get_relative(&path, root);
            let Match::Ignore(glob) = self.include.matched_path_or_any_parents(relative, false)
            else {
                return None;
            };
            self.matched_globs.insert(glob.original().into());
        }
        if !metadata.is_file() || is_index_file(&path) {
            self.shared.count_skipped(SkipReason::Binary);
            return None;
        }
        self.real_paths.insert(real_path.into_os_string()).then(|| {
            let mut source = Source::new(path, Some(metadata), self.shared.options.format);
            source.is_walked = true;
            self.path_ids.assign_id(&mut source);
            source
        })
    }
}

/// Whether `path` belongs to an index. Some of its files are empty or would pass for text.
fn is_index_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    matches!(name.strip_prefix(b"tfidf"), Some([b'.' | b'-', ..]))
        && path.with_file_name("tfidf.manifest").exists()
}

fn get_relative<'a>(path: &'a Path, directory: &Path) -> &'a Path {
    path.strip_prefix(directory).unwrap_or(path)
}
