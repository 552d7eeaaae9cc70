//! A command's arguments, with errors that name the one at fault.

use crate::go::{self, Color, Move, Size};

pub(super) struct Arguments<'a>(pub &'a [&'a str]);

pub(super) fn syntax_error(cause: impl ToString) -> String {
    format!("syntax error: {}", cause.to_string())
}

impl<'a> Arguments<'a> {
    pub fn word(&mut self, what: &str) -> Result<&'a str, String> {
        let (first, rest) =
            self.0.split_first().ok_or_else(|| syntax_error(format!("{what} is missing")))?;
        self.0 = rest;
        Ok(first)
    }

    pub fn number(&mut self, what: &str) -> Result<usize, String> {
        let word = self.word(what)?;
        word.parse().map_err(|_| syntax_error(format!("{what} {word:?} is not a whole number")))
    }

    pub fn parsed<T: std::str::FromStr<Err = go::Error>>(
        &mut self,
        what: &str,
    ) -> Result<T, String> {
        self.word(what)?.parse().map_err(syntax_error)
    }

    /// Takes the next word only if it is a `T`.
    pub fn optional<T: std::str::FromStr>(&mut self) -> Option<T> {
        let value = self.0.first()?.parse().ok()?;
        self.0 = &self.0[1..];
        Some(value)
    }

    pub fn color(&mut self) -> Result<Color, String> {
        self.parsed("the colour")
    }

    /// `Ok(None)` for a well-formed vertex that this board lacks, which GTP calls illegal.
    pub fn vertex(&mut self, size: Size) -> Result<Option<Move>, String> {
        let word = self.word("the vertex")?;
        Move::parse(word, Size::FULL).map_err(syntax_error)?;
        Ok(Move::parse(word, size).ok())
    }
}
