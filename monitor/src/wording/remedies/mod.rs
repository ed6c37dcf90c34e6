//! What to do about each verdict, on this very server.
//!
//! People follow a remedy word for word. So each fits the server's flavour, version, present values
//! and replicas, includes the step without which it loses data, and says what it gives up.

mod advised;
mod locks;
mod logs;
mod replication;

use advised::Advised;

use crate::{
    analysis::{CpuShortage, Culprit, Verdict},
    model::{Context, Hold, Role},
};

/// `None` where nothing is wrong, or nothing is known.
pub fn remedy(verdict: &Verdict, context: &Context) -> Option<String> {
    let server = Advised(context);
    match verdict {
        Verdict::Idle | Verdict::Healthy(_) | Verdict::Unclear(_) => None,
        Verdict::ReplicationStopped(channel) => Some(replication::for_channel(channel, server)),
        Verdict::Stalled(stall) => Some(for_stall(&stall.hold, server)),
        Verdict::Slow { culprit, .. } => Some(for_culprit(culprit, server)),
    }
}

fn for_culprit(culprit: &Culprit, server: Advised) -> String {
    match culprit {
        Culprit::SlowLog { log, .. } => logs::for_slow_log(*log, server),
        Culprit::SlowUntimedLog { .. } => logs::for_slow_log(Role::Redo, server),
        Culprit::Neighbour { crowding, .. } => match &crowding.hog {
            Some(hog) => {
                format!("Throttle {} (pid {}), or give it another disk.", hog.name, hog.pid)
            }
            None => {
                "Find the other user of the disk with pidstat -d on the host, and throttle it or \
                     give it another disk."
                    .into()
            }
        },
        Culprit::Cpu(shortage) => for_cpu(shortage),
        Culprit::LoneClient { .. } => {
            "Commit many rows at once, or write from several connections so that they share syncs."
                .into()
        }
        Culprit::SerialApply(replica) => replication::for_serial_apply(replica, server),
        Culprit::RowLocks { .. } => format!(
            "Commit sooner after touching a hot row, or spread its updates over several rows. {}",
            locks::where_to_find_the_blocker(server)
        ),
        Culprit::ServerLock { lock, holder, .. } => locks::for_lock(*lock, holder.as_ref(), server),
        Culprit::Checkpoint { .. } => logs::for_checkpoint(server),
        Culprit::CommitDelay { .. } => logs::for_delay(server),
        Culprit::ReplicaAck { .. } => {
            "Check the network to the semi-sync replica and its relay log's disk, or add a nearer \
             replica."
                .into()
        }
        Culprit::FlowControl => replication::FOR_FLOW_CONTROL.into(),
        Culprit::LargeTransaction { .. } => logs::for_large_transactions(server),
        Culprit::Rotation { .. } => logs::for_rotations(server),
    }
}

fn for_stall(hold: &Hold, server: Advised) -> String {
    match hold {
        Hold::Frozen => {
            "Finish the snapshot that froze it. fsfreeze --unfreeze thaws it now, and spoils that \
             snapshot."
                .into()
        }
        Hold::Full => logs::for_full_disk(server),
        Hold::Sync(_) => {
            "Look at the device: dmesg for errors, and a cloud volume's limits and burst balance."
                .into()
        }
        Hold::Lock(lock, holder) => locks::for_lock(*lock, holder.as_ref(), server),
        Hold::ReplicaAck => replication::for_missing_ack(server),
        Hold::FlowControl => replication::FOR_FLOW_CONTROL.into(),
        Hold::RowLocks => format!(
            "Have the blocker commit, since KILL rolls it back. {}",
            locks::where_to_find_the_blocker(server)
        ),
        Hold::Checkpoint => logs::for_checkpoint(server),
        Hold::LargeTransaction { .. } => logs::for_large_transactions(server),
        Hold::Rotation => {
            "A rotation also deletes expired binlogs. Purge them in smaller steps at a quiet time, \
             once replicas and backups have them."
                .into()
        }
        Hold::Unknown => {
            let host = if server.is_managed() { "its provider's events" } else { "dmesg" };
            format!(
                "Read the server's error log and {host}. If a large transaction is committing, it \
                 ends by itself."
            )
        }
    }
}

fn for_cpu(shortage: &CpuShortage) -> String {
    match shortage {
        CpuShortage::Quota { .. } => {
            "Raise the server's CPU limit: CPUQuota in systemd, --cpus in Docker or limits.cpu in \
             Kubernetes."
                .into()
        }
        CpuShortage::Cores { hog: Some(hog), .. } => format!(
            "Move {} (pid {}) to other cores, or renice it. A faster disk would not help.",
            hog.name, hog.pid
        ),
        CpuShortage::Cores { .. } => {
            "Give the server more cores, or make its statements cheaper. A faster disk would not \
             help."
                .into()
        }
    }
}
