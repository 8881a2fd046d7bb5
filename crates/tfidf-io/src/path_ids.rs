//! Ids of files that do not depend on the working directory.
//!
//! A build uses each path as it was given, and stores where its input directories are relative to
//! the index. An update finds the stored directory that contains a file, and spells the file's id
//! as the build would have.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tfidf_index::PathRoot;

use crate::source::{Source, get_display_name};
use crate::{Format, Options};

/// The absolute path without symbolic links, also for a path that does not exist yet.
pub(crate) fn resolve_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let mut resolved = path.ancestors().filter_map(|ancestor| {
        let (mut real_path, rest) =
            (ancestor.canonicalize().ok()?, path.strip_prefix(ancestor).ok()?);
        real_path.extend(rest);
        Some(real_path)
    });
    resolved.next().unwrap_or_else(|| path.clone())
}

/// The `path_roots` for the mapping of a new index at `index` that is built from `inputs`.
pub fn find_path_roots(
    index: &Path,
    inputs: &[impl AsRef<Path>],
    format: Option<Format>,
) -> Vec<PathRoot> {
    let is_document = |path| format.unwrap_or_else(|| Format::from_path(path)).is_whole_file();
    let mut directories: BTreeSet<&Path> = (inputs.iter().map(AsRef::as_ref))
        .filter_map(|input| match input.is_dir() {
            true => Some(input),
            false => input.parent().filter(|_| is_document(input)),
        })
        .collect();
    if directories.iter().any(|directory| directory.is_relative()) {
        directories.insert(Path::new(""));
    }
    let index = resolve_path(index);
    let roots = directories.into_iter().filter_map(|directory| {
        let location = pathdiff::diff_paths(resolve_path(directory), &index)?;
        Some(PathRoot {
            id_prefix: directory.to_str()?.into(),
            location: location.to_str()?.into(),
        })
    });
    roots.collect()
}

/// Assigns the ids of an update.
#[derive(Default)]
pub(crate) struct PathIds {
    /// The id prefix of each root, by real path.
    prefixes: HashMap<PathBuf, PathBuf>,
    /// The prefixes of roots that no longer exist, as after the index is moved.
    stale_prefixes: Vec<PathBuf>,
    /// The directory of the previous file, and the prefix of its ids.
    previous: Option<(OsString, Option<PathBuf>)>,
}

impl PathIds {
    pub fn new(options: &Options) -> Self {
        let mut ids = Self::default();
        let Some(index) = options.index_directory.as_ref().filter(|_| options.is_update) else {
            return ids;
        };
        for root in &options.mapping.path_roots {
            let prefix = PathBuf::from(&root.id_prefix);
            match index.join(&root.location).canonicalize() {
                Ok(real_path) => drop(ids.prefixes.insert(real_path, prefix)),
                Err(_) => ids.stale_prefixes.push(prefix),
            }
        }
        ids
    }

    pub fn assign_id(&mut self, source: &mut Source) {
        if self.prefixes.is_empty() || source.len.is_none() {
            return;
        }
        let (Some(directory), Some(name)) = (source.path.parent(), source.path.file_name()) else {
            return;
        };
        if self.previous.as_ref().is_none_or(|(previous, _)| previous != directory.as_os_str()) {
            self.previous = Some((directory.into(), self.find_prefix(directory)));
        }
        if let Some((_, Some(prefix))) = &self.previous {
            source.id = get_display_name(prefix.join(name));
        }
    }

    /// How the build would have spelled `directory`, if it is under a root.
    ///
    /// Resolves the ancestors one by one, so that a followed link keeps its name in the id.
    pub fn find_prefix(&self, directory: &Path) -> Option<PathBuf> {
        if self.stale_prefixes.iter().any(|prefix| directory.starts_with(prefix)) {
            return None;
        }
        let find = |path: &Path, resolve: fn(&Path) -> PathBuf| {
            path.ancestors().find_map(|ancestor| {
                let mut prefix = self.prefixes.get(&resolve(ancestor))?.clone();
                prefix.extend(path.strip_prefix(ancestor).ok()?);
                Some(prefix)
            })
        };
        let has_parent_component = directory.components().any(|part| part.as_os_str() == "..");
        let as_given = (!has_parent_component).then(|| find(directory, resolve_path)).flatten();
        as_given.or_else(|| find(&resolve_path(directory), Path::to_path_buf))
    }
}
