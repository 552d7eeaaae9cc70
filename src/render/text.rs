//! A board in a terminal.

use crate::go::{Color, Position};

/// `X` for Black and `O` for White, with coordinates.
pub fn diagram(position: &Position) -> String {
    let size = position.size();
    let letters = size.points().take(size.side()).map(|point| format!(" {:.1}", point.name(size)));
    let mut text = format!("  {}", letters.collect::<String>());
    for point in size.points() {
        if point.column() == 0 {
            text += &format!("\n{:2}", size.side() - point.row());
        }
        let has = |color| position.stones(color).contains(point);
        text += if has(Color::Black) { " X" } else if has(Color::White) { " O" } else { " ." };
    }
    text
}
