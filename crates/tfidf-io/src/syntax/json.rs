//! JSON objects: one per line or indented, with or without an enclosing array.

mod dialect;
mod escapes;
mod layout;

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{de::StrRead, value::RawValue};

pub(crate) use self::layout::Layout;
use super::{Header, ParseError, Syntax};
use crate::selection::{BARE_ID, Columns, Roles, Selection};
use crate::values::{MAX_EXACT_FLOAT, Values};
use crate::{BATCH_BYTES, ErrorKind, FieldWriter, MAX_JSON_DEPTH};

/// The maximum depth of [`Node::parse_raw`], whose every level scans the value once more.
const MAX_RAW_DEPTH: usize = 3;

fn syntax_error(offset: usize, message: &str) -> ParseError {
    (offset, ErrorKind::Json(message.into()))
}

/// The first record determines whether there are ids. Writers omit null fields, so the text may
/// first appear in a later record.
pub(super) fn parse_header(
    head: &[u8],
    is_eof: bool,
    selection: &Selection,
) -> Result<Option<Header>, ParseError> {
    let content_roles = selection.get_content_roles();
    let (mut layout, mut offset) = (Layout::default(), 0);
    let (mut values, mut roles) = (Values::default(), None::<Roles>);
    values.keys = Some(Vec::new());
    while roles.is_none_or(|roles| roles & content_roles == 0) {
        let shift = move |(relative, kind)| (offset + relative, kind);
        let Some(span) = layout.find_record(&head[offset..], is_eof).map_err(shift)? else { break };
        if span.record_len > 0 {
            let record = std::str::from_utf8(&head[offset..][..span.record_len])
                .map_err(|error| shift((error.valid_up_to(), ErrorKind::NotUtf8)))?;
            values.clear();
            parse_record(record, selection, &mut values).map_err(shift)?;
            let present = values.present;
            roles = Some(roles.map_or(present, |first| first | present & !selection.ids));
        }
        offset += span.total_len;
    }
    let mut names = values.keys.unwrap_or_default();
    names.sort_unstable();
    names.dedup();
    // An input without records is missing no field.
    let roles = roles.or(is_eof.then_some(BARE_ID | content_roles));
    let syntax = Syntax::Json(Layout::default());
    Ok(roles.map(|roles| Header { syntax, columns: Columns { names, roles }, len: 0 }))
}

#[inline]
pub(super) fn parse_record<'a>(
    record: &'a str,
    selection: &Selection,
    values: &mut Values<'a>,
) -> Result<(), ParseError> {
    // Files that were concatenated have byte-order marks in the middle.
    let record = record.trim_start_matches('\u{feff}');
    deserialize(record, selection, values).or_else(|_| parse_extended(record, selection, values))
}

#[inline]
fn deserialize<'a>(
    record: &'a str,
    selection: &Selection,
    values: &mut Values<'a>,
) -> serde_json::Result<()> {
    let (mut parser, writer) = (create_parser(record), &mut FieldWriter::new(selection, values));
    parser.deserialize_map(Node { writer, record, depth: 0 })?;
    parser.end()
}

/// [`Node`] limits the depth.
#[inline]
fn create_parser(json: &str) -> serde_json::Deserializer<StrRead<'_>> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    parser
}

/// Parses a record that is not strict JSON.
#[cold]
fn parse_extended(
    record: &str,
    selection: &Selection,
    values: &mut Values<'_>,
) -> Result<(), ParseError> {
    let (strict, mut parsed) = (dialect::to_strict_json(record), Values::default());
    parsed.keys = values.keys.take();
    if let Err(error) = deserialize(&strict, selection, &mut parsed) {
        let lines_above = record.split_inclusive('\n').take(error.line().saturating_sub(1));
        let message = format!("{:.200} (column {})", get_cause(&error), error.column());
        return Err(syntax_error(lines_above.map(str::len).sum(), &message));
    }
    *values = parsed.into_owned();
    Ok(())
}

/// The message of `error` without its position.
fn get_cause(error: &serde_json::Error) -> String {
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    message
}

/// A JSON value inside `depth` objects and arrays.
struct Node<'n, 'w, 'a> {
    writer: &'n mut FieldWriter<'w, 'a>,
    record: &'a str,
    depth: usize,
}

impl<'a> Node<'_, '_, 'a> {
    /// Parses a value of a large record. The parser would unescape a string into a buffer of its
    /// own, which is one more copy of the text.
    #[cold]
    fn parse_raw(self, json: &'a str) -> serde_json::Result<()> {
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(body) if body.len() > BATCH_BYTES => {
                self.writer.write_text_with(body.len(), |text| escapes::unescape(body, text));
                Ok(())
            }
            _ => create_parser(json).deserialize_any(self),
        }
    }

    fn get_inner_depth<E: de::Error>(&self) -> Result<usize, E> {
        match self.depth {
            MAX_JSON_DEPTH => Err(E::custom(ErrorKind::TooDeep)),
            depth => Ok(depth + 1),
        }
    }
}

impl<'a> DeserializeSeed<'a> for Node<'_, '_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        if self.record.len() > BATCH_BYTES && self.depth <= MAX_RAW_DEPTH {
            let json = <&RawValue>::deserialize(parser)?.get();
            return self.parse_raw(json).map_err(|error| de::Error::custom(get_cause(&error)));
        }
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Node<'_, '_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_borrowed_str<E>(self, value: &'a str) -> Result<(), E> {
        self.writer.write_borrowed_text(value);
        Ok(())
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.writer.write_text(value);
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.writer.write_bool(value);
        Ok(())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.writer.write_integer(value.into());
        Ok(())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.writer.write_integer(value.into());
        Ok(())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        // An integer of more than 64 bits arrives as a float.
        if value.abs() > MAX_EXACT_FLOAT
            && self.writer.keeps_spelling()
            && dialect::contains_integer(self.record, value)
        {
            self.writer.fail(ErrorKind::ImpreciseNumber(self.writer.get_key().into()));
        }
        self.writer.write_float(value);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let (depth, Node { writer, record, .. }) = (self.get_inner_depth()?, self);
        while items.next_element_seed(Node { writer, record, depth })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        let (depth, Node { writer, record, .. }) = (self.get_inner_depth()?, self);
        let (first_value, mut written_roles) = (writer.get_value_count(), 0);
        while let Some(Key(key)) = entries.next_key()? {
            let writer = &mut writer.open_field(&key);
            if written_roles & writer.get_subtree_roles() != 0 {
                writer.discard_earlier_values(first_value);
            }
            written_roles |= writer.get_subtree_roles();
            entries.next_value_seed(Node { writer, record, depth })?;
        }
        Ok(())
    }
}

/// A key, borrowed unless it has escapes.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
