//! `lz-analyze`, `kata-analyze` and their `genmove` forms, whose replies stream.

use std::{fmt::Write, time::Duration};

use super::{
    Session,
    arguments::{Arguments, syntax_error},
    commands::{DONE, Reply},
};
use crate::{
    analysis::{Estimate, Findings},
    go::{Color, Move, Point, Size},
    search::{Restriction, Search},
};

const USUAL_CENTISECONDS: usize = 100;
/// KataGo's, which have no counterpart here.
const IGNORED_FLAGS: [&str; 6] = [
    "ownershipStdev",
    "movesOwnership",
    "movesOwnershipStdev",
    "pvVisits",
    "pvEdgeVisits",
    "noResultValue",
];

/// Whose `info` lines to print.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Leela,
    KataGo,
}

/// What a controller has asked to be shown.
pub(super) struct Analysis {
    pub color: Color,
    pub interval: Duration,
    pub restrictions: Vec<Restriction>,
    /// Whether it ends in a move, and not at the next line of input.
    pub plays: bool,
    dialect: Dialect,
    /// The least and the most moves to list.
    moves: [usize; 2],
    ownership: bool,
    root: bool,
}

/// `A1,pass,C3:E5`. Leela Zero also lists `resign`, which the search never considers.
fn move_list(text: &str, size: Size) -> Result<Vec<Move>, String> {
    let mut moves = Vec::new();
    for item in
        text.split(',').filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("resign"))
    {
        let Some((from, to)) = item.split_once(':') else {
            moves.push(Move::parse(item, size).map_err(syntax_error)?);
            continue;
        };
        let [from, to] = [from, to].map(|corner| Point::parse(corner, size).map_err(syntax_error));
        moves.extend(size.rectangle(from?, to?).map(Move::Play));
    }
    Ok(moves)
}

fn flag(arguments: &mut Arguments, name: &str) -> Result<bool, String> {
    let word = arguments.word(name)?.to_ascii_lowercase();
    word.parse().map_err(|_| syntax_error(format!("{name} must be true or false, not {word:?}")))
}

/// Reads the arguments. The session then streams the reply.
pub(super) fn ask(
    session: &mut Session,
    arguments: &mut Arguments,
    dialect: Dialect,
    plays: bool,
) -> Reply {
    let position = session.game.position();
    let color = arguments.optional().unwrap_or(position.to_move());
    let mut centiseconds = arguments.optional().unwrap_or(USUAL_CENTISECONDS);
    let (mut moves, mut ownership, mut root, mut restrictions) =
        ([0, usize::MAX], false, false, Vec::new());
    while let Ok(key) = arguments.word("") {
        match key {
            "interval" => centiseconds = arguments.number("the interval")?,
            "minmoves" => moves[0] = arguments.number(key)?,
            "maxmoves" => moves[1] = arguments.number(key)?,
            "ownership" => ownership = flag(arguments, key)?,
            "rootInfo" => root = flag(arguments, key)?,
            "avoid" | "allow" => {
                let (color, listed) =
                    (arguments.color()?, move_list(arguments.word("the moves")?, position.size())?);
                restrictions.push(Restriction::new(
                    color,
                    &listed,
                    key == "allow",
                    arguments.number("the depth")?,
                ));
            }
            _ if IGNORED_FLAGS.contains(&key) => _ = flag(arguments, key)?,
            _ => return Err(syntax_error(format!("{key:?} is not an option of the analysis"))),
        }
    }
    // An interval of 0 asks for no reports.
    let centiseconds =
        if centiseconds == 0 { u32::MAX } else { centiseconds.try_into().unwrap_or(u32::MAX) };
    let interval = Duration::from_millis(10) * centiseconds;
    session.analysis =
        Some(Analysis { color, interval, restrictions, plays, dialect, moves, ownership, root });
    DONE
}

impl Analysis {
    /// One line, with its end; or nothing, while there is no move to list.
    pub fn line(&self, search: &Search, estimate: &Estimate) -> String {
        let (findings, size) = (
            Findings::of(search, &|| estimate, self.moves[0].max(1)),
            search.game().position().size(),
        );
        let figures = |winrate: f32, lead: f32| {
            let utility = 2.0 * winrate - 1.0;
            format!(
                "utility {utility:.4} winrate {winrate:.4} scoreMean {lead:.2} scoreLead {lead:.2} scoreSelfplay {lead:.2}"
            )
        };
        let mut text = String::new();
        for (order, line) in findings.lines.iter().take(self.moves[1]).enumerate() {
            let names: Vec<String> =
                line.variation.iter().map(|choice| choice.name(size)).collect();
            _ = write!(text, " info move {} visits {} ", names[0], line.visits);
            _ = match self.dialect {
                Dialect::Leela => {
                    let [winrate, prior, bound] =
                        [line.winrate, line.prior, line.lower_bound()].map(|x| (x * 1e4) as u32);
                    write!(text, "winrate {winrate} prior {prior} lcb {bound}")
                }
                Dialect::KataGo => {
                    let (figures, bound) = (figures(line.winrate, line.lead), line.lower_bound());
                    write!(text, "{figures} prior {:.6} lcb {bound:.4}", line.prior)
                }
            };
            _ = write!(text, " order {order} pv {}", names.join(" "));
        }
        if text.is_empty() {
            return text;
        }
        if self.root && self.dialect == Dialect::KataGo {
            _ = write!(
                text,
                " rootInfo visits {} {}",
                findings.visits,
                figures(findings.winrate, findings.lead)
            );
        }
        if self.ownership && self.dialect == Dialect::KataGo {
            text += " ownership";
            size.points().for_each(|at| {
                _ = write!(text, " {:.3}", self.color.sign() * estimate.ownership[at.index()])
            });
        }
        format!("{}\n", text.trim_start())
    }
}
