//! The selected values of one record, and the writer through which every source produces them.

use std::fmt::{Display, Write};
use std::ops::Range;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use tfidf_index::FieldValue;

use crate::allocation::choose_capacity;
use crate::selection::{BARE_ID, BARE_TEXT, KeyRoles, Roles, Selection, TERMS};
use crate::{ErrorKind, Location, MAX_JSON_DEPTH};

/// Receives each record's values, and a function that computes its location.
pub(crate) trait RecordVisitor<E>:
    FnMut(&mut Values<'_>, &dyn Fn() -> Location) -> Result<(), E>
{
}

impl<E, F: FnMut(&mut Values<'_>, &dyn Fn() -> Location) -> Result<(), E>> RecordVisitor<E> for F {}

/// Floats of a greater magnitude do not represent every integer.
pub(crate) const MAX_EXACT_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The values of one record. Its buffers are reused for a whole batch.
#[derive(Default)]
pub(crate) struct Values<'a> {
    entries: Vec<Entry<'a>>,
    /// The text of the values that cannot be borrowed: unescaped strings, and numbers.
    scratch: String,
    /// The roles whose field is present, even as a null.
    pub present: Roles,
    /// The headings in the longest text, if the format marks them. Otherwise it is Markdown.
    pub headings: Option<Vec<Range<usize>>>,
    /// The first error of a [`FieldWriter`].
    pub error: Option<ErrorKind>,
    /// Collects the top-level keys, if it is set.
    pub keys: Option<Vec<String>>,
}

struct Entry<'a> {
    roles: Roles,
    text: Text<'a>,
    typed: Option<FieldValue>,
}

enum Text<'a> {
    Borrowed(&'a str),
    Scratch(Range<usize>),
}

/// One value of a record.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub roles: Roles,
    /// Never empty.
    pub text: &'a str,
    /// The number or date that the source gave. For a term, its weight.
    pub typed: Option<&'a FieldValue>,
}

impl<'a> Values<'a> {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.scratch.clear();
        self.present = 0;
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get_byte_count(&self) -> usize {
        self.scratch.len() + size_of_val(&*self.entries)
    }

    pub fn truncate(&mut self, len: usize) {
        self.entries.truncate(len);
    }

    #[inline]
    pub fn push(&mut self, roles: Roles, text: &'a str) {
        self.push_value(Value { roles, text, typed: None });
    }

    #[inline]
    pub fn push_value(&mut self, Value { roles, text, typed }: Value<'a>) {
        self.present |= roles;
        if roles != 0 && !text.is_empty() {
            self.entries.push(Entry { roles, text: Text::Borrowed(text), typed: typed.cloned() });
        }
    }

    /// Adds the value whose text `write` appends to a string.
    #[inline]
    pub fn push_with(
        &mut self,
        roles: Roles,
        typed: Option<FieldValue>,
        write: impl FnOnce(&mut String),
    ) {
        self.present |= roles;
        let start = self.scratch.len();
        if roles != 0 {
            write(&mut self.scratch);
        }
        if self.scratch.len() > start {
            let text = Text::Scratch(start..self.scratch.len());
            self.entries.push(Entry { roles, text, typed });
        }
    }

    /// As [`push_with`](Self::push_with), for a string of at most `max_len` bytes.
    #[inline]
    pub fn push_text_with(
        &mut self,
        roles: Roles,
        max_len: usize,
        write: impl FnOnce(&mut String),
    ) {
        self.push_with(roles, None, |text| {
            text.reserve(choose_capacity(max_len));
            write(text);
        });
    }

