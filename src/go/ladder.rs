//! Ladder reading.
//!
//! The attacker keeps giving atari. The defender extends, or captures an adjacent chain in atari,
//! and has escaped at three liberties. Both obey simple ko.

use super::{
    Color, Point, PointSet, Position,
    chains::{Cell, Chains, Content, Observer},
};

/// Moves that one reading may try before the chain counts as escaped. A ladder from corner to
/// corner takes about 70. The budget also bounds the recursion.
const MOVE_BUDGET: u32 = 400;

/// The ladder moves of the player to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ladders {
    /// Moves that capture a chain with two liberties in a ladder.
    pub captures: PointSet,
    /// Moves that take an own chain in atari out of a ladder.
    pub escapes: PointSet,
}

/// Reads every ladder that starts on one of the `legal` points.
pub fn ladders(position: &Position, legal: PointSet) -> Ladders {
    let (mover, chains) = (position.to_move(), position.chains());
    let mut reader = Reader { chains: chains.clone(), trail: Vec::with_capacity(256), budget: 0 };
    let mut found = Ladders::default();
    for prey in position.heads_with_liberties(!mover, 2).iter() {
        let [a, b] = chains.find_liberties(prey);
        for (atari, exit) in [(a, b), (b, a)] {
            reader.budget = MOVE_BUDGET;
            if legal.contains(atari) && reader.atari_captures(prey, !mover, atari, exit) {
                found.captures.insert(atari);
            }
        }
    }
    for prey in position.heads_with_liberties(mover, 1).iter() {
        let mut defences = reader.counter_captures(prey, mover);
        defences.insert(chains.find_liberties::<1>(prey)[0]);
        for defence in (defences & legal).iter() {
            reader.budget = MOVE_BUDGET;
            if reader.defence_escapes(prey, mover, defence) {
                found.escapes.insert(defence);
            }
        }
    }
    found
}

type Trail = Vec<(Point, Cell)>;

impl Observer for Trail {
    #[inline]
    fn overwriting(&mut self, point: Point, old: Cell) {
        self.push((point, old));
    }
}

struct Reader {
    chains: Chains,
    trail: Trail,
    budget: u32,
}

impl Reader {
    /// Whether `atari` captures the chain at `prey`, whose other liberty is `exit`.
    fn atari_captures(&mut self, prey: Point, defender: Color, atari: Point, exit: Point) -> bool {
        if self.budget == 0
            || self.exit_is_open(defender, atari, exit)
            || self.chains.is_suicide(atari, !defender)
        {
            return false;
        }
        self.after(atari, !defender, |reader, ko| {
            // Counter-captures come first: they end most readings sooner than running does.
            let mut captures = reader.counter_captures(prey, defender);
            captures.remove(exit);
            !captures.iter().chain([exit]).any(|defence| {
                Some(defence) != ko && reader.defence_escapes(prey, defender, defence)
            })
        })
    }

    /// Whether extending to `exit` is sure to give three liberties, without playing it out.
    #[inline]
    fn exit_is_open(&self, defender: Color, atari: Point, exit: Point) -> bool {
        let (mut room, mut rescued) = (0, false);
        for neighbour in exit.neighbours() {
            let content = self.chains.content(neighbour);
            room += u32::from((content == Content::Empty) & (neighbour != atari));
            // A friend may lose one liberty to the atari and loses one to the connection.
            rescued |= (content == defender.into()) & (self.chains.liberties(neighbour) >= 5);
        }
        rescued | (room >= 3)
    }

    /// Whether `defence` saves the chain at `prey`, which is in atari.
    fn defence_escapes(&mut self, prey: Point, defender: Color, defence: Point) -> bool {
        if self.chains.is_suicide(defence, defender) {
            return false;
        }
        self.after(defence, defender, |reader, ko| match reader.chains.liberties(prey) {
            1 => false,
            2 => {
                // The liberties are nearly always beside the newest stone.
                let joined = reader.chains.head(defence) == reader.chains.head(prey);
                let tip = if joined { defence } else { prey };
                let [a, b] = reader.chains.find_liberties(tip);
                ![(a, b), (b, a)].into_iter().any(|(atari, exit)| {
                    Some(atari) != ko && reader.atari_captures(tip, defender, atari, exit)
                })
            }
            _ => true,
        })
    }

    /// The points that capture an attacking chain beside the chain at `prey`.
    #[inline]
    fn counter_captures(&self, prey: Point, defender: Color) -> PointSet {
        let mut points = PointSet::EMPTY;
        for stone in self.chains.stones(prey) {
            for neighbour in stone.neighbours() {
                let attacker = self.chains.content(neighbour) == (!defender).into();
                if attacker & (self.chains.liberties(neighbour) == 1) {
                    points.insert(self.chains.find_liberties::<1>(neighbour)[0]);
                }
            }
        }
        points
    }

    /// Plays a move, asks `read` with the ko point that it makes, and takes the move back.
    #[inline]
    fn after(
        &mut self,
        point: Point,
        color: Color,
        read: impl FnOnce(&mut Self, Option<Point>) -> bool,
    ) -> bool {
        self.budget = self.budget.saturating_sub(1);
        let mark = self.trail.len();
        let ko = self.chains.play(point, color, &mut self.trail);
        let answer = read(self, ko);
        for &(point, old) in self.trail[mark..].iter().rev() {
            self.chains.restore(point, old);
        }
        self.trail.truncate(mark);
        answer
    }
}
