//! LEB128 numbers and length-prefixed bytes, on slices that shrink as they are read.

use integer_encoding::VarInt;

/// Appends `value`.
#[inline]
pub fn write_varint(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 {
        out.push(value as u8);
    } else {
        let mut buffer = [0; 10];
        let length = value.encode_var(&mut buffer);
        out.extend_from_slice(&buffer[..length]);
    }
}

/// Reads a number; `None` if it is truncated or too long.
#[inline(always)]
pub fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (value, length) = match **bytes {
        [byte @ ..0x80, ..] => (byte.into(), 1),
        _ => read_multibyte(bytes)?,
    };
    *bytes = bytes.get(length..)?;
    Some(value)
}

#[inline(never)]
fn read_multibyte(bytes: &[u8]) -> Option<(u64, usize)> {
    u64::decode_var(bytes)
}

/// Reads a number; `None` also if it does not fit in `T`.
#[inline(always)]
pub fn read_varint_as<T: TryFrom<u64>>(bytes: &mut &[u8]) -> Option<T> {
    read_varint(bytes)?.try_into().ok()
}

/// Appends the length of `bytes`, and then `bytes`.
#[inline]
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads what [`write_bytes`] wrote.
#[inline]
pub fn read_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length: usize = read_varint_as(bytes)?;
    bytes.split_off(..length)
}
