//! The command line: from flags to plain settings.

mod connection;
mod lab;
mod load;
mod moment;
mod predict;
mod recorded;
mod values;
mod view;
mod watching;

use std::{ffi::OsString, io::IsTerminal, path::PathBuf};

use clap::{
    ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind,
    parser::ValueSource,
};
use connection::ConnectionArgs;
use lab::{DiskArgs, LoadCommandArgs, SweepArgs, TuneArgs};
use predict::PredictArgs;
use recorded::{CompareArgs, ReplayArgs};
use watching::{DemoArgs, WatchArgs};

use crate::{app::Format, commands::Command};

/// Shows live how many transactions ride on each fsync of a MySQL, Percona or MariaDB server.
///
/// With no arguments it finds the local server and watches it, which changes nothing there.
/// Times (D) are written 500ms, 10s or 2m; a bare number is seconds.
#[derive(Parser)]
#[command(name = "fsynctop", version, disable_help_flag = true, args_override_self = true)]
#[command(max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<CommandArgs>,
    #[command(flatten)]
    watch: WatchArgs,
    /// Output [default: tui on a terminal, else text]
    #[arg(long, global = true, help_heading = "General")]
    format: Option<Format>,
    /// Agree to what would be asked, for scripts
    #[arg(long, global = true, help_heading = "General")]
    yes: bool,
    /// Append a diagnostic log to this file, filtered by RUST_LOG
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    log_file: Option<PathBuf>,
    /// Print help
    #[arg(long, short = '?', global = true, action = ArgAction::HelpShort, help_heading = "General")]
    help: Option<bool>,
}

#[derive(Subcommand)]
enum CommandArgs {
    /// Start a throwaway server, load it and watch it
    Demo(DemoArgs),
    /// Run a load, and print what it cost in syncs
    Load(LoadCommandArgs),
    /// Predict what another disk, load or setting would give; changes nothing
    Predict(PredictArgs),
    /// Find better commit settings by experiment, with full durability
    Tune(TuneArgs),
    /// Measure the load at rising commit sizes or numbers of clients
    Sweep(SweepArgs),
    /// Measure what a disk can sync, alone and in parallel
    Disk(DiskArgs),
    /// Play a recording; needs no root, server or eBPF
    Replay(ReplayArgs),
    /// Tell whether two recordings differ, or one before and after a change
    Compare(CompareArgs),
    /// Check what works here and what does not, with the remedy
    Doctor(ConnectionArgs),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a directory
    #[command(hide = true)]
    ManPages { directory: PathBuf },
}

/// What was asked for.
pub struct Invocation {
    pub command: Command,
    pub format: Format,
    pub yes: bool,
    pub log_file: Option<PathBuf>,
}

/// Exits with status 2 on wrong usage.
pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Invocation {
    let definition = Cli::command();
    let arguments = spell_out_passwords(arguments.into_iter().collect(), &definition);
    let matches = definition.clone().get_matches_from(arguments);
    if let Some(name) = matches.subcommand_name() {
        let mut own = definition.get_arguments().filter(|flag| !flag.is_global_set());
        if own.any(|flag| {
            matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        }) {
            usage_error(&format!("put the flags after `{name}`"));
        }
    }
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let has_terminal = std::io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
    if cli.format == Some(Format::Tui) && !std::io::stdout().is_terminal() {
        usage_error("--format tui needs a terminal: use --format text or json");
    }
    if std::env::var_os("TZ").is_some() && jiff::tz::TimeZone::try_system().is_err() {
        crate::app::console::say(
            "TZ names no time zone, so times are in UTC: give one such as Europe/Berlin",
        );
    }
    let format = cli.format.unwrap_or(if has_terminal { Format::Tui } else { Format::Text });
    let command = match cli.command {
        Some(subcommand) => subcommand.settings(format),
        None => cli.watch.settings().map(Command::Watch),
    };
    let command = command.unwrap_or_else(|problem| usage_error(&problem));
    Invocation { command, format, yes: cli.yes, log_file: cli.log_file }
}

impl CommandArgs {
    /// An error is wrong usage that clap's rules cannot express.
    fn settings(self, format: Format) -> Result<Command, String> {
        let has_no_report = match &self {
            Self::Tune(flags) => flags.restore,
            other => matches!(other, Self::Sweep(_) | Self::Disk(_) | Self::Doctor(_)),
        };
        if format == Format::Markdown && has_no_report {
            return Err(
                "--format markdown is for a summary, a comparison, a prediction or advice: \
                        use --format text or json"
                    .into(),
            );
        }
        Ok(match self {
            Self::Demo(flags) => Command::Demo(flags.settings(format)?),
            Self::Load(flags) => Command::Load(flags.settings()),
            Self::Predict(flags) => Command::Predict(flags.settings()?),
            Self::Tune(flags) => Command::Tune(flags.settings()?),
            Self::Sweep(flags) => Command::Sweep(flags.settings()?),
            Self::Disk(flags) => Command::Disk(flags.settings()),
            Self::Replay(flags) => Command::Replay(flags.settings()),
            Self::Compare(flags) => Command::Compare(flags.settings()?),
            Self::Doctor(flags) => Command::Doctor(flags.settings()),
            Self::Completions { shell } => Command::Completions(completions(shell)),
            Self::ManPages { directory } => {
                Command::ManPages { directory, definition: Cli::command().into() }
            }
        })
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fsynctop", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Exits with status 2.
fn usage_error(message: &str) -> ! {
    Cli::command().error(ErrorKind::InvalidValue, message).exit()
}

/// `-p` takes only an attached value, which clap cannot express. A detached one is refused here,
/// since clap's own message would quote it.
fn spell_out_passwords(mut arguments: Vec<OsString>, definition: &clap::Command) -> Vec<OsString> {
    for index in 1..arguments.len() {
        let argument = arguments[index].to_string_lossy().into_owned();
        if argument == "-p" || argument == "--password" {
            let next = arguments.get(index + 1).map(|next| next.to_string_lossy());
            if next.is_some_and(|word| {
                !word.starts_with('-') && definition.find_subcommand(&*word).is_none()
            }) {
                usage_error("-p takes no separate value: use -p alone to be prompted");
            }
        } else if let Some(password) = argument.strip_prefix("-p") {
            arguments[index] = format!("--password={password}").into();
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }
}
