//! The commands. One that fails leaves the game as it was.

use std::path::Path;

use super::{
    Session,
    analyze::{self, Dialect},
    arguments::{Arguments, syntax_error},
    scoring, time,
};
use crate::{
    go::{self, Color, Game, Move, Point, PointSet, Setup, Size},
    render, sgf, storage,
};

pub(super) type Reply = Result<String, String>;
type Command = fn(&mut Session, &mut Arguments) -> Reply;

pub(super) const DONE: Reply = Ok(String::new());
const BAD_COUNT: &str = "invalid number of stones";

const COMMANDS: &[(&str, Command)] = &[
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |session, _| Ok(session.equipment.name.into())),
    ("version", |session, _| Ok(session.equipment.version.into())),
    ("known_command", |_, arguments| {
        Ok(find(arguments.word("the command")?).is_some().to_string())
    }),
    ("list_commands", |_, _| {
        Ok(COMMANDS.iter().map(|known| known.0).collect::<Vec<_>>().join("\n"))
    }),
    ("quit", quit),
    ("boardsize", boardsize),
    ("clear_board", clear_board),
    ("komi", komi),
    ("fixed_handicap", fixed_handicap),
    ("place_free_handicap", place_free_handicap),
    ("set_free_handicap", set_free_handicap),
    ("play", play),
    ("genmove", |session, arguments| session.generate(arguments.color()?, false, true)),
    ("reg_genmove", |session, arguments| session.generate(arguments.color()?, false, false)),
    ("kgs-genmove_cleanup", |session, arguments| session.generate(arguments.color()?, true, true)),
    ("lz-analyze", |session, words| analyze::ask(session, words, Dialect::Leela, false)),
    ("lz-genmove_analyze", |session, words| analyze::ask(session, words, Dialect::Leela, true)),
    ("kata-analyze", |session, words| analyze::ask(session, words, Dialect::KataGo, false)),
    ("kata-genmove_analyze", |session, words| analyze::ask(session, words, Dialect::KataGo, true)),
    // Any line ends an analysis, the cache never changes an answer, and a game needs no farewell.
    ("stop", |_, _| DONE),
    ("clear_cache", |_, _| DONE),
    ("kgs-game_over", |_, _| DONE),
    ("get_komi", |session, _| Ok(session.game.komi().to_string())),
    ("showboard", showboard),
    ("printsgf", printsgf),
    ("time_settings", time::time_settings),
    ("kgs-time_settings", time::named_time_settings),
    ("kata-time_settings", time::named_time_settings),
    ("time_left", time::time_left),
    ("kata-list_time_settings", |_, _| Ok("none absolute byoyomi canadian fischer".into())),
    ("kgs-rules", scoring::kgs_rules),
    ("kata-set-rules", scoring::set_rules),
    ("kata-set-rule", scoring::set_rule),
    ("kata-get-rules", scoring::get_rules),
    ("final_score", scoring::final_score),
    ("final_status_list", scoring::final_status_list),
    ("undo", |session, _| session.game.undo().map_or(Err("cannot undo".into()), |_| DONE)),
    ("loadsgf", loadsgf),
    ("is_legal", is_legal),
    ("all_legal", all_legal),
    ("list_stones", list_stones),
];

fn find(name: &str) -> Option<Command> {
    COMMANDS.iter().find(|known| known.0 == name).map(|known| known.1)
}

pub(super) fn run(session: &mut Session, name: &str, arguments: &[&str]) -> Reply {
    // A controller reports the clocks between moves.
    session.awaits_opponent &= name == "time_left";
    find(name).ok_or("unknown command")?(session, &mut Arguments(arguments))
}

fn size(session: &Session) -> Size {
    session.game.position().size()
}

pub(super) fn vertex_list(session: &Session, points: impl IntoIterator<Item = Point>) -> Reply {
    Ok(points.into_iter().map(|point| point.name(size(session))).collect::<Vec<_>>().join(" "))
}

fn quit(session: &mut Session, _: &mut Arguments) -> Reply {
    session.has_quit = true;
    DONE
}

fn boardsize(session: &mut Session, arguments: &mut Arguments) -> Reply {
    session.clear(Size::new(arguments.number("the size")?).map_err(|_| "unacceptable size")?);
    DONE
}

fn clear_board(session: &mut Session, _: &mut Arguments) -> Reply {
    session.clear(size(session));
    DONE
}

fn komi(session: &mut Session, arguments: &mut Arguments) -> Reply {
    session.game.set_komi(arguments.parsed("the komi")?);
    DONE
}