    /// The same values, borrowing nothing.
    pub fn into_owned(self) -> Values<'static> {
        let Self { entries, mut scratch, present, headings, error, keys } = self;
        let to_owned = |Entry { roles, text, typed }| {
            let range = match text {
                Text::Scratch(range) => range,
                Text::Borrowed(text) => {
                    scratch.reserve(choose_capacity(text.len()));
                    scratch.push_str(text);
                    scratch.len() - text.len()..scratch.len()
                }
            };
            Entry { roles, text: Text::Scratch(range), typed }
        };
        let entries = entries.into_iter().map(to_owned).collect();
        Values { entries, scratch, present, headings, error, keys }
    }

    pub fn push_display(&mut self, roles: Roles, typed: Option<FieldValue>, value: impl Display) {
        self.push_with(roles, typed, |text| {
            write!(text, "{value}").expect("a String accepts any text")
        });
    }

    /// The values at the given indexes.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> impl Iterator<Item = Value<'_>> {
        self.entries[range].iter().map(|Entry { roles, text, typed }| {
            let text = match text {
                Text::Borrowed(text) => text,
                Text::Scratch(range) => &self.scratch[range.clone()],
            };
            Value { roles: *roles, text, typed: typed.as_ref() }
        })
    }

    /// The values that have one of `roles`.
    #[inline]
    pub fn iter(&self, roles: Roles) -> impl Iterator<Item = Value<'_>> {
        self.slice(0..self.len()).filter(move |value| value.roles & roles != 0)
    }

    /// The roles that have a value.
    #[inline]
    pub fn get_filled_roles(&self) -> Roles {
        self.entries.iter().fold(0, |roles, entry| roles | entry.roles)
    }

    /// The value of the preferred id field, if it has exactly one.
    #[inline]
    pub fn get_id(&self, selection: &Selection) -> Option<&str> {
        let filled = self.get_filled_roles() & selection.ids;
        let mut ids = self.iter(filled & filled.wrapping_neg());
        ids.next().filter(|_| ids.next().is_none()).map(|id| id.text)
    }

    /// Takes `roles` from the values from index `start` on.
    #[cold]
    fn remove_roles(&mut self, start: usize, roles: Roles) {
        let mut tail = self.entries.split_off(start);
        tail.iter_mut().for_each(|entry| entry.roles &= !roles);
        self.entries.extend(tail.into_iter().filter(|entry| entry.roles != 0));
    }
}

/// Receives a record, or the value of one of its fields.
///
/// A list is a sequence of calls, a null is no call, and an object is a sequence of calls to
/// [`write_field`](Self::write_field).
pub struct FieldWriter<'w, 'a> {
    selection: &'w Selection,
    values: &'w mut Values<'a>,
    key: &'w str,
    roles: KeyRoles,
    /// The text roles of the enclosing objects, which receive the strings inside them.
    inherited: Roles,
    /// Whether `key` is a term, so that the value is its weight.
    is_weight: bool,
    depth: usize,
}

impl<'w, 'a> FieldWriter<'w, 'a> {
    pub(crate) fn new(selection: &'w Selection, values: &'w mut Values<'a>) -> Self {
        let roles = selection.get_root();
        Self { selection, values, key: "", roles, inherited: 0, is_weight: false, depth: 1 }
    }

