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
    let mut reader = Reader { chains: chains.clone(), trail: Vec::with_capacity(64), budget: 0 };
    let mut found = Ladders::default();
    for prey in chains.heads_with_liberties(position.stones(!mover), 2).iter() {
        let [a, b] = chains.find_liberties(prey);
        let mut threat = None;
        for (atari, exit) in [(a, b), (b, a)] {
            reader.budget = MOVE_BUDGET;
            if legal.contains(atari)
                && reader.atari_captures(prey, !mover, atari, exit, &mut threat)
            {
                found.captures.insert(atari);
            }
        }
    }
    for prey in chains.heads_with_liberties(position.stones(mover), 1).iter() {
        let mut defences = reader.chains.counter_captures(prey, mover);
        defences.insert(chains.find_liberties::<1>(prey)[0]);
        for defence in (defences & legal).iter() {
            reader.budget = MOVE_BUDGET;
            if reader.defence_escapes(prey, mover, defence, false) {
                found.escapes.insert(defence);
            }
        }
    }
    found
}

/// What extending to the last liberty would do, judged from the points beside it alone.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// It is sure to give three liberties.
    Open,
    /// It captures nothing, and gives at most one liberty.
    Shut,
    Unclear,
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
    /// Whether `atari` captures the chain at `prey`, whose other liberty is `exit`. `threat`
    /// remembers between the two ataris whether the defender has anything to capture already.
    fn atari_captures(
        &mut self,
        prey: Point,
        defender: Color,
        atari: Point,
        exit: Point,
        threat: &mut Option<bool>,
    ) -> bool {
        let outlook = self.judge_exit(prey, defender, atari, exit);
        if self.budget == 0 || outlook == Exit::Open {
            return false;
        }
        // An atari takes liberties from no attacking chain but its own. So most readings need no
        // search for counter-captures, and most of those end here without a move being played.
        let quiet = self.chains.is_safe(atari, !defender)
            && !*threat
                .get_or_insert_with(|| !self.chains.counter_captures(prey, defender).is_empty());
        if quiet && outlook == Exit::Shut {
            return true;
        }
        !self.chains.is_suicide(atari, !defender)
            && self.after(atari, !defender, |reader, ko| {
                let escapes = |reader: &mut Self, defence| {
                    Some(defence) != ko && reader.defence_escapes(prey, defender, defence, quiet)
                };
                if !quiet {
                    // Counter-captures come first: they end most readings sooner than running.
                    let mut captures = reader.chains.counter_captures(prey, defender);
                    captures.remove(exit);
                    if captures.iter().any(|capture| escapes(reader, capture)) {
                        return false;
                    }
                }
                !escapes(reader, exit)
            })
    }

    #[inline]
    fn judge_exit(&self, prey: Point, defender: Color, atari: Point, exit: Point) -> Exit {
        let (chains, prey) = (&self.chains, self.chains.head(prey));
        let (mut room, mut captures, mut joins) = (0, false, false);
        for cell in chains.around(exit) {
            let own = cell.content == defender.into();
            room += usize::from(cell.content == Content::Empty);
            captures |= !own & (chains.liberties_of(cell) == 1);
            joins |= own & (cell.head != prey);
        }
        room -= usize::from(exit.is_beside(atari));
        let (mut least, mut most) = (room, room);
        if joins & (room < 3) {
            for friend in chains.adjacent(exit, defender).filter(|&friend| friend != prey) {
                let brought =
                    chains.liberties(friend) - 1 - usize::from(chains.touches(atari, friend));
                // The friend's liberties may include all the room, or none of it.
                (least, most) = (least.max(brought), most + brought);
            }
        }
        match (least, most) {
            (3.., _) => Exit::Open,
            (_, ..2) if !captures => Exit::Shut,
            _ => Exit::Unclear,
        }
    }

    /// Whether `defence` saves the chain at `prey`, which is in atari. It is `quiet` if it is known
    /// to have nothing to capture.
    fn defence_escapes(
        &mut self,
        prey: Point,
        defender: Color,
        defence: Point,
        quiet: bool,
    ) -> bool {
        let stones = self.chains.size(prey);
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
                // A plain extension can have put only the chains beside it in atari. Looking along
                // the whole ladder at each step would make reading quadratic.
                let mut threat = (quiet && reader.chains.size(prey) == stones + 1)
                    .then(|| reader.chains.has_chain_in_atari(defence, !defender));
                ![(a, b), (b, a)].into_iter().any(|(atari, exit)| {
                    Some(atari) != ko
                        && reader.atari_captures(tip, defender, atari, exit, &mut threat)
                })
            }
            _ => true,
        })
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
