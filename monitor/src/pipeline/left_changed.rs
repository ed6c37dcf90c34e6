//! The notice that an earlier run has left settings changed.
//!
//! The journal is read on a thread of its own, since the home directory may hang.

use std::time::Duration;

use tokio::{sync::oneshot, time::timeout};

use crate::{
    lab::settings,
    model::{Assignment, Notice},
    mysql::Sample,
};

#[derive(Default)]
pub struct LeftChanged(State);

#[derive(Default)]
enum State {
    #[default]
    Unasked,
    Reading(Vec<Assignment>, oneshot::Receiver<Option<Notice>>),
    /// It holds for as long as these values are in force.
    Found(Vec<Assignment>, Notice),
    Nothing,
}

impl LeftChanged {
    pub fn notice(&mut self, sample: &Sample) -> Option<Notice> {
        let in_force = sample.settings.variables(sample.server.flavor);
        match &mut self.0 {
            State::Unasked => {
                let (announce, found) = oneshot::channel();
                let (server, started) = (sample.server.clone(), sample.started);
                self.0 = State::Reading(in_force.clone(), found);
                std::thread::spawn(move || {
                    announce.send(settings::still_changed(&server, started, &in_force))
                });
                return None;
            }
            State::Reading(setting, found) => {
                if let Ok(notice) = found.try_recv() {
                    self.0 = State::after(std::mem::take(setting), notice);
                }
            }
            State::Found(..) | State::Nothing => {}
        }
        match &self.0 {
            State::Found(setting, notice) if *setting == in_force => return Some(notice.clone()),
            State::Found(..) => self.0 = State::Nothing,
            _ => {}
        }
        None
    }

    /// Waits a little for the journal, so that even the shortest run has the notice.
    pub async fn first_notice(&mut self) -> Option<Notice> {
        const PATIENCE: Duration = Duration::from_millis(500);
        let State::Reading(setting, found) = &mut self.0 else { return None };
        let notice = timeout(PATIENCE, found).await.ok()?.unwrap_or_default();
        self.0 = State::after(std::mem::take(setting), notice.clone());
        notice
    }
}

impl State {
    fn after(setting: Vec<Assignment>, notice: Option<Notice>) -> Self {
        notice.map_or(Self::Nothing, |notice| Self::Found(setting, notice))
    }
}
