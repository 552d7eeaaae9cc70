//! A query of KataGo's analysis protocol, read and checked.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Task, replay::Replay, rules};
use crate::{
    go::{Color, Game, Komi, Move, Point, Scoring, Setup, Size},
    search::{MAX_VISITS, Restriction},
};

const MOST_RESTRICTIONS: usize = 64;
/// Reports any closer together would leave no time to search.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

/// What is wrong with a query: the field, and why.
pub struct Fault(pub &'static str, pub String);

/// A query's fields, from which each is taken as it is read. They stay text until then, since a tree
/// of values for a game's moves would cost as much as an evaluation.
#[derive(Default, Deserialize)]
pub struct Fields<'a>(#[serde(borrow)] pub BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    pub fn take<T: Deserialize<'a>>(&mut self, name: &'static str) -> Result<Option<T>, Fault> {
        let text = self.0.remove(name).map_or("null", RawValue::get);
        serde_json::from_str(text).map_err(|cause| {
            // Its place would count from the field, and not from the line.
            let place = format!(" at line {} column {}", cause.line(), cause.column());
            at(name)(cause.to_string().trim_end_matches(&place).to_owned())
        })
    }

    pub fn require<T: Deserialize<'a>>(&mut self, name: &'static str) -> Result<T, Fault> {
        self.take(name)?.ok_or_else(|| Fault(name, "the field is missing".into()))
    }

    fn seconds(&mut self, name: &'static str) -> Result<Option<Duration>, Fault> {
        // KataGo's own "no limit" is 1e20.
        let time = |seconds: f64| Duration::try_from_secs_f64(seconds.min(1e9));
        self.take(name)?.map(time).transpose().map_err(at(name))
    }
}

fn at<E: ToString>(field: &'static str) -> impl Fn(E) -> Fault {
    move |cause| Fault(field, format!("{:.200}", cause.to_string()))
}

/// What every turn of a query shares.
pub struct Wishes {
    pub id: String,
    /// Whose win rates to give; by default the mover's.
    pub side: Option<Color>,
    pub ownership: bool,
    pub moves_ownership: bool,
    pub policy: bool,
    pub variation_length: usize,
}

/// One turn of a query.
pub type Tag = (Arc<Wishes>, usize);

/// A GTP vertex, or KataGo's `(x,y)` from the top left.
fn vertex(text: &str, size: Size) -> Result<Move, crate::go::Error> {
    let pair = || -> Option<Point> {
        let (x, y) = text.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
        size.point(y.trim().parse().ok()?, x.trim().parse().ok()?)
    };
    pair().map_or_else(|| Move::parse(text.trim(), size), |point| Ok(Move::Play(point)))
}

/// A colour and a vertex.
#[derive(Deserialize)]
#[serde(expecting = "a colour and a vertex")]
struct Pair<'a>(#[serde(borrow)] Cow<'a, str>, #[serde(borrow)] Cow<'a, str>);

fn turns(list: Vec<Pair>, size: Size, field: &'static str) -> Result<Vec<(Color, Move)>, Fault> {
    let turn = |Pair(color, to)| Ok((color.parse()?, vertex(&to, size)?));
    list.into_iter().map(turn).collect::<Result<_, crate::go::Error>>().map_err(at(field))
}

/// The game before its first move.
fn start(fields: &mut Fields) -> Result<Game, Fault> {
    let (columns, rows): (usize, usize) =
        (fields.require("boardXSize")?, fields.require("boardYSize")?);
    let size = Size::new(columns).map_err(at("boardXSize"))?;
    if rows != columns {
        return Err(Fault("boardYSize", "the board must be square".into()));
    }
    let mut rules = rules::read(&fields.require("rules")?).map_err(at("rules"))?;
    if let Some(bonus) = fields.take("whiteHandicapBonus")? {
        rules::set(&mut rules, "whiteHandicapBonus", &bonus).map_err(at("whiteHandicapBonus"))?;
    }
    let usual = if rules.scoring == Scoring::Japanese { 6.5 } else { 7.5 };
    let (mut game, mut setup) = (Game::new(size), Setup::default());
    game.set_rules(rules);
    game.set_komi(Komi::new(fields.take("komi")?.unwrap_or(usual)).map_err(at("komi"))?);
    for (color, stone) in
        turns(fields.take("initialStones")?.unwrap_or_default(), size, "initialStones")?
    {
        let point =
            stone.point().ok_or_else(|| Fault("initialStones", "a pass is no stone".into()))?;
        [&mut setup.black, &mut setup.white][color as usize].insert(point);
    }
    game.set_up(&setup).map_err(at("initialStones"))?;
    game.set_handicap(if setup.white.is_empty() { setup.black.len() } else { 0 });
    let first = fields.take::<String>("initialPlayer")?.map(|name| name.parse()).transpose();
    let usual = if game.handicap() > 0 { Color::White } else { Color::Black };
    game.set_to_move(first.map_err(at("initialPlayer"))?.unwrap_or(usual));
    Ok(game)
}

