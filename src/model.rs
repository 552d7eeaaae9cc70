//! The front door for other engines.

use std::sync::Arc;

use crate::{
    engine::{Decision, Engine, Player, Strategy, Turn},
    eval::{Evaluator, Hardware, Pending, Service},
    go::{Game, Move, Size},
    net::{BackendError, Capabilities, Input, Output, Summary},
    search::{Models, Report, Search},
    setup::{Config, Stable},
};

/// A searcher's tree and cache. Pages take no memory until they are used.
const TREE_BYTES: usize = 960 << 20;
const CACHE_BYTES: usize = 64 << 20;

/// Why a call failed. Its message names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is not valid.
    #[error("{0}")]
    Invalid(String),
    /// A file, a GPU, a server or memory could not be had.
    #[error("{0}")]
    Open(String),
    /// The back end failed during an evaluation.
    #[error(transparent)]
    Backend(#[from] BackendError),
}

fn cannot_open(cause: impl Into<anyhow::Error>) -> Error {
    Error::Open(format!("{:#}", cause.into()))
}

/// A network on its hardware. Any number of threads may share it, and their positions are batched
/// together. A lone caller never waits for a batch to fill.
///
/// ```
/// use hayago::{Config, Model, go::{Game, Size}};
///
/// let model = Model::open(&Config::default())?;
/// let output = model.evaluate_one(&Game::new(Size::FULL))?;
/// assert!((output.policy.iter().sum::<f32>() - 1.0).abs() < 1e-4);
/// # Ok::<(), hayago::Error>(())
/// ```
pub struct Model {
    service: Service,
    hardware: Arc<Hardware>,
    summary: Summary,
    config: Config,
}

impl Model {
    /// Loads the network, and puts it on every usable GPU, on the CPU or in touch with its server.
    pub fn open(config: &Config) -> Result<Self, Error> {
        let source = config.source(None).map_err(cannot_open)?;
        let backends = config.backends(&source).map_err(cannot_open)?;
        Ok(Self {
            service: Service::new(&backends).map_err(cannot_open)?,
            hardware: Arc::new(Hardware(vec![backends])),
            summary: source.summary(),
            config: config.clone(),
        })
    }

    /// What it runs on. [`Capabilities::bulk_batch`] is the best size for a blocking call.
    pub fn capabilities(&self) -> &Capabilities {
        self.service.capabilities()
    }

    /// The network's size and heads.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// A game's current position as the network takes it. Only 19x19 is accepted.
    pub fn input(game: &Game) -> Result<Input, Error> {
        match game.position().size() {
            Size::FULL => Ok(Input::of(game)),
            size => Err(Error::Invalid(format!("the network knows only 19x19, not {size}"))),
        }
    }

    /// One output for each input, in order, with no symmetry and no cache.
    pub fn evaluate(&self, inputs: Vec<Input>) -> Result<Vec<Output>, Error> {
        Ok(self.service.evaluate(inputs)?)
    }

    /// The same for one game's current position.
    pub fn evaluate_one(&self, game: &Game) -> Result<Output, Error> {
        Ok(self.evaluate(vec![Self::input(game)?])?[0])
    }

    /// Starts on `inputs`, and does not wait.
    pub fn submit(&self, inputs: Vec<Input>) -> Pending {
        self.service.submit(inputs, ())
    }

    /// hayago's own search on this network. `player` is spelled as on the command line, such as
    /// `visits=400` or `paper,seconds=2`, and names no files.
    pub fn searcher(&self, player: &str, seed: u64) -> Result<Searcher, Error> {
        self.service.check_process()?;
        let player: Player = player.parse().map_err(Error::Invalid)?;
        let settings = match &player.strategy {
            Strategy::Engine(settings, files) if *files == Default::default() => *settings,
            _ => {
                return Err(Error::Invalid(format!(
                    "{:?} is not a search of this model",
                    player.spelling
                )));
            }
        };
        Stable::check_heads(&settings, self.summary, self.summary)
            .map_err(|cause| Error::Invalid(cause.to_string()))?;
        let models = Models::new(self.config.patterns(None).map_err(cannot_open)?);
        let needed = settings.visits(player.is_timed()).map_or(usize::MAX, Search::bytes_for);
        let threads = self.config.threads();
        Ok(Searcher {
            engine: Engine::new(settings, models, needed.min(TREE_BYTES), seed)
                .map_err(cannot_open)?,
            evaluator: self.hardware.evaluator(threads, needed.min(CACHE_BYTES), seed)?,
            player,
            threads,
        })
    }
}

/// A search that keeps its tree from one move of a game to the next.
///
/// ```
/// use hayago::{Config, Model, go::{Game, Size}};
///
/// let mut searcher = Model::open(&Config::default())?.searcher("visits=16", 0)?;
/// let (_decision, report) = searcher.think(&Game::new(Size::FULL), || true)?;
/// assert_eq!(report.visits, 16);
/// # Ok::<(), hayago::Error>(())
/// ```
pub struct Searcher {
    engine: Engine,
    evaluator: Evaluator,
    player: Player,
    threads: usize,
}

impl Searcher {
    /// The mover's decision, and what the search found. It stops early once `keep_going` is false,
    /// which any of its threads may ask. A pass that ends the game needs no search, so its report is
    /// empty.
    pub fn think(
        &mut self,
        game: &Game,
        keep_going: impl Fn() -> bool + Sync,
    ) -> Result<(Decision, Report), Error> {
        let budget = self.player.budget(self.player.clock.as_ref(), game.position());
        let turn = Turn { budget, cleanup: false };
        let decision =
            self.engine.think_while(game, turn, &self.evaluator, self.threads, |_| keep_going())?;
        Ok((decision, self.engine.report()))
    }

    /// The play that the latest search expects, starting with one of its candidates.
    pub fn variation(&mut self, first: Move) -> Vec<Move> {
        self.engine.search().variation(first)
    }
}
