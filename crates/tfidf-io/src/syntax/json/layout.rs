//! Finds where JSON objects end, without parsing them.

use super::syntax_error;
use crate::syntax::{ParseError, RecordSpan, count_leading_spaces, find_line};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The position in a sequence of objects.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    is_in_array: bool,
    /// Whether an object has shared its line with another, so that lines may be very long.
    has_shared_lines: bool,
    /// Whether an object has been found.
    has_records: bool,
}

impl Layout {
    #[inline]
    pub fn find_record(
        &mut self,
        rest: &[u8],
        is_eof: bool,
    ) -> Result<Option<RecordSpan>, ParseError> {
        // In valid JSON, only a top-level object can follow a closing brace without a comma. So a
        // line is a record if it is enclosed in braces and the next line opens one.
        if self.has_records
            && !self.has_shared_lines
            && rest.first() == Some(&b'{')
            && let Some(line) = find_line(rest, is_eof)
            && rest[line.record_len - 1] == b'}'
            && rest[line.total_len..].trim_ascii_start().first() == Some(&b'{')
        {
            return Ok(Some(line));
        }
        self.find_token(rest, is_eof)
    }

    fn find_token(&mut self, rest: &[u8], is_eof: bool) -> Result<Option<RecordSpan>, ParseError> {
        let filler_len = match (rest.first(), self.is_in_array) {
            (None, true) if is_eof => {
                return Err(syntax_error(0, "the file ends inside its array"));
            }
            (None, _) => return Ok(None),
            (Some(b'{'), _) => {
                let Some(len) = measure_object(rest, is_eof)? else { return Ok(None) };
                let next = rest[len..].iter().find(|byte| !b" \t".contains(byte));
                self.has_shared_lines |= next.is_some_and(|byte| !b"\r\n".contains(byte));
                self.has_records = true;
                return Ok(Some(RecordSpan::record(len)));
            }
            (Some(b'['), false) | (Some(b']'), true) => {
                self.is_in_array = !self.is_in_array;
                1
            }
            (Some(b','), _) => 1,
            _ if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
            _ if BYTE_ORDER_MARK.starts_with(rest) && !is_eof => return Ok(None),
            _ => count_leading_spaces(rest),
        };
        match filler_len {
            0 => Err(syntax_error(0, "expected an object")),
            len => Ok(Some(RecordSpan::filler(len))),
        }
    }
}

/// The length of the object at the start of `bytes`, by matching the braces outside strings.
fn measure_object(bytes: &[u8], is_eof: bool) -> Result<Option<usize>, ParseError> {
    let unclosed = || Err(syntax_error(0, "the object that starts here is never closed"));
    let (mut depth, mut offset) = (0_usize, 0);
    'object: while let Some(&byte) = bytes.get(offset) {
        offset += 1;
        match byte {
            b'{' => match bytes[..offset - 1].trim_ascii_end().last() {
                None | Some(b':' | b',' | b'[') => depth += 1,
                Some(_) => return unclosed(),
            },
            b'}' if depth == 1 => return Ok(Some(offset)),
            b'}' => depth -= 1,
            b'"' => loop {
                let rest = bytes.get(offset..).unwrap_or_default();
                let Some(skip) = memchr::memchr3(b'"', b'\\', b'\n', rest) else { break 'object };
                offset += skip + 1;
                match rest[skip] {
                    b'"' => break,
                    b'\\' => offset += 1,
                    _ => {
                        let message = "a string is still open at the end of the line";
                        return Err(syntax_error(offset - 1, message));
                    }
                }
            },
            _ => {}
        }
    }
    if is_eof { unclosed() } else { Ok(None) }
}
