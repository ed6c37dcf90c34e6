//! What the viewer has chosen to see.

use std::{rc::Rc, sync::Arc};

use super::{
    Page, Palette, Step,
    columns::Sort,
    forecasts::{Forecast, Forecasts},
    theme::Look,
    viewport::TimelineViewport,
};
use crate::{
    analysis,
    analysis::{History, Overview, Verdict, VerdictSmoother, Window, predict::Refusal},
    model::{Chapter, Context, Interval, Mark, Report, Role},
    wording::{Clock, FileRow, file_rows},
};

/// What the keys can do, which depends on the command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub load: bool,
    pub settings: bool,
    pub durability: bool,
}

/// Where a replay stands.
#[derive(Clone)]
pub struct Playback {
    pub is_playing: bool,
    pub speed: f64,
    pub unix_ms: u64,
    /// How many intervals have been played.
    pub position: usize,
    pub overview: Arc<Overview>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Help,
    /// A question that `y` answers.
    Consent(String),
    Message(String),
}

#[derive(Clone, Default)]
pub struct Figures {
    pub history: History,
    pub context: Arc<Context>,
    pub judge: VerdictSmoother,
}

impl Figures {
    pub fn push(&mut self, report: Report) {
        self.judge.push(&report);
        self.history.push(report.interval);
        self.context = report.context;
    }
}

/// One frame's worth of figures.
pub struct Snapshot<'a> {
    pub history: &'a History,
    pub context: &'a Context,
    pub window: Interval,
    /// `None` before the first interval.
    pub verdict: Option<Verdict>,
    /// In the order of the table.
    pub rows: Vec<FileRow>,
    pub clock: Clock,
}

pub struct View {
    pub abilities: Abilities,
    pub dialog: Option<Dialog>,
    pub settings_are_unlocked: bool,
    pub playback: Option<Playback>,
    /// It is drawn into a file, where no key works.
    pub is_for_export: bool,
    /// Its name, until the next key.
    pub saved_picture: Option<String>,
    /// The step, during the tour.
    pub tour: Option<Chapter>,
    pub page: Page,
    /// By a flag, so that a recorded tour does not turn to its own.
    pub is_page_chosen: bool,
    pub look: Look,
    pub clock: Clock,
    pub live: Figures,
    /// The figures at the moment of pausing. Collection goes on behind them.
    pub paused: Option<Figures>,
    pub window: Window,
    pub viewport: TimelineViewport,
    pub sort: Sort,
    pub selected: Option<(Role, String)>,
    has_had_a_load: bool,
    forecasts: Forecasts,
}

impl View {
    pub fn new(context: Arc<Context>, look: Look, page: Option<Page>, clock: Clock) -> Self {
        Self {
            abilities: Abilities::default(),
            settings_are_unlocked: false,
            playback: None,
            is_for_export: false,
            saved_picture: None,
            tour: None,
            page: page.unwrap_or(Page::Overview),
            is_page_chosen: page.is_some(),
            dialog: None,
            look,
            clock,
            live: Figures { context, ..Figures::default() },
            paused: None,
            window: Window::Seconds(10),
            viewport: TimelineViewport::default(),
            sort: Sort::default(),
            selected: None,
            has_had_a_load: false,
            forecasts: Forecasts::default(),
        }
    }

    pub fn push(&mut self, report: Report) {
        if let Some(Mark::Tour(chapter)) = report.interval.marks.last()
            && self.is_recorded()
        {
            self.replay_step(Some(*chapter));
        }
        self.has_had_a_load |= report.context.load.is_some();
        self.live.push(report);
    }

    /// To another place in a recording, which may lie in a step of a tour.
    pub fn jump(&mut self, figures: Figures, chapter: Option<Chapter>) {
        self.live = figures;
        self.replay_step(chapter);
    }

    pub fn is_recorded(&self) -> bool {
        self.playback.is_some() || self.is_for_export
    }

    /// Forgets all figures.
    pub fn reset(&mut self) {
        let context = self.live.context.clone();
        (self.live, self.paused) = (Figures { context, ..Figures::default() }, None);
    }

    /// Those on screen.
    pub fn figures(&self) -> &Figures {
        self.paused.as_ref().unwrap_or(&self.live)
    }

    pub fn forecast(&self) -> Rc<Forecast> {
        self.forecasts.of(&self.figures().history, &self.figures().context)
    }

    pub fn tours_prediction(&self) -> Option<Result<f64, Refusal>> {
        self.forecasts.for_the_tour(&self.figures().history, &self.figures().context)
    }

