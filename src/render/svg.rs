//! Boards as SVG. One unit is the distance between two lines.

use std::fmt::Write;

use super::{Picture, Scale, picture::WOOD};
use crate::go::{self, Color, Position};

const COLUMNS: usize = 3;
const PIXELS_PER_UNIT: usize = 24;

fn hex([r, g, b]: [u8; 3]) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn text(out: &mut String, x: f32, y: f32, size: f32, fill: &str, words: impl std::fmt::Display) {
    // The baseline is placed by hand, since not every renderer can centre text.
    _ = write!(
        out,
        r#"<text x="{x}" y="{:.2}" font-size="{size}" fill="{fill}">{words}</text>"#,
        y + 0.35 * size
    );
}

fn board(out: &mut String, position: &Position, picture: &Picture) {
    let (size, range) = (position.size(), picture.range());
    let (side, last) = (size.side(), size.side() - 1);
    text(out, last as f32 / 2.0, -2.1, 0.62_f32.min(side as f32 / 22.0), "#222", &picture.title);
    _ = write!(
        out,
        r#"<rect x="-1.4" y="-1.4" width="{0}.8" height="{0}.8" fill="{1}"/>"#,
        side + 1,
        hex(WOOD)
    );
    let lines: String = (0..side).map(|at| format!("M0 {at}H{last}M{at} 0V{last}")).collect();
    _ = write!(out, r##"<path d="{lines}" stroke="#5a4520" stroke-width=".04"/>"##);
    for (point, at) in size.points().take(side).zip(0_u8..) {
        text(out, at.into(), -0.92, 0.45, "#5a4520", format_args!("{:.1}", point.name(size)));
        text(out, -0.92, at.into(), 0.45, "#5a4520", side - usize::from(at));
    }
    let stars = go::fixed_handicap(size, 9).or_else(|_| go::fixed_handicap(size, 4));
    for star in stars.unwrap_or_default() {
        _ = write!(
            out,
            r##"<circle cx="{}" cy="{}" r=".11" fill="#5a4520"/>"##,
            star.column(),
            star.row()
        );
    }
    for point in size.points() {
        let (x, y, stone) =
            (point.column() as f32, point.row() as f32, picture.stone(position, point));
        if let Some((color, number)) = stone {
            let [fill, ink] =
                if color == Color::Black { ["#111", "#fff"] } else { ["#fff", "#111"] };
            _ = write!(
                out,
                r##"<circle cx="{x}" cy="{y}" r=".47" fill="{fill}" stroke="#111" stroke-width=".04"/>"##
            );
            number.inspect(|number| text(out, x, y, 0.55, ink, number));
        }
        if let Some((color, strength)) = picture.tint(point, range) {
            let half =
                if stone.is_some() || picture.scale == Scale::Ownership { 0.27 } else { 0.5 };
            let (left, top, width, fill) = (x - half, y - half, 2.0 * half, hex(color));
            _ = write!(
                out,
                r#"<rect x="{left:.2}" y="{top:.2}" width="{width}" height="{width}" fill="{fill}" opacity="{:.2}"/>"#,
                0.85 * strength
            );
            let ink = if strength > 0.6 { "#fff" } else { "#111" };
            picture.label(point).inspect(|percent| text(out, x, y, 0.55, ink, percent));
        }
    }
}

/// The pictures in rows of three.
pub fn svg(position: &Position, pictures: &[Picture]) -> String {
    let step = position.size().side() + 4;
    let (width, height) =
        (step * pictures.len().min(COLUMNS), step * pictures.len().div_ceil(COLUMNS));
    let mut out = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{}" height="{}" font-family="sans-serif" text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>"##,
        width * PIXELS_PER_UNIT,
        height * PIXELS_PER_UNIT,
    );
    for (index, picture) in pictures.iter().enumerate() {
        let (x, y) = (step * (index % COLUMNS) + 2, step * (index / COLUMNS) + 3);
        _ = write!(out, "\n<g transform=\"translate({x}.5 {y})\">");
        board(&mut out, position, picture);
        out += "</g>";
    }
    out + "\n</svg>\n"
}
