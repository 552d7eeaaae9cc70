//! The engine behind the protocol: one game, its clocks, and one tree that follows it.

use std::{
    io::{self, Write},
    sync::{Mutex, OnceLock},
    time::Instant,
};

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::analyze::Analysis;
use crate::{
    analysis::Surveyor,
    engine::{Clock, Decision, Engine, Player, Settings, Turn},
    eval::Evaluator,
    go::{Color, Game, Move, Size},
    rollout::Survey,
    search::{Models, OutOfMemory, Restriction, Search},
};

/// What a session plays with.
pub struct Equipment<'a> {
    /// Runs the networks.
    pub evaluator: &'a Evaluator,
    /// The networks and patterns to use.
    pub models: Models,
    /// Search threads.
    pub threads: usize,
    /// The most memory for the tree.
    pub tree_bytes: usize,
    /// Seeds the rollouts.
    pub seed: u64,
    /// Whether to search on the opponent's time.
    pub ponders: bool,
    /// The reply to `name`.
    pub name: &'a str,
    /// The reply to `version`.
    pub version: &'a str,
    /// Gets what the user should know and the protocol has no place for.
    pub log: fn(&str),
}

/// A GTP engine's state.
pub struct Session<'a> {
    pub(super) game: Game,
    pub(super) has_quit: bool,
    /// By colour.
    pub(super) clocks: [Option<Clock>; 2],
    /// Whether the controller has said that there is no clock.
    pub(super) is_untimed: bool,
    /// Whether the last command left the opponent to move.
    pub(super) awaits_opponent: bool,
    /// What the last command has left to be streamed.
    pub(super) analysis: Option<Analysis>,
    pub(super) equipment: Equipment<'a>,
    player: Player,
    engine: Engine,
    /// Loaded for the first analysis.
    surveyor: Option<Surveyor>,
    /// The last size that it said it has no network for.
    explained: Size,
}

impl<'a> Session<'a> {
    /// Starts on `game`. `player` gives the time limits.
    pub fn new(
        game: Game,
        player: Player,
        settings: Settings,
        equipment: Equipment<'a>,
    ) -> Result<Self, OutOfMemory> {
        let Equipment { models, tree_bytes, seed, .. } = &equipment;
        let engine = Engine::new(settings, models.clone(), *tree_bytes, *seed)?;
        let (clocks, explained) = ([player.clock; 2], Size::FULL);
        Ok(Self {
            game,
            has_quit: false,
            is_untimed: false,
            clocks,
            awaits_opponent: false,
            analysis: None,
            surveyor: None,
            player,
            engine,
            equipment,
            explained,
        })
    }

    pub(super) fn clear(&mut self, size: Size) {
        (self.game, self.clocks) = (self.game.cleared(size), [self.player.clock; 2]);
    }

    /// Replaces both clocks, for this game and the later ones.
    pub(super) fn set_clock(&mut self, clock: Option<Clock>) {
        (self.player.clock, self.clocks, self.is_untimed) = (clock, [clock; 2], clock.is_none());
    }

    pub(super) fn with_turn(&self, color: Color) -> Game {
        let mut game = self.game.clone();
        game.set_to_move(color);
        game
    }

    /// The game with `color` to move, which the engine is made ready for.
    fn prepare(&mut self, color: Color, restrictions: &[Restriction]) -> Game {
        let size = self.game.position().size();
        if std::mem::replace(&mut self.explained, size) != size && size != Size::FULL {
            (self.equipment.log)(&crate::engine::without_network(size));
        }
        self.engine.search().restrict(restrictions);
        self.with_turn(color)
    }

    /// Finds `color`'s move. If it `plays` it, it takes the time off the clock too, in case no
    /// `time_left` follows. Returns the move's name.
    pub(super) fn generate(
        &mut self,
        color: Color,
        cleanup: bool,
        plays: bool,
    ) -> Result<String, String> {
        let game = self.prepare(color, &[]);
        self.decide(&game, cleanup, plays, |_| true)
    }

    fn decide(
        &mut self,
        game: &Game,
        cleanup: bool,
        plays: bool,
        watch: impl Fn(&Search) -> bool + Sync,
    ) -> Result<String, String> {
        let (started, color) = (Instant::now(), game.position().to_move());
        let (clock, Equipment { evaluator, threads, .. }) =
            (&mut self.clocks[color as usize], &self.equipment);
        let turn = Turn { budget: self.player.budget(clock.as_ref(), game.position()), cleanup };
        let decision = self.engine.think_while(game, turn, evaluator, *threads, watch);
        if let Some(clock) = clock.as_mut().filter(|_| plays) {
            clock.charge(started.elapsed().as_secs_f64() + self.engine.settings().lag);
        }
        let Decision::Play(choice) = decision.map_err(|error| error.to_string())? else {
            return Ok("resign".into());
        };
        if plays {
            self.game.play(color, choice).map_err(|error| error.to_string())?;
            self.awaits_opponent = true;
        }
        Ok(choice.name(game.position().size()))
    }

