//! From files to text.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use encoding_rs::{Encoding, UTF_8};

use super::{Error, Record, records};

/// About 800,000 games. The limit also stops a small compressed file from filling the memory.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// Decodes SGF by its byte-order mark, else by its `CA` label, else as UTF-8. It never fails.
pub fn decode(bytes: &[u8]) -> String {
    let label = bytes.array_windows().position(|window| window == b"CA[").and_then(|start| {
        Encoding::for_label(bytes[start + 3..].split(|&byte| byte == b']').next()?)
    });
    // A label that was legible as ASCII rules out UTF-16, which `output_encoding` maps to UTF-8.
    label.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0.into_owned()
}

/// The text of an SGF file. A name that ends in `.bz2` is decompressed.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let file = File::open(path)?;
    let source: Box<dyn Read> =
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("bz2")) {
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

/// The file itself; or for a folder, the `.sgf` and `.sgf.bz2` files under it, by name.
pub fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let path = entry.map_err(std::io::Error::from)?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        // macOS leaves a hidden `._NAME` beside each file that it copies.
        let is_sgf = name.trim_end_matches(".bz2").ends_with(".sgf") && !name.starts_with("._");
        found.extend((is_sgf && path.is_file()).then_some(path));
    }
    if found.is_empty() { Err(Error::NoGame) } else { Ok(found) }
}

/// The first game in a file.
pub fn read_first(path: &Path) -> Result<Record, Error> {
    records(&read_text(path)?).next().ok_or(Error::NoGame)?
}
