//! Hands reports to a reader that may be slow, without ever waiting for it.

use tokio::sync::mpsc;

use crate::{host::OrLog, model::Report};

/// One report, or several merged if the reader has fallen behind.
#[derive(Default)]
pub struct Delivery {
    pub report: Report,
    pub was_requested: bool,
}

pub struct Outbox {
    reader: mpsc::Sender<Delivery>,
    unsent: Option<Delivery>,
}

impl Outbox {
    pub fn new(reader: mpsc::Sender<Delivery>) -> Self {
        Self { reader, unsent: None }
    }

    pub fn add(&mut self, report: &Report, was_requested: bool) {
        let delivery = self.unsent.get_or_insert_default();
        delivery.report.merge(report);
        delivery.was_requested |= was_requested;
    }

    pub fn try_to_send(&mut self) {
        if let Some(delivery) = self.unsent.take()
            && let Err(refused) = self.reader.try_send(delivery)
        {
            self.unsent = Some(refused.into_inner());
        }
    }

    pub fn is_behind(&self) -> bool {
        self.unsent.is_some()
    }

    pub async fn close(self) {
        if let Some(delivery) = self.unsent {
            self.reader.send(delivery).await.or_log("deliver the last report");
        }
    }
}