    /// Writes `info` lines until the move is found, or else until `is_interrupted`. The reply has
    /// begun as a success, so a failure can only be logged.
    pub(super) fn analyse(
        &mut self,
        analysis: &Analysis,
        output: &mut (impl Write + Send),
        is_interrupted: impl Fn() -> bool + Sync,
    ) -> io::Result<()> {
        let game = self.prepare(analysis.color, &analysis.restrictions);
        let Equipment { evaluator, threads, log, ref models, .. } = self.equipment;
        let surveyor =
            self.surveyor.take().map_or_else(|| Surveyor::new(models.patterns.clone()), Ok);
        let estimate = self.surveyor.insert(surveyor.map_err(io::Error::other)?).estimate(&game);
        let (stream, failure) = (Mutex::new((&mut *output, Instant::now())), OnceLock::new());
        let watch = |search: &Search| {
            if let Ok((output, reported)) = stream.try_lock().as_deref_mut()
                && reported.elapsed() >= analysis.interval
            {
                let written = output.write_all(analysis.line(search, &estimate).as_bytes());
                written
                    .and_then(|()| output.flush())
                    .unwrap_or_else(|error| _ = failure.set(error));
                *reported = Instant::now();
            }
            failure.get().is_none()
        };
        let played = match analysis.plays {
            true => self.decide(&game, false, true, watch).map(Some),
            false => {
                (self.engine.ponder(&game, evaluator, threads, |at| watch(at) && !is_interrupted()))
                    .map(|()| None)
                    .map_err(|error| error.to_string())
            }
        };
        failure.into_inner().map_or(Ok(()), Err)?;
        if let Some(name) =
            played.inspect_err(|cause| log(&format!("the analysis failed: {cause}"))).ok().flatten()
        {
            if self.engine.report().visits > 0 {
                output.write_all(analysis.line(self.engine.search(), &estimate).as_bytes())?;
            }
            writeln!(output, "play {name}")?;
        }
        Ok(())
    }

    /// The policy's first choice in some other game.
    pub(super) fn first_choice(&self, game: &Game) -> Result<Move, String> {
        let Equipment { models, evaluator, seed, .. } = &self.equipment;
        let mut settings = Settings::policy();
        settings.method.priors = self.engine.settings().method.priors;
        settings.method.puct.lambda = 1.0;
        let mut engine =
            Engine::new(settings, models.clone(), 0, *seed).map_err(|error| error.to_string())?;
        match engine
            .think(game, Turn::default(), evaluator, 1)
            .map_err(|error| error.to_string())?
        {
            Decision::Play(choice) => Ok(choice),
            Decision::Resign => Ok(Move::Pass),
        }
    }

    /// Searches until `is_interrupted`, if this is a time to.
    pub(super) fn ponder(&mut self, is_interrupted: impl Fn() -> bool + Sync) {
        let Equipment { evaluator, threads, ponders, log, .. } = self.equipment;
        if ponders && self.awaits_opponent && self.game.position().passes() < 2 {
            self.engine.search().restrict(&[]);
            // No command can cut a pause short, so it could run on into this engine's own time.
            let is_timed = self.clocks.iter().any(Option::is_some);
            let longest = if is_timed { self.engine.settings().lag } else { f64::INFINITY };
            let keep_going = |search: &Search| !is_interrupted() && search.pause_ahead() <= longest;
            let pondered = self.engine.ponder(&self.game, evaluator, threads, keep_going);
            pondered.unwrap_or_else(|error| log(&format!("stopped pondering: {error}")));
        }
    }

    /// The same for the same position, so that the score agrees with the lists of stones.
    pub(super) fn survey(&self) -> Survey<'_> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        Survey::until_clear(&self.equipment.models.patterns, self.game.position(), &mut random)
    }
}

#[test]
fn pondering_stops_at_a_full_tree_only_on_a_clock() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use crate::{constant::ConstantBackend, rollout::Patterns};

    // Many times what fills the smallest tree.
    const LOOKS: usize = 10_000;
    let evaluator = Evaluator::new(&ConstantBackend::new(1, 1), 0, 0).unwrap();
    for clock in [None, Some("60".parse().unwrap())] {
        let equipment = Equipment {
            evaluator: &evaluator,
            models: Models::new(Patterns::embedded().unwrap()),
            threads: 1,
            tree_bytes: 0,
            seed: 0,
            ponders: true,
            name: "",
            version: "",
            log: |_| {},
        };
        let player = Player { clock, ..Player::default() };
        let settings = Settings { lag: 0.0, ..Settings::policy() };
        let mut session = Session::new(Game::new(Size::FULL), player, settings, equipment).unwrap();
        session.generate(Color::Black, false, true).unwrap();
        let looks = AtomicUsize::new(0);
        session.ponder(|| looks.fetch_add(1, Ordering::Relaxed) >= LOOKS);
        assert_eq!(looks.into_inner() < LOOKS, clock.is_some());
    }
}
