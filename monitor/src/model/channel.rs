//! One source from which a replica applies.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    /// Empty for the default one.
    pub name: String,
    pub state: ChannelState,
    /// The number of the error that has stopped it, or keeps it from its source.
    pub error: Option<u64>,
    /// How far behind it is meant to stay.
    pub delay_seconds: u64,
    /// Beyond that delay.
    pub lag_seconds: Option<u64>,
    /// The transactions that a member of a replication group has yet to apply.
    pub queued: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::VariantArray)]
pub enum ChannelState {
    Running,
    Connecting,
    Stopped,
    /// It exists, and cannot be asked.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct BinlogPosition {
    /// The number in its name.
    pub file: u64,
    pub offset: u64,
}

impl ChannelState {
    /// JSON, the metrics and recordings spell a state this way.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Connecting => "connecting",
            Self::Stopped => "stopped",
            Self::Unknown => "unknown",
        }
    }
}

impl Channel {
    /// The name of the one through which a member of a replication group applies.
    pub const OF_A_GROUP: &str = "group_replication_applier";
    /// In place of the name of one of MariaDB's named connections, which is not known.
    pub const OF_MARIADB_NAMED: &str = "(named)";

    /// Every channel is connecting for a moment after its start.
    pub fn is_broken(&self) -> bool {
        self.state == ChannelState::Stopped
            || (self.state == ChannelState::Connecting && self.error.is_some())
    }

    /// It is unknown if any channel's is.
    pub fn worst_lag_seconds(channels: &[Self]) -> Option<u64> {
        let lags: Option<Vec<_>> = channels.iter().map(|channel| channel.lag_seconds).collect();
        lags?.into_iter().max()
    }
}
