//! One recording, or a directory of them that is read as one run.

use std::{
    cmp::Reverse,
    fs,
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::{
    block::Block,
    chunks::ChunkFile,
    frame::HEADER_BYTES,
    moment::Excerpt,
    playhead::{Place, Playhead, overlaps},
    reader::Reader,
};
use crate::{
    host::Invoker,
    model::{Context, Report, ServerInfo},
    wording::Clock,
};

const LEAD_IN_MS: u64 = 600_000;
const INTERVALS_BEFORE_A_LOGIN: usize = 60;

pub struct Archive {
    /// In order of their starts.
    parts: Vec<Part>,
    left_out: Vec<String>,
    is_a_directory: bool,
    /// Whether damage has to show before any figure does, which takes a pass through the excerpt.
    pub verifies_first: bool,
}

struct Part {
    path: PathBuf,
    start: Arc<Context>,
    blocks: Vec<Block>,
    server: Option<ServerInfo>,
    cut_short: Option<String>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let invoker = Invoker::current();
        Self::open_as(path, &invoker).map_err(|error| {
            let is_denied = |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied;
            match invoker.is_behind_sudo() && error.downcast_ref().is_some_and(is_denied) {
                true => anyhow!(
                    "{error}; sudo reads it as you, but `sudo env -u SUDO_UID fsynctop` as root"
                ),
                false => error,
            }
        })
    }

    fn open_as(path: &Path, invoker: &Invoker) -> Result<Self> {
        let is_a_directory = invoker.run(|| path.metadata())?.is_dir();
        let (parts, left_out) = Default::default();
        let mut archive = Self { parts, left_out, is_a_directory, verifies_first: true };
        if !is_a_directory {
            archive.parts.push(Part::open(path, invoker)?);
            return Ok(archive);
        }
        for file in invoker.run(|| recordings_in(path))? {
            match Part::open(&file, invoker) {
                Ok(part) => archive.parts.extend(part.span().is_some().then_some(part)),
                Err(error) => archive.leave_out(&file, error)?,
            }
        }
        archive.check_that_some_are_left()?;
        archive.parts.sort_by_key(|part| part.span().map(|span| (span.start, Reverse(span.end))));
        Ok(archive)
    }

    fn leave_out(&mut self, file: &Path, error: anyhow::Error) -> Result<()> {
        ensure!(self.is_a_directory, error);
        self.left_out.push(format!("{} is left out: {error:#}", file.display()));
        Ok(())
    }

    fn check_that_some_are_left(&self) -> Result<()> {
        match (&self.parts[..], &self.left_out[..]) {
            ([], []) => bail!(
                "it holds no .fsr file with an interval: fill it with `fsynctop --record-dir DIR`"
            ),
            ([], reasons) => bail!("none of its files can be read: {}", reasons.join("; ")),
            _ => Ok(()),
        }
    }

    /// From the first interval's start to the last one's end.
    pub fn span(&self) -> Result<Range<u64>> {
        let spans = self.parts.iter().filter_map(Part::span);
        spans.reduce(|all, next| all.start..all.end.max(next.end)).context("it holds no interval")
    }

    pub fn play(self, excerpt: Excerpt) -> Result<Playhead> {
        self.play_with_a_lead_in(excerpt, 0, drop)
    }

    /// First hands over the minutes before the excerpt, against which its verdicts are judged.
    pub fn play_after(self, excerpt: Excerpt, earlier: impl FnMut(Report)) -> Result<Playhead> {
        self.play_with_a_lead_in(excerpt, LEAD_IN_MS, earlier)
    }

    fn play_with_a_lead_in(
        mut self,
        excerpt: Excerpt,
        lead_in_ms: u64,
        mut earlier: impl FnMut(Report),
    ) -> Result<Playhead> {
        if excerpt == Excerpt::default() {
            return self.into_playhead(0..u64::MAX, 0);
        }
        let span = self.span()?;
        let wanted = excerpt.within(&span, &Clock::local())?;
        let nothing = || anyhow!("it holds nothing of that time: {}", describe(&span));
        let lead_in = wanted.start.saturating_sub(lead_in_ms)..wanted.start;
        let mut inside = self.parts.iter().filter(|part| part.overlaps(&wanted)).peekable();
        ensure!(inside.peek().is_some() && !wanted.is_empty(), nothing());
        let server = inside.find_map(|part| part.server.clone());
        self.parts.retain(|part| {
            let servers = part.server.as_ref().zip(server.as_ref());
            let is_the_same = servers.is_some_and(|(one, other)| one.is_the_same_as(other));
            part.overlaps(&wanted) || (is_the_same && part.overlaps(&lead_in))
        });
        let mut playhead = self.into_playhead(wanted.clone(), lead_in.start)?;
        let mut report = playhead.next()?.ok_or_else(nothing)?;
        while report.interval.end_unix_ms <= wanted.start {
            earlier(report);
            report = playhead.next()?.ok_or_else(nothing)?;
        }
        if wanted.start > span.start {
            playhead.start = report.context;
        }
        playhead.step_back();
        Ok(playhead)
    }

    fn into_playhead(mut self, shown: Range<u64>, lead_in_start: u64) -> Result<Playhead> {
        let (all, wanted) = (self.span().unwrap_or_default(), lead_in_start..shown.end);
        for mut part in std::mem::take(&mut self.parts) {
            part.blocks.retain(|block| is_overlap(&block.span, &wanted));
            match part.blocks.iter().filter(|_| self.verifies_first).try_for_each(Block::verify) {
                Ok(()) => self.parts.push(part),
                Err(error) => self.leave_out(&part.path, error)?,
            }
        }
        self.check_that_some_are_left()?;
        self.check_server()?;
        let (warnings, start) = (self.warnings(shown.start), self.parts[0].start.clone());
        let mut blocks: Vec<(Block, _)> = Vec::new();
        for part in self.parts {
            let mut follows = blocks.last().map(|(last, _)| last.span.end);
            let is_held_twice = |block: &Block| follows.is_some_and(|end| block.span.end <= end);
            let held_twice = part.blocks.iter().take_while(|block| is_held_twice(block)).count();
            blocks.extend(part.blocks.into_iter().skip(held_twice).map(|it| (it, follows.take())));
        }
        let span = all.start.max(shown.start)..all.end.min(wanted.end);
        Ok(Playhead {
            start,
            warnings,
            span,
            wanted,
            blocks,
            place: Place::default(),
            reader: None,
        })
    }

    fn check_server(&self) -> Result<()> {
        let mut known = self.parts.iter().filter_map(|part| Some((part.server.as_ref()?, part)));
        let Some((one, first)) = known.next() else { return Ok(()) };
        let Some((other, second)) = known.find(|(server, _)| !server.is_the_same_as(one)) else {
            return Ok(());
        };
        bail!(
            "{} is of {} and {} of {}, and two servers' figures must not be mixed: give each \
             a directory of its own, or choose one's time with --from and --to",
            first.path.display(),
            one.place(),
            second.path.display(),
            other.place()
        )
    }

    fn warnings(&self, from_unix_ms: u64) -> Vec<String> {
        let (mut warnings, mut end) = (self.left_out.clone(), 0);
        let is_shown = |part: &&Part| part.span().is_none_or(|span| span.end > from_unix_ms);
        for part @ Part { path, cut_short, .. } in self.parts.iter().filter(is_shown) {
            warnings.extend(cut_short.clone());
            let Some(span) = part.span() else { continue };
            if overlaps(span.start, end) {
                let name = path.display();
                warnings.push(format!(
                    "{name} covers time that another file has too, which counts once"
                ));
            }
            end = span.end.max(end);
        }
        warnings
    }
}

