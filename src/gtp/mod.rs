//! The Go Text Protocol, version 2.

mod arguments;
mod commands;
mod session;

use std::io::{self, BufRead, Read, Write};

pub use session::Session;

/// The longest real command, a whole board of handicap stones, is under 2 KiB.
const MAX_LINE_BYTES: usize = 64 << 10;

/// Answers commands until `quit` or the end of the input.
pub fn serve(
    session: &mut Session,
    mut input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    while !session.has_quit {
        bytes.clear();
        if input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let too_long = bytes.len() == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
        if too_long {
            input.skip_until(b'\n')?;
        }
        let line = clean(&String::from_utf8_lossy(&bytes));
        let mut words = line.split_ascii_whitespace().peekable();
        if words.peek().is_none() {
            continue;
        }
        let id = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or("");
        let reply = if too_long {
            Err(format!("the line is longer than {MAX_LINE_BYTES} bytes"))
        } else {
            commands::run(session, words.next().unwrap_or(""), &words.collect::<Vec<_>>())
        };
        match reply {
            Ok(text) => write!(output, "={id} {text}\n\n")?,
            Err(text) => write!(output, "?{id} {}\n\n", text.replace('\n', " "))?,
        }
        output.flush()?;
    }
    Ok(())
}

/// Section 3.1: no comment, no control characters, and spaces for tabs. A byte-order mark goes too.
fn clean(line: &str) -> String {
    let kept = line.chars().take_while(|&c| c != '#').map(|c| if c == '\t' { ' ' } else { c });
    kept.filter(|&c| !c.is_ascii_control() && c != '\u{feff}').collect()
}
