//! The fixed handicap placement of GTP 2, section 4.1.1.

use super::{Error, Point, Size};

/// The points of a fixed handicap of `stones`.
pub fn fixed_handicap(size: Size, stones: usize) -> Result<Vec<Point>, Error> {
    let side = size.side();
    let most = match side {
        ..7 => 0,
        _ if side == 7 || side.is_multiple_of(2) => 4,
        _ => 9,
    };
    if !(2..=most).contains(&stones) {
        return Err(Error::Handicap(stones));
    }
    let near = if side < 13 { 2 } else { 3 };
    let (middle, far) = (side / 2, side - 1 - near);
    let corners = [(far, near), (near, far), (near, near), (far, far)];
    let sides = [(middle, near), (middle, far), (far, middle), (near, middle)];
    let centre = (stones > 4 && stones % 2 == 1).then_some((middle, middle));
    let outer = corners.into_iter().chain(sides).take(stones - usize::from(centre.is_some()));
    Ok(outer.chain(centre).map(|(row, column)| Point::at(row, column)).collect())
}
