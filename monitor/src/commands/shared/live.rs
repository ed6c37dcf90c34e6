//! The loop of the live view.

use anyhow::Result;

use super::{
    clean_up,
    controls::{Controls, Feedback, Remote},
};
use crate::{
    app::Screen,
    host::OrLog,
    lab::load::Endings,
    pipeline::Monitor,
    ui::{Abilities, Action, Dialog, View},
    wording::deep,
};

/// Shows the view until the user quits, `end` comes or the monitor stops.
pub async fn show(
    monitor: &mut Monitor,
    controls: Option<Controls>,
    mut view: View,
    end: impl Future<Output = ()>,
) -> Result<()> {
    let Some(controls) = controls else { return run(monitor, None, None, view, end).await };
    let is_demo = controls.settings.is_demo();
    view.abilities = Abilities { load: true, settings: true, durability: is_demo };
    let endings = controls.load.load.endings();
    let mut remote = controls.spawn(monitor.handle());
    if let Some(chapter) = view.tour {
        remote.actions.try_send(Action::Tour(chapter)).or_log("begin the tour");
    }
    let outcome = run(monitor, Some(&mut remote), Some(endings), view, end).await;
    match remote.close().await {
        Some(guard) if !is_demo => clean_up::restore_settings(guard, outcome),
        // The demo's server is about to be deleted. Nobody needs to hear what becomes of its
        // settings, and a rehearsal's recording should not end on that change.
        _guard => {
            monitor.close().await;
            outcome
        }
    }
}

async fn run(
    monitor: &mut Monitor,
    mut remote: Option<&mut Remote>,
    mut endings: Option<Endings>,
    mut view: View,
    end: impl Future<Output = ()>,
) -> Result<()> {
    let mut screen = Screen::open()?;
    let mut end = std::pin::pin!(end);
    // The question on screen is about the commit probes, and not one from the controls.
    let mut asks_for_deep = false;
    let mut samples = monitor.deep.may_sample;
    loop {
        if monitor.deep.may_sample && samples == view.needs_every_commit() {
            samples = !samples;
            monitor.handle().allow_sampling(samples).await;
        }
        screen.draw(&view)?;
        tokio::select! {
            () = &mut end => return Ok(()),
            report = monitor.next() => match report {
                Some(report) => view.push(report),
                None => return Ok(()),
            },
            action = screen.input(&mut view) => match (action?, &remote) {
                (Some(Action::Quit), _) => return Ok(()),
                (Some(Action::Deep), _) if view.live.context.is_deep => {
                    monitor.handle().set_deep(false).await;
                }
                (Some(Action::Deep), _) => {
                    let rate = view.snapshot().window.transactions_per_second();
                    view.dialog = Some(Dialog::Consent(deep::question(rate, monitor.deep.limit)));
                    asks_for_deep = true;
                }
                (Some(Action::Answer(is_agreed)), _) if asks_for_deep => {
                    asks_for_deep = false;
                    monitor.handle().set_deep(is_agreed).await;
                }
                (Some(action), Some(remote)) => {
                    remote.actions.try_send(action).or_log("keep up with the keys");
                }
                _ => {}
            },
            Some(reply) = async { remote.as_mut()?.feedback.recv().await } => match reply {
                Feedback::Ask(question) => {
                    view.dialog = Some(Dialog::Consent(question));
                    asks_for_deep = false;
                }
                Feedback::Tell(message) => view.dialog = Some(Dialog::Message(message)),
                Feedback::Unlocked => view.settings_are_unlocked = true,
                Feedback::Nothing | Feedback::Mark(_) => {}
            },
            Some(ending) = async { Some(endings.as_mut()?.next().await) } => {
                if let Err(error) = ending {
                    view.dialog = Some(Dialog::Message(error.to_string()));
                }
            }
        }
    }
}
