//! The values of keyword, number, date and stored fields.

mod date;
mod number;

use std::{cmp::Ordering, fmt};

pub use jiff::Timestamp;
use serde::Serialize;

pub use self::number::DecimalSeparator;
pub(crate) use self::{
    date::{is_valid_date_format, parse_formatted_date},
    number::{NumberError, parse_formatted_number},
};
use crate::FieldType;

/// The integers that a number field accepts: those of `i64` and `u64`.
const INTEGER_RANGE: std::ops::RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;
/// The bits for the distance from a 64-bit integer down to the nearest float, which is below 2¹¹.
const REMAINDER_BITS: u32 = 11;
/// Added to a date's nanoseconds, so that the keys of all dates are positive.
const DATE_BIAS: i128 = 1 << 70;
const SIGN_BIT: u64 = 1 << 63;

/// One value of a field. Integers and floats compare exactly, so `399` equals `399.0`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum FieldValue {
    /// A keyword, or a stored string.
    Text(String),
    /// An integer in the range of `i64` or `u64`.
    Integer(i128),
    /// A finite float.
    Float(f64),
    /// An instant.
    Date(Timestamp),
}

impl FieldValue {
    /// The type of the fields that index this value without conversion.
    pub fn field_type(&self) -> FieldType {
        match self {
            Self::Text(_) => FieldType::Keyword,
            Self::Integer(_) | Self::Float(_) => FieldType::Number,
            Self::Date(_) => FieldType::Date,
        }
    }

    /// An integer below 2⁷⁵ that orders numbers among numbers, and dates among dates. Text has none.
    ///
    /// A number's key is the largest float that does not exceed it, then the remainder. An integer
    /// outside `i64` and `u64` is rounded to a float.
    #[inline]
    pub fn to_sort_key(&self) -> Option<u128> {
        let (floor, remainder) = match *self {
            Self::Text(_) => return None,
            Self::Date(date) => return Some((date.as_nanosecond() + DATE_BIAS) as u128),
            // Adding zero turns -0.0 into 0.0.
            Self::Float(float) => (float + 0.0, 0),
            Self::Integer(integer) if integer.unsigned_abs() < 1 << 53 => {
                (integer as i64 as f64, 0)
            }
            Self::Integer(integer) if !INTEGER_RANGE.contains(&integer) => (integer as f64, 0),
            Self::Integer(integer) => {
                let nearest = integer as f64;
                let floor = if nearest as i128 > integer { nearest.next_down() } else { nearest };
                (floor, integer - floor as i128)
            }
        };
        let bits = floor.to_bits();
        let ordered = if floor < 0.0 { bits.wrapping_neg() } else { bits | SIGN_BIT };
        Some(u128::from(ordered) << REMAINDER_BITS | remainder as u128)
    }

    /// Inverts [`to_sort_key`](Self::to_sort_key). A whole number of 64 bits becomes an integer.
    pub fn from_sort_key(key: u128, field_type: FieldType) -> Option<Self> {
        if field_type == FieldType::Date {
            let nanoseconds = i128::try_from(key).ok()? - DATE_BIAS;
            let range = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
            let nanoseconds = range.contains(&nanoseconds).then_some(nanoseconds)?;
            return Timestamp::from_nanosecond(nanoseconds).ok().map(Self::Date);
        }
        let ordered = u64::try_from(key >> REMAINDER_BITS).ok()?;
        let bits = if ordered < SIGN_BIT { ordered.wrapping_neg() } else { ordered ^ SIGN_BIT };
        let floor = f64::from_bits(bits);
        if floor.fract() == 0.0 && INTEGER_RANGE.contains(&(floor as i128)) {
            return Some(Self::Integer(floor as i128 + (key % (1 << REMAINDER_BITS)) as i128));
        }
        floor.is_finite().then_some(Self::Float(floor))
    }
}

