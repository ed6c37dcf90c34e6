//! The flags of the commands that read recordings.

use std::path::PathBuf;

use clap::Args;
use ratatui::layout::Size;

use super::{moment, values, view::ViewArgs};
use crate::{
    commands::{
        compare::{CompareSettings, Counterpart},
        replay::{Export, ReplaySettings},
    },
    recording::{Excerpt, Moment},
    ui::Page,
};

#[derive(Args)]
pub struct ExcerptArgs {
    /// Start here: a local time such as 03:10, 'yesterday 03:10' or '2026-03-01 03:10', or an offset
    /// such as 10m
    #[arg(long, value_name = "T", value_parser = moment::parse)]
    from: Option<Moment>,
    /// End here
    #[arg(long, value_name = "T", value_parser = moment::parse)]
    to: Option<Moment>,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A file written by --record, or a directory by --record-dir
    file: PathBuf,
    #[command(flatten)]
    excerpt: ExcerptArgs,
    /// Draw it into a new SVG file: an animation, or with --at one picture
    #[arg(long, value_name = "FILE.svg", value_parser = values::svg_file, help_heading = "Picture",
        conflicts_with_all = ["record", "record_dir", "metrics_listen", "format"])]
    export: Option<PathBuf>,
    /// The picture's moment
    #[arg(long, value_name = "T", value_parser = moment::parse, help_heading = "Picture",
        requires = "export", conflicts_with_all = ["from", "to", "interval", "duration"])]
    at: Option<Moment>,
    /// Its columns and rows
    #[arg(long, value_name = "WxH", value_parser = values::screen_size, help_heading = "Picture",
        requires = "export", default_value = "100x28")]
    size: Size,
    /// The view to open or to draw [default: overview, or a recorded tour's own steps]
    #[arg(long = "view", value_name = "NAME", conflicts_with = "present", help_heading = "View")]
    page: Option<Page>,
    #[command(flatten)]
    view: ViewArgs,
}

#[derive(Args)]
pub struct CompareArgs {
    /// A recording, or a directory of them
    a: PathBuf,
    /// The one to set against it
    #[arg(conflicts_with = "at")]
    b: Option<PathBuf>,
    #[command(flatten)]
    excerpt: ExcerptArgs,
    /// Set what came after this time in A against what came before
    #[arg(long, value_name = "T", value_parser = moment::parse)]
    at: Option<Moment>,
}

impl ExcerptArgs {
    pub fn settings(self) -> Excerpt {
        Excerpt { from: self.from, to: self.to }
    }
}

impl ReplayArgs {
    pub fn settings(self) -> ReplaySettings {
        let asks_for_ascii = self.view.asks_for_ascii();
        let (excerpt, mut view) = (self.excerpt.settings(), self.view.settings());
        view.page = self.page.or(view.page);
        let export = self.export.map(|file| Export { file, at: self.at, size: self.size });
        // What the terminal can show is no limit on a file.
        view.look.ascii &= asks_for_ascii || export.is_none();
        ReplaySettings { path: self.file, excerpt, view, export }
    }
}

impl CompareArgs {
    pub fn settings(self) -> Result<CompareSettings, String> {
        let b = self.b.map(Counterpart::Recording).or(self.at.map(Counterpart::After));
        let b = b.ok_or("name a second recording, or a time in the first with --at")?;
        Ok(CompareSettings { a: self.a, b, excerpt: self.excerpt.settings() })
    }
}
