//! What `tune` and `sweep` share: a monitor that is cut on demand, and a load.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::{
    app::{Run, console},
    lab::load::{Endings, Load, Meter},
    model::Report,
    output::{json::StartLine, text},
    pipeline::{Monitor, Schedule, Subject},
};

pub struct Experiment {
    pub monitor: Monitor,
    endings: Option<Endings>,
    run: Run,
}

impl Experiment {
    pub async fn start(
        subject: Subject,
        load: Option<&Load>,
        meter: Meter,
        run: &Run,
    ) -> Result<Self> {
        let schedule =
            Schedule { looks_between_cuts: false, ..Schedule::new(Duration::from_secs(5), None) };
        let monitor = Monitor::start(subject, schedule, meter, Default::default()).await?;
        for notice in &monitor.context.notices {
            console::say_notice(notice);
        }
        run.print(&StartLine::new(&monitor.context), &text::introduction(&monitor.context))?;
        Ok(Self { monitor, endings: load.map(Load::endings), run: run.clone() })
    }

    /// Fails on a signal, or when the load does.
    pub async fn wait(&mut self, duration: Duration) -> Result<()> {
        let waited = async {
            tokio::select! {
                () = tokio::time::sleep(duration) => Ok(()),
                Some(ending) = async { Some(self.endings.as_mut()?.next().await) } => ending,
            }
        };
        self.run.shutdown.unless_requested(waited).await.context("interrupted")?
    }

    /// Everything since the last cut.
    pub async fn cut(&mut self) -> Result<Report> {
        self.monitor.cut().await
    }
}
