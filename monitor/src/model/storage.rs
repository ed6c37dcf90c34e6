//! What a sync sleeps for. Samples of the syncing threads divide a time that the probe has measured.

use strum::VariantArray;

use super::{FileName, ratio};

#[derive(Clone, Copy, Debug, PartialEq, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StoragePart {
    Data,
    /// With the journal's own writes and flushes. Without one, the writing of the inode.
    Journal,
    Flush,
    Other,
}

/// An amount for each `StoragePart`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StorageParts(pub [f64; 4]);

impl StorageParts {
    /// Fewer could put the wrong part first.
    pub const FEWEST_SAMPLES: u64 = 20;

    pub fn of(self, part: StoragePart) -> f64 {
        self.0[part as usize]
    }

    pub fn total(self) -> f64 {
        self.0.iter().sum()
    }

    pub fn count(&mut self, part: StoragePart) {
        self.0[part as usize] += 1.0;
    }

    pub fn merge(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }

    /// In the same proportions.
    pub fn scaled_to(self, total: f64) -> Self {
        let factor = ratio(total, self.total()).unwrap_or(0.0);
        Self(self.0.map(|amount| amount * factor))
    }

    /// Likewise for counts of samples, if there are enough of them.
    pub fn divide(self, total: f64) -> Option<Self> {
        (self.total() >= Self::FEWEST_SAMPLES as f64).then(|| self.scaled_to(total))
    }

    pub fn largest(self) -> StoragePart {
        let parts = StoragePart::VARIANTS.iter().copied();
        let largest = parts.max_by(|&left, &right| self.of(left).total_cmp(&self.of(right)));
        largest.unwrap_or(StoragePart::Other)
    }
}

/// Where one sample found a thread asleep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sleep {
    In(StoragePart),
    /// One frame alone does not say whose page it is.
    OnAPage,
    /// Nor what the kernel's worker does. In a sync on XFS, it writes the log.
    OnAWorker,
}

impl Sleep {
    pub fn part(self, file_system: Option<&str>) -> StoragePart {
        // Others, such as btrfs, also wait for the pages of their log.
        const ONLY_DATA_PAGES: [&str; 4] = ["ext", "xfs", "fuse", "nfs"];

        let is_data = |name: &str| ONLY_DATA_PAGES.iter().any(|start| name.starts_with(start));
        match self {
            Self::In(part) => part,
            Self::OnAPage if file_system.is_some_and(is_data) => StoragePart::Data,
            Self::OnAWorker if file_system == Some("xfs") => StoragePart::Journal,
            Self::OnAPage | Self::OnAWorker => StoragePart::Other,
        }
    }
}

#[derive(Debug)]
pub struct SleepSample {
    pub file: FileName,
    pub sleep: Sleep,
}
