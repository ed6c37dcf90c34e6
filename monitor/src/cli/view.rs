//! The flags that say what to show, and for how long.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use clap::Args;

use super::values;
use crate::{
    app::console::{environment_variable, shows_unicode},
    commands::shared::ViewSettings,
    pipeline::{FolderSettings, Retention, SinkSettings},
    ui::{Look, Page, Palette},
};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "View")]
pub struct ViewArgs {
    /// Time between updates [default: 1s]
    #[arg(long, value_name = "D", value_parser = values::interval)]
    interval: Option<Duration>,
    /// Stop after this long
    #[arg(long, value_name = "D", value_parser = values::duration)]
    duration: Option<Duration>,
    /// List pauses of commits from this length; stalls are those of 1s or more [default: 100ms]
    #[arg(long, value_name = "D", value_parser = values::pause_threshold)]
    pause_threshold: Option<Duration>,
    /// Also write a recording, to a file that does not exist yet
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Also record into this directory, which remembers the two limits below
    #[arg(long, value_name = "DIR", conflicts_with = "record")]
    record_dir: Option<PathBuf>,
    /// Remove its files after this long, such as 30d [default: never]
    #[arg(long, value_name = "D", requires = "record_dir", value_parser = values::retention)]
    keep: Option<Duration>,
    /// Remove the oldest, to stay within this many megabytes [default: no limit]
    #[arg(long, value_name = "N", requires = "record_dir",
        value_parser = clap::value_parser!(u32).range(1..))]
    keep_mb: Option<u32>,
    /// Serve Prometheus metrics; a port alone listens on loopback
    #[arg(long, value_name = "[ADDR:]PORT", value_parser = values::listen_address)]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    look: LookArgs,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "View")]
pub struct LookArgs {
    /// Start in presentation mode
    #[arg(long)]
    present: bool,
    /// Colours for the terminal's background [default: by COLORFGBG and NO_COLOR, else dark]
    #[arg(long)]
    theme: Option<Palette>,
    /// Draw with ASCII only [default: without a UTF-8 locale, and on the Linux console]
    #[arg(long)]
    ascii: bool,
}

impl ViewArgs {
    pub fn asks_for_ascii(&self) -> bool {
        self.look.ascii
    }

    pub fn settings(self) -> ViewSettings {
        let LookArgs { present, theme, ascii } = self.look;
        let keep_seconds = self.keep.map(|time| time.as_secs_f64());
        let given = Retention { keep_seconds, keep_mb: self.keep_mb };
        let folder = |path| FolderSettings { path, given, spared: Vec::new() };
        ViewSettings {
            interval: self.interval,
            duration: self.duration,
            pause_threshold: self.pause_threshold,
            sinks: SinkSettings {
                record: self.record,
                record_directory: self.record_dir.map(folder),
                metrics_listen: self.metrics_listen,
            },
            look: Look {
                palette: theme.unwrap_or_else(palette_from_environment),
                ascii: ascii || !shows_unicode(),
            },
            page: present.then_some(Page::Presentation),
        }
    }
}

fn palette_from_environment() -> Palette {
    let has_light_background =
        |colours: String| colours.ends_with(";15") || colours.ends_with(";7");
    if environment_variable("NO_COLOR").is_some() {
        Palette::Mono
    } else if environment_variable("COLORFGBG").is_some_and(has_light_background) {
        Palette::Light
    } else {
        Palette::Dark
    }
}
