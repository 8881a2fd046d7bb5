//! Numbers, dates and text fields: parsing never panics, and a parsed value survives printing and its
//! sort key.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_core::{DecimalSeparator, FieldType, FieldValue, Schema, TextField};

fuzz_target!(|input: (Option<bool>, Option<&str>, &str)| {
    let (is_comma, date_format, text) = input;
    if let Ok(field) = text.parse::<TextField>() {
        assert_eq!(field.to_string().parse(), Ok(field));
    }
    let separators = [DecimalSeparator::Point, DecimalSeparator::Comma];
    let schema = Schema {
        decimal_separator: is_comma.map(|is_comma| separators[usize::from(is_comma)]),
        date_format: date_format.map(String::from),
        ..Schema::default()
    };
    for field_type in [FieldType::Number, FieldType::Date] {
        let parsed = schema.validate().and_then(|()| schema.parse_value("field", field_type, text));
        let Ok(Some(value)) = parsed else { continue };
        let key = value.to_sort_key().unwrap();
        assert_eq!(FieldValue::from_sort_key(key, field_type).as_ref(), Some(&value));
        let printed = Schema::default().parse_value("field", field_type, &value.to_string());
        assert_eq!(printed, Ok(Some(value)));
    }
});
