//! SGF's grammar. Variations are skipped by counting brackets, so nesting uses no stack.

use super::Error;

/// One value of a property. `AB[aa][bb]` is two of these.
pub(super) struct Property<'a> {
    /// Counts the nodes of the main line.
    pub node: usize,
    /// As written. FF[3] and earlier allow lower-case letters, which mean nothing: `SiZe` is `SZ`.
    name: &'a str,
    /// Still escaped.
    pub value: &'a str,
}

impl Property<'_> {
    /// The upper-case letters of the name, padded with a space. Go has no longer identifiers.
    pub fn identifier(&self) -> Option<[u8; 2]> {
        let mut letters = self.name.bytes().filter(u8::is_ascii_uppercase);
        let identifier = [letters.next()?, letters.next().unwrap_or(b' ')];
        letters.next().is_none().then_some(identifier)
    }

    /// The value as SGF's SimpleText, in which a line break is a space.
    pub fn text(&self) -> String {
        self.paragraphs().replace('\n', " ")
    }

    /// The value as SGF's Text: escapes resolved, and other white space than line breaks a space.
    pub fn paragraphs(&self) -> String {
        let value = self.value.replace("\r\n", "\n").replace('\r', "\n");
        let (mut text, mut characters) = (String::new(), value.chars());
        while let Some(character) = characters.next() {
            let literal = match character {
                '\\' => characters.next().filter(|&escaped| escaped != '\n'),
                _ => Some(character),
            };
            text.extend(
                literal.map(|c| if c.is_ascii_whitespace() && c != '\n' { ' ' } else { c }),
            );
        }
        text
    }

    pub fn error(&self, problem: &'static str) -> Error {
        let shorten = |text: &str| text.chars().take(40).flat_map(char::escape_debug).collect();
        Error::Property { name: shorten(self.name), value: shorten(self.value), problem }
    }
}

/// Yields the properties on the main line of each game tree.
pub(super) struct MainLines<'a> {
    rest: &'a str,
}

impl<'a> MainLines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    /// Skips prose up to a bracket that opens a node, or a property where the `;` is left out.
    fn enter_game(&mut self) -> Option<()> {
        loop {
            self.rest = self.rest.split_once('(')?.1;
            let start = self.rest.trim_start();
            let after_name = start.trim_start_matches(|c: char| c.is_ascii_uppercase());
            if start.starts_with(';')
                || (after_name.len() < start.len() && after_name.starts_with('['))
            {
                return Some(());
            }
        }
    }

    fn read_game(&mut self) -> Result<Vec<Property<'a>>, Error> {
        let text = std::mem::take(&mut self.rest);
        let bytes = text.as_bytes();
        let (mut properties, mut name) = (Vec::new(), "");
        let (mut at, mut node, mut depth, mut on_main_line) = (0, 0, 1_usize, true);
        while depth > 0 {
            let start = at;
            at += 1;
            match *bytes.get(start).ok_or(Error::Truncated)? {
                b'(' => depth += 1,
                b')' => (depth, on_main_line) = (depth - 1, false),
                b';' => (node, name) = (node + 1, ""),
                b'[' => {
                    loop {
                        match *bytes.get(at).ok_or(Error::Truncated)? {
                            b']' => break,
                            b'\\' => at += 2,
                            _ => at += 1,
                        }
                    }
                    if on_main_line {
                        properties.push(Property { node, name, value: &text[start + 1..at] });
                    }
                    at += 1;
                }
                letter if letter.is_ascii_alphabetic() => {
                    at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
                    name = &text[start..at];
                }
                _ => {}
            }
        }
        self.rest = &text[at..];
        Ok(properties)
    }
}

impl<'a> Iterator for MainLines<'a> {
    type Item = Result<Vec<Property<'a>>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.enter_game()?;
        Some(self.read_game())
    }
}
