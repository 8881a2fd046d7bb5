//! The directory layout of Spark and Hive datasets.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::Format;
use crate::selection::{Roles, Selection};
use crate::source::Source;
use crate::values::Values;

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The selected fields that a file's `name=value` directories give all its records.
#[derive(Clone, Default)]
pub(crate) struct Partition(Arc<[(Roles, String)]>);

impl Partition {
    pub fn from_path(path: &Path, selection: &Selection) -> Self {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let fields = path.parent().into_iter().flatten().rev().filter_map(|directory| {
            let (name, value) = directory.to_str()?.split_once('=')?;
            let roles = selection.get_roles(&decode(name)) & selection.named;
            let value = if value == NULL_PARTITION { String::new() } else { decode(value) };
            (roles != 0).then_some((roles, value))
        });
        Self(fields.collect())
    }

    pub fn get_roles(&self) -> Roles {
        self.0.iter().fold(0, |all, (roles, _)| all | roles)
    }

    /// Adds the fields that the record does not have itself.
    #[inline]
    pub fn add_values(&self, values: &mut Values<'_>) {
        for (roles, value) in &*self.0 {
            values.push_with(roles & !values.present, None, |text| text.push_str(value));
        }
    }
}

fn get_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// Removes what is under a name that starts with `_` beside the parts of a dataset, such as
/// `_committed_123` or `_metadata`. Returns how many files it removed.
pub(crate) fn remove_dataset_metadata(root: &Path, sources: &mut Vec<Source>) -> usize {
    let is_partition = |path: &Path| get_name(path).contains(&b'=');
    let mut datasets = HashSet::new();
    for source in sources.iter() {
        if source.format == Format::Parquet || get_name(&source.path).starts_with(b"part-0") {
            for directory in source.path.ancestors().skip(1) {
                datasets.insert(directory.to_owned());
                if !is_partition(directory) {
                    break;
                }
            }
        }
    }
    let is_metadata = |path: &Path| {
        get_name(path).starts_with(b"_")
            && !is_partition(path)
            && path.parent().is_some_and(|parent| datasets.contains(parent))
    };
    let file_count = sources.len();
    if !datasets.is_empty() {
        sources.retain(|source| {
            !source.path.ancestors().take_while(|path| *path != root).any(is_metadata)
        });
    }
    file_count - sources.len()
}
