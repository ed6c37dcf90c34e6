//! The keys that start, stop and reshape the load.

use anyhow::Result;

use super::Feedback;
use crate::{
    lab::{
        load,
        load::{Destination, Load, MAX_CLIENTS, MAX_COMMIT_SIZE, Meter},
    },
    model::{Mark, Shape},
    ui::{LoadChange, Step},
    wording,
};

pub struct LoadControl {
    pub load: Load,
    pub meter: Meter,
    pub destination: Destination,
    pub shape: Shape,
    pub has_consent: bool,
}

impl LoadControl {
    pub(super) async fn act(&mut self, change: LoadChange, is_agreed: bool) -> Result<Feedback> {
        self.has_consent |= is_agreed;
        let is_running = self.meter.running().is_some();
        let mut shape = self.shape;
        match change {
            LoadChange::Toggle if is_running => {
                self.load.stop().await?;
                return Ok(Feedback::Mark(Mark::LoadOff));
            }
            LoadChange::Toggle if self.has_consent => return self.run(shape).await,
            LoadChange::Toggle => {
                let plan = load::check(&self.destination, shape.clients).await?;
                return Ok(Feedback::Ask(wording::consent::start_load(&plan, shape)));
            }
            LoadChange::Clients(step) => shape.clients = doubled(shape.clients, step, MAX_CLIENTS),
            LoadChange::CommitSize(step) => {
                shape.commit_size = doubled(shape.commit_size, step, MAX_COMMIT_SIZE)
            }
        }
        if !is_running {
            self.shape = shape;
            return Ok(Feedback::Tell(wording::server::load_is_off(shape)));
        }
        if shape == self.shape { Ok(Feedback::Nothing) } else { self.run(shape).await }
    }

    pub(super) async fn run(&mut self, shape: Shape) -> Result<Feedback> {
        self.load.run(shape, None).await?;
        self.shape = shape;
        Ok(Feedback::Mark(Mark::Load(shape)))
    }
}

fn doubled(value: u32, step: Step, limit: u32) -> u32 {
    match step {
        Step::Up if value * 2 <= limit => value * 2,
        Step::Up => value,
        Step::Down => (value / 2).max(1),
    }
}