/// The keywords that a filter on `value` matches. An integer is the same keyword with or without
/// a fraction of zeros, because tables with missing cells save the integer 1987 as `1987.0`.
pub fn list_keyword_spellings(value: &str) -> Vec<String> {
    let (integer, fraction) = value.split_once('.').unwrap_or((value, "0"));
    let is_integer = integer.parse::<i128>().is_ok_and(|parsed| parsed.to_string() == integer);
    let mut spellings = vec![value.to_owned()];
    if is_integer && !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0') {
        let others = [integer.to_owned(), format!("{integer}.0")];
        spellings.extend(others.into_iter().filter(|other| other != value));
    }
    spellings
}

impl Ord for FieldValue {
    fn cmp(&self, other: &Self) -> Ordering {
        let get_key = |value: &Self| (value.field_type() as u8, value.to_sort_key());
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            _ => get_key(self).cmp(&get_key(other)),
        }
    }
}

impl PartialOrd for FieldValue {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for FieldValue {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for FieldValue {}

impl fmt::Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            // Padding the shortest digits with zeros would spell a different 64-bit integer.
            Self::Float(value)
                if value.fract() == 0.0 && INTEGER_RANGE.contains(&(*value as i128)) =>
            {
                (*value as i128).fmt(f)
            }
            Self::Float(value) => value.fmt(f),
            Self::Date(value) => value.fmt(f),
        }
    }
}

macro_rules! impl_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for FieldValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

impl_from!(i32 => Integer, u32 => Integer, i64 => Integer, u64 => Integer, f64 => Float);
impl_from!(Timestamp => Date, String => Text, &str => Text);

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Compares without rounding: the float's integer part is exact in `i128`.
    fn compare_exactly(integer: i128, float: f64) -> Ordering {
        integer.cmp(&(float.floor() as i128)).then(0.0.partial_cmp(&float.fract().abs()).unwrap())
    }

    fn generate_integer() -> impl Strategy<Value = i128> {
        (INTEGER_RANGE, 0..64).prop_map(|(integer, shift)| integer >> shift)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn integers_compare_exactly(integer in generate_integer(), step in -2i128..3) {
            let (value, nearest) = (FieldValue::Integer(integer), integer as f64);
            for float in [nearest.next_down(), nearest, nearest.next_up(), -nearest] {
                prop_assert_eq!(value.cmp(&float.into()), compare_exactly(integer, float));
            }
            prop_assert_eq!(value.cmp(&FieldValue::Integer(integer + step)), 0.cmp(&step));
        }

        #[test]
        fn sort_keys_round_trip(integer in generate_integer(), float: f64, seconds: i32) {
            let date = Timestamp::new(seconds.into(), 1).unwrap();
            for value in [FieldValue::Integer(integer), float.into(), date.into()] {
                let key = value.to_sort_key().unwrap();
                prop_assert!(key < 1 << 75);
                prop_assert_eq!(FieldValue::from_sort_key(key, value.field_type()), Some(value));
            }
        }

        #[test]
        fn floats_keep_their_order_and_digits(left: f64, right: f64) {
            let value = FieldValue::from(left);
            prop_assert_eq!(Some(value.cmp(&right.into())), left.partial_cmp(&right));
            prop_assert_eq!(value.to_string().parse::<f64>().unwrap(), left);
        }
    }

    #[test]
    fn a_whole_float_prints_as_the_integer_that_it_equals() {
        assert_eq!(FieldValue::from(2f64.powi(62)).to_string(), (1u64 << 62).to_string());
    }

    #[test]
    fn only_integers_have_several_keyword_spellings() {
        assert_eq!(list_keyword_spellings("399"), ["399", "399.0"]);
        assert_eq!(list_keyword_spellings("-399.00"), ["-399.00", "-399", "-399.0"]);
        for keyword in ["007", "1.10", "3.", "+1", "", "v1.0"] {
            assert_eq!(list_keyword_spellings(keyword), [keyword]);
        }
    }
}
