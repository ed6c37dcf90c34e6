//! Carries out the keys that act on the server, one at a time and away from the screen's loop.

mod feedback;
mod load;
mod settings;
mod tour;

use anyhow::Result;
pub use feedback::Feedback;
pub use load::LoadControl;
pub use settings::SettingsControl;
use tokio::{sync::mpsc, task::JoinHandle};
pub use tour::TourControl;
use tracing::debug;

use crate::{
    host::OrLog, lab::settings::Guard, mysql::sql::plainly, pipeline::EngineHandle, ui::Action,
};

pub struct Controls {
    pub load: LoadControl,
    pub settings: SettingsControl,
    pub tour: Option<TourControl>,
}

pub struct Remote {
    pub actions: mpsc::Sender<Action>,
    pub feedback: mpsc::Receiver<Feedback>,
    task: JoinHandle<Option<Guard>>,
}

impl Remote {
    /// Lets the action under way finish, and hands over the settings to be restored.
    pub async fn close(self) -> Option<Guard> {
        drop((self.actions, self.feedback));
        self.task.await.ok().flatten()
    }
}

impl Controls {
    pub fn spawn(mut self, engine: EngineHandle) -> Remote {
        // It holds a run through all the tour's steps, since the view has turned to each already.
        let (actions, mut inbox) = mpsc::channel(64);
        let (outbox, feedback) = mpsc::channel(8);
        let task = tokio::spawn(async move {
            // The action that waits for the user's answer.
            let mut pending = None;
            while let Some(action) = inbox.recv().await
                && !outbox.is_closed()
            {
                let outcome = match (action, pending.take()) {
                    (Action::Answer(true), Some(agreed)) => self.act(agreed, true).await,
                    _ => self.act(action, false).await,
                };
                debug!(?action, error = outcome.as_ref().err().map(ToString::to_string), "a key");
                let reply =
                    outcome.unwrap_or_else(|error| Feedback::Tell(format!("{:#}", plainly(error))));
                match &reply {
                    Feedback::Mark(change) => engine.mark(change.clone()).await,
                    Feedback::Ask(_) => pending = Some(action),
                    _ => {}
                }
                outbox.send(reply).await.or_log("answer a key");
            }
            self.settings.into_guard()
        });
        Remote { actions, feedback, task }
    }

    async fn act(&mut self, action: Action, is_agreed: bool) -> Result<Feedback> {
        match action {
            Action::Load(change) => self.load.act(change, is_agreed).await,
            Action::Settings(change) => self.settings.act(change, is_agreed).await,
            Action::Tour(chapter) if let Some(tour) = &self.tour => {
                tour.stage(chapter, &mut self.load, &mut self.settings).await
            }
            _ => Ok(Feedback::Nothing),
        }
    }
}
