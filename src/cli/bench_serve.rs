//! `hayago bench serve`.

use std::{net::Ipv4Addr, thread, time::Instant};

use anyhow::{Result, anyhow};
use clap::{Args, value_parser};
use serde_json::json;

use super::{
    bench::{Time, sample_inputs},
    options::{Options, batch_size},
    print, serve,
};
use crate::{
    inference::{self, RemoteBackend},
    net::{Backend, BackendError, Input},
    server::{Limits, Server},
};

#[derive(Args)]
pub struct Arguments {
    /// Clients, each with one request at a time
    #[arg(long, value_name = "N", default_value = "8", value_parser = value_parser!(u16).range(1..=256))]
    clients: u16,
    /// Positions in a request
    #[arg(long, value_name = "N", default_value = "32", value_parser = batch_size)]
    batch: usize,
    /// Use a constant-time evaluator, which shows the server's own cost
    #[arg(long)]
    constant: bool,
    #[command(flatten)]
    time: Time,
}

/// The seconds that each of one client's requests took.
fn ask(server: &RemoteBackend, inputs: &[Input], seconds: f64) -> Result<Vec<f64>, BackendError> {
    let (mut lane, started, mut times) = (server.lane(inputs.len())?, Instant::now(), Vec::new());
    while times.is_empty() || started.elapsed().as_secs_f64() < seconds {
        let asked = Instant::now();
        lane.inputs()?.copy_from_slice(inputs);
        lane.run(inputs.len())?;
        times.push(asked.elapsed().as_secs_f64());
    }
    Ok(times)
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let Arguments { clients, batch, constant, time: Time { seconds } } = *arguments;
    let positions = sample_inputs(options)?;
    let inputs: Vec<Input> = positions.into_iter().cycle().take(batch).collect();
    let server = Server::bind((Ipv4Addr::LOCALHOST, 0).into(), inference::token())?;
    let url = format!("http://{}", server.address()?);
    let ((service, network), threads) = (serve::open(options, constant)?, options.threads());
    let (running, stop) = tokio::sync::oneshot::channel::<()>();
    let (mut times, elapsed) = thread::scope(|scope| -> Result<_> {
        let _running = running;
        scope.spawn(|| {
            server.run(service, network, Limits::default(), threads, async { _ = stop.await })
        });
        let (server, started) = (RemoteBackend::connect(&url)?, Instant::now());
        let client = |_| {
            let (server, inputs) = (server.clone(), &inputs);
            scope.spawn(move || ask(&server, inputs, seconds))
        };
        let mut times = Vec::new();
        for client in (0..clients).map(client).collect::<Vec<_>>() {
            times.extend(client.join().map_err(|_| anyhow!("a client has panicked"))??);
        }
        Ok((times, started.elapsed().as_secs_f64()))
    })?;
    times.sort_by(f64::total_cmp);
    let rate = (times.len() * batch) as f64 / elapsed;
    let [median, tail] = [50, 99].map(|percent| 1e6 * times[times.len() * percent / 100]);
    let json =
        json!({ "per_second": rate, "median_microseconds": median, "p99_microseconds": tail });
    let text = format!(
        "{rate:.0} positions/s; half of the requests took {median:.0} microseconds, and 99% {tail:.0}"
    );
    print(options, &json, text)
}
