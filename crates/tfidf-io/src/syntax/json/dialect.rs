//! What Python and JavaScript write beyond strict JSON.

/// Replaces `NaN` and the infinities by `null`, and unpaired surrogate escapes by U+FFFD.
pub(super) fn to_strict_json(record: &str) -> String {
    let (mut strict, mut rest) = (String::with_capacity(record.len()), record);
    let mut is_in_string = false;
    while let Some(first) = rest.chars().next() {
        let (replacement, len) = match first {
            '\\' => match (parse_code_unit(rest), rest.get(6..).and_then(parse_code_unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (None, 12),
                (Some(0xd800..0xe000), _) => (Some("\\ufffd"), 6),
                _ => (None, 1 + rest[1..].chars().next().map_or(0, char::len_utf8)),
            },
            '"' => {
                is_in_string = !is_in_string;
                (None, 1)
            }
            _ if is_in_string => {
                (None, memchr::memchr2(b'"', b'\\', rest.as_bytes()).unwrap_or(rest.len()))
            }
            _ => ["NaN", "Infinity", "-Infinity"]
                .into_iter()
                .find(|word| rest.starts_with(word))
                .map_or((None, first.len_utf8()), |word| (Some("null"), word.len())),
        };
        strict.push_str(replacement.unwrap_or(&rest[..len]));
        rest = &rest[len..];
    }
    strict
}

/// The UTF-16 code unit of the `\uXXXX` escape at the start of `text`.
fn parse_code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// Whether `record` spells `value` as an integer, without a point or an exponent.
pub(super) fn contains_integer(record: &str, value: f64) -> bool {
    record
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .filter(|token| token.bytes().all(|byte| byte.is_ascii_digit()))
        .any(|digits| digits.parse() == Ok(value.abs()))
}