fn require_empty_board(session: &Session) -> Result<(), &'static str> {
    session.game.position().as_setup().map_or(Ok(()), |_| Err("board not empty"))
}

fn fixed_handicap(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let count = arguments.number("the number of stones")?;
    require_empty_board(session)?;
    let points = go::fixed_handicap(size(session), count).map_err(|_| BAD_COUNT)?;
    session.game.place_handicap(points.iter().copied().collect()).map_err(|_| BAD_COUNT)?;
    vertex_list(session, points)
}

/// The fixed placement as far as it goes, then the policy's choices. GTP lets an engine stop short
/// once more stones would not help it.
fn place_free_handicap(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (count, size) = (arguments.number("the number of stones")?, size(session));
    require_empty_board(session)?;
    if !(2..size.side().pow(2)).contains(&count) {
        return Err(BAD_COUNT.into());
    }
    let fixed = (2..=count.min(9)).rev().find_map(|stones| go::fixed_handicap(size, stones).ok());
    let mut black: PointSet = fixed.into_iter().flatten().collect();
    while black.len() < count {
        let mut game = Game::new(size);
        game.set_up(&Setup { black, ..Setup::default() }).map_err(|error| error.to_string())?;
        let Move::Play(point) = session.first_choice(&game)? else { break };
        black.insert(point);
    }
    session.game.place_handicap(black).map_err(|_| BAD_COUNT)?;
    vertex_list(session, black.iter())
}

fn set_free_handicap(session: &mut Session, arguments: &mut Arguments) -> Reply {
    const BAD_LIST: &str = "bad vertex list";
    let (count, mut stones) = (arguments.0.len(), PointSet::EMPTY);
    for _ in 0..count {
        stones.insert(arguments.vertex(size(session))?.and_then(Move::point).ok_or(BAD_LIST)?);
    }
    require_empty_board(session)?;
    if stones.len() < count || session.game.place_handicap(stones).is_err() {
        return Err(BAD_LIST.into());
    }
    DONE
}

/// Superko is not enforced here: the controller's rules may allow what ours would not.
fn play(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (color, choice) = (arguments.color()?, arguments.vertex(size(session))?);
    match choice.map(|choice| session.game.play_despite_superko(color, choice)) {
        Some(Ok(())) => DONE,
        Some(Err(error @ go::Error::TooLong)) => Err(error.to_string()),
        _ => Err("illegal move".into()),
    }
}

fn showboard(session: &mut Session, _: &mut Arguments) -> Reply {
    let position = session.game.position();
    let [black, white] = [Color::White, Color::Black].map(|color| position.prisoners(color));
    let (mover, komi, board) = (position.to_move(), session.game.komi(), render::diagram(position));
    Ok(format!(
        "{mover:?} to move, komi {komi}; Black has captured {black}, and White {white}\n{board}"
    ))
}

/// To the file if one is named, and otherwise as the reply.
fn printsgf(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let text = sgf::Record::of(&session.game).to_string();
    match arguments.0.join(" ").as_str() {
        "" | "-" => Ok(text.trim_end().into()),
        name => storage::write_whole(Path::new(name), text.as_bytes())
            .map_or_else(|cause| Err(format!("cannot write file: {cause}")), |()| DONE),
    }
}

/// GTP has no quoting, so a file's name is everything before the move number, spaces included.
fn loadsgf(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (name, number) = match arguments.0 {
        [] => return Err(syntax_error("the file is missing")),
        [name @ .., last] if !name.is_empty() && last.parse::<usize>().is_ok() => {
            (name, last.parse().ok())
        }
        name => (name, None),
    };
    if number == Some(0) {
        return Err(syntax_error("moves count from 1"));
    }
    session.game = sgf::read_first(Path::new(&name.join(" ")))
        .and_then(|record| record.game_before(number, &session.game))
        .map_err(|cause| format!("cannot load file: {cause}"))?;
    DONE
}

fn is_legal(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (color, choice) = (arguments.color()?, arguments.vertex(size(session))?);
    Ok(u8::from(choice.is_some_and(|choice| session.game.check(color, choice).is_ok())).to_string())
}

fn all_legal(session: &mut Session, arguments: &mut Arguments) -> Reply {
    vertex_list(session, session.with_turn(arguments.color()?).legal_points().iter())
}

fn list_stones(session: &mut Session, arguments: &mut Arguments) -> Reply {
    vertex_list(session, session.game.position().stones(arguments.color()?).iter())
}
