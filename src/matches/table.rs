//! One game in progress.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Error, Finished, Fixture, Match, Openings,
    outside::Outside,
    referee::{Referee, Ruling},
};
use crate::{
    engine::{Clock, DEFAULT_VISITS, Decision, Engine, Overtime, Player, Settings, Strategy, Turn},
    eval::{Evaluation, Evaluator, Query},
    go::{Color, Move},
    net::BackendError,
    search::{Gathered, Leaf, Search},
    sgf::Record,
    uct::{self, GoState},
};

/// The latest move at which a branching opening ends, as in the paper.
const LATEST_BRANCH: usize = 450;

/// How a table gets at the hardware.
pub(super) enum Access<'a, 'b> {
    /// It never waits: it hands out up to this many leaves, and returns.
    Shared(usize, &'b mut dyn FnMut(Query, Leaf)),
    /// It has a thread to itself, with an evaluator and each outside player's process.
    Dedicated(&'b Evaluator, &'b mut [Option<Outside<'a>>]),
}

/// What came of asking for a move.
enum Answer {
    /// With the seconds that it took.
    Decided(Decision, f64),
    Lost(Ruling),
    NotYet,
}

pub(super) struct Table<'a> {
    plan: &'a Match,
    stop: &'a AtomicBool,
    number: usize,
    fixture: Fixture,
    referee: Referee,
    /// By colour, for the players that search.
    engines: [Option<Engine>; 2],
    /// Plays both sides until the opening is over.
    opener: Option<Box<Engine>>,
    /// The length that the opening is to have, and then that it had.
    opening_moves: usize,
    thinking: bool,
    in_flight: usize,
    random: Xoshiro256PlusPlus,
    started: Instant,
    first_move: Option<Duration>,
    thought: [(f64, usize); 2],
}

/// The clock that the referee keeps. An outside engine's seconds a move must be enforced, while our
/// own players just take theirs.
fn clock_of(player: &Player) -> Option<Clock> {
    let seconds = player.seconds.filter(|_| matches!(player.strategy, Strategy::Outside(_)));
    player.clock.or(seconds.map(|period| Clock::new(0.0, Overtime::ByoYomi { period, periods: 1 })))
}

impl<'a> Table<'a> {
    /// `tree_bytes` is the limit for each player.
    pub fn new(
        plan: &'a Match,
        number: usize,
        tree_bytes: usize,
        stop: &'a AtomicBool,
    ) -> Result<Self, Error> {
        // Mixed first, so that neighbouring seeds do not share games.
        let seed = plan.seed.wrapping_mul(0xd134_2543_de82_ef95);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(number as u64));
        let fixture = plan.schedule.fixture(number);
        let players = fixture.players.map(|index| &plan.players[index]);
        let [black, white] = players.map(|(player, models)| {
            let Strategy::Engine(settings, _) = player.strategy else { return Ok(None) };
            let needed = settings.visits(player.is_timed()).map_or(usize::MAX, Search::bytes_for);
            Engine::new(settings, models.clone(), tree_bytes.min(needed), random.next_u64())
                .map(Some)
        });
        let (game, drawing) = match &plan.openings {
            Openings::None => (&plan.start, None),
            Openings::Book(games) => (&games[fixture.round % games.len()], None),
            Openings::Drawn(moves, models) => {
                (&plan.start, Some((*moves, models, !seed ^ fixture.round as u64)))
            }
            Openings::Branching(models) => {
                let moves = random.random_range(1..=LATEST_BRANCH);
                (&plan.start, Some((moves, models, random.next_u64())))
            }
        };
        let settings = Settings { samples: true, ..Settings::policy() };
        let opener =
            drawing.map(|(_, models, seed)| Engine::new(settings, models.clone(), 0, seed));
        Ok(Self {
            plan,
            stop,
            number,
            fixture,
            referee: Referee {
                game: game.clone(),
                clocks: players.map(|(player, _)| clock_of(player)),
            },
            engines: [black?, white?],
            opener: opener.transpose()?.map(Box::new),
            opening_moves: drawing.map_or(game.moves().len(), |(moves, ..)| moves),
            thinking: false,
            in_flight: 0,
            random,
            started: Instant::now(),
            first_move: None,
            thought: [(0.0, 0); 2],
        })
    }

    fn player(&self, color: Color) -> &'a Player {
        &self.plan.players[self.fixture.players[color as usize]].0
    }

    /// Takes the answer for a leaf that [`Table::advance`] handed out.
    pub fn apply(
        &mut self,
        leaf: Leaf,
        answer: Result<Evaluation, BackendError>,
    ) -> Result<(), BackendError> {
        self.in_flight -= 1;
        let mover = &mut self.engines[self.referee.game.position().to_move() as usize];
        let engine = self.opener.as_deref_mut().or(mover.as_mut());
        engine.map_or(Ok(()), |engine| engine.search().apply(leaf, answer))
    }

