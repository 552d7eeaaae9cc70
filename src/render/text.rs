//! A board in a terminal.

use anstyle::{RgbColor, Style};

use super::{Picture, Scale, picture::WOOD};
use crate::go::{Color, Point, Position, Size};

fn grid(size: Size, width: usize, cell: impl Fn(Point) -> String) -> String {
    let letters =
        size.points().take(size.side()).map(|point| format!("{:>width$.1}", point.name(size)));
    let mut text = format!("  {}", letters.collect::<String>());
    for point in size.points() {
        if point.column() == 0 {
            text += &format!("\n{:2}", size.side() - point.row());
        }
        text += &cell(point);
    }
    text
}

fn mark(stone: Option<Color>) -> &'static str {
    stone.map_or(".", |color| ["X", "O"][color as usize])
}

/// `X` for Black and `O` for White, with coordinates.
pub fn diagram(position: &Position) -> String {
    grid(position.size(), 2, |point| format!(" {}", mark(position.stone(point))))
}

/// The same with a heat map, in colours that a stream may strip: the characters alone tell it too.
pub fn terminal(position: &Position, picture: &Picture) -> String {
    let range = picture.range();
    let cell = |point| {
        let (tint, stone) = (picture.tint(point, range), picture.stone(position, point));
        let (color, strength) = tint.unwrap_or((WOOD, 0.0));
        let text = match (stone, picture.label(point), picture.scale) {
            (Some((color, Some(number))), ..) => format!("{}{number}", mark(Some(color))),
            (_, _, Scale::Amounts) if tint.is_some() => {
                format!("{}{:.0}", stone.map_or("", |stone| mark(Some(stone.0))), 9.0 * strength)
            }
            (_, _, Scale::Ownership) if strength > 0.5 => {
                let owner = if color[0] == 0 { Color::Black } else { Color::White };
                let stone = stone.map(|stone| stone.0);
                let claim = if stone == Some(owner) { "" } else { ["b", "w"][owner as usize] };
                format!("{claim}{}", stone.map_or("", |_| mark(stone)))
            }
            (None, Some(percent), _) => percent.to_string(),
            (stone, ..) => mark(stone.map(|stone| stone.0)).into(),
        };
        let [r, g, b] = [0, 1, 2].map(|at| {
            (f32::from(WOOD[at]) + 0.75 * strength * (f32::from(color[at]) - f32::from(WOOD[at])))
                as u8
        });
        let ink = if matches!(stone, Some((Color::White, _))) { 0xff } else { 0 };
        let style = Style::new().bg_color(Some(RgbColor(r, g, b).into()));
        let style = style.fg_color(Some(RgbColor(ink, ink, ink).into()));
        let style = if stone.is_some() { style.bold() } else { style };
        format!("{style}{text:>3}{style:#}")
    };
    format!("{}\n{}", picture.title, grid(position.size(), 3, cell))
}
