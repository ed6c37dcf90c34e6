//! Group commit in slow motion: a lane for each client, above a lane for each log's syncs.

use std::collections::BTreeSet;

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::Line,
    widgets::Widget,
};

use crate::{
    model::{CarryingSync, Mode, Role, Slice, Stage},
    ui::{
        Page,
        scene::Scene,
        widgets::{lanes::Painter, prose::put_reason, rows::take_rows},
    },
    wording::{Words, deep, units},
};

/// The names get as much room as the longest needs, within these.
const NAME_WIDTH: u16 = 12;
const WIDEST_NAME: u16 = 24;
/// The two logs, the scale and the legend.
const FIXED_ROWS: u16 = 4;
const TALLEST_LANE: u16 = 3;
const SAMPLE_WIDTH: u16 = 2;

/// Returns the numbers of commits that stand on the binlog's syncs.
pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) -> Vec<u32> {
    let (context, quiet) = (scene.snapshot.context, scene.theme.quiet());
    let Some(slice) = scene.view.viewport.slice(scene.snapshot.history) else {
        let reason = match context.mode {
            Mode::Counters => "unknown: only tracing sees single syncs",
            Mode::Ebpf => "no log sync has been seen yet",
        };
        put_reason(reason, quiet, area, buffer);
        return Vec::new();
    };
    if area.height <= FIXED_ROWS || area.width < 2 * NAME_WIDTH {
        put_reason("needs a larger window", quiet, area, buffer);
        return Vec::new();
    }
    let owners = slice.owners.values().filter(|_| scene.view.page != Page::Tour);
    let names = owners.map(|owner| Line::from(owner.words()).width() as u16 + 2);
    let name_width = names.max().unwrap_or(0).min(WIDEST_NAME).min(area.width / 4).max(NAME_WIDTH);
    let columns = area.x + name_width..area.right() - 1;
    let (theme, time) = (&scene.theme, scene.view.viewport.frame(slice));
    let uses_patterns = scene.view.look.ascii || !theme.has_colour;
    Lanes { scene, slice, painter: Painter { time, columns, theme, uses_patterns } }
        .draw(area, buffer)
}

struct Lanes<'a> {
    scene: &'a Scene<'a>,
    slice: &'a Slice,
    painter: Painter<'a>,
}

