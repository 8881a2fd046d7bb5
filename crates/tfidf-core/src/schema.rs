//! The settings that are fixed when an index is created.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    DecimalSeparator, DocumentError, FieldMapping, FieldValue,
    value::{NumberError, is_valid_date_format, parse_formatted_date, parse_formatted_number},
};

/// What exporters write for a number or a date that is missing or not finite, in any case.
const NULL_MARKERS: [&str; 12] =
    ["", "nan", "nat", "na", "n/a", "null", "none", "\\n", "inf", "-inf", "infinity", "-infinity"];
/// How many characters of a rejected value an error quotes.
const MAX_QUOTED_CHARS: usize = 80;

/// An index's analyzer, weightings and fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// The description of the analyzer, with its version.
    pub analyzer: String,
    /// The weightings whose norms are stored; the first is the default.
    pub weightings: Vec<String>,
    /// Whether documents' text is stored.
    pub stores_text: bool,
    /// Whether terms' positions are indexed, which phrases need.
    pub has_positions: bool,
    /// A description of the build, such as the version of its input.
    pub label: Option<String>,
    /// The `strptime` format of input dates that are not ISO 8601.
    pub date_format: Option<String>,
    /// The decimal separator of input numbers. Without one, an ambiguous number is an error.
    pub decimal_separator: Option<DecimalSeparator>,
    /// The fields, in declaration order. A name may occur once for each type.
    pub fields: Vec<FieldEntry>,
    /// How input records become documents.
    pub mapping: FieldMapping,
}

/// A named, typed field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldEntry {
    /// The field's name.
    pub name: String,
    /// How its values are indexed.
    pub field_type: FieldType,
    /// How many times each term of a text field counts. It is 1 for other fields.
    pub weight: u8,
}

/// Identifies a field that has doc values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueField {
    /// Keyword, number or date.
    pub field_type: FieldType,
    /// The field's index among the fields of its type.
    pub index: usize,
}

/// How a field's values are indexed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldType {
    /// Analyzed and scored.
    Text,
    /// Matched exactly.
    Keyword,
    /// Integers and floats, which compare exactly.
    Number,
    /// Instants.
    Date,
    /// Returned with hits, and not searchable.
    Stored,
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Keyword => "keyword",
            Self::Number => "number",
            Self::Date => "date",
            Self::Stored => "stored",
        })
    }
}

impl Schema {
    /// Declares a field, unless the schema already has it.
    pub fn add_field(&mut self, name: impl Into<String>, field_type: FieldType) {
        let name = name.into();
        if self.find_field(&name, field_type).is_none() {
            self.fields.push(FieldEntry { name, field_type, weight: 1 });
        }
    }

    /// Declares a text field, or changes its weight.
    pub fn add_text_field(&mut self, name: impl Into<String>, weight: u8) {
        let (name, field_type) = (name.into(), FieldType::Text);
        match self.fields.iter_mut().find(|f| f.name == name && f.field_type == field_type) {
            Some(field) => field.weight = weight,
            None => self.fields.push(FieldEntry { name, field_type, weight }),
        }
    }

    /// Rejects a zero weight, an unusable date format, and a field with conflicting types.
    pub fn validate(&self) -> Result<(), DocumentError> {
        if self.fields.iter().any(|field| field.weight == 0) {
            return Err(DocumentError::ZeroWeight);
        }
        if let Some(format) = self.date_format.clone().filter(|f| !is_valid_date_format(f)) {
            return Err(DocumentError::InvalidDateFormat { format });
        }
        let is_date = |field: &&FieldEntry| self.find_field(&field.name, FieldType::Date).is_some();
        match self.fields_of(FieldType::Number).find(is_date) {
            Some(field) => Err(DocumentError::ConflictingTypes { field: field.name.clone() }),
            None => Ok(()),
        }
    }

    /// The fields of one type, in declaration order.
    pub fn fields_of(&self, field_type: FieldType) -> impl Iterator<Item = &FieldEntry> {
        self.fields.iter().filter(move |field| field.field_type == field_type)
    }

    /// The names of the fields of one type.
    pub fn field_names(&self, field_type: FieldType) -> Vec<String> {
        self.fields_of(field_type).map(|field| field.name.clone()).collect()
    }

    /// A field's index among the fields of its type.
    pub fn find_field(&self, name: &str, field_type: FieldType) -> Option<usize> {
        self.fields_of(field_type).position(|field| field.name == name)
    }

    /// The weight of each text field.
    pub fn text_weights(&self) -> Vec<u8> {
        self.fields_of(FieldType::Text).map(|field| field.weight).collect()
    }

    /// The fields that have doc values, with their names: numbers, then dates, then keywords.
    pub fn value_fields(&self) -> impl Iterator<Item = (ValueField, &str)> {
        [FieldType::Number, FieldType::Date, FieldType::Keyword].into_iter().flat_map(
            |field_type| {
                let fields = self.fields_of(field_type).enumerate();
                fields.map(move |(index, field)| (ValueField { field_type, index }, &*field.name))
            },
        )
    }

    /// The first of the [`value_fields`](Self::value_fields) with this name.
    pub fn find_value_field(&self, name: &str) -> Option<ValueField> {
        self.value_fields().find_map(|(field, other)| (other == name).then_some(field))
    }

    /// Parses an input value of the field `name`. A blank or null number or date gives `None`.
    pub fn parse_value(
        &self,
        name: &str,
        field_type: FieldType,
        text: &str,
    ) -> Result<Option<FieldValue>, DocumentError> {
        let describe = || (name.to_owned(), text.chars().take(MAX_QUOTED_CHARS).collect());
        let parsed = match field_type {
            FieldType::Number => {
                parse_formatted_number(text, self.decimal_separator).map_err(|error| {
                    let (field, value) = describe();
                    match error {
                        NumberError::Invalid => DocumentError::InvalidNumber { field, value },
                        NumberError::Ambiguous => DocumentError::AmbiguousNumber { field, value },
                    }
                })
            }
            FieldType::Date => {
                parse_formatted_date(text, self.date_format.as_deref()).ok_or_else(|| {
                    let (field, value) = describe();
                    DocumentError::InvalidDate { field, value, format: self.date_format.clone() }
                })
            }
            _ => Ok(text.into()),
        };
        match parsed {
            Err(_) if NULL_MARKERS.iter().any(|null| text.trim().eq_ignore_ascii_case(null)) => {
                Ok(None)
            }
            parsed => parsed.map(Some),
        }
    }

    /// Whether documents have stored records.
    pub fn stores_records(&self) -> bool {
        self.stores_text || self.fields_of(FieldType::Stored).next().is_some()
    }
}
