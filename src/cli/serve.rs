//! `hayago serve`.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use signal_hook::{consts::TERM_SIGNALS, iterator::Signals};

use super::{Options, log, options::within, print, stop_on_signals};
use crate::{
    constant::ConstantBackend,
    eval::Service,
    inference,
    net::{Backend, Summary},
    server::{Limits, Server},
};

/// More threads than this would find no more requests to parse.
const MOST_THREADS: usize = 16;

#[derive(Args)]
pub struct Arguments {
    /// The address to listen on; any but loopback needs a token in HAYAGO_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 takes any free port
    #[arg(long, value_name = "N", default_value = "8000")]
    port: u16,
    /// The most open connections
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections as u32,
        value_parser = value_parser!(u32).range(1..=100_000))]
    connections: u32,
    /// The most positions that wait to be computed
    #[arg(long, value_name = "N", default_value_t = Limits::default().queue as u32,
        value_parser = value_parser!(u32).range(1..=1 << 20))]
    queue: u32,
    /// How long a client may stall in a request or a response
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().stall_seconds,
        value_parser = |text: &str| within(text, 0.01_f64..=3600.0))]
    timeout: f64,
    /// Answer with made-up numbers in constant time, to measure the server alone
    #[arg(long)]
    constant: bool,
}

/// The real network on every GPU, or a stand-in that no client can take for it.
pub fn open(options: &Options, is_constant: bool) -> Result<(Service, Summary)> {
    if is_constant {
        let backend: Box<dyn Backend> = Box::new(ConstantBackend::new(64, options.threads()));
        let summary = Summary { has_policy: true, has_value: true, ..Summary::default() };
        return Ok((Service::new(&[backend])?, summary));
    }
    let source = options.source(None)?;
    Ok((Service::new(&options.backends(&source)?)?, source.summary()))
}

/// Ready after Ctrl-C or a polite kill. A second one ends the process at once.
fn signalled() -> Result<impl Future<Output = ()>> {
    stop_on_signals()?;
    let (mut signals, (sender, receiver)) =
        (Signals::new(TERM_SIGNALS)?, tokio::sync::oneshot::channel());
    std::thread::Builder::new().spawn(move || sender.send(signals.forever().next()))?;
    Ok(async {
        _ = receiver.await;
        log("finishing the requests in progress");
    })
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let address = SocketAddr::new(arguments.host, arguments.port);
    let server = Server::bind(address, inference::token())
        .with_context(|| format!("cannot listen on {address}"))?;
    let ((service, network), stop) = (open(options, arguments.constant)?, signalled()?);
    let url = format!("http://{}", server.address()?);
    print(options, &serde_json::json!({ "url": url }), format!("serving on {url}"))?;
    let limits = Limits {
        connections: arguments.connections as usize,
        queue: arguments.queue as usize,
        stall_seconds: arguments.timeout,
    };
    Ok(server.run(service, network, limits, options.threads().min(MOST_THREADS), stop)?)
}
