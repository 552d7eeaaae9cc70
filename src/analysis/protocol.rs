//! KataGo's analysis protocol: a JSON object a line, in and out.

use std::{
    io::{self, BufRead, Write},
    sync::{Mutex, OnceLock, PoisonError},
};

use serde_json::{Value, json};

use super::{
    Event, Pool, Resources,
    query::{self, Fault, Fields, Tag},
    reply,
};
use crate::lines::read_line;

/// A game of the most moves, with every turn listed, takes a quarter of this.
const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_ID_BYTES: usize = 1024;
const MOST_WAITING: usize = 100_000;

fn act(
    action: &str,
    mut fields: Fields,
    pool: &Pool<Tag>,
    say: &dyn Fn(Value),
) -> Result<(), Fault> {
    let mut echo =
        serde_json::to_value(&fields.0).map_err(|cause| Fault("action", cause.to_string()))?;
    let turns: Option<Vec<usize>> = fields.take("turnNumbers")?;
    let is_listed = |turn: &usize| turns.as_ref().is_none_or(|turns| turns.contains(turn));
    match action {
        "query_version" => echo["version"] = json!(env!("CARGO_PKG_VERSION")),
        // The cache never changes an answer.
        "clear_cache" => {}
        "terminate" | "terminate_all" => {
            let id: Option<String> =
                (action == "terminate").then(|| fields.require("terminateId")).transpose()?;
            say(echo);
            pool.stop(|(wishes, turn)| {
                id.as_ref().is_none_or(|id| *id == wishes.id) && is_listed(turn)
            });
            return Ok(());
        }
        _ => {
            let known = "terminate, terminate_all, query_version or clear_cache";
            return Err(Fault("action", format!("{action:.40} is not {known}")));
        }
    }
    say(echo);
    Ok(())
}

fn answer(line: &str, pool: &Pool<Tag>, visits: u32, say: &dyn Fn(Value)) {
    let mut fields: Fields = match serde_json::from_str(line) {
        Ok(fields) => fields,
        Err(cause) => {
            return say(json!({ "error": format!("the line is not a JSON object: {cause}") }));
        }
    };
    let text = |name| serde_json::from_str::<String>(fields.0.get(name)?.get()).ok();
    let (Some(id), action) = (text("id").filter(|id| id.len() <= MAX_ID_BYTES), text("action"))
    else {
        let error = format!("a query needs an id: a string of up to {MAX_ID_BYTES} bytes");
        return say(json!({ "error": error, "field": "id" }));
    };
    let result = match action {
        Some(action) => act(&action, fields, pool, say),
        None => query::tasks(id.clone(), &mut fields, visits).and_then(|tasks| {
            if pool.waiting() + tasks.len() > MOST_WAITING {
                return Err(Fault(
                    "analyzeTurns",
                    format!("at most {MOST_WAITING} turns may wait"),
                ));
            }
            for field in fields.0.keys().filter(|&field| field != "id").take(16) {
                say(json!({ "id": id, "field": field, "warning": "hayago ignores this field" }));
            }
            pool.add(tasks);
            Ok(())
        }),
    };
    if let Err(Fault(field, error)) = result {
        say(json!({ "id": id, "field": field, "error": error }));
    }
}

/// Answers queries until the end of the input, and then finishes those that are pending. One that
/// does not say gets `visits`.
pub fn serve(
    resources: &Resources,
    visits: u32,
    mut input: impl BufRead,
    output: impl Write + Send,
) -> io::Result<()> {
    let (output, failure) = (Mutex::new(output), OnceLock::new());
    let say = |reply: Value| {
        let (line, mut output) =
            (format!("{reply}\n"), output.lock().unwrap_or_else(PoisonError::into_inner));
        let written = output.write_all(line.as_bytes()).and_then(|()| output.flush());
        written.unwrap_or_else(|error| _ = failure.set(error));
    };
    // With nobody left to read them, searches would only go on for ever.
    let tell = |tag: &Tag, event: Event| {
        say(reply::write(tag, &event, &resources.surveyor));
        failure.get().is_none()
    };
    let pool = Pool::new(resources, &tell);
    pool.run(|| {
        while failure.get().is_none()
            && let Some((line, too_long)) = read_line(&mut input, MAX_LINE_BYTES)?
        {
            match line.trim() {
                _ if too_long => {
                    say(json!({ "error": format!("a line may have {MAX_LINE_BYTES} bytes") }))
                }
                "" => {}
                line => answer(line, &pool, visits, &say),
            }
        }
        io::Result::Ok(())
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
