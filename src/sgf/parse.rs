//! What SGF's properties mean in Go.

use super::{
    Error, Record, Step,
    syntax::{MainLines, Property},
};
use crate::go::{self, Color, Komi, MAX_MOVES, Move, Outcome, Point, PointSet, Setup, Size};

/// The ranks, the event, its round, the date and the place.
const DETAILS: [&str; 6] = ["BR", "WR", "EV", "RO", "DT", "PC"];

/// The main line of each game in `text`. An unreadable game does not hide the later ones.
pub fn records(text: &str) -> impl Iterator<Item = Result<Record, Error>> {
    MainLines::new(text).map(|properties| interpret(&properties?))
}

pub(super) fn interpret(properties: &[Property]) -> Result<Record, Error> {
    // The size gives points their meaning, and some editors write it after them.
    let size = properties.iter().find(|property| property.identifier() == Some(*b"SZ"));
    let mut record = Record::new(size.map_or(Ok(Size::FULL), board_size)?);
    let mut moves = 0;
    for node in properties.chunk_by(|a, b| a.node == b.node) {
        interpret_node(node, &mut record, &mut moves)?;
        if record.steps.len() > MAX_MOVES {
            return Err(go::Error::TooLong.into());
        }
    }
    Ok(record)
}

fn interpret_node(node: &[Property], record: &mut Record, moves: &mut usize) -> Result<(), Error> {
    let (size, first_step) = (record.size, record.steps.len());
    let (mut setup, mut comment) = (None::<Box<Setup>>, None);
    for property in node {
        let Some(identifier) = property.identifier() else { continue };
        let value = property.value.trim();
        match &identifier {
            b"B " => record.steps.push(Step::Play(Color::Black, played(property, size)?)),
            b"W " => record.steps.push(Step::Play(Color::White, played(property, size)?)),
            _ if value.is_empty() => {}
            b"AB" => setup.get_or_insert_default().black |= rectangle(property, size)?,
            b"AW" => setup.get_or_insert_default().white |= rectangle(property, size)?,
            b"AE" => setup.get_or_insert_default().empty |= rectangle(property, size)?,
            b"PL" => record.steps.push(Step::Turn(player(property)?)),
            b"GM" if value != "1" => return Err(property.error("is not a game of Go")),
            b"KM" => record.komi = Some(komi(property)?),
            b"HA" => {
                let stones = value.parse().ok().filter(|&stones| stones < size.side().pow(2));
                record.handicap = stones.ok_or_else(|| property.error("is not a handicap"))?;
            }
            b"RE" => record.outcome = Outcome::parse(value),
            b"GC" => record.remark = property.text(),
            b"RU" => record.scoring = value.parse().ok(),
            b"PB" => record.black = property.text(),
            b"PW" => record.white = property.text(),
            b"C " => comment = Some(property.paragraphs()),
            _ => {
                let known = DETAILS.into_iter().find(|name| name.as_bytes() == identifier);
                let new =
                    known.filter(|name| record.details.iter().all(|detail| detail.0 != *name));
                record.details.extend(new.map(|name| (name, property.text())));
            }
        }
    }
    *moves +=
        record.steps[first_step..].iter().filter(|step| matches!(step, Step::Play(..))).count();
    record.comments.extend(comment.map(|comment| (*moves, comment)));
    if let Some(setup) = setup {
        record.steps.insert(first_step, Step::Setup(setup));
    }
    Ok(())
}

fn board_size(property: &Property) -> Result<Size, Error> {
    let value = property.value.trim();
    let (columns, rows) = value.split_once(':').unwrap_or((value, value));
    let size = columns.parse().ok().filter(|_| columns == rows).and_then(|n| Size::new(n).ok());
    size.ok_or_else(|| property.error("is not a square board from 2x2 to 19x19"))
}

fn komi(property: &Property) -> Result<Komi, Error> {
    let unreadable = || property.error("is not a komi");
    let points: f32 = property.value.trim().replace(',', ".").parse().map_err(|_| unreadable())?;
    // Fox writes hundredths: of a point (650), or of a Chinese stone, which is two points (375).
    let points = match points {
        275.0 | 325.0 | 375.0 => points / 50.0,
        550.0 | 650.0 | 750.0 => points / 100.0,
        _ => points,
    };
    Komi::new(points).map_err(|_| unreadable())
}

fn player(property: &Property) -> Result<Color, Error> {
    match property.value.trim() {
        "1" => Ok(Color::Black),
        "2" => Ok(Color::White),
        name => name.parse().map_err(|_| property.error("is not a colour")),
    }
}

fn point(text: &str, property: &Property, size: Size) -> Result<Point, Error> {
    // Capitals are points only on boards above 26x26, so here they can only mean the same letter.
    let line = |letter: u8| usize::from(letter.to_ascii_lowercase().wrapping_sub(b'a'));
    match *text.trim().as_bytes() {
        [column, row] => size.point(line(row), line(column)),
        _ => None,
    }
    .ok_or_else(|| property.error("is not a point on the board"))
}

fn played(property: &Property, size: Size) -> Result<Move, Error> {
    match property.value.trim() {
        "" | "tt" | "TT" => Ok(Move::Pass),
        text => point(text, property, size).map(Move::Play),
    }
}

/// One point, or FF[4]'s `aa:cc`.
fn rectangle(property: &Property, size: Size) -> Result<PointSet, Error> {
    let (from, to) = property.value.split_once(':').unwrap_or((property.value, property.value));
    Ok(size.rectangle(point(from, property, size)?, point(to, property, size)?).collect())
}
