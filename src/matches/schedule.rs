//! Who plays whom in each game.
//!
//! Games are numbered round by round. In a round, each pairing plays one pair of games on the
//! round's opening. So a longer match only adds games, and changes the number of none.

use std::str::FromStr;

/// The pairings of a match, and the games that each plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pairings: Vec<[usize; 2]>,
    games_each: usize,
    is_gauntlet: bool,
}

/// One game's place in the schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixture {
    /// From 0; it picks the opening.
    pub round: usize,
    /// An index into [`Schedule::pairings`].
    pub pairing: usize,
    /// The players, by [`Color`](crate::go::Color).
    pub players: [usize; 2],
}

impl Schedule {
    /// Everyone against everyone, or in a gauntlet the first against each of the others.
    pub fn new(players: usize, is_gauntlet: bool, games_each: usize) -> Self {
        let firsts = 0..if is_gauntlet { 1 } else { players };
        let pairings =
            firsts.flat_map(|first| (first + 1..players).map(move |second| [first, second]));
        Self { pairings: pairings.collect(), games_each, is_gauntlet: is_gauntlet && players > 2 }
    }

    /// These pairings alone, to hold games that have been played.
    pub fn of(pairings: Vec<[usize; 2]>) -> Self {
        Self { pairings, games_each: 0, is_gauntlet: false }
    }

    /// The players that meet. The first has Black in the first game of a pair.
    pub fn pairings(&self) -> &[[usize; 2]] {
        &self.pairings
    }

    /// Whether some players never meet.
    pub fn is_gauntlet(&self) -> bool {
        self.is_gauntlet
    }

    /// The place of game `number`.
    pub fn fixture(&self, number: usize) -> Fixture {
        let (round, pairing) = (number / 2 / self.pairings.len(), number / 2 % self.pairings.len());
        let mut players = self.pairings[pairing];
        players.rotate_left(number % 2);
        Fixture { round, pairing, players }
    }

    /// The number of a pairing's first game in a round.
    pub fn number(&self, round: usize, pairing: usize) -> usize {
        2 * (round * self.pairings.len() + pairing)
    }

    /// Whether game `number` is to be played.
    pub fn has(&self, number: usize) -> bool {
        2 * self.fixture(number).round + number % 2 < self.games_each
    }

    /// The numbers of all games, in order.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.games_each.next_multiple_of(2) * self.pairings.len())
            .filter(|&number| self.has(number))
    }
}

/// A fixed part of a schedule: `I/N`, with I from 1. A pair of games is never split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Whether game `number` belongs to it.
    pub fn has(self, number: usize) -> bool {
        number / 2 % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = || {
            let (index, count) = text.split_once('/')?;
            let (index, count) =
                (index.parse::<usize>().ok()?.checked_sub(1)?, count.parse().ok()?);
            (index < count).then_some(Self { index, count })
        };
        shard().ok_or("not I/N with I from 1 to N")
    }
}
