//! The tour's titles and captions.

mod first_act;

pub use first_act::{Bar, BarKind, Material, on_background_syncs, slide};

use crate::model::{Chapter, Context, Trouble};

pub fn title(chapter: Chapter) -> &'static str {
    match chapter {
        Chapter::Napkin => "the napkin",
        Chapter::OneClient => "one client",
        Chapter::Surprise => "the surprise",
        Chapter::GroupCommit => "group commit",
        Chapter::Prediction => "a prediction",
        Chapter::PredictionMeasured => "the prediction, measured",
        Chapter::CommitDelay => "commit delay",
        Chapter::CostOfWaiting => "what waiting costs",
        Chapter::BiggerCommits => "bigger commits",
        Chapter::Shop => "a healthy shop",
        // These label a chart, where only the first word may fit.
        Chapter::Broken(Trouble::IopsRunOut) => "IOPS run out",
        Chapter::Broken(Trouble::ForgottenTransaction) => "forgotten transaction",
        Chapter::Broken(Trouble::HugeTransaction) => "huge transaction",
        Chapter::Broken(Trouble::HotRow) => "hot row",
        Chapter::Mended(_) => "mended",
    }
}

pub fn name(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::IopsRunOut => "the volume's IOPS run out",
        Trouble::ForgottenTransaction => "a forgotten transaction",
        Trouble::HugeTransaction => "one huge transaction",
        Trouble::HotRow => "a hot row",
    }
}

/// What the speaker has done in the second act. What came of it is for the verdict to say.
pub fn deed(chapter: Chapter, context: &Context) -> &'static str {
    use Trouble::*;
    match chapter {
        Chapter::Broken(IopsRunOut) => "The cloud volume has used up its burst credits.",
        Chapter::Mended(IopsRunOut) => "We have bought the volume more IOPS.",
        Chapter::Broken(ForgottenTransaction) => {
            "Support has changed some prices, and gone to lunch without a COMMIT."
        }
        Chapter::Mended(ForgottenTransaction) => "We have killed that session.",
        Chapter::Broken(HugeTransaction) => {
            "A batch job updates a whole table in one transaction, over and over."
        }
        Chapter::Mended(HugeTransaction) => "The job now commits less than a megabyte at a time.",
        Chapter::Broken(HotRow) => "A new release counts every order in the same row.",
        Chapter::Mended(HotRow) => "The count is spread over many rows again.",
        _ if context.simulated_disk_us.is_some() => {
            "Now a shop takes orders, on another disk. We break it, and fsynctop says why."
        }
        _ => "Now a shop takes orders. We break it, and fsynctop says why.",
    }
}