fn restrictions(fields: &mut Fields, size: Size) -> Result<Arc<[Restriction]>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listed {
        player: String,
        moves: Vec<String>,
        until_depth: usize,
    }
    let mut all = Vec::new();
    for (field, are_allowed) in [("avoidMoves", false), ("allowMoves", true)] {
        for Listed { player, moves, until_depth } in
            fields.take::<Vec<_>>(field)?.unwrap_or_default()
        {
            let moves: Result<Vec<_>, _> = moves.iter().map(|text| vertex(text, size)).collect();
            let (color, moves) = (player.parse().map_err(at(field))?, moves.map_err(at(field))?);
            all.push(Restriction::new(color, &moves, are_allowed, until_depth));
        }
        if all.len() > MOST_RESTRICTIONS {
            return Err(Fault(field, format!("there may be {MOST_RESTRICTIONS} lists at most")));
        }
    }
    Ok(all.into())
}

fn wishes(id: String, fields: &mut Fields, settings: &mut Fields) -> Result<Wishes, Fault> {
    let side = match settings.take::<String>("reportAnalysisWinratesAs")? {
        Some(name) if name.eq_ignore_ascii_case("sidetomove") => None,
        Some(name) => Some(name.parse().map_err(at("overrideSettings"))?),
        None => Some(Color::Black),
    };
    Ok(Wishes {
        id,
        side,
        ownership: fields.take("includeOwnership")?.unwrap_or(false),
        moves_ownership: fields.take("includeMovesOwnership")?.unwrap_or(false),
        policy: fields.take("includePolicy")?.unwrap_or(false),
        variation_length: fields.take::<usize>("analysisPVLen")?.unwrap_or(15).saturating_add(1),
    })
}

/// A task for each turn that is asked about. The fields that it does not know are left in `fields`.
pub fn tasks(id: String, fields: &mut Fields, usual_visits: u32) -> Result<Vec<Task<Tag>>, Fault> {
    let start = start(fields)?;
    let size = start.position().size();
    let (moves, mut end) = (turns(fields.require("moves")?, size, "moves")?, start.clone());
    for (index, &(color, choice)) in moves.iter().enumerate() {
        // KaTrain knows an illegal move by these first two words.
        let illegal = |cause| {
            Fault("moves", format!("Illegal move {index}: {} ({cause})", choice.name(size)))
        };
        end.play_despite_superko(color, choice).map_err(illegal)?;
    }
    let mut settings = fields.take::<Fields>("overrideSettings")?.unwrap_or_default();
    let visits = settings.take::<u64>("maxVisits")?.or(fields.take("maxVisits")?);
    let visits = visits.map_or(usual_visits, |visits| visits.clamp(1, MAX_VISITS.into()) as u32);
    let (time, interval) =
        (settings.seconds("maxTime")?, fields.seconds("reportDuringSearchEvery")?);
    let numbers: Vec<usize> = fields.take("analyzeTurns")?.unwrap_or_else(|| vec![moves.len()]);
    let priority = fields.take("priority")?.unwrap_or(0);
    let priorities = fields.take("priorities")?.unwrap_or_else(|| vec![priority; numbers.len()]);
    if let Some(late) = numbers.iter().find(|&&number| number > moves.len()) {
        return Err(Fault("analyzeTurns", format!("the game has no turn {late}")));
    } else if priorities.len() != numbers.len() {
        return Err(Fault("priorities", "there must be one for each turn".into()));
    }
    let (restrictions, wishes) =
        (restrictions(fields, size)?, Arc::new(wishes(id, fields, &mut settings)?));
    let replay = Arc::new(Replay::new(start, moves));
    let task = |(number, priority): (usize, i64)| {
        let replay = replay.clone();
        let game = Box::new(move || replay.game_at(number));
        let (interval, restrictions) =
            (interval.map(|at| at.max(SHORTEST_INTERVAL)), restrictions.clone());
        Task { tag: (wishes.clone(), number), game, priority, visits, time, interval, restrictions }
    };
    Ok(numbers.into_iter().zip(priorities).map(task).collect())
}
