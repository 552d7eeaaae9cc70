//! Reading a protocol's lines, which may be of any length.

use std::io::{self, BufRead, Read};

/// A line of up to `limit` bytes, and whether it was cut short; or none at the end of the input.
pub fn read_line(input: &mut impl BufRead, limit: usize) -> io::Result<Option<(String, bool)>> {
    let mut bytes = Vec::new();
    if input.take(limit as u64).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    let too_long = bytes.len() == limit && !bytes.ends_with(b"\n");
    if too_long {
        input.skip_until(b'\n')?;
    }
    Ok(Some((encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned(), too_long)))
}
