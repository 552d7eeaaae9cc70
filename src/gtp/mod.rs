//! The Go Text Protocol, version 2.

mod analyze;
mod arguments;
mod commands;
mod scoring;
mod session;
mod time;

use std::{
    io::{self, BufRead, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

pub use session::{Equipment, Session};

use crate::lines::read_line;

/// The longest real command, a whole board of handicap stones, is under 2 KiB.
const MAX_LINE_BYTES: usize = 64 << 10;

/// Answers commands until `quit` or the end of the input. The input is read on a thread of its
/// own, so that a command can interrupt a search.
pub fn serve(
    session: &mut Session,
    mut input: impl BufRead + Send + 'static,
    mut output: impl Write + Send,
) -> io::Result<()> {
    let ((sender, lines), waiting) = (mpsc::sync_channel(64), Arc::new(AtomicUsize::new(0)));
    let announced = waiting.clone();
    thread::Builder::new().spawn(move || {
        loop {
            let line = read_line(&mut input, MAX_LINE_BYTES);
            let is_last = !matches!(line, Ok(Some(_)));
            announced.fetch_add(1, Ordering::Relaxed);
            if sender.send(line).is_err() || is_last {
                break;
            }
        }
    })?;
    let is_interrupted = || waiting.load(Ordering::Relaxed) > 0;
    while !session.has_quit {
        session.ponder(is_interrupted);
        let Some((line, too_long)) = lines.recv().unwrap_or(Ok(None))? else { break };
        waiting.fetch_sub(1, Ordering::Relaxed);
        let line = clean(&line);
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
        match (reply, session.analysis.take()) {
            (Ok(_), Some(analysis)) => {
                writeln!(output, "={id}").and_then(|()| output.flush())?;
                session.analyse(&analysis, &mut output, is_interrupted)?;
                writeln!(output)?;
            }
            (Ok(text), None) => write!(output, "={id} {text}\n\n")?,
            (Err(text), _) => write!(output, "?{id} {}\n\n", text.replace('\n', " "))?,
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
