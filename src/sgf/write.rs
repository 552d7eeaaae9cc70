//! Writes a record as FF[4] in UTF-8.

use std::{collections::BTreeMap, fmt};

use super::{Record, Step};
use crate::go::{Color, Move, Point};

fn coordinates(point: Point) -> String {
    [point.column(), point.row()].iter().map(|&line| char::from(b'a' + line as u8)).collect()
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace(']', "\\]")
}

fn node(&(color, choice): &(Color, Move)) -> String {
    format!(";{}[{}]", color.letter(), choice.point().map(coordinates).unwrap_or_default())
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = env!("CARGO_PKG_VERSION");
        write!(f, "(;FF[4]GM[1]CA[UTF-8]AP[hayago:{version}]SZ[{}]", self.size.side())?;
        if let Some(komi) = self.komi {
            write!(f, "KM[{komi}]")?;
        }
        if let Some(scoring) = self.scoring {
            write!(f, "RU[{scoring}]")?;
        }
        if self.handicap > 0 {
            write!(f, "HA[{}]", self.handicap)?;
        }
        for (identifier, name) in [("PB", &self.black), ("PW", &self.white), ("GC", &self.remark)] {
            if !name.is_empty() {
                write!(f, "{identifier}[{}]", escape(name))?;
            }
        }
        for (identifier, text) in &self.details {
            write!(f, "{identifier}[{}]", escape(text))?;
        }
        if let Some(outcome) = self.outcome {
            write!(f, "RE[{outcome}]")?;
        }
        let mut comments = BTreeMap::<usize, Vec<&str>>::new();
        self.comments.iter().for_each(|(at, text)| comments.entry(*at).or_default().push(text));
        let comment = |moves| {
            comments
                .get(&moves)
                .map(|texts| format!("C[{}]", escape(&texts.join("\n\n"))))
                .unwrap_or_default()
        };
        f.write_str(&comment(0))?;
        // The main line goes on inside a bracket at each branch, so the branches come last.
        let (mut moves, mut branches) = (0, Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            match step {
                &Step::Play(color, choice) => {
                    if let Some((_, line)) = self.variations.iter().find(|(at, _)| *at == moves) {
                        branches.push(line);
                        f.write_str("(")?;
                    }
                    moves += 1;
                    write!(f, "{}{}", node(&(color, choice)), comment(moves))?;
                }
                Step::Turn(color) => write!(f, ";PL[{}]", color.letter())?,
                Step::Setup(setup) => {
                    // Other programs look for the opening stones in the root node.
                    f.write_str(if index == 0 { "" } else { ";" })?;
                    let lists = [("AB", setup.black), ("AW", setup.white), ("AE", setup.empty)];
                    for (identifier, points) in lists.iter().filter(|list| !list.1.is_empty()) {
                        f.write_str(identifier)?;
                        points
                            .iter()
                            .try_for_each(|point| write!(f, "[{}]", coordinates(point)))?;
                    }
                }
            }
        }
        for line in branches.iter().rev() {
            write!(f, ")({})", line.iter().map(node).collect::<String>())?;
        }
        f.write_str(")\n")
    }
}