    /// Writes a field of this object. `write` is called only if the field is selected, or has a
    /// selected field nested in it.
    pub fn write_field<E>(
        &mut self,
        key: &str,
        write: impl FnOnce(&mut FieldWriter<'_, 'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut field = self.open_field(key);
        if field.depth > MAX_JSON_DEPTH + 1 {
            field.fail(ErrorKind::TooDeep);
        } else if field.is_selected() {
            write(&mut field)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn open_field<'f>(&'f mut self, key: &'f str) -> FieldWriter<'f, 'a> {
        let (selection, own) = (self.selection, self.roles.exact);
        if own & selection.fields != 0 || self.is_weight {
            self.fail(ErrorKind::ObjectValue(self.key.into()));
        }
        if let (1, Some(keys)) = (self.depth, &mut self.values.keys) {
            keys.push(key.into());
        }
        let roles = selection.match_key(self.roles, key);
        self.values.present |= roles.exact;
        FieldWriter {
            selection,
            values: self.values,
            key,
            roles,
            inherited: self.inherited | own & selection.texts,
            is_weight: own & TERMS != 0,
            depth: self.depth + 1,
        }
    }

    fn is_selected(&self) -> bool {
        self.get_subtree_roles() | self.inherited != 0 || self.is_weight
    }

    /// The roles of this field and of the fields nested in it.
    pub(crate) fn get_subtree_roles(&self) -> Roles {
        self.roles.exact | self.roles.nested
    }

    pub(crate) fn get_value_count(&self) -> usize {
        self.values.len()
    }

    /// Discards what an earlier occurrence of this key wrote from index `start` on.
    pub(crate) fn discard_earlier_values(&mut self, start: usize) {
        self.values.remove_roles(start, self.get_subtree_roles());
    }

    /// Whether the value's exact spelling is kept, in an id, keyword or stored field.
    pub(crate) fn keeps_spelling(&self) -> bool {
        let roles = self.roles.exact & (self.selection.ids | self.selection.fields);
        self.selection.iter(roles).any(|role| role.value_type.is_none())
    }

    pub(crate) fn get_key(&self) -> &'w str {
        self.key
    }

    #[cold]
    pub(crate) fn fail(&mut self, error: ErrorKind) {
        self.values.error.get_or_insert(error);
    }

    /// Writes the record's id, regardless of the id field's name.
    pub fn write_id(&mut self, id: &str) {
        self.values.push_with(BARE_ID, None, |text| text.push_str(id));
    }

    /// Writes text of the record that belongs to no named field.
    pub fn write_body(&mut self, body: &str) {
        self.values.push_text_with(BARE_TEXT, body.len(), |text| text.push_str(body));
    }

    /// Writes a string.
    #[inline]
    pub fn write_text(&mut self, value: &str) {
        self.write_text_with(value.len(), |text| text.push_str(value));
    }

    /// Writes the string of at most `max_len` bytes that `write` appends to its argument.
    #[inline]
    pub(crate) fn write_text_with(&mut self, max_len: usize, write: impl FnOnce(&mut String)) {
        if self.is_weight {
            let mut text = String::new();
            write(&mut text);
            return self.write_weight(FieldValue::Text(text));
        }
        self.values.push_text_with(self.roles.exact | self.inherited, max_len, write);
    }

    /// Writes a string that outlives the record, without copying it.
    #[inline]
    pub(crate) fn write_borrowed_text(&mut self, value: &'a str) {
        if self.is_weight {
            return self.write_text(value);
        }
        self.values.push(self.roles.exact | self.inherited, value);
    }

    /// Writes an integer.
    pub fn write_integer(&mut self, value: i128) {
        let fits = i64::try_from(value).is_ok() || u64::try_from(value).is_ok();
        let typed = if fits { FieldValue::Integer(value) } else { FieldValue::Float(value as f64) };
        self.write_typed(typed, value);
    }

    /// Writes a float. NaN and the infinities are no value.
    pub fn write_float(&mut self, value: f64) {
        if !value.is_finite() {
            return;
        }
        if self.roles.exact & self.selection.ids != 0 && value.abs() > MAX_EXACT_FLOAT {
            self.fail(ErrorKind::ImpreciseNumber(self.key.into()));
        }
        self.write_typed(FieldValue::Float(value), FieldValue::Float(value));
    }

    /// Writes a decimal number, given as digits with an optional sign, point and exponent.
    pub fn write_decimal(&mut self, digits: &str) {
        if let Some(typed) = FieldValue::parse_number(digits) {
            self.write_typed(typed, digits);
        }
    }

    /// Writes `true` or `false`.
    pub fn write_bool(&mut self, value: bool) {
        self.write_typed(FieldValue::Text(value.to_string()), value);
    }

    /// Writes an instant.
    pub fn write_date(&mut self, value: Timestamp) {
        self.write_typed(FieldValue::Date(value), value);
    }

    /// Writes a calendar date, which a date field stores as its midnight in UTC.
    pub fn write_day(&mut self, value: Date) {
        match TimeZone::UTC.to_timestamp(value.into()) {
            Ok(midnight) => self.write_typed(FieldValue::Date(midnight), value),
            // The last two days of the year 9999, a common sentinel, are after the last timestamp.
            Err(_) if value.year() > 0 => self.write_typed(FieldValue::Date(Timestamp::MAX), value),
            Err(_) => self.write_typed(FieldValue::Date(Timestamp::MIN), value),
        }
    }

    fn write_typed(&mut self, typed: FieldValue, text: impl Display) {
        if self.is_weight {
            return self.write_weight(typed);
        }
        // A number in a list of terms is a term, not a weight.
        let typed = (self.roles.exact & TERMS == 0).then_some(typed);
        self.values.push_display(self.roles.exact, typed, text);
    }

    fn write_weight(&mut self, weight: FieldValue) {
        self.values.push_with(TERMS, Some(weight), |text| text.push_str(self.key));
    }
}
