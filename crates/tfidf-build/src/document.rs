//! A document to be indexed, and its validation against a schema.

use std::borrow::Cow;

use smallvec::SmallVec;
use tfidf_core::{
    DocumentError, Error, FieldType, FieldValue, Result, Schema, ValueField,
    limits::{DOCUMENT_BYTES, DOCUMENT_TERMS, FILTER_BYTES, ID_BYTES},
};

/// An id with text, fields, or the caller's own terms. It borrows or owns its strings.
///
/// ```
/// # use tfidf_build::Document;
/// let document = Document::new("moby-dick", "Call me Ishmael.")
///     .weighted_text("Moby-Dick", 3)
///     .field("shelf", "novels")
///     .field_value("year", 1851);
/// assert_eq!(document.id(), "moby-dick");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document<'a> {
    id: Cow<'a, str>,
    pub(crate) parts: SmallVec<[Part<'a>; 2]>,
    /// Whether the caller gave the terms, so that the text is not analyzed.
    pub(crate) is_pretokenized: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part<'a> {
    /// Text that belongs to no field, and its weight.
    Text(Cow<'a, str>, u8),
    /// A text field's name and one of its values.
    FieldText(Cow<'a, str>, Cow<'a, str>),
    /// One occurrence of a term, at the next position.
    Term(Cow<'a, str>),
    /// A term and its count, without positions.
    TermCount(Cow<'a, str>, u32),
    /// The name and a value of any other field. The field's type parses the value.
    Field(Cow<'a, str>, Cow<'a, str>),
    /// The same, for a number or a date that is already parsed.
    Value(Cow<'a, str>, FieldValue),
}

/// A text of a document, with the index of its text field and its weight.
pub(crate) struct TextPart<'a> {
    pub text: &'a str,
    pub field: Option<usize>,
    pub weight: u8,
}

impl<'a> Document<'a> {
    /// A document with one text.
    #[inline]
    pub fn new(id: impl Into<Cow<'a, str>>, text: impl Into<Cow<'a, str>>) -> Self {
        Self::empty(id).text(text)
    }

    /// A document with no text yet.
    #[inline]
    pub fn empty(id: impl Into<Cow<'a, str>>) -> Self {
        Self { id: id.into(), parts: SmallVec::new(), is_pretokenized: false }
    }

    /// Adds a part of the text, such as a title. No word, n-gram or phrase spans two parts.
    #[inline]
    pub fn text(self, text: impl Into<Cow<'a, str>>) -> Self {
        self.weighted_text(text, 1)
    }

    /// Adds a part of the text whose terms count `weight` times, which is at least 1.
    #[inline]
    pub fn weighted_text(mut self, text: impl Into<Cow<'a, str>>, weight: u8) -> Self {
        self.parts.push(Part::Text(text.into(), weight));
        self
    }

    /// Adds a part of the text as a value of a declared text field, with that field's weight.
    #[inline]
    pub fn field_text(
        mut self,
        name: impl Into<Cow<'a, str>>,
        text: impl Into<Cow<'a, str>>,
    ) -> Self {
        self.parts.push(Part::FieldText(name.into(), text.into()));
        self
    }

    /// Indexes these terms unchanged, at consecutive positions. Any text is then only stored.
    pub fn terms<T: Into<Cow<'a, str>>>(mut self, terms: impl IntoIterator<Item = T>) -> Self {
        self.is_pretokenized = true;
        self.parts.extend(terms.into_iter().map(|term| Part::Term(term.into())));
        self
    }

    /// As [`Document::terms`], with a count for each term. No phrase matches these terms.
    pub fn term_counts<T: Into<Cow<'a, str>>>(
        mut self,
        terms: impl IntoIterator<Item = (T, u32)>,
    ) -> Self {
        self.is_pretokenized = true;
        let parts = terms.into_iter().map(|(term, count)| Part::TermCount(term.into(), count));
        self.parts.extend(parts);
        self
    }

    /// Adds a value to a filter, number, date or stored field. A field may have several values.
    /// Number and date fields parse the value, and ignore a blank one.
    #[inline]
    pub fn field(mut self, name: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) -> Self {
        self.parts.push(Part::Field(name.into(), value.into()));
        self
    }

    /// As [`Document::field`], for a typed value. A float that is not finite is no value.
    #[inline]
    pub fn field_value(
        mut self,
        name: impl Into<Cow<'a, str>>,
        value: impl Into<FieldValue>,
    ) -> Self {
        match value.into() {
            FieldValue::Text(text) => self.parts.push(Part::Field(name.into(), text.into())),
            FieldValue::Float(float) if !float.is_finite() => {}
            value => self.parts.push(Part::Value(name.into(), value)),
        }
        self
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The same document, borrowing nothing.
    pub fn into_owned(self) -> Document<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        let parts = self.parts.into_iter().map(|part| match part {
            Part::Text(text, weight) => Part::Text(own(text), weight),
            Part::FieldText(name, text) => Part::FieldText(own(name), own(text)),
            Part::Term(term) => Part::Term(own(term)),
            Part::TermCount(term, count) => Part::TermCount(own(term), count),
            Part::Field(name, value) => Part::Field(own(name), own(value)),
            Part::Value(name, value) => Part::Value(own(name), value),
        });
        Document { id: own(self.id), parts: parts.collect(), is_pretokenized: self.is_pretokenized }
    }

    /// The total size of the texts, in bytes.
    pub(crate) fn get_text_size(&self) -> usize {
        let sizes = self.parts.iter().map(|part| match part {
            Part::Text(text, _) | Part::FieldText(_, text) => text.len(),
            _ => 0,
        });
        sizes.sum()
    }

    /// The texts of a validated document, in order.
    #[inline]
    pub(crate) fn texts<'b>(&'b self, schema: &'b Schema) -> impl Iterator<Item = TextPart<'b>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text, weight) => Some(TextPart { text, field: None, weight: *weight }),
            Part::FieldText(name, text) => {
                let mut fields = schema.fields_of(FieldType::Text).enumerate();
                let (index, field) = fields.find(|(_, field)| field.name == *name)?;
                Some(TextPart { text, field: Some(index), weight: field.weight })
            }
            _ => None,
        })
    }

    /// The values of the keyword or stored fields, as strings, each with its field's index.
    #[inline]
    pub(crate) fn strings<'b>(
        &'b self,
        schema: &'b Schema,
        field_type: FieldType,
    ) -> impl Iterator<Item = (usize, Cow<'b, str>)> {
        self.parts.iter().filter_map(move |part| match part {
            Part::Field(name, text) => {
                Some((schema.find_field(name, field_type)?, (**text).into()))
            }
            Part::Value(name, value) => {
                Some((schema.find_field(name, field_type)?, value.to_string().into()))
            }
            _ => None,
        })
    }

    /// Rejects a document that does not fit `schema`. Returns its size in memory.
    #[inline]
    pub(crate) fn check(&self, schema: &Schema) -> Result<usize> {
        self.validate(schema, |_, _| {})
    }

    /// As [`check`](Self::check), and passes the sort key of each number and date to `visit`.
    #[inline]
    pub(crate) fn validate(
        &self,
        schema: &Schema,
        mut visit: impl FnMut(ValueField, u128),
    ) -> Result<usize> {
        ID_BYTES.check(self.id.len() as u64)?;
        let (mut byte_count, mut term_count) = (0, 0);
        for part in &self.parts {
            byte_count += match part {
                Part::Text(_, 0) => return Err(DocumentError::ZeroWeight.into()),
                Part::Text(text, _) => text.len(),
                Part::FieldText(name, text) => {
                    if schema.find_field(name, FieldType::Text).is_none() {
                        let (name, known) = (name.to_string(), schema.field_names(FieldType::Text));
                        return Err(Error::UnknownField { role: "text field", name, known });
                    }
                    text.len()
                }
                Part::Term(term) => {
                    term_count += 1;
                    term.len()
                }
                Part::TermCount(term, count) => {
                    term_count += u64::from(*count);
                    term.len()
                }
                Part::Field(name, text) => {
                    if schema.find_field(name, FieldType::Keyword).is_some() {
                        FILTER_BYTES.check(text.len() as u64)?;
                    }
                    if let Some(field) = find_typed_field(schema, name)?
                        && let Some(value) = schema.parse_value(name, field.field_type, text)?
                    {
                        visit(field, compute_sort_key(name, field, &value)?);
                    }
                    text.len()
                }
                Part::Value(name, value) => {
                    if let Some(field) = find_typed_field(schema, name)? {
                        visit(field, compute_sort_key(name, field, value)?);
                    }
                    size_of::<u128>()
                }
            };
        }
        DOCUMENT_BYTES.check(byte_count as u64)?;
        DOCUMENT_TERMS.check(term_count)?;
        Ok(byte_count + self.id.len() + size_of::<Self>() + size_of_val(&self.parts[..]))
    }
}

/// The number or date field `name`; `None` if `name` is only a keyword or stored field.
fn find_typed_field(schema: &Schema, name: &str) -> Result<Option<ValueField>> {
    let field = schema.find_value_field(name);
    if field.is_none() && schema.find_field(name, FieldType::Stored).is_none() {
        let fields = schema.fields.iter().filter(|field| field.field_type != FieldType::Text);
        let known = fields.map(|field| field.name.clone()).collect();
        return Err(Error::UnknownField { role: "field", name: name.into(), known });
    }
    Ok(field.filter(|field| field.field_type != FieldType::Keyword))
}

fn compute_sort_key(name: &str, field: ValueField, value: &FieldValue) -> Result<u128> {
    if let FieldValue::Integer(integer) = *value
        && !(i64::MIN.into()..=u64::MAX.into()).contains(&integer)
        && integer as f64 as i128 != integer
    {
        let (field, value) = (name.into(), value.to_string());
        return Err(DocumentError::InvalidNumber { field, value }.into());
    }
    let (expected, found) = (field.field_type, value.field_type());
    value.to_sort_key().filter(|_| found == expected).ok_or_else(|| {
        let (field, value) = (name.into(), value.to_string());
        DocumentError::WrongType { field, value, expected, found }.into()
    })
}
