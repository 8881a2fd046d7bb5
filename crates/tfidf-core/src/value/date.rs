//! Parses dates: ISO 8601, or a `strptime` format. The order of day and month is never guessed.

use jiff::{
    Timestamp,
    fmt::{strtime, temporal::Pieces},
    tz::{Offset, TimeZone},
};

use super::FieldValue;

impl FieldValue {
    /// Parses ISO 8601. A date without a time is its midnight, and a time without an offset is UTC.
    pub fn parse_date(text: &str) -> Option<Self> {
        let text = text.trim();
        // Databases and Git put a space before the offset.
        let text = match text.rsplit_once(' ') {
            Some((time, "UTC")) => &format!("{time}Z"),
            Some((time, offset)) if offset.starts_with(['+', '-']) => &format!("{time}{offset}"),
            _ => text,
        };
        let pieces = Pieces::parse(text).ok()?;
        let offset = match pieces.to_numeric_offset() {
            None if pieces.time_zone_annotation().is_some() => return None,
            offset => offset.unwrap_or(Offset::UTC),
        };
        let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        offset.to_timestamp(time).ok().map(Self::Date)
    }
}

/// Parses a date in `format`, or else in ISO 8601.
pub(crate) fn parse_formatted_date(text: &str, format: Option<&str>) -> Option<FieldValue> {
    let formatted = format.and_then(|format| parse_with_format(text.trim(), format));
    formatted.map(FieldValue::Date).or_else(|| FieldValue::parse_date(text))
}

/// Whether `format` is well formed, and determines at least a day.
pub(crate) fn is_valid_date_format(format: &str) -> bool {
    let sample = strtime::format(format, &Timestamp::UNIX_EPOCH.to_zoned(TimeZone::UTC));
    sample.is_ok_and(|sample| parse_with_format(&sample, format).is_some())
}

fn parse_with_format(text: &str, format: &str) -> Option<Timestamp> {
    let fields = strtime::parse(format, text).ok()?;
    // `%Y` also accepts the two digits of `31.12.20`, as the year 20.
    if fields.year().is_some_and(|year| year < 1000) {
        return None;
    }
    if fields.iana_time_zone().is_some() && fields.offset().is_none() {
        return None;
    }
    let offset = fields.offset().unwrap_or(Offset::UTC);
    fields.timestamp().or_else(|| offset.to_timestamp(fields.to_datetime().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_parsed_to_utc() {
        for (text, format) in [
            ("2020-12-31", None),
            ("2020-12-31 00:00:00", None),
            ("2020-12-31 00:00:00 UTC", None),
            ("2020-12-31 01:00:00 +0100", None),
            ("2020-12-30T19:00-05:00[America/New_York]", None),
            ("31.12.2020", Some("%d.%m.%Y")),
            ("2020-12-31T00:00:00Z", Some("%d.%m.%Y")),
            ("12/31/20 02:00 +0200", Some("%m/%d/%y %H:%M %z")),
            ("1609372800", Some("%s")),
        ] {
            let parsed = parse_formatted_date(text, format).map(|date| date.to_string());
            assert_eq!(parsed.as_deref(), Some("2020-12-31T00:00:00Z"), "{text}");
            assert!(format.is_none_or(is_valid_date_format), "{format:?}");
        }
    }

    #[test]
    fn ambiguous_dates_are_rejected() {
        for text in [
            "31.12.2020",
            "01/02/2020",
            "01022020",
            "2020",
            "1609372800",
            "2021-02-29",
            "2020-12-31 00:00 EST",
            "2020-12-31T00:00[Europe/Paris]",
        ] {
            assert_eq!(parse_formatted_date(text, None), None, "{text}");
        }
        assert_eq!(parse_formatted_date("31.12.20", Some("%d.%m.%Y")), None);
        assert!(!is_valid_date_format("dd.MM.yyyy"));
    }
}