    /// What it shows would stand still or be blank while the commit probes are off.
    pub fn needs_every_commit(&self) -> bool {
        matches!(self.page, Page::Timeline | Page::Tune | Page::Presentation)
            || self.window == Window::Seconds(1)
    }

    /// The napkin is for an audience. On a server with time to spare it reads like a fault.
    pub fn is_a_demo(&self) -> bool {
        self.abilities.durability
            || self.tour.is_some()
            || self.live.context.simulated_disk_us.is_some()
    }

    /// The demo's always is, and any other once it has run.
    pub fn has_load_in_use(&self) -> bool {
        self.abilities.durability
            || self.live.context.load.is_some()
            || (self.abilities.load && self.has_had_a_load)
    }

    fn adjust_lens(&mut self, adjust: impl FnOnce(&mut TimelineViewport, &History)) {
        let mut viewport = std::mem::take(&mut self.viewport);
        adjust(&mut viewport, &self.figures().history);
        self.viewport = viewport;
    }

    pub fn toggle_freeze(&mut self) {
        self.adjust_lens(TimelineViewport::toggle_freeze);
    }

    pub fn show_slowest(&mut self) {
        self.adjust_lens(TimelineViewport::show_slowest);
    }

    pub fn zoom(&mut self, span: Step) {
        self.adjust_lens(|viewport, history| viewport.zoom(span, history));
    }

    pub fn pan(&mut self, time: Step) {
        self.adjust_lens(|viewport, history| viewport.pan(time, history));
    }

    pub fn toggle_pause(&mut self) {
        self.paused = if self.paused.is_some() { None } else { Some(self.live.clone()) };
    }

    pub fn toggle_presentation(&mut self) {
        let home = if self.is_staged() { Page::Tour } else { Page::Overview };
        self.page = if self.page == Page::Presentation { home } else { Page::Presentation };
    }

    pub fn next_tab(&mut self) {
        let current = Page::TABS.iter().position(|&(page, _)| page == self.page);
        self.page = Page::TABS[current.map_or(0, |index| (index + 1) % Page::TABS.len())].0;
    }

    pub fn go_home(&mut self) {
        self.page = Page::Overview;
        self.selected = None;
    }

    pub fn open_help(&mut self) {
        self.dialog = Some(Dialog::Help);
    }

    pub fn next_palette(&mut self) {
        self.look.palette = match self.look.palette {
            Palette::Dark => Palette::Light,
            Palette::Light => Palette::Mono,
            Palette::Mono => Palette::Dark,
        };
    }

    /// A recorded tour turns its own pages.
    fn replay_step(&mut self, chapter: Option<Chapter>) {
        match (std::mem::replace(&mut self.tour, chapter), chapter) {
            (None, Some(_)) if !self.is_page_chosen => self.page = Page::Tour,
            (_, None) if self.page == Page::Tour => self.page = Page::Overview,
            _ => {}
        }
    }

    pub fn snapshot(&self) -> Snapshot<'_> {
        let Figures { history, context, judge } = self.figures();
        let window = history.window(self.window);
        let mut rows = file_rows(&window, context);
        self.sort.apply(&mut rows);
        // A short window stands for now, and a long one is judged as a whole.
        let verdict = match self.window {
            Window::Seconds(..=10) => judge.verdict().cloned(),
            _ => judge.verdict().map(|_| analysis::verdict(&window, context)),
        };
        let clock = self.clock.spanning(&match &self.playback {
            Some(Playback { overview, .. }) => overview.start_unix_ms..overview.end_unix_ms,
            None => history.span(),
        });
        Snapshot { history, context, window, verdict, rows, clock }
    }

    pub fn selected_index(&self, rows: &[FileRow]) -> Option<usize> {
        let (role, label) = self.selected.as_ref()?;
        rows.iter().position(|row| row.role == *role && row.label == *label)
    }

    pub fn select_next(&mut self) {
        let rows = self.snapshot().rows;
        let next = self.selected_index(&rows).map_or(0, |index| index + 1);
        self.select(rows.get(next).or(rows.last()));
    }

    /// Above the first row lies "all files".
    pub fn select_previous(&mut self) {
        let rows = self.snapshot().rows;
        let previous = self.selected_index(&rows).and_then(|index| index.checked_sub(1));
        self.select(previous.map(|index| &rows[index]));
    }

    fn select(&mut self, row: Option<&FileRow>) {
        self.selected = row.map(|row| (row.role, row.label.clone()));
    }
}