impl Part {
    fn open(path: &Path, invoker: &Invoker) -> Result<Self> {
        ensure!(invoker.run(|| path.metadata())?.is_file(), "it is not a regular file");
        let file = Arc::new(ChunkFile::open(invoker.run(|| File::open(path))?)?);
        let (blocks, is_whole) = Block::all_in(&file)?;
        let cut_short = (!is_whole).then(|| {
            let name = path.display();
            let intervals: usize = blocks.iter().map(|block| block.records.len()).sum();
            format!("{name} was cut short, or is still being written: it has {intervals} whole intervals")
        });
        let mut reader = Reader::new(&file, HEADER_BYTES)?;
        let start = reader.next_before(1)?.unwrap_or_default().context;
        // The first login may have taken a while.
        let early = blocks.first().map_or(0, |it| it.records.end.min(INTERVALS_BEFORE_A_LOGIN));
        while reader.context.server.is_none() && reader.position < early {
            reader.skip_to(reader.position + 1)?;
        }
        let server = reader.context.server.clone();
        Ok(Self { path: path.into(), start, blocks, server, cut_short })
    }

    /// `None` for a file without an interval.
    fn span(&self) -> Option<Range<u64>> {
        Some(self.blocks.first()?.span.start..self.blocks.last()?.span.end)
    }

    fn overlaps(&self, time: &Range<u64>) -> bool {
        self.span().is_some_and(|span| is_overlap(&span, time))
    }
}

fn is_overlap(span: &Range<u64>, time: &Range<u64>) -> bool {
    span.start < time.end && span.end > time.start
}

/// For an error about a time outside the recording.
pub fn describe(span: &Range<u64>) -> String {
    let [start, end] = [span.start, span.end].map(|unix_ms| Clock::local().in_full(unix_ms));
    format!("it runs from {start} to {end}")
}

fn recordings_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "fsr"));
    paths.sort();
    Ok(paths)
}
