//! Decodes the escapes of a JSON string directly into its destination.

/// Appends the value of `body`, the valid text between a string's quotes. An unpaired surrogate
/// becomes U+FFFD.
pub(super) fn unescape(mut body: &str, out: &mut String) {
    while let Some(start) = body.find('\\') {
        out.push_str(&body[..start]);
        body = &body[start..];
        let code_units = std::iter::from_fn(|| take_escape(&mut body));
        out.extend(char::decode_utf16(code_units).map(|c| c.unwrap_or('\u{fffd}')));
    }
    out.push_str(body);
}

/// Removes the escape at the start of `body`, if there is one, and returns its UTF-16 code unit.
fn take_escape(body: &mut &str) -> Option<u16> {
    let mut chars = body.strip_prefix('\\')?.chars();
    let letter = chars.next();
    *body = chars.as_str();
    Some(match letter? {
        'b' => 0x8,
        'f' => 0xc,
        'n' => 0xa,
        'r' => 0xd,
        't' => 0x9,
        'u' => {
            let digits;
            (digits, *body) = body.split_at_checked(4)?;
            u16::from_str_radix(digits, 16).ok()?
        }
        literal => literal as u16,
    })
}
