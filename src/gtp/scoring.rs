//! The commands about the rules and the end of the game.

use super::{
    Session,
    arguments::{Arguments, syntax_error},
    commands::{DONE, Reply, vertex_list},
};
use crate::{
    analysis::rules,
    go::{Outcome, Ruleset, Scoring, Statuses},
};

/// It leaves the ko rule as it is.
pub(super) fn kgs_rules(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let named: Ruleset = arguments.parsed("the name of the rules")?;
    session.game.set_rules(Ruleset { ko: session.game.ko_rule(), ..named });
    DONE
}

pub(super) fn set_rules(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let text = arguments.0.join(" ");
    let value = serde_json::from_str(&text).unwrap_or(text.into());
    session.game.set_rules(rules::read(&value).map_err(syntax_error)?);
    DONE
}

pub(super) fn set_rule(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (mut all, key) = (session.game.rules(), arguments.word("the rule")?);
    rules::set(&mut all, key, &arguments.word("its value")?.into()).map_err(syntax_error)?;
    session.game.set_rules(all);
    DONE
}

pub(super) fn get_rules(session: &mut Session, _: &mut Arguments) -> Reply {
    Ok(rules::write(session.game.rules()).to_string())
}

pub(super) fn final_score(session: &mut Session, _: &mut Arguments) -> Reply {
    Ok(Outcome::Score(session.survey().score(&session.game)).to_string())
}

/// One chain a line.
pub(super) fn final_status_list(session: &mut Session, arguments: &mut Arguments) -> Reply {
    let (position, status) = (session.game.position(), arguments.word("the status")?);
    let statuses = || match session.game.scoring() {
        Scoring::TrompTaylor => Statuses::default(),
        _ => session.survey().statuses(),
    };
    let stones = match status.to_ascii_lowercase().as_str() {
        "dead" => statuses().dead,
        "seki" => statuses().seki,
        "alive" => {
            let Statuses { dead, seki } = statuses();
            position.board() - position.empty() - dead - seki
        }
        _ => return Err(syntax_error(format!("{status:?} is not alive, seki or dead"))),
    };
    let lines = position.chains_in(stones).map(|chain| vertex_list(session, chain.iter()));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
}
