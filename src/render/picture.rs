//! What a picture shows, whatever it is drawn on.

use crate::go::{Color, Move, POINTS, Point, Position};

/// How numbers become colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// From nothing at 0 to the most at the largest. They are labelled as percentages.
    Shares,
    /// The same, without labels.
    Amounts,
    /// From the lowest to the highest. They are labelled as percentages.
    Winrates,
    /// From 1 for Black to -1 for White.
    Ownership,
}

/// A number for some of a board's points, or a variation on it.
#[derive(Clone, Debug)]
pub struct Picture {
    /// Never a user's text.
    pub title: String,
    /// By [`Point::index`].
    pub numbers: Vec<Option<f32>>,
    /// How they are shown.
    pub scale: Scale,
    /// Moves from the position on, to be numbered.
    pub variation: Vec<Move>,
}

/// A colour, and how strongly to show it from 0 to 1.
pub(super) type Tint = ([u8; 3], f32);

pub(super) const WOOD: [u8; 3] = [0xe6, 0xc5, 0x88];
const HEAT: [u8; 3] = [0xc8, 0x1e, 0x3c];
const GOOD: [u8; 3] = [0x0a, 0x78, 0x5a];

impl Picture {
    /// With a number for each point that `number` gives one.
    pub fn new(title: impl ToString, scale: Scale, number: impl Fn(Point) -> Option<f32>) -> Self {
        let numbers = (0..POINTS).map(|index| number(Point::from_index(index)?)).collect();
        Self { title: title.to_string(), numbers, scale, variation: Vec::new() }
    }

    /// The lowest number and the highest.
    pub(super) fn range(&self) -> [f32; 2] {
        let numbers = || self.numbers.iter().flatten().copied();
        [numbers().reduce(f32::min), numbers().reduce(f32::max)].map(|end| end.unwrap_or(0.0))
    }

    pub(super) fn tint(&self, point: Point, [low, high]: [f32; 2]) -> Option<Tint> {
        let number = self.numbers[point.index()]?;
        let (color, strength) = match self.scale {
            // The root lets the second and third choices be seen beside a sure first.
            Scale::Shares => (HEAT, (number / high).sqrt()),
            Scale::Amounts => (HEAT, number / high),
            Scale::Winrates => (GOOD, 0.1 + 0.9 * (number - low + 1e-6) / (high - low + 1e-6)),
            Scale::Ownership => (if number > 0.0 { [0; 3] } else { [0xff; 3] }, number.abs()),
        };
        (strength > 0.05).then_some((color, strength))
    }

    /// The percentage to print on a point. Of a whole board of win rates, only the best get one.
    pub(super) fn label(&self, point: Point) -> Option<u32> {
        const MOST_LABELS: usize = 24;
        let number = self.numbers[point.index()]?;
        let is_shown = match self.scale {
            Scale::Shares => number >= 0.01,
            Scale::Winrates => {
                self.numbers.iter().flatten().filter(|&&other| other > number).count() < MOST_LABELS
            }
            Scale::Amounts | Scale::Ownership => false,
        };
        is_shown.then_some(((100.0 * number).round() as u32).min(99))
    }

    /// The stone to draw on a point, with its number if it is the variation's first there.
    pub(super) fn stone(
        &self,
        position: &Position,
        point: Point,
    ) -> Option<(Color, Option<usize>)> {
        let mover = position.to_move();
        match self.variation.iter().position(|&choice| choice == Move::Play(point)) {
            Some(index) => Some((if index % 2 == 0 { mover } else { !mover }, Some(index + 1))),
            None => position.stone(point).map(|color| (color, None)),
        }
    }
}
