//! From files to text.

use std::{fs::File, io::Read, path::Path};

use encoding_rs::{Encoding, UTF_8};

use super::{Error, Record, records};

/// About 800,000 games. The limit also stops a small compressed file from filling the memory.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// Decodes SGF by its byte-order mark, else by its `CA` label, else as UTF-8. It never fails.
pub fn decode(bytes: &[u8]) -> String {
    let label = bytes.windows(3).position(|window| window == b"CA[").and_then(|start| {
        Encoding::for_label(bytes[start + 3..].split(|&byte| byte == b']').next()?)
    });
    // A label that was legible as ASCII rules out UTF-16, which `output_encoding` maps to UTF-8.
    label.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0.into_owned()
}

/// The text of an SGF file. A name that ends in `.bz2` is decompressed.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let file = File::open(path)?;
    let source: Box<dyn Read> = if path.extension().is_some_and(|extension| extension == "bz2") {
        Box::new(bzip2::read::MultiBzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    Ok(decode(&bytes))
}

/// The first game in a file.
pub fn read_first(path: &Path) -> Result<Record, Error> {
    records(&read_text(path)?).next().ok_or(Error::NoGame)?
}
