//! The tokens of TREC's SGML, in which tags need not be closed.

use memchr::{memchr_iter, memchr2};

const CDATA_START: &str = "<![CDATA[";
const CDATA_END: &str = "]]>";

/// A tag, or the text between two tags.
pub(super) enum Token<'a> {
    /// The name of a start tag.
    Open(&'a str),
    /// The name of an end tag.
    Close(&'a str),
    /// Trimmed text, which may contain character references.
    Text(&'a str),
    /// The trimmed content of a CDATA section.
    Literal(&'a str),
}

/// The tags and text of some markup. Comments are skipped, and a `<` that opens no tag is text.
pub(super) fn tokenize(markup: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = markup;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            if let Some(section) = rest.strip_prefix(CDATA_START) {
                let literal;
                (literal, rest) = section.split_once(CDATA_END).unwrap_or((section, ""));
                return Some(Token::Literal(literal.trim()));
            }
            let mut tags = memchr_iter(b'<', rest.as_bytes())
                .filter_map(|start| Some((start, measure_tag(&rest[start..])?)));
            let (start, len) = tags.next().unwrap_or((rest.len(), 0));
            let (text, tag) = (rest[..start].trim(), &rest[start..start + len]);
            if !text.is_empty() {
                rest = &rest[start..];
                return Some(Token::Text(text));
            }
            rest = &rest[start + len..];
            let name =
                tag.trim_start_matches(['<', '/']).split(['>', ' ', '\t', '\r', '\n']).next()?;
            if tag.starts_with("</") {
                return Some(Token::Close(name));
            } else if name.starts_with(|first: char| first.is_ascii_alphabetic())
                && !tag.ends_with("/>")
            {
                return Some(Token::Open(name));
            }
        }
        None
    })
}

/// The length of the tag at the start of `markup`; zero for a CDATA section.
fn measure_tag(markup: &str) -> Option<usize> {
    if markup.starts_with(CDATA_START) {
        return Some(0);
    }
    let bytes = markup.as_bytes();
    bytes.get(1).filter(|first| first.is_ascii_alphabetic() || b"/!?".contains(first))?;
    let end = 1 + memchr2(b'<', b'>', &bytes[1..])?;
    (bytes[end] == b'>').then_some(end + 1)
}

/// Appends `text` to `plain` with its character references decoded. The collections' own entities,
/// such as `&hyph;`, become spaces.
pub(super) fn unescape(text: &str, plain: &mut String) {
    let mut pieces = text.split('&');
    plain.extend(pieces.next());
    for piece in pieces {
        let is_name = |name: &str| {
            (2..=8).contains(&name.len())
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'#')
        };
        let Some((name, after)) = piece.split_once(';').filter(|(name, _)| is_name(name)) else {
            plain.extend(["&", piece]);
            continue;
        };
        let code = match name.strip_prefix("#x").or(name.strip_prefix("#X")) {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => name.strip_prefix('#').and_then(|decimal| decimal.parse().ok()),
        };
        plain.push(match name {
            "amp" => '&',
            "lt" => '<',
            "gt" => '>',
            "quot" => '"',
            "apos" => '\'',
            _ => code.and_then(char::from_u32).unwrap_or(' '),
        });
        plain.push_str(after);
    }
}
