//! What to show, and for how long.

use std::{sync::Arc, time::Duration};

use anyhow::Result;

use crate::{
    app::{Run, console},
    host::{Invoker, OrLog},
    model::Context,
    pipeline::{Loss, SinkSettings, Sinks},
    ui::{Look, Page, View},
    wording::{Clock, consent},
};

pub struct ViewSettings {
    pub interval: Option<Duration>,
    pub duration: Option<Duration>,
    pub pause_threshold: Option<Duration>,
    pub sinks: SinkSettings,
    pub look: Look,
    /// `None` where the user has chosen none.
    pub page: Option<Page>,
}

impl ViewSettings {
    /// Asks before new limits remove anything. Call it before signals are caught.
    pub fn confirm_limits(&mut self, run: &Run) -> Result<()> {
        let Some(folder) = &mut self.sinks.record_directory else { return Ok(()) };
        // Opening the directory says what is wrong with it.
        let loss = Invoker::current().run(|| folder.loss()).or_log("look at the recordings");
        let Some(Loss { files, bytes, lowers_a_limit }) =
            loss.filter(|loss| !loss.files.is_empty())
        else {
            return Ok(());
        };
        let warning = consent::remove_recordings(&folder.path, &files, bytes);
        if lowers_a_limit || run.can_agree() {
            return run.obtain_consent(&warning);
        }
        // A service that is given the same limits as ever has to come up.
        console::say(&format!("{warning} They stay, since nobody has agreed: --yes does."));
        folder.spared = files;
        Ok(())
    }

    pub fn open_sinks(&self) -> Result<Sinks> {
        Sinks::open(&self.sinks, console::say_notice)
    }

    pub fn open_view(&self, context: Arc<Context>) -> View {
        View::new(context, self.look, self.page, Clock::local())
    }
}
