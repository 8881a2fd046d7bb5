//! Files that are one document each: plain text and HTML.

use std::io::Read;

use crate::allocation::choose_capacity;
use crate::compression::Compression;
use crate::reader::Shared;
use crate::selection::{BARE_ID, BARE_TEXT, TITLE_FIELD};
use crate::source::{Source, validate_utf8};
use crate::syntax::html::Page;
use crate::values::{RecordVisitor, Values};
use crate::{BATCH_BYTES, Error, ErrorKind, Format, Location, MAX_RECORD_BYTES, SkipReason};

/// In other files, such as source code, a line that starts with `#` is not a heading.
const MARKDOWN_EXTENSIONS: [&str; 8] = ["", "md", "markdown", "mdx", "qmd", "rst", "text", "txt"];

pub(crate) fn parse_files<E: From<Error>>(
    files: &[Source],
    shared: &Shared,
    mut visit: impl RecordVisitor<E>,
) -> Result<(), E> {
    let (mut bytes, mut page) = (Vec::new(), Page::default());
    let title_roles = shared.selection.get_roles(TITLE_FIELD) & !shared.selection.ids;
    let is_title_searched = title_roles & shared.selection.texts != 0;
    for file in files {
        match read_file(file, shared, &mut bytes) {
            Err(error) if file.is_walked && matches!(error.kind(), ErrorKind::Binary) => {
                shared.count_skipped(SkipReason::Binary);
                continue;
            }
            result => result?,
        }
        let (name, mut values) = (file.get_name(), Values::default());
        let text = validate_utf8(&bytes, &name, 1)?;
        values.push(BARE_ID, &file.id);
        if file.format == Format::Html {
            page.parse(text);
            let roles = title_roles | if is_title_searched { 0 } else { BARE_TEXT };
            let title = validate_utf8(&page.title, &name, 1)?;
            values.push(roles, title);
            values.push(BARE_TEXT, validate_utf8(&page.text, &name, 1)?);
            values.headings = Some(std::mem::take(&mut page.headings));
        } else {
            values.push(BARE_TEXT, text);
            let extension = Compression::get_content_extension(&file.path);
            values.headings = (!MARKDOWN_EXTENSIONS.contains(&&*extension)).then(Vec::new);
        }
        visit(&mut values, &|| Location::file(&name))?;
    }
    Ok(())
}

/// A file is binary if it has a zero byte near its start, as for git and grep.
fn read_file(file: &Source, shared: &Shared, bytes: &mut Vec<u8>) -> Result<(), Error> {
    let mut reader = file.open_text(shared.options.encoding, &shared.bytes_read)?;
    let mut read_up_to = |len: usize, bytes: &mut Vec<u8>| {
        let limit = (len - bytes.len()) as u64;
        reader.by_ref().take(limit).read_to_end(bytes).map_err(|error| file.error(error))
    };
    bytes.clear();
    bytes.reserve(choose_capacity(file.len.unwrap_or(0).min(MAX_RECORD_BYTES as u64) as usize));
    let len = read_up_to(BATCH_BYTES, bytes)?;
    if memchr::memchr(0, bytes).is_some() {
        return Err(file.error(ErrorKind::Binary));
    }
    if len == BATCH_BYTES {
        read_up_to(MAX_RECORD_BYTES + 1, bytes)?;
    }
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(file.error(ErrorKind::TooLarge));
    }
    Ok(())
}
