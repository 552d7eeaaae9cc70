use serde_json::{Value, json};

use crate::support::{
    binary::{Run, hayago},
    dialogue::Dialogue,
};

fn query(id: &str, more: Value) -> Value {
    let mut query = json!({
        "id": id, "moves": [["B", "Q16"], ["W", "D4"]], "rules": "chinese", "maxVisits": 8,
        "boardXSize": 19, "boardYSize": 19,
    });
    query.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    query
}

fn answers_to(input: &str) -> Vec<Value> {
    let ran = hayago("analysis --threads 1").feed(input.as_bytes());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn answer(more: Value) -> Value {
    answers_to(&query("q", more).to_string()).remove(0)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn every_turn_is_answered_once_with_its_visits_on_any_threads() {
    let input: String = (0..12)
        .map(|id| format!("{}\n", query(&id.to_string(), json!({ "analyzeTurns": [2, 0, 1] }))))
        .collect();
    let ran = hayago("analysis --threads 4").feed(input.as_bytes());
    let mut seen = std::collections::BTreeSet::new();
    for reply in ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (turn, moves) =
            (reply["turnNumber"].as_u64().unwrap(), reply["moveInfos"].as_array().unwrap());
        assert_eq!(reply["rootInfo"]["currentPlayer"], ["B", "W"][turn as usize % 2]);
        assert_eq!(moves.iter().map(|info| number(&info["visits"])).sum::<f64>(), 7.0);
        assert!(
            moves
                .iter()
                .enumerate()
                .all(|(order, info)| info["order"] == order && info["pv"][0] == info["move"])
        );
        assert!(seen.insert((reply["id"].to_string(), turn)));
    }
    assert_eq!(seen.len(), 36);
}

#[test]
fn turns_in_any_order_are_answered_as_the_games_that_end_there() {
    // Black plays twice in a row now and then, so whose turn it is depends on the next move.
    let color = |turn: usize| if turn % 5 == 4 || turn % 5 == 2 { "W" } else { "B" };
    let moves: Vec<_> = (0..60)
        .map(|turn| json!([color(turn), format!("({},{})", turn * 7 % 19, turn * 3 % 17)]))
        .collect();
    let turns = [60, 59, 56, 57, 2, 40, 39, 0, 60, 17];
    let ask = |moves: &[Value], turns: &[usize]| {
        let more =
            json!({ "moves": moves, "analyzeTurns": turns, "maxVisits": 1, "includePolicy": true });
        format!("{}\n", query("q", more))
    };
    let alone = turns.map(|turn| ask(&moves[..60.min(turn + 1)], &[turn]));
    let [together, alone] = [ask(&moves, &turns), alone.concat()].map(|input| {
        let mut replies = answers_to(&input);
        replies.sort_by_key(|reply| reply["turnNumber"].as_u64());
        let found = |at: &Value| (at["rootInfo"]["currentPlayer"].clone(), at["policy"].clone());
        replies.iter().map(found).collect::<Vec<_>>()
    });
    assert_eq!((together.len(), &together[1].0), (turns.len(), &json!("W")));
    assert!(together == alone);
}

#[test]
fn figures_are_for_the_side_that_is_asked_for_and_boards_run_from_the_top() {
    let stones =
        ["A17", "B17", "C17", "D17", "D18", "D19", "K16", "Q16", "Q4"].map(|stone| ["B", stone]);
    let ask = |side: &str| {
        answer(json!({
            "initialStones": stones, "moves": [], "komi": 0.5, "includeOwnership": true, "includePolicy": true,
            "includeMovesOwnership": true, "overrideSettings": { "reportAnalysisWinratesAs": side },
        }))
    };
    let (black, mover) = (ask("BLACK"), ask("SIDETOMOVE"));
    assert_eq!(black["rootInfo"]["currentPlayer"], "W");
    assert!(
        number(&black["rootInfo"]["winrate"]) > 0.6
            && number(&black["rootInfo"]["scoreLead"]) > 10.0
    );
    assert!(
        (number(&black["rootInfo"]["winrate"]) + number(&mover["rootInfo"]["winrate"]) - 1.0).abs()
            < 1e-5
    );
    for path in ["/ownership/20", "/moveInfos/0/ownership/20", "/moveInfos/0/scoreLead"] {
        let [ours, theirs] = [&black, &mover].map(|reply| number(reply.pointer(path).unwrap()));
        assert!(ours > 0.5 && ours == -theirs, "{path}: {ours} and {theirs}");
    }
    assert!(number(&black["ownership"][17 * 19 + 1]) < 0.3);
    let policy: Vec<f64> = black["policy"].as_array().unwrap().iter().map(number).collect();
    assert_eq!((policy.len(), policy[2 * 19]), (362, -1.0));
    assert!((policy.iter().filter(|&&prior| prior > 0.0).sum::<f64>() - 1.0).abs() < 0.01);
}

#[test]
fn avoided_moves_are_not_searched_and_allowed_ones_alone_are() {
    let moves = |key: &str, listed: Value| -> Vec<Value> {
        let reply = answer(
            json!({ key: [{ "player": "B", "moves": listed, "untilDepth": 1 }], "maxVisits": 30 }),
        );
        assert_eq!(reply["rootInfo"]["visits"], 30);
        reply["moveInfos"].as_array().unwrap().iter().map(|info| info["move"].clone()).collect()
    };
    let usual = moves("avoidMoves", json!([]));
    assert!(moves("avoidMoves", json!(usual)).iter().all(|choice| !usual.contains(choice)));
    assert_eq!(moves("allowMoves", json!(["(0,18)", "Q16"])), ["A1"]);
    assert_eq!(moves("allowMoves", json!(["pass"])), ["pass"]);
    assert_eq!(moves("allowMoves", json!([])), Vec::<Value>::new());
}

#[test]
fn a_bad_query_names_its_field_and_stops_no_other() {
    for (more, field) in [
        (json!({ "moves": [["B", "D4"], ["W", "D4"]] }), "moves"),
        (json!({ "moves": [["X", "D4"]] }), "moves"),
        (json!({ "moves": 3 }), "moves"),
        (json!({ "rules": "ing" }), "rules"),
        (json!({ "rules": { "ko": "NEVER" } }), "rules"),
        (json!({ "komi": 1e9 }), "komi"),
        (json!({ "boardXSize": 25 }), "boardXSize"),
        (json!({ "boardYSize": 9 }), "boardYSize"),
        (json!({ "analyzeTurns": [3] }), "analyzeTurns"),
        (json!({ "priorities": [1, 2] }), "priorities"),
        (json!({ "reportDuringSearchEvery": -1 }), "reportDuringSearchEvery"),
        (json!({ "initialStones": [["B", "A1"], ["W", "A2"], ["W", "B1"]] }), "initialStones"),
        (json!({ "action": "dance" }), "action"),
    ] {
        let replies = answers_to(&format!(
            "{}\n{}",
            query("bad", more),
            query("good", json!({ "maxVisits": 1 }))
        ));
        assert!(replies[0]["error"].is_string() && replies[0]["field"] == field, "{}", replies[0]);
        assert_eq!(
            (&replies[0]["id"], &replies[1]["rootInfo"]["visits"]),
            (&json!("bad"), &json!(1))
        );
    }
    let replies =
        answers_to(&format!("x\n{{}}\n{}\n{}\n", "[".repeat(100_000), "y".repeat(2 << 20)));
    assert!(replies.len() == 4 && replies.iter().all(|reply| reply["error"].is_string()));
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for action in ["", r#""action": "query_version","#] {
        let line = query("q", json!({ "rules": 0 })).to_string().replace(":0", &format!(":{deep}"));
        assert!(answers_to(&format!("{{{action}{}", &line[1..]))[0]["error"].is_string());
    }
    let escaped = query("q", json!({})).to_string().replace("Q16", r"\u005116");
    assert_eq!(answers_to(&escaped)[0]["turnNumber"], 2);
    assert_eq!(answer(json!({ "maxVsits": 1 }))["field"], "maxVsits");
}

#[test]
fn line_ends_marks_and_letter_case_change_nothing() {
    let loose = query("q", json!({ "moves": [["b", "q16"], ["White", "d4"]], "rules": "Chinese" }));
    assert_eq!(answers_to(&format!("\u{feff}{loose}\r\n\r\n \r\n")), [answer(json!({}))]);
}

#[test]
fn priorities_order_the_starts_and_terminate_ends_what_it_names() {
    let mut engine = Dialogue::start(&mut hayago("analysis --threads 2 --memory 2"));
    let endless = json!({
        "analyzeTurns": [0, 0, 0, 0, 0, 0, 0, 1, 2, 2], "priorities": [1, 1, 1, 1, 1, 1, 1, 1, 0, -9],
        "maxVisits": 10_000_000, "reportDuringSearchEvery": 0.05,
    });
    let mut until = |line: Value, last: &dyn Fn(&Value) -> bool| -> Vec<Value> {
        engine.say(&line.to_string());
        let mut replies = Vec::new();
        while !replies.last().is_some_and(last) {
            replies.push(serde_json::from_str(&engine.hear()).unwrap());
        }
        replies
    };
    let progress = until(query("endless", endless), &|reply| reply["turnNumber"] == 1);
    assert!(
        progress.iter().all(|reply| reply["isDuringSearch"] == true && reply["turnNumber"] != 2)
    );
    until(query("urgent", json!({ "priority": 5 })), &|_| true);

    let stop =
        json!({ "id": "t", "action": "terminate", "terminateId": "endless", "turnNumbers": [1] });
    let replies = until(stop.clone(), &|reply| reply["id"] == "urgent");
    let ended: Vec<_> = replies.iter().filter(|reply| reply["isDuringSearch"] == false).collect();
    assert!(replies.contains(&stop) && ended.len() == 2 && ended[0]["turnNumber"] == 1);
    assert!(replies.iter().all(|reply| reply["id"] == "urgent" || reply["turnNumber"] != 2));

    until(json!({ "id": "all", "action": "terminate_all" }), &|reply| reply["noResults"] == true);
    assert!(engine.finish().success());
}

#[test]
fn a_search_goes_on_when_its_tree_is_full_and_ends_at_its_time() {
    let small = json!({ "moves": [], "boardXSize": 7, "boardYSize": 7, "maxVisits": 20_000 });
    let ran =
        hayago("analysis --memory 1 --threads 2").feed(query("q", small).to_string().as_bytes());
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["rootInfo"]["visits"], 20_000);
    let timed =
        answer(json!({ "maxVisits": 1_000_000_000, "overrideSettings": { "maxTime": 0.05 } }));
    assert!(number(&timed["rootInfo"]["visits"]) >= 1.0);
}
