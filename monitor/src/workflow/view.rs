//! What to show, and for how long.

use std::{sync::Arc, time::Duration};

use anyhow::Result;

use crate::{
    model::Context,
    pipeline::{TapSettings, Taps},
    runtime::console,
    ui::{Look, Page, View},
};

pub struct ViewSettings {
    pub interval: Option<Duration>,
    pub duration: Option<Duration>,
    pub taps: TapSettings,
    pub look: Look,
    pub page: Page,
}

impl ViewSettings {
    pub fn open_taps(&self) -> Result<Taps> {
        Taps::open(&self.taps, console::say_notice)
    }

    pub fn open_view(&self, context: Arc<Context>) -> View {
        View::new(context, self.look, self.page)
    }
}
