//! One recording, or a directory of them that is read as one run.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    fs,
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::{moment::Excerpt, reader::Reader};
use crate::{
    host::Invoker,
    model::{Context, Report, ServerInfo},
    wording::Clock,
};

/// A shorter time between two files is the clock's rounding.
const LEAST_PAUSE_MS: u64 = 1_000;
const LEAD_IN_MS: u64 = 600_000;
const INTERVALS_BEFORE_A_LOGIN: usize = 60;

pub struct Archive {
    /// In order of their starts. They stay open, since a recorder may remove them meanwhile.
    parts: VecDeque<Part>,
    left_out: Vec<String>,
}

struct Part {
    path: PathBuf,
    file: File,
    /// Known in a directory only, since it takes a pass through the file.
    span: Option<Range<u64>>,
    server: Option<ServerInfo>,
    cut_short: Option<String>,
}

/// Reads the reports of an excerpt, in order.
pub struct Playhead {
    /// The state of things before the first.
    pub start: Arc<Context>,
    /// About files that are cut short, left out or held twice.
    pub warnings: Vec<String>,
    pub span: Range<u64>,
    reader: Reader<File>,
    parts: VecDeque<Part>,
    first: Option<Report>,
    last_end_unix_ms: Option<u64>,
    until_unix_ms: u64,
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
        if !invoker.run(|| path.metadata())?.is_dir() {
            return Ok(Self { parts: [Part::open(path, invoker)?].into(), left_out: Vec::new() });
        }
        let (mut parts, mut left_out) = (Vec::new(), Vec::new());
        for file in invoker.run(|| recordings_in(path))? {
            let part = Part::open(&file, invoker);
            match part.and_then(|part| Ok(Part { span: part.find_span()?, ..part })) {
                Ok(part) => parts.extend(part.span.is_some().then_some(part)),
                Err(error) => left_out.push(format!("{} is left out: {error:#}", file.display())),
            }
        }
        if parts.is_empty() {
            ensure!(left_out.is_empty(), "none of its files can be read: {}", left_out.join("; "));
            bail!(
                "it holds no .fsr file with an interval: fill it with `fsynctop --record-dir DIR`"
            );
        }
        parts.sort_by_key(|part| part.span.as_ref().map(|span| (span.start, Reverse(span.end))));
        Ok(Self { parts: parts.into(), left_out })
    }

    /// From the first interval's start to the last one's end.
    pub fn span(&self) -> Result<Range<u64>> {
        let spans = self.parts.iter().filter_map(|part| part.span.clone());
        match spans.reduce(|all, next| all.start..all.end.max(next.end)) {
            Some(span) => Ok(span),
            None => self.parts[0].find_span()?.context("it holds no interval"),
        }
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
            return Playhead::new(self, 0..u64::MAX, drop);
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
        let playhead = Playhead::new(self, wanted, |report| {
            if report.interval.end_unix_ms > lead_in.start {
                earlier(report);
            }
        })?;
        ensure!(playhead.first.is_some(), nothing());
        Ok(playhead)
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

    fn warnings(&self) -> Vec<String> {
        let (mut warnings, mut end) = (self.left_out.clone(), 0);
        for Part { path, span, cut_short, .. } in &self.parts {
            warnings.extend(cut_short.clone());
            let Some(span) = span else { continue };
            if span.start.saturating_add(LEAST_PAUSE_MS) <= end {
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
        let file = invoker.run(|| File::open(path))?;
        let mut reader = Reader::open(&file)?;
        let cut_short = (!reader.is_whole).then(|| {
            let (name, intervals) = (path.display(), reader.records - 1);
            format!("{name} was cut short, or is still being written: it has {intervals} whole intervals")
        });
        // The first login may have taken a while.
        let first = std::iter::from_fn(|| reader.next().ok()?).take(INTERVALS_BEFORE_A_LOGIN);
        let server = first.filter_map(|report| report.context.server.clone()).next();
        Ok(Self { path: path.into(), file, span: None, server, cut_short })
    }

    fn overlaps(&self, time: &Range<u64>) -> bool {
        self.span.as_ref().is_none_or(|span| span.start < time.end && span.end > time.start)
    }

    /// `None` for a file without an interval.
    fn find_span(&self) -> Result<Option<Range<u64>>> {
        let mut reader = Reader::open(&self.file)?;
        reader.next()?;
        let Some(Report { interval: first, .. }) = reader.next()? else { return Ok(None) };
        Ok(Some(first.start_unix_ms()..reader.end_unix_ms()?.unwrap_or(first.end_unix_ms)))
    }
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

impl Playhead {
    fn new(archive: Archive, wanted: Range<u64>, mut earlier: impl FnMut(Report)) -> Result<Self> {
        archive.check_server()?;
        let all = archive.span().unwrap_or_default();
        let span = all.start.max(wanted.start)..all.end.min(wanted.end);
        let (warnings, mut parts) = (archive.warnings(), archive.parts);
        let mut reader = Reader::open(parts.pop_front().context("it is empty")?.file)?;
        let start = reader.next()?.unwrap_or_default().context;
        let (first, last_end_unix_ms, until_unix_ms) = (None, None, wanted.end);
        let mut playhead =
            Self { start, warnings, span, reader, parts, first, last_end_unix_ms, until_unix_ms };
        while let Some(report) = playhead.next()? {
            if wanted.start == 0 || report.interval.end_unix_ms > wanted.start {
                playhead.first = Some(report);
                break;
            }
            playhead.start = report.context.clone();
            earlier(report);
        }
        Ok(playhead)
    }

    pub fn next(&mut self) -> Result<Option<Report>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        let report = match self.reader.next()? {
            None => self.first_of_next_part()?,
            report => report,
        };
        self.last_end_unix_ms = report.as_ref().map(|report| report.interval.end_unix_ms);
        Ok(report.filter(|report| report.interval.start_unix_ms() < self.until_unix_ms))
    }

    fn first_of_next_part(&mut self) -> Result<Option<Report>> {
        let since = self.last_end_unix_ms.unwrap_or(0);
        while let Some(Part { file, span, .. }) = self.parts.pop_front() {
            let overlaps =
                span.is_some_and(|span| span.start.saturating_add(LEAST_PAUSE_MS) <= since);
            self.reader = Reader::open(file)?;
            self.reader.next()?;
            while let Some(mut report) = self.reader.next()? {
                let start = report.interval.start_unix_ms();
                if overlaps && start.midpoint(report.interval.end_unix_ms) < since {
                    continue;
                }
                let pause_seconds = start.saturating_sub(since) as f64 / 1e3;
                // The recorder may have noted this gap itself.
                let unnoted = pause_seconds - report.interval.unrecorded_seconds;
                if unnoted * 1e3 >= LEAST_PAUSE_MS as f64 {
                    report.interval.follow_a_gap(unnoted);
                }
                return Ok(Some(report));
            }
        }
        Ok(None)
    }
}