    /// Plays until the game ends, the match is stopped, or it has leaves in flight.
    pub fn advance(&mut self, access: &mut Access<'a, '_>) -> Result<Option<Finished>, Error> {
        let ruling = loop {
            if let Some(ruling) =
                self.referee.count(self.plan.max_moves, &self.plan.patterns, &mut self.random)
            {
                break ruling;
            } else if self.stop.load(Ordering::Relaxed) {
                return Ok(None);
            }
            let accepted = match self.think(access)? {
                Answer::NotYet => return Ok(None),
                Answer::Lost(ruling) => Err(ruling),
                Answer::Decided(Decision::Play(choice), _) if self.opener.is_some() => {
                    self.play_opening(choice);
                    Ok(())
                }
                Answer::Decided(decision, seconds) => {
                    let (time, turns) =
                        &mut self.thought[self.referee.game.position().to_move() as usize];
                    (*time, *turns) = (*time + seconds, *turns + 1);
                    self.referee.accept(decision, seconds)
                }
            };
            self.first_move.get_or_insert_with(|| self.started.elapsed());
            if let Err(ruling) = accepted {
                // An engine that has broken the rules may not share the referee's board any more.
                if let (Access::Dedicated(_, outsiders), false) = (access, ruling.reason.is_empty())
                {
                    outsiders
                        [self.fixture.players[self.referee.game.position().to_move() as usize]] =
                        None;
                }
                break ruling;
            }
        };
        let [black, white] =
            [Color::Black, Color::White].map(|color| self.player(color).name.clone());
        let (outcome, remark) = (Some(ruling.outcome), ruling.reason);
        let record = Record { black, white, outcome, remark, ..Record::of(&self.referee.game) };
        Ok(Some(Finished {
            number: self.number,
            record,
            opening_moves: self.opening_moves,
            first_move: self.first_move.unwrap_or_default(),
            thought: self.thought,
        }))
    }

    /// Off the clocks. A pass ends the opening, and is not played.
    fn play_opening(&mut self, mut choice: Move) {
        let game = &mut self.referee.game;
        let is_last = game.moves().len() + 1 >= self.opening_moves;
        if is_last && matches!(self.plan.openings, Openings::Branching(_)) {
            choice = uct::random_move(game, &mut self.random);
        }
        let played = choice != Move::Pass && game.play(game.position().to_move(), choice).is_ok();
        if is_last || !played {
            (self.opener, self.opening_moves) = (None, game.moves().len());
        }
    }

    fn think(&mut self, access: &mut Access<'a, '_>) -> Result<Answer, Error> {
        let (game, mover) = (&self.referee.game, self.referee.game.position().to_move());
        let (player, started) = (self.player(mover), Instant::now());
        let budget = player.budget(self.referee.clocks[mover as usize].as_ref(), game.position());
        let turn = Turn { budget, cleanup: false };
        let engine = self.opener.as_deref_mut().or(self.engines[mover as usize].as_mut());
        let decision = match (engine, &player.strategy, access) {
            (Some(engine), _, Access::Dedicated(evaluator, _)) => {
                engine.think(game, turn, evaluator, 1)?
            }
            (Some(engine), _, Access::Shared(leaves, request)) => {
                if !self.thinking
                    && let Some(decision) = engine.begin(game, turn)
                {
                    return Ok(Answer::Decided(decision, 0.0));
                }
                gather(engine.search(), *leaves, &mut self.in_flight, *request);
                self.thinking = self.in_flight > 0;
                if self.thinking {
                    return Ok(Answer::NotYet);
                }
                engine.conclude()
            }
            (None, Strategy::Outside(words), Access::Dedicated(_, outsiders)) => {
                let outside = match &mut outsiders[self.fixture.players[mover as usize]] {
                    Some(outside) => outside,
                    empty => empty.insert(Outside::start(words, self.plan.timeout, self.stop)?),
                };
                return Ok(match outside.think(self.number, &self.referee) {
                    Ok((decision, seconds)) => Answer::Decided(decision, seconds),
                    Err(ruling) => ruling.map_or(Answer::NotYet, Answer::Lost),
                });
            }
            (None, &Strategy::Uct(visits), _) => {
                let most =
                    visits.unwrap_or(if budget.is_some() { u32::MAX } else { DEFAULT_VISITS });
                let in_time =
                    || budget.is_none_or(|budget| started.elapsed().as_secs_f64() < budget.target);
                let found = uct::search(&GoState::new(game), &mut self.random, |done| {
                    done < most && in_time()
                });
                Decision::Play(found.unwrap_or(Move::Pass))
            }
            (None, ..) => Decision::Play(uct::random_move(game, &mut self.random)),
        };
        Ok(Answer::Decided(decision, started.elapsed().as_secs_f64()))
    }
}

/// Searches until it has as many leaves in flight as it may. It has none only when it is done.
fn gather(
    search: &mut Search,
    leaves: usize,
    in_flight: &mut usize,
    request: &mut dyn FnMut(Query, Leaf),
) {
    while *in_flight < search.leaves_allowed(leaves) {
        let gathered = search.gather(search.pace(), |query, leaf| {
            *in_flight += 1;
            request(query, leaf);
        });
        match gathered {
            Gathered::Progress => {}
            Gathered::Full if *in_flight == 0 => search.make_room(),
            _ => break,
        }
    }
}
