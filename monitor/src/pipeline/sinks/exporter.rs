//! Serves `/metrics`: one request a connection, each bounded in size and time.

use std::{
    collections::VecDeque,
    io,
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, yield_now},
    time::{sleep, timeout},
};

use crate::{
    host,
    host::OrLog,
    model::Report,
    output::prometheus::{CONTENT_TYPE, Metrics},
};

const MAX_CONNECTIONS: usize = 64;
const MAX_REQUEST_BYTES: u64 = 16 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Exporter(Arc<Mutex<Metrics>>);

impl Exporter {
    pub fn listen(address: SocketAddr) -> Result<Self> {
        let listener = std::net::TcpListener::bind(address);
        let listener =
            listener.with_context(|| format!("choose another --metrics-listen than {address}"))?;
        listener.set_nonblocking(true)?;
        let exporter = Self::default();
        host::spawn_runtime("metrics", exporter.clone().serve(listener))?;
        Ok(exporter)
    }

    pub fn add(&self, report: &Report, is_recording: Option<bool>) {
        let mut metrics = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        metrics.add(report);
        metrics.is_recording = is_recording;
    }

    async fn serve(self, listener: std::net::TcpListener) -> io::Result<()> {
        let listener = TcpListener::from_std(listener)?;
        let mut open = VecDeque::<JoinHandle<_>>::new();
        loop {
            let Some((stream, _)) = listener.accept().await.or_log("accept a scrape") else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            // A scrape is over in a moment, so the oldest connection is an idle one.
            open.retain(|connection| !connection.is_finished());
            if open.len() == MAX_CONNECTIONS
                && let Some(oldest) = open.pop_front()
            {
                oldest.abort();
            }
            open.push_back(tokio::spawn(timeout(REQUEST_TIMEOUT, self.clone().answer(stream))));
            // Lets it answer before a flood of others can push it out.
            yield_now().await;
        }
    }

    async fn answer(self, mut stream: TcpStream) -> io::Result<()> {
        let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
        let request = lines.next_line().await?.unwrap_or_default();
        while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}
        let (status, body) = match request.split([' ', '?']).take(2).collect::<Vec<_>>()[..] {
            ["GET", "/metrics"] => {
                ("200 OK", self.0.lock().unwrap_or_else(PoisonError::into_inner).render())
            }
            _ => ("404 Not Found", "GET /metrics\n".into()),
        };
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {CONTENT_TYPE}\r\nContent-Length: {length}"
        );
        stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{body}").as_bytes()).await
    }
}
