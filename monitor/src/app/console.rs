//! Standard output, standard error and questions. None of these panics on a lost terminal.

use std::{
    io,
    io::{ErrorKind, IsTerminal, Write},
    sync::LazyLock,
};

use anyhow::{Context, Result};
use serde::Serialize;
use tracing::debug;

use crate::{
    host::OrLog,
    model::{Notice, foreign},
    output::{Document, json},
    wording,
    wording::Words,
};

static SHOWS_UNICODE: LazyLock<bool> = LazyLock::new(shows_unicode);

/// The reader has gone, as with `| head`, which ends a command quietly.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub struct OutputClosed;

/// Text as it is safe to show here, line by line.
pub fn displayable(message: &str) -> String {
    let safe = message.split('\n').map(foreign::printable).collect::<Vec<_>>().join("\n");
    if *SHOWS_UNICODE { safe } else { safe.chars().map(wording::ascii_for).collect() }
}

pub fn say(message: &str) {
    debug!("said: {message}");
    say_unlogged(message);
}

pub(super) fn say_unlogged(message: &str) {
    let line = displayable(&foreign::printable(message));
    writeln!(io::stderr(), "fsynctop: {line}").or_log("write to standard error");
}

pub fn say_notice(notice: &Notice) {
    say(&notice.words());
}

pub fn print(message: &str) -> Result<()> {
    write_line(&displayable(message))
}

pub fn print_json(object: &impl Serialize) -> Result<()> {
    write_line(&json::line(object))
}

/// In UTF-8 whatever the locale, since a stand-in such as `|` would be markup.
pub fn print_markdown(document: &Document) -> Result<()> {
    write_line(&document.markdown())
}

fn write_line(line: &str) -> Result<()> {
    let mut output = io::stdout().lock();
    match writeln!(output, "{line}").and_then(|()| output.flush()) {
        Err(error) if is_gone(&error) => Err(OutputClosed.into()),
        outcome => outcome.context("cannot write the output"),
    }
}

/// A closed pipe, or a terminal that has hung up.
pub fn is_gone(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe || error.raw_os_error() == Some(libc::EIO)
}

pub fn ask(question: &str) -> io::Result<String> {
    write!(io::stderr(), "{question}").or_log("write to standard error");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer)
}

/// An empty one counts as unset.
pub fn environment_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn shows_unicode() -> bool {
    // The font of Linux's own console has a few hundred glyphs.
    if io::stdout().is_terminal()
        && environment_variable("TERM").is_some_and(|kind| kind == "linux")
    {
        return false;
    }
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(environment_variable);
    locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}
