//! The flags of the commands that read recordings.

use std::path::PathBuf;

use clap::Args;

use super::{values, view::ViewArgs};
use crate::{
    commands::{
        compare::{CompareSettings, Counterpart},
        replay::ReplaySettings,
    },
    recording::{Excerpt, Moment},
};

#[derive(Args)]
pub struct ExcerptArgs {
    /// Start here: a time of day in UTC, an RFC 3339 time, or an offset such as 10m
    #[arg(long, value_name = "T", value_parser = values::moment)]
    from: Option<Moment>,
    /// End here
    #[arg(long, value_name = "T", value_parser = values::moment)]
    to: Option<Moment>,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A file written by --record, or a directory by --record-dir
    file: PathBuf,
    #[command(flatten)]
    excerpt: ExcerptArgs,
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
    #[arg(long, value_name = "T", value_parser = values::moment)]
    at: Option<Moment>,
}

impl ExcerptArgs {
    pub fn settings(self) -> Excerpt {
        Excerpt { from: self.from, to: self.to }
    }
}

impl ReplayArgs {
    pub fn settings(self) -> ReplaySettings {
        let (excerpt, view) = (self.excerpt.settings(), self.view.settings());
        ReplaySettings { path: self.file, excerpt, view }
    }
}

impl CompareArgs {
    pub fn settings(self) -> Result<CompareSettings, String> {
        let b = self.b.map(Counterpart::Recording).or(self.at.map(Counterpart::After));
        let b = b.ok_or("name a second recording, or a time in the first with --at")?;
        Ok(CompareSettings { a: self.a, b, excerpt: self.excerpt.settings() })
    }
}
