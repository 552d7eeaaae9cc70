//! One game in progress. It never waits: it plays on until it needs the network, and returns.

use std::time::{Duration, Instant};

use rand::{SeedableRng, seq::IteratorRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Error, Finished, Match, Player, Strategy};
use crate::{
    engine::{self, Decision, Settings},
    eval::{Evaluation, Query},
    go::{Color, Game, Move, Outcome},
    net::BackendError,
    search::{Gathered, Leaf, Search},
    sgf::Record,
};

pub(super) struct Table<'a> {
    plan: &'a Match,
    number: usize,
    game: Game,
    /// By colour; none for a player without a network.
    engines: [Option<(Settings, Search)>; 2],
    thinking: bool,
    in_flight: usize,
    random: Xoshiro256PlusPlus,
    started: Instant,
    first_move: Option<Duration>,
}

impl<'a> Table<'a> {
    /// `tree_bytes` is the limit for each player.
    pub fn new(plan: &'a Match, number: usize, tree_bytes: usize) -> Result<Self, Error> {
        let engine = |color| match plan.players[Match::player_index(number, color)].strategy {
            Strategy::Random => Ok(None),
            Strategy::Engine(settings) => {
                let bytes = tree_bytes.min(Search::bytes_for(settings.visits));
                Search::new(settings.puct, bytes).map(|search| Some((settings, search)))
            }
        };
        // Mixed first, so that neighbouring seeds do not share games.
        let stream = plan.seed.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(number as u64);
        Ok(Self {
            plan,
            number,
            game: Game::with_rules(plan.size, plan.ko_rule, plan.komi),
            engines: [engine(Color::Black)?, engine(Color::White)?],
            thinking: false,
            in_flight: 0,
            random: Xoshiro256PlusPlus::seed_from_u64(stream),
            started: Instant::now(),
            first_move: None,
        })
    }

    fn player(&self, color: Color) -> &'a Player {
        &self.plan.players[Match::player_index(self.number, color)]
    }

    /// Takes the answer for a leaf that [`Table::advance`] handed out.
    pub fn apply(
        &mut self,
        leaf: Leaf,
        answer: Result<Evaluation, BackendError>,
    ) -> Result<(), BackendError> {
        self.in_flight -= 1;
        let engine = &self.engines[self.game.position().to_move() as usize];
        engine.as_ref().map_or(Ok(()), |(_, search)| search.apply(leaf, answer))
    }

    /// Plays until the game ends, or until it has from 1 to `leaves` in flight.
    pub fn advance(
        &mut self,
        leaves: usize,
        mut request: impl FnMut(Query, Leaf),
    ) -> Result<Option<Finished>, Error> {
        while self.game.position().passes() < 2 && self.game.moves().len() < self.plan.max_moves {
            let mover = self.game.position().to_move();
            match self.think(leaves, &mut request) {
                None => return Ok(None),
                Some(Decision::Resign) => {
                    return Ok(Some(self.finish(Outcome::Resignation(!mover))));
                }
                Some(Decision::Play(choice)) => {
                    let name = &self.player(mover).name;
                    let illegal = |cause| Error::IllegalMove { player: name.clone(), cause };
                    self.game.play(mover, choice).map_err(illegal)?;
                    self.first_move.get_or_insert_with(|| self.started.elapsed());
                }
            }
        }
        Ok(Some(self.finish(Outcome::Score(self.game.score()))))
    }

    /// The mover's decision, or `None` while it waits for the network.
    fn think(&mut self, leaves: usize, request: &mut impl FnMut(Query, Leaf)) -> Option<Decision> {
        let game = &self.game;
        let Some((settings, search)) = &mut self.engines[game.position().to_move() as usize] else {
            let sensible = game.legal_points() - game.position().eyes();
            return Some(Decision::Play(
                sensible.iter().choose(&mut self.random).map_or(Move::Pass, Move::Play),
            ));
        };
        let in_opening = game.moves().len() < self.plan.opening_moves;
        if !std::mem::replace(&mut self.thinking, true) {
            search.start(game, if in_opening { 1 } else { settings.visits });
        }
        while self.in_flight < leaves.min(search.leaves_allowed()) {
            match search.gather(&mut *request) {
                Gathered::Leaf => self.in_flight += 1,
                Gathered::Full if self.in_flight == 0 => search.make_room(),
                _ => break,
            }
        }
        if self.in_flight > 0 {
            return None;
        }
        self.thinking = false;
        let report = search.report();
        Some(if in_opening {
            Decision::Play(engine::sample_policy(&report, &mut self.random))
        } else {
            settings.decide(game, &report)
        })
    }

    fn finish(&self, outcome: Outcome) -> Finished {
        let [black, white] =
            [Color::Black, Color::White].map(|color| self.player(color).name.clone());
        let record = Record { black, white, outcome: Some(outcome), ..Record::of(&self.game) };
        Finished { number: self.number, record, first_move: self.first_move.unwrap_or_default() }
    }
}
