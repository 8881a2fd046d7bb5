//! One record's selected values, and their conversion to a document.

use tfidf_index::{Document, FieldType, FieldValue};

use crate::reader::Shared;
use crate::selection::{BARE_TEXT, Role, TERMS};
use crate::values::{Value, Values};
use crate::{Error, ErrorKind, Location};

/// A record, or a chunk of one. It borrows its values from its batch.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(crate) id: &'a str,
    pub(crate) values: &'a Values<'a>,
    pub(crate) shared: &'a Shared,
    pub(crate) locate: &'a dyn Fn() -> Location,
}

impl<'a> Record<'a> {
    /// The id, which is never empty.
    pub fn id(&self) -> &'a str {
        self.id
    }

    /// The text values in the order of their fields, each with its weight.
    pub fn texts(&self) -> impl Iterator<Item = (&'a str, u8)> + use<'a> {
        self.iter_texts().map(|(role, text)| (text, role.weight))
    }

    /// The names and values of the keyword, number, date and stored fields. A list yields a pair
    /// for each item; a null or an empty string yields none.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.iter_fields().map(|(role, value)| (role.name.as_str(), value.text))
    }

    /// Whether the record has no terms, and no text but white space.
    pub(crate) fn is_blank(&self) -> bool {
        self.texts().all(|(text, _)| text.trim_start().is_empty())
            && self.values.iter(TERMS).next().is_none()
    }

    /// Where the record starts. This counts lines, so call it only for errors.
    pub fn location(&self) -> Location {
        (self.locate)()
    }

    #[inline]
    pub(crate) fn iter_text_roles(&self) -> impl Iterator<Item = &'a Role> + use<'a> {
        let (selection, filled) = (&self.shared.selection, self.values.get_filled_roles());
        // A page's title precedes its unnamed text.
        let named = selection.iter(selection.texts & filled & !BARE_TEXT);
        let roles = named.chain(selection.iter(filled & BARE_TEXT));
        roles.filter(move |role| role.shadowed_by & filled == 0)
    }

    #[inline]
    pub(crate) fn iter_texts(&self) -> impl Iterator<Item = (&'a Role, &'a str)> + use<'a> {
        let values = self.values;
        self.iter_text_roles()
            .flat_map(move |role| values.iter(role.bit).map(move |value| (role, value.text)))
    }

    #[inline]
    pub(crate) fn iter_fields(&self) -> impl Iterator<Item = (&'a Role, Value<'a>)> + use<'a> {
        let (selection, values) = (&self.shared.selection, self.values);
        (selection.iter(selection.fields & values.present))
            .flat_map(move |role| values.iter(role.bit).map(move |value| (role, value)))
    }

    /// The value of a field in the field's type. A null marker such as `N/A` is no number or date.
    pub(crate) fn parse_value(
        &self,
        role: &Role,
        value: Value<'_>,
    ) -> Result<Option<FieldValue>, Error> {
        match (role.value_type, value.typed) {
            (None, _) => Ok(Some(value.text.into())),
            (Some(FieldType::Date), Some(FieldValue::Date(_)))
            | (Some(FieldType::Number), Some(FieldValue::Integer(_) | FieldValue::Float(_))) => {
                Ok(value.typed.cloned())
            }
            (Some(field_type), _) => (self.shared.value_parser)
                .parse_value(&role.name, field_type, value.text)
                .map_err(|error| self.location().error(tfidf_index::Error::from(error))),
        }
    }

    /// The pretokenized terms with their counts, if the input has terms.
    pub(crate) fn get_term_counts(&self) -> Result<Option<Vec<(&'a str, u32)>>, Error> {
        if (self.values.present | self.shared.selection.named) & TERMS == 0 {
            return Ok(None);
        }
        let counts = self.values.iter(TERMS).map(|term| Ok((term.text, self.quantize(term)?)));
        counts.collect::<Result<_, ErrorKind>>().map(Some).map_err(|e| self.location().error(e))
    }

    fn quantize(&self, term: Value<'_>) -> Result<u32, ErrorKind> {
        let Some(weight) = term.typed else { return Ok(1) };
        let (number, is_float) = match *weight {
            FieldValue::Integer(integer) => (integer as f64, false),
            FieldValue::Float(float) => (float, true),
            _ => (f64::NAN, false),
        };
        let scale = match self.shared.options.mapping.terms_scale {
            Some(scale) => scale,
            None if number > 0.0 => self.shared.weight_types.get_scale(is_float)?,
            None => 1,
        };
        let count = (number * f64::from(scale)).round();
        if number >= 0.0 && count <= f64::from(u32::MAX) {
            return Ok(count as u32);
        }
        Err(ErrorKind::InvalidTermWeight { term: term.text.into(), weight: weight.to_string() })
    }

    #[inline]
    pub(crate) fn to_document(self) -> Result<Document<'a>, Error> {
        let mut document = Document::empty(self.id);
        for (role, text) in self.iter_texts() {
            document = match &role.text_field {
                Some(name) => document.field_text(name.as_str(), text),
                None => document.weighted_text(text, role.weight),
            };
        }
        for (role, value) in self.iter_fields() {
            if role.value_type.is_none() {
                document = document.field(role.name.as_str(), value.text);
            } else if let Some(parsed) = self.parse_value(role, value)? {
                document = document.field_value(role.name.as_str(), parsed);
            }
        }
        Ok(match self.get_term_counts()? {
            Some(counts) => document.term_counts(counts),
            None => document,
        })
    }
}
