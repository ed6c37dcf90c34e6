//! The steps of the demo's tour. A recording marks where each begins.

use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chapter {
    Napkin,
    OneClient,
    Surprise,
    GroupCommit,
    Prediction,
    PredictionMeasured,
    CommitDelay,
    CostOfWaiting,
    BiggerCommits,
    /// The second act begins here.
    Shop,
    Broken(Trouble),
    Mended(Trouble),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    IopsRunOut,
    ForgottenTransaction,
    HugeTransaction,
    HotRow,
}

impl VariantArray for Chapter {
    /// In the order of the talk.
    const VARIANTS: &[Self] = &[
        Self::Napkin,
        Self::OneClient,
        Self::Surprise,
        Self::GroupCommit,
        Self::Prediction,
        Self::PredictionMeasured,
        Self::CommitDelay,
        Self::CostOfWaiting,
        Self::BiggerCommits,
        Self::Shop,
        Self::Broken(Trouble::IopsRunOut),
        Self::Mended(Trouble::IopsRunOut),
        Self::Broken(Trouble::ForgottenTransaction),
        Self::Mended(Trouble::ForgottenTransaction),
        Self::Broken(Trouble::HugeTransaction),
        Self::Mended(Trouble::HugeTransaction),
        Self::Broken(Trouble::HotRow),
        Self::Mended(Trouble::HotRow),
    ];
}

impl Chapter {
    /// Of the built-in load, which does not run in the second act.
    pub fn clients(self) -> u32 {
        match self {
            Self::Napkin | Self::OneClient => 1,
            Self::PredictionMeasured => 64,
            _ => 16,
        }
    }

    pub fn rows_a_commit(self) -> u32 {
        if self == Self::BiggerCommits { 32 } else { 1 }
    }

    pub fn has_delay(self) -> bool {
        matches!(self, Self::CommitDelay | Self::CostOfWaiting)
    }

    pub fn is_in_second_act(self) -> bool {
        self >= Self::Shop
    }

    pub fn is_broken(self) -> bool {
        matches!(self, Self::Broken(_))
    }
}
