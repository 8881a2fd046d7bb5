//! Parses numbers, in plain notation or as spreadsheets format them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{FieldValue, INTEGER_RANGE};
use crate::DocumentError;

const CURRENCY_SIGNS: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
/// Digit group separators that are never decimal separators.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The character between a number's integer part and its fraction. The other one groups digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalSeparator {
    /// `1,299.5`
    Point,
    /// `1.299,5`
    Comma,
}

impl FromStr for DecimalSeparator {
    type Err = DocumentError;

    fn from_str(text: &str) -> Result<Self, DocumentError> {
        match text {
            "." | "point" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err(DocumentError::InvalidDecimalSeparator { value: text.into() }),
        }
    }
}

/// Why a text does not give a number.
#[derive(Debug, PartialEq)]
pub(crate) enum NumberError {
    Invalid,
    /// The value depends on the decimal separator.
    Ambiguous,
}

impl FieldValue {
    /// Parses decimal or exponent notation. An integer that would be rounded gives `None`.
    pub fn parse_number(text: &str) -> Option<Self> {
        let text = text.trim();
        let integer = match text.split_once('.') {
            Some((integer, fraction)) if fraction.bytes().all(|digit| digit == b'0') => integer,
            _ => text,
        };
        let integer = integer.parse::<i128>().ok();
        if let Some(integer) = integer.filter(|integer| INTEGER_RANGE.contains(integer)) {
            return Some(Self::Integer(integer));
        }
        let float = text.parse::<f64>().ok().filter(|float| float.is_finite())?;
        let is_exact =
            |integer| float as i128 == integer || float.to_string().parse() == Ok(integer);
        integer.is_none_or(is_exact).then_some(Self::Float(float))
    }
}

/// Parses a number that may have a currency sign and digit groups.
///
/// Without a `separator`, a decimal comma is never guessed: another row of the same column could
/// contain `1.299`, which would then be read as a fraction.
pub(crate) fn parse_formatted_number(
    text: &str,
    separator: Option<DecimalSeparator>,
) -> Result<FieldValue, NumberError> {
    if separator != Some(DecimalSeparator::Comma)
        && let Some(number) = FieldValue::parse_number(text)
    {
        return Ok(number);
    }
    let with_point = parse_with_separators(text, '.', ',');
    let with_comma = parse_with_separators(text, ',', '.');
    match (separator, with_point, with_comma) {
        (Some(DecimalSeparator::Point), number, _) | (Some(DecimalSeparator::Comma), _, number) => {
            number.ok_or(NumberError::Invalid)
        }
        (None, number, None) => number.ok_or(NumberError::Invalid),
        (None, Some(number), Some(other)) if number == other => Ok(number),
        (None, _, Some(_)) => Err(NumberError::Ambiguous),
    }
}

fn parse_with_separators(text: &str, decimal: char, group: char) -> Option<FieldValue> {
    let (text, is_negative) = strip_minus(strip_currency(text));
    let (text, is_negated_again) = strip_minus(strip_currency(text));
    if is_negated_again {
        return None;
    }
    let (integer, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let groups: Vec<&str> =
        integer.split(|c| c == group || GROUP_SEPARATORS.contains(&c)).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Indian notation has groups of two digits before the last.
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|digits| (2..=3).contains(&digits.len()))
            && last.len() == 3;
        is_grouped.then_some(())?;
    }
    let sign = if is_negative { "-" } else { "" };
    let point = if text.contains(decimal) { "." } else { "" };
    FieldValue::parse_number(&format!("{sign}{}{point}{fraction}", groups.concat()))
}

fn strip_currency(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix(CURRENCY_SIGNS).or(text.strip_suffix(CURRENCY_SIGNS)).unwrap_or(text).trim()
}

fn strip_minus(text: &str) -> (&str, bool) {
    text.strip_prefix(['-', '−']).map_or((text, false), |rest| (rest, true))
}

#[cfg(test)]
mod tests {
    use super::{DecimalSeparator::*, *};

    #[test]
    fn unambiguous_numbers_are_parsed() {
        let cases: [(_, _, FieldValue); 15] = [
            (" 399.0 ", None, 399.into()),
            ("1.299", None, 1.299.into()),
            ("-1e3", None, (-1000).into()),
            ("9007199254740993.0", None, 9_007_199_254_740_993u64.into()),
            ("18446744073709551615", None, u64::MAX.into()),
            ("$399.00", None, 399.into()),
            ("-$1,299.50", None, (-1299.5).into()),
            ("$-5", None, (-5).into()),
            ("−5 €", None, (-5).into()),
            ("1,00,000", None, 100_000.into()),
            ("1\u{a0}299", None, 1299.into()),
            ("1,299", Some(Point), 1299.into()),
            ("1,5", Some(Comma), 1.5.into()),
            ("1.299", Some(Comma), 1299.into()),
            ("1.299,50 €", Some(Comma), 1299.5.into()),
        ];
        for (text, separator, expected) in cases {
            assert_eq!(parse_formatted_number(text, separator), Ok(expected), "{text}");
        }
    }

    #[test]
    fn other_numbers_are_rejected() {
        for text in ["1,5", "1,299", "1.299 €", "1.299,50", "1.000.000"] {
            assert_eq!(parse_formatted_number(text, None), Err(NumberError::Ambiguous), "{text}");
        }
        for text in ["5%", "(5)", "--5", "1 2", "1e999", "$", "18446744073709551617", "1.2.3"] {
            assert_eq!(parse_formatted_number(text, None), Err(NumberError::Invalid), "{text}");
        }
        assert_eq!(parse_formatted_number("1.5", Some(Comma)), Err(NumberError::Invalid));
        assert_eq!(parse_formatted_number("1,5", Some(Point)), Err(NumberError::Invalid));
    }
}
