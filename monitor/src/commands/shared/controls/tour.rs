//! Sets the demo's server up for each step of the tour.

use std::time::Duration;

use anyhow::Result;

use super::{Feedback, LoadControl, SettingsControl};
use crate::{
    lab::demo::{Shop, Speed, Volume},
    model::{Chapter, GroupCommit, Mark, Shape, Trouble},
};

/// Longer than the three redo syncs that the others may need on MySQL, so that they all join.
const DELAY_US: u64 = 15_000;
/// An ordinary cloud volume, on which the shop is far from slow.
const SHOPS_VOLUME: Speed =
    Speed { latency: Duration::from_millis(2), iops: 3_000.0, bytes_per_second: 125e6 };
const IOPS_WITHOUT_CREDITS: f64 = 150.0;

pub struct TourControl {
    shop: Shop,
    /// With its speed in the first act. There is none without FUSE.
    volume: Option<(Volume, Speed)>,
}

impl TourControl {
    pub fn new(shop: Shop, volume: Option<Volume>) -> Self {
        Self { shop, volume: volume.map(|volume| (volume.clone(), volume.speed())) }
    }

    pub(super) async fn stage(
        &self,
        chapter: Chapter,
        load: &mut LoadControl,
        settings: &mut SettingsControl,
    ) -> Result<Feedback> {
        let clients = chapter.clients();
        // No group reaches this count, so each waits out the whole delay on either flavour.
        let delayed = GroupCommit { delay_us: DELAY_US, count: (2 * clients).into() };
        let original = settings.unlock().await?.guard.original;
        settings.set(if chapter.has_delay() { delayed } else { original }).await?;
        self.shop.play(chapter)?;
        if let Some((volume, first_speed)) = &self.volume {
            volume.set(match chapter {
                Chapter::Broken(Trouble::IopsRunOut) => {
                    Speed { iops: IOPS_WITHOUT_CREDITS, ..SHOPS_VOLUME }
                }
                _ if chapter.is_in_second_act() => SHOPS_VOLUME,
                _ => *first_speed,
            });
        }
        if chapter.is_in_second_act() {
            load.load.stop().await?;
        } else {
            let commit_size = chapter.rows_a_commit();
            load.run(Shape { clients, commit_size, multi_row: true, ..load.shape }).await?;
        }
        Ok(Feedback::Mark(Mark::Tour(chapter)))
    }
}
