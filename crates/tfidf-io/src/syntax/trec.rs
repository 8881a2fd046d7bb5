//! TREC's `<DOC>` elements, each with a `<DOCNO>`.

use memchr::memchr_iter;

use super::markup::{Token, tokenize, unescape};
use super::{ParseError, RecordSpan, count_leading_spaces};
use crate::ErrorKind;
use crate::selection::{BARE_ID, BARE_TEXT, Roles, Selection};
use crate::values::Values;

/// The elements that are not part of a document's text.
const HIDDEN_ELEMENTS: [&str; 6] = ["docno", "docid", "docoldno", "dochdr", "script", "style"];
const END_TAG: &str = "</doc>";

fn starts_with(bytes: &[u8], tag: &str) -> bool {
    bytes.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
}

fn syntax_error<T>(cause: &'static str) -> Result<T, ParseError> {
    Err((0, ErrorKind::Trec(cause)))
}

pub(super) fn find_record(rest: &[u8], is_eof: bool) -> Result<Option<RecordSpan>, ParseError> {
    if let len @ 1.. = count_leading_spaces(rest) {
        return Ok(Some(RecordSpan::filler(len)));
    }
    if rest.len() < END_TAG.len() && !is_eof {
        return Ok(None);
    }
    if !starts_with(rest, "<doc>") && !starts_with(rest, "<doc ") {
        return syntax_error("expected <DOC>");
    }
    match memchr_iter(b'<', rest).find(|&offset| starts_with(&rest[offset..], END_TAG)) {
        None if is_eof => syntax_error("this <DOC> has no </DOC>"),
        end => Ok(end.map(|end| RecordSpan::record(end + END_TAG.len()))),
    }
}

struct OpenElement<'a> {
    name: &'a str,
    roles: Roles,
    is_hidden: bool,
}

pub(super) fn parse_record<'a>(
    record: &'a str,
    selection: &Selection,
    values: &mut Values<'a>,
) -> Result<(), ParseError> {
    let body_role = if selection.named & selection.texts == 0 { BARE_TEXT } else { 0 };
    let docno_role = if selection.named & selection.ids == 0 { BARE_ID } else { 0 };
    // Only the elements that are selected or hidden.
    let mut open: Vec<OpenElement<'_>> = Vec::new();
    for token in tokenize(&record[..record.len() - END_TAG.len()]).skip(1) {
        match token {
            Token::Open(name) if name.eq_ignore_ascii_case("doc") => {
                return syntax_error("this <DOC> has no </DOC>");
            }
            Token::Open(name) => {
                let id = if name.eq_ignore_ascii_case("docno") { docno_role } else { 0 };
                let roles = id | selection.get_roles(name) & selection.named;
                let is_hidden =
                    HIDDEN_ELEMENTS.iter().any(|known| name.eq_ignore_ascii_case(known));
                if (roles != 0 || is_hidden)
                    && !open.iter().any(|element| element.name.eq_ignore_ascii_case(name))
                {
                    open.push(OpenElement { name, roles, is_hidden });
                }
            }
            Token::Close(name) => open.retain(|element| !element.name.eq_ignore_ascii_case(name)),
            Token::Text(text) | Token::Literal(text) => {
                let is_hidden = open.iter().any(|element| element.is_hidden);
                let roles = open.iter().fold(0, |roles, element| roles | element.roles);
                let roles = roles | if is_hidden { 0 } else { body_role };
                if matches!(token, Token::Text(_)) && text.contains('&') {
                    values.push_text_with(roles, text.len(), |plain| unescape(text, plain));
                } else {
                    values.push(roles, text);
                }
            }
        }
    }
    if values.present & selection.ids == 0 {
        return syntax_error("this <DOC> has no <DOCNO>");
    }
    Ok(())
}