impl Lanes<'_> {
    fn draw(&self, mut area: Rect, buffer: &mut Buffer) -> Vec<u32> {
        let threads = self.slice.lanes();
        let wanted = threads.len().min(Slice::MAX_THREADS) as u16;
        // During the tour its caption explains, and sixteen lanes need every row.
        if self.scene.view.page != Page::Tour {
            self.heading().render(take_rows(&mut area, 1), buffer);
        }
        let lanes = wanted + Role::LOGS.len() as u16;
        let spare = area.height.saturating_sub(wanted + FIXED_ROWS);
        let gap = u16::from(spare >= 3);
        let is_on_stage = self.scene.view.page == Page::Tour;
        let tallest = if is_on_stage { TALLEST_LANE.max(area.height / 6) } else { TALLEST_LANE };
        let height = (1 + (spare - 3 * gap) / lanes).min(tallest);
        let unused = spare - 3 * gap - (height - 1) * lanes;
        take_rows(&mut area, gap + if is_on_stage { unused / 2 } else { 0 });

        let room = area.height.saturating_sub(FIXED_ROWS).min(wanted * height);
        let stages = self.clients(&threads, height, take_rows(&mut area, room), buffer);
        take_rows(&mut area, gap * u16::from(wanted > 0));
        let mut groups = Vec::new();
        for (role, name) in [(Role::Redo, "redo sync"), (Role::Binlog, "binlog sync")] {
            let lane = take_rows(&mut area, height);
            self.name(name, Style::new().bold().fg(self.scene.theme.role(role)), lane, buffer);
            let syncs = self.slice.syncs.iter().filter(|sync| sync.role == role);
            for sync in syncs.filter(|sync| self.painter.shows(&sync.time)) {
                let has_a_label = self.painter.draw_sync(sync, lane, buffer);
                groups.extend(sync.riders.filter(|_| has_a_label && role == Role::Binlog));
            }
        }
        self.painter.draw_scale(take_rows(&mut area, 1).y, buffer);
        take_rows(&mut area, gap);
        self.legend(&stages, take_rows(&mut area, 1), buffer);
        groups
    }

    fn name(&self, name: &str, style: Style, lane: Rect, buffer: &mut Buffer) {
        let width = self.painter.columns.start - lane.x - 1;
        let area = Rect { y: lane.y + lane.height / 2, width, height: 1, ..lane };
        // Cutting off its start would make another session's number of it.
        let line = Line::styled(name, style);
        if line.width() > width.into() { line } else { line.right_aligned() }.render(area, buffer);
    }

    /// Returns the stages that can be seen.
    fn clients(
        &self,
        threads: &[u32],
        height: u16,
        mut area: Rect,
        buffer: &mut Buffer,
    ) -> BTreeSet<Stage> {
        let (slice, theme) = (self.slice, &self.scene.theme);
        let slowest = slice.commits.iter().find(|commit| slice.is_subject(&commit.time));
        let slowest = slowest.map(|commit| commit.thread);
        let (all, rows) = (slice.threads as usize, usize::from(area.height / height));
        let shown = if all > rows { rows.saturating_sub(1) } else { rows };
        let mut numbered: Vec<_> = (1u32..).zip(threads.iter().copied()).collect();
        numbered.sort_by_key(|&(_, thread)| Some(thread) != slowest);
        numbered.truncate(shown);
        numbered.sort_unstable();

        let mut stages = BTreeSet::new();
        for &(number, thread) in &numbered {
            let lane = take_rows(&mut area, height);
            match Some(thread) == slowest {
                true => self.name("slowest ▶", theme.alarming(), lane, buffer),
                false if self.scene.view.page == Page::Tour => {
                    self.name(&format!("client {number}"), theme.quiet(), lane, buffer);
                }
                false => {
                    let name = slice.owners.get(&thread).map_or("a client".into(), Words::words);
                    self.name(&name, theme.quiet(), lane, buffer);
                }
            }
            let commits = slice.commits.iter().filter(|commit| commit.thread == thread);
            for commit in commits.filter(|commit| self.painter.shows(&commit.time)) {
                stages.extend(self.painter.draw_commit(commit, lane, buffer));
            }
        }
        if all > numbered.len() && !area.is_empty() {
            self.name(&format!("{} more", all - numbered.len()), theme.quiet(), area, buffer);
        }
        stages
    }

    fn heading(&self) -> Line<'static> {
        let (view, slice) = (self.scene.view, self.slice);
        let kind = if slice.commits.is_empty() { "log sync" } else { "commit" };
        let text = if slice.subject.is_some() {
            let time = units::nanos(slice.subject_ns());
            let owner =
                slice.subjects_owner().map(|it| format!(" It came from session {}.", it.words()));
            format!("The slowest recent {kind} took {time}.{}", owner.unwrap_or_default())
        } else if slice.commits.is_empty() {
            let why = deep::why_untimed(self.scene.snapshot.context, !view.is_recorded());
            format!("Each bar is a sync. No client has a lane: {why}.")
        } else {
            "Each bar is one commit of a session. Those that line up share a sync.".into()
        };
        Line::from(format!(" {text}"))
    }

    /// Of what can be seen, as much as fits.
    fn legend(&self, stages: &BTreeSet<Stage>, row: Rect, buffer: &mut Buffer) {
        let mut x = row.x + 1;
        if self.scene.view.viewport.is_frozen() {
            let frozen =
                format!(" FROZEN {} ", self.scene.snapshot.clock.time(self.slice.start_unix_ms));
            x = buffer.set_span(x, row.y, &frozen.bold().reversed(), row.width - 1).0 + 1;
        }
        let mut entry = |words: &str, buffer: &mut Buffer| {
            let (sample, end) = (x..x + SAMPLE_WIDTH, x + SAMPLE_WIDTH + 1 + words.len() as u16);
            if end > row.right() {
                return None;
            }
            buffer.set_string(sample.end + 1, row.y, words, Style::new());
            x = end + 2;
            Some(sample)
        };
        let works =
            |stage: &Stage| matches!(stage, Stage::BinlogWrite | Stage::Engine | Stage::Other);
        let waits = stages.iter().copied().filter(|stage| !works(stage));
        for stage in waits.chain(stages.iter().any(works).then_some(Stage::Other)) {
            if let Some(sample) = entry(&deep::legend(stage), buffer) {
                self.painter.draw_stage(stage, sample, row, buffer);
            }
        }
        let is_empty =
            |sync: &CarryingSync| sync.riders == Some(0) && self.painter.shows(&sync.time);
        if self.slice.syncs.iter().any(is_empty)
            && let Some(sample) = entry("background sync", buffer)
        {
            self.painter.draw_empty_sync(sample, row, buffer);
        }
    }
}
