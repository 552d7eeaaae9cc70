//! A result of KataGo's analysis protocol.

use serde_json::{Value, json};

use super::{
    Estimate, Estimator, Event, Findings, Surveyor,
    query::{Tag, Wishes},
};
use crate::go::{Game, Move};

/// Each takes an estimate of its own.
const MOVES_WITH_OWNERSHIP: usize = 8;

fn rounded(number: f32) -> f64 {
    super::rounded(number, 6)
}

fn ownership(game: &Game, estimate: &Estimate, sign: f32) -> Value {
    game.position()
        .size()
        .points()
        .map(|at| rounded(sign * estimate.ownership[at.index()]))
        .collect()
}

/// Row by row from the top, and then the pass. An illegal move has -1.
fn policy(game: &Game, findings: &Findings) -> Value {
    let legal = game.legal_points();
    let prior = |choice: Move| match choice.point() {
        Some(point) if !legal.contains(point) => -1.0,
        _ => rounded(findings.priors[choice.index()]),
    };
    game.position().size().points().map(Move::Play).chain([Move::Pass]).map(prior).collect()
}

fn results(
    wishes: &Wishes,
    game: &Game,
    estimate: Estimator,
    findings: &Findings,
    surveyor: &Surveyor,
) -> Value {
    let (size, side) = (game.position().size(), wishes.side.unwrap_or(findings.mover));
    let sign = side.sign() * findings.mover.sign();
    let turned = |winrate: f32| rounded(0.5 + sign * (winrate - 0.5));
    let figures = |visits: u32, winrate: f32, lead: f32| {
        let (lead, utility) = (rounded(sign * lead), rounded(sign * (2.0 * winrate - 1.0)));
        json!({
            "visits": visits,
            "weight": f64::from(visits),
            "winrate": turned(winrate),
            "utility": utility,
            "scoreLead": lead,
            "scoreSelfplay": lead,
        })
    };
    let mut moves = Vec::new();
    for (order, line) in findings.lines.iter().enumerate() {
        let mut info = figures(line.visits, line.winrate, line.lead);
        let names = line.variation.iter().take(wishes.variation_length).map(|at| at.name(size));
        (info["move"], info["pv"]) = (json!(line.variation[0].name(size)), names.collect());
        (info["order"], info["prior"]) = (json!(order), json!(rounded(line.prior)));
        (info["lcb"], info["edgeVisits"]) = (json!(turned(line.lower_bound())), json!(line.visits));
        info["scoreMean"] = info["scoreLead"].clone();
        if wishes.moves_ownership && order < MOVES_WITH_OWNERSHIP {
            let mut after = game.clone();
            if after.play(findings.mover, line.variation[0]).is_ok() {
                info["ownership"] = ownership(game, &surveyor.estimate(&after), side.sign());
            }
        }
        moves.push(info);
    }
    let mut root = figures(findings.visits, findings.winrate, findings.lead);
    root["currentPlayer"] = json!(findings.mover.letter());
    let mut reply = json!({ "rootInfo": root });
    reply["moveInfos"] = moves.into();
    if wishes.ownership {
        reply["ownership"] = ownership(game, estimate(), side.sign());
    }
    if wishes.policy {
        reply["policy"] = policy(game, findings);
    }
    reply
}

pub fn write((wishes, turn): &Tag, event: &Event, surveyor: &Surveyor) -> Value {
    let mut reply = match event {
        Event::Progress(game, estimate, findings) | Event::Done(game, estimate, findings) => {
            results(wishes, game, *estimate, findings, surveyor)
        }
        Event::Withdrawn => json!({ "noResults": true }),
        Event::Failed(cause) => json!({ "error": cause }),
    };
    (reply["id"], reply["turnNumber"]) = (json!(wishes.id), json!(turn));
    reply["isDuringSearch"] = json!(matches!(event, Event::Progress(..)));
    reply
}
