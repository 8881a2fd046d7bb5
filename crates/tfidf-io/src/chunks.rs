//! Splits long documents into chunks.
//!
//! Each word is labelled with the strength of the boundary before it. A chunk ends at the next
//! heading, or else at the strongest boundary within its size limit, the last one among equals.

mod headings;

use std::borrow::Cow;
use std::ops::Range;

use tfidf_index::{Chunking, FieldValue};

use crate::Record;
use crate::selection::{HEADING_FIELD, OFFSET_FIELD, Roles, SOURCE_FIELD};
use crate::values::Values;

/// Splits `SOURCE#n` into the source's id and the chunk's number.
pub(crate) fn parse_chunk_id(id: &str) -> Option<(&str, u32)> {
    let (source, number) = id.rsplit_once('#')?;
    Some((source, number.parse().ok()?))
}

/// Passes each chunk of `record` to `visit`. The longest text field is split, as is any other that
/// exceeds the chunk size; the remaining fields are repeated in every chunk.
pub(crate) fn for_each_chunk<E>(
    record: &Record<'_>,
    chunking: Chunking,
    mut visit: impl FnMut(&Record<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let selection = &record.shared.selection;
    let mut texts: Vec<(Roles, Cow<'_, str>)> =
        record.iter_text_roles().map(|role| (role.bit, join_values(record, role.bit))).collect();
    let longest = texts.iter().max_by_key(|(_, text)| text.len()).map_or(0, |(role, _)| *role);
    let is_long = |text: &str| split_words(text).nth(chunking.words as usize).is_some();
    texts.retain(|(role, text)| *role == longest || is_long(text));
    if texts.is_empty() {
        texts.push((0, Cow::Borrowed("")));
    }
    let split_roles = texts.iter().fold(0, |roles, (role, _)| roles | role);
    let text_roles = record.iter_text_roles().fold(0, |roles, role| roles | role.bit);
    let repeated_roles = selection.fields | text_roles & !split_roles;
    let [source_role, heading_role, offset_role] =
        [SOURCE_FIELD, HEADING_FIELD, OFFSET_FIELD].map(|name| selection.find_field(name));

    let (mut values, mut number) = (Values::default(), 0);
    for (role, text) in &texts {
        let headings = match &record.values.headings {
            None => headings::find_markdown_headings(text),
            // The ranges are relative to the field's last value.
            Some(ranges) => {
                let last_len = record.values.iter(*role).last().map_or(0, |last| last.text.len());
                let shift = text.len() - last_len;
                let shifted = ranges.iter().map(|range| range.start + shift..range.end + shift);
                shifted.filter(|_| *role == longest).collect()
            }
        };
        let (mut byte_offset, mut char_offset) = (0, 0);
        for range in split_text(text, &headings, chunking) {
            char_offset += text[byte_offset..range.start].chars().count();
            byte_offset = range.start;
            let heading_count = headings.partition_point(|heading| heading.start <= range.start);
            let heading = headings[..heading_count].last().and_then(|last| text.get(last.clone()));

            values.clear();
            for mut value in record.values.iter(repeated_roles) {
                value.roles &= repeated_roles;
                values.push_value(value);
            }
            values.push(*role, &text[range]);
            values.push(source_role, record.id);
            values.push(heading_role, heading.map_or("", headings::get_title));
            let offset = FieldValue::Integer(char_offset as i128);
            values.push_display(offset_role, Some(offset), char_offset);
            number += 1;
            visit(&Record { id: &format!("{}#{number}", record.id), values: &values, ..*record })?;
        }
    }
    Ok(())
}

fn join_values<'a>(record: &Record<'a>, role: Roles) -> Cow<'a, str> {
    match record.values.iter(role).map(|value| value.text).collect::<Vec<_>>()[..] {
        [text] => Cow::Borrowed(text),
        ref texts => Cow::Owned(texts.join("\n\n")),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    /// Inside a heading, or between a heading and its text.
    Heading,
    Word,
    Line,
    Sentence,
    Paragraph,
    Section,
}

/// The byte ranges of the chunks; at least one.
fn split_text(text: &str, headings: &[Range<usize>], chunking: Chunking) -> Vec<Range<usize>> {
    let (max_words, overlap) = (chunking.words as usize, chunking.overlap as usize);
    let words = label_words(text, headings);
    let get_range = |start: usize, end: usize| match words.get(start..end) {
        Some([(first, _), ..]) => {
            let limit = words.get(end).map_or(text.len(), |word| word.0 as usize);
            *first as usize..text[..limit].trim_end().len()
        }
        _ => 0..0,
    };
    if words.len() <= max_words {
        return vec![get_range(0, words.len())];
    }
    let (mut chunks, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let limit = (start + max_words).min(words.len());
        let get_boundary = |index: usize| words.get(index).map_or(Boundary::Section, |word| word.1);
        let section_end = (start + 1..=limit).find(|&end| get_boundary(end) == Boundary::Section);
        let min_end = start + 1 + overlap + (max_words - overlap) / 4;
        let end = section_end
            .or_else(|| (min_end..=limit).max_by_key(|&end| get_boundary(end)))
            .unwrap_or(limit);
        chunks.push(get_range(start, end));
        start = if section_end.is_some() { end } else { end - overlap };
    }
    chunks
}

/// The byte offset of each word, and the boundary before it.
fn label_words(text: &str, headings: &[Range<usize>]) -> Vec<(u32, Boundary)> {
    let (mut headings, mut previous, mut follows_heading) =
        (headings.iter().peekable(), 0..0, false);
    let label = |word: Range<usize>| {
        while headings.next_if(|heading| heading.end <= word.start).is_some() {}
        let is_heading = headings.peek().is_some_and(|heading| heading.start <= word.start);
        let boundary = match text[previous.end..word.start].matches('\n').count() {
            _ if follows_heading => Boundary::Heading,
            _ if is_heading => Boundary::Section,
            2.. => Boundary::Paragraph,
            _ if ends_sentence(&text[previous.clone()], &text[word.clone()]) => Boundary::Sentence,
            1 => Boundary::Line,
            0 => Boundary::Word,
        };
        (previous, follows_heading) = (word.clone(), is_heading);
        (word.start as u32, boundary)
    };
    split_words(text).map(label).collect()
}

fn ends_sentence(word: &str, next_word: &str) -> bool {
    let word = word.trim_end_matches(['"', '\'', ')', ']', '*', '”', '’', '»', '」']);
    word.ends_with(['.', '!', '?', '…', '。', '！', '？', '؟', '।'])
        && !next_word.starts_with(char::is_lowercase)
}

/// Words are separated by white space. Each Han or kana character starts a word too.
fn split_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let starts_word = |c: char| matches!(c, '\u{3040}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}');
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, _) = chars.find(|(_, c)| !c.is_whitespace())?;
        while chars.next_if(|&(_, c)| !c.is_whitespace() && !starts_word(c)).is_some() {}
        Some(start..chars.peek().map_or(text.len(), |&(end, _)| end))
    })
}
