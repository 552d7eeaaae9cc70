//! When to pass.
//!
//! In a decided game every move has the same value, so the search alone would neither finish the
//! game nor stop playing. Rollouts tell which points are still open, and the search is asked to
//! favour those, or a pass once none is left. It may still overrule that, if it costs the game.

use rand::Rng;

use crate::{
    go::{Game, PointSet, Scoring},
    rollout::{Patterns, Survey},
    search::Focus,
};

/// The ownership from which a point is taken as settled: four rollouts in five.
const SETTLED: f32 = 0.6;
/// Before this share of the board has stones, only the opponent's pass is a reason to look.
const LEAST_STONES: f32 = 0.45;
/// After so many rollouts, the share of the board that may be open in a game near its end. Most
/// positions fail the first test, so the look costs little.
const STAGES: [(usize, f32); 4] = [(2, 0.2), (8, 0.12), (32, 0.08), (128, 0.08)];
/// The same after the opponent's pass, which may leave the neutral points unfilled.
const STAGES_AFTER_PASS: [(usize, f32); 2] = [(16, 0.4), (256, 0.25)];

/// So many open points, times the rollouts that found them, are enough to go by. A player with more
/// visits can afford to be surer, and asks for this much for each few of them.
const ENOUGH_OPEN: usize = 32;
const VISITS_PER_ENOUGH: usize = 4;
/// For every so many open points that can be played, one more move needs no look, up to a limit.
const OPEN_PER_REST: usize = 16;
const LONGEST_REST: usize = 3;

/// How the end of the game bears on a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    /// Not at all: play the search's best stone. The same holds for so many more of the mover's
    /// moves, unless the opponent passes.
    Far(usize),
    /// Prefer these moves.
    Near(Focus),
    /// Passing ends the game with a win, or is all that is left.
    Pass,
}

impl Ending {
    /// With `cleanup`, the opponent's dead stones must be captured whatever the rules. A thorough
    /// look costs twenty evaluations, so a player with few `visits` gets one only when a pass is near.
    pub fn of(
        game: &Game,
        patterns: &Patterns,
        cleanup: bool,
        visits: Option<u32>,
        random: &mut impl Rng,
    ) -> Self {
        let (position, mover) = (game.position(), game.position().to_move());
        let (board, after_pass) = (position.board(), position.passes() > 0);
        let share = |points: PointSet| points.len() as f32 / board.len() as f32;
        let sensible = game.legal_points() - position.eyes();
        if sensible.is_empty() {
            return Self::Pass;
        } else if !after_pass && share(board - position.empty()) < LEAST_STONES {
            return Self::Far(0);
        }
        let sound = sensible.filter(|point| !position.chains().is_self_atari(point, mover));
        let mut survey = Survey::new(patterns, position);
        let mut sure = [PointSet::EMPTY; 2];
        let limited = visits.filter(|_| !after_pass).map(|visits| visits as usize);
        let enough = limited.map(|visits| ENOUGH_OPEN * visits.div_ceil(VISITS_PER_ENOUGH));
        for &(rollouts, most_open) in if after_pass { &STAGES_AFTER_PASS[..] } else { &STAGES } {
            survey.extend_to(rollouts, random);
            sure = [mover, !mover].map(|color| survey.sure(color, SETTLED));
            let playable = (sound - sure[0] - sure[1]).len();
            let far = Self::Far(LONGEST_REST.min(playable / OPEN_PER_REST));
            if share(board - sure[0] - sure[1]) > most_open.max(8.0 / board.len() as f32) {
                // However unclear the board is, it must not have to break a seki.
                let only_pass = Self::Near(Focus { moves: PointSet::EMPTY, pass: true });
                return if sound.is_empty() { only_pass } else { far };
            }
            if enough.is_some_and(|enough| playable * rollouts >= enough) {
                // The first stage is too rough to favour any move by.
                if rollouts == STAGES[0].0 {
                    return far;
                }
                break;
            }
        }
        let statuses = survey.statuses();
        let [ours, theirs] = [mover, !mover].map(|color| statuses.areas(position)[color as usize]);
        let counts_all = game.scoring() == Scoring::TrompTaylor;
        let to_capture = match cleanup || counts_all {
            true => statuses.dead & position.stones(!mover),
            false => PointSet::EMPTY,
        };
        // The win must stand even if every point in doubt is judged the other way.
        let in_doubt = if counts_all { 0 } else { (ours - sure[0]).len() };
        let margin = mover.sign() * game.count(&statuses) - 2.0 * in_doubt as f32;
        if after_pass && margin > 0.0 && to_capture.is_empty() {
            return Self::Pass;
        }

        let open = board - (ours & sure[0]) - (theirs & sure[1]) - survey.shared_liberties();
        let wanted = open | ((open - position.empty()) | to_capture).touching();
        let mut moves = wanted & sound;
        if moves.is_empty() {
            // Some captures need a sacrifice or an approach move first.
            moves = to_capture.reach(position.empty() | to_capture) & sensible;
        }
        Self::Near(Focus { moves, pass: moves.is_empty() })
    }
}
