//! How a run ends by itself.

use anyhow::Result;
use tokio::sync::watch;

/// How the latest run ended by itself: by reaching its limit, or with a message.
pub type Ending = Option<Result<(), String>>;

/// Tells of runs that end by themselves.
pub struct Endings(pub(super) watch::Receiver<Ending>);

impl Endings {
    pub async fn next(&mut self) -> Result<()> {
        while self.0.changed().await.is_ok() {
            if let Some(ending) = self.0.borrow_and_update().clone() {
                return ending.map_err(anyhow::Error::msg);
            }
        }
        std::future::pending().await
    }
}
