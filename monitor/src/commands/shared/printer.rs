//! Prints reports as text or JSON, and their sum at the end.

use std::time::Duration;

use anyhow::Result;
use tokio::sync::oneshot;

use crate::{
    analysis::{Verdict, VerdictSmoother},
    app::{Format, Run, Shutdown, console},
    host,
    lab::load::Load,
    model::{Context, Notice, Report},
    output::{
        json::{IntervalLine, StartLine, SummaryLine},
        summary, text,
    },
    pipeline::Monitor,
    wording::Clock,
};

pub struct Printer {
    format: Format,
    notices: Vec<Notice>,
    pub judge: VerdictSmoother,
    clock: Clock,
    pub total: Report,
}

impl Printer {
    /// `span` is the time that is known to be coming.
    pub fn start(
        format: Format,
        context: &std::sync::Arc<Context>,
        span: &std::ops::Range<u64>,
    ) -> Result<Self> {
        let total = Report { context: context.clone(), ..Report::default() };
        let (judge, clock) = (VerdictSmoother::default(), Clock::local().spanning(span));
        let mut printer = Self { format, notices: Vec::new(), judge, clock, total };
        printer.say_new_notices(context);
        match format {
            Format::Json => console::print_json(&StartLine::new(context))?,
            Format::Markdown => {}
            Format::Tui | Format::Text => {
                console::print(&text::start(context, &printer.clock, span.start))?
            }
        }
        Ok(printer)
    }

    pub fn interval(&mut self, report: &Report) -> Result<()> {
        self.total.merge(report);
        self.say_new_notices(&report.context);
        let gist = |verdict: &Verdict| (verdict.name(), verdict.ongoing_stall().is_some());
        let before = self.judge.verdict().map(gist);
        let verdict = self.judge.push(report);
        if self.format == Format::Markdown {
            return Ok(());
        } else if self.format == Format::Json {
            return console::print_json(&IntervalLine::new(report, verdict));
        }
        let news = (before != Some(gist(verdict))).then_some(verdict);
        console::print(&text::interval(report, news, &self.clock))
    }

    pub fn summary(&self) -> Result<()> {
        self.summary_as(&SummaryLine::new(&self.total, &self.verdict()))
    }

    /// Of the whole run.
    pub fn verdict(&self) -> Verdict {
        self.judge.overall(&self.total.interval, &self.total.context)
    }

    pub fn summary_as(&self, json: &SummaryLine) -> Result<()> {
        match self.format {
            Format::Json => console::print_json(json),
            Format::Markdown => console::print_markdown(&summary::document(
                &self.total,
                &self.verdict(),
                &self.clock,
            )),
            Format::Tui | Format::Text => {
                console::print(&summary::text(&self.total, &self.verdict(), &self.clock))
            }
        }
    }

    fn say_new_notices(&mut self, context: &Context) {
        for notice in &context.notices {
            if !self.notices.contains(notice) {
                console::say_notice(notice);
            }
        }
        self.notices.clone_from(&context.notices);
    }
}

/// Prints intervals until the time is up, a signal comes or the load ends.
pub async fn print_until_done(
    monitor: &mut Monitor,
    load: Option<&Load>,
    duration: Option<Duration>,
    run: &Run,
) -> Result<Printer> {
    let now = host::clock::unix_ms();
    let mut printer = Printer::start(run.format, &monitor.context, &(now..now))?;
    // On a thread of its own, the end comes even while the output is blocked.
    let (load, engine, shutdown) = (load.cloned(), monitor.handle(), run.shutdown.clone());
    let (announce, mut ended) = oneshot::channel();
    host::spawn_runtime("ending", async move {
        let outcome = await_end(load, duration, &shutdown).await;
        host::answer(announce, outcome);
        engine.finish().await;
    })?;
    while let Some(report) = monitor.next().await {
        printer.interval(&report)?;
    }
    if let Ok(Err(error)) = ended.try_recv() {
        printer.summary()?;
        return Err(error);
    }
    Ok(printer)
}

async fn await_end(
    load: Option<Load>,
    duration: Option<Duration>,
    shutdown: &Shutdown,
) -> Result<()> {
    let Some(load) = load else {
        shutdown.requested_or_after(duration).await;
        return Ok(());
    };
    let mut endings = load.endings();
    tokio::select! {
        () = shutdown.requested_or_after(duration) => load.stop().await,
        ending = endings.next() => ending,
    }
}
