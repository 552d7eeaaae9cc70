//! Rules as KataGo's protocols spell them: by name, or as a JSON object.

use serde_json::{Value, json};

use crate::go::{Compensation, KoRule, Ruleset, Scoring};

const KO: [(&str, KoRule); 3] = [
    ("SIMPLE", KoRule::Simple),
    ("POSITIONAL", KoRule::Positional),
    ("SITUATIONAL", KoRule::Situational),
];
const SCORING: [(&str, Scoring); 3] =
    [("AREA", Scoring::Chinese), ("TERRITORY", Scoring::Japanese), ("AREA", Scoring::TrompTaylor)];
const BONUS: [(&str, Compensation); 3] =
    [("0", Compensation::None), ("N-1", Compensation::AllButOne), ("N", Compensation::All)];

fn find<T: Copy>(table: &[(&str, T)], key: &str, value: &Value) -> Result<T, String> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let found = table.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
    found.map(|found| found.1).ok_or_else(|| format!("{text:.40} is not a known {key}"))
}

fn name<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|known| known.1 == value).map_or("", |known| known.0)
}

/// Changes one rule. Those that hayago has no choice in are ignored.
pub fn set(rules: &mut Ruleset, key: &str, value: &Value) -> Result<(), String> {
    match key {
        "ko" => rules.ko = find(&KO, key, value)?,
        "scoring" => rules.scoring = find(&SCORING, key, value)?,
        "whiteHandicapBonus" => rules.compensation = find(&BONUS, key, value)?,
        "suicide" | "tax" | "hasButton" | "friendlyPassOk" | "komi" => {}
        _ => return Err(format!("{key:.40} is not a rule")),
    }
    Ok(())
}

/// Reads a name or an object.
pub fn read(value: &Value) -> Result<Ruleset, String> {
    let Some(object) = value.as_object() else {
        let name = value.as_str().ok_or("the rules are a name or an object")?;
        return name.parse().map_err(|cause| format!("{cause:.200}"));
    };
    let mut rules = Ruleset {
        scoring: Scoring::Chinese,
        ko: KoRule::Positional,
        compensation: Compensation::None,
    };
    object.iter().try_for_each(|(key, value)| set(&mut rules, key, value)).map(|()| rules)
}

/// The object.
pub fn write(rules: Ruleset) -> Value {
    json!({
        "ko": name(&KO, rules.ko),
        "scoring": name(&SCORING, rules.scoring),
        "whiteHandicapBonus": name(&BONUS, rules.compensation),
        "friendlyPassOk": rules.scoring != Scoring::TrompTaylor,
        "tax": if rules.scoring == Scoring::Japanese { "SEKI" } else { "NONE" },
        "suicide": false,
        "hasButton": false,
    })
}
