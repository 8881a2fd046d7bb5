//! Writes one line of JSON for each request.
//!
//! A dedicated thread writes the lines, so a slow disk or a full pipe never delays a response. If
//! its queue is full, lines are dropped and counted.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    net::IpAddr,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use serde::Serialize;

use crate::{AccessLogOptions, Error, Options, parameters::Parameters, print_diagnostic};

const QUEUE_CAPACITY: usize = 8192;
const MAX_QUERY_CHARS: usize = 1000;

/// The parameters `q` and `id` of a request, truncated to [`MAX_QUERY_CHARS`].
#[derive(Clone, Serialize)]
pub struct LoggedQuery {
    #[serde(skip_serializing_if = "Option::is_none")]
    q: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
}

impl LoggedQuery {
    /// Returns `None` unless the operator has enabled the logging of queries.
    pub fn extract(options: &Options, parameters: &Parameters) -> Option<Self> {
        options.access_log.as_ref().filter(|log| log.includes_queries)?;
        let [q, id] = ["q", "id"].map(|name| {
            let value = parameters.get(name)?;
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Some(text.chars().take(MAX_QUERY_CHARS).collect())
        });
        Some(Self { q, id })
    }
}

/// One line of the log.
#[derive(Serialize)]
pub struct LogEntry {
    pub time: Timestamp,
    pub client: Option<IpAddr>,
    pub method: String,
    /// The endpoint, or `other`: an unknown path may contain anything.
    pub path: &'static str,
    pub status: u16,
    pub bytes: Option<u64>,
    pub micros: u64,
    #[serde(flatten)]
    pub query: Option<LoggedQuery>,
}

enum Message {
    Entry(LogEntry),
    /// The sender is dropped once all earlier entries are written.
    Barrier(mpsc::Sender<()>),
}

pub struct AccessLog {
    sender: SyncSender<Message>,
}

impl AccessLog {
    pub fn open(options: &AccessLogOptions) -> Result<Self, Error> {
        let writer: Box<dyn Write + Send> = match &options.path {
            None => Box::new(io::stdout()),
            Some(path) => {
                let mut open_options = OpenOptions::new();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(&mut open_options, 0o640);
                let file = open_options.create(true).append(true).open(path);
                Box::new(file.map_err(|cause| Error::AccessLog(path.clone(), cause))?)
            }
        };
        let (sender, receiver) = mpsc::sync_channel(QUEUE_CAPACITY);
        thread::Builder::new().name("access-log".into()).spawn(|| write_lines(receiver, writer))?;
        Ok(Self { sender })
    }

    /// Queues an entry. Returns false if it was dropped.
    pub fn append(&self, entry: LogEntry) -> bool {
        self.sender.try_send(Message::Entry(entry)).is_ok()
    }

    /// Waits for at most `timeout` until the queued entries are written.
    pub fn flush(&self, timeout: Duration) {
        let (sender, receiver) = mpsc::channel();
        let _ = self.sender.try_send(Message::Barrier(sender));
        let _ = receiver.recv_timeout(timeout);
    }
}

fn write_lines(messages: Receiver<Message>, mut writer: impl Write) {
    let mut has_failed = false;
    for message in messages {
        let result = match message {
            Message::Entry(entry) => writer.write_all(format_line(&entry).as_bytes()),
            Message::Barrier(_sender) => writer.flush(),
        };
        if let (Err(error), false) = (&result, has_failed) {
            print_diagnostic(format_args!("warning: cannot write the access log: {error}"));
        }
        has_failed = result.is_err();
    }
}

/// Also escapes DEL and the C1 controls, which JSON allows but a terminal interprets.
fn format_line(entry: &LogEntry) -> String {
    let mut line = String::new();
    for character in serde_json::to_string(entry).unwrap_or_default().chars() {
        if character.is_control() {
            line += &format!("\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}
