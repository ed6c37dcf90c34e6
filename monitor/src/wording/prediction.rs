//! What the model says, and why it says nothing.

use super::{
    Words, each,
    units::{change, count, counted, factor, micros, percent, rate, rough},
};
use crate::{
    analysis::predict::{
        Bound, Effort, Figure, Headroom, Model, Prediction, Question, Refusal, Traffic,
    },
    model::{Assignment, Context, Interval, Risk},
};

impl Words for Refusal {
    fn words(&self) -> String {
        match *self {
            Self::SettingsUnknown => "the server's settings are unknown without a login".into(),
            Self::TransactionsUnknown => "its transactions cannot be counted".into(),
            Self::TooFewCommits => "there are too few commits to go by".into(),
            Self::SyncsUntimed => "the logs' syncs are not timed, which takes tracing".into(),
            Self::Replica => "a replica's pace is set by its source and its appliers".into(),
            Self::Cluster => "commits in a cluster also wait for its other nodes".into(),
            Self::Unsteady => "the load or a setting has just changed".into(),
            Self::Stalled => "commits stopped at times".into(),
            Self::Held { wait, share } => format!(
                "{} set the pace, with {} of the writers' time",
                wait.words(),
                percent(share)
            ),
            Self::Statements { share } => format!(
                "statements set the pace: the clients spend {} of their time outside commits",
                percent(share)
            ),
            Self::DiskAtALimit => "the disk is at a limit on its operations or bytes".into(),
            Self::Misfit { figure, ratio } => format!(
                "the model is off by {} for the present {}, so something outside it is at work",
                change(ratio),
                figure.words()
            ),
            Self::BeyondALimit => "that would reach the cgroup's limit on the disk".into(),
        }
    }
}

impl Words for Figure {
    fn words(&self) -> String {
        String::from(match self {
            Self::Rate => "txn/s",
            Self::Commit => "commit time",
            Self::GroupSize => "group size",
            Self::Syncs => "log syncs/s",
        })
    }
}

impl Words for Traffic {
    fn words(&self) -> String {
        match *self {
            Self::Clients(clients) => counted(clients.into(), "busy client"),
            Self::Rate(per_second) => format!("{} txn/s arriving", rate(per_second)),
        }
    }
}

impl Words for Question {
    fn words(&self) -> String {
        let syncs = self.log_sync_us.map(|sync_us| format!("{} syncs", micros(sync_us)));
        let parts = self.traffic.iter().map(Words::words).chain(syncs);
        Vec::from_iter(parts.chain(each(&self.assignments))).join(", ")
    }
}

impl Words for Headroom {
    fn words(&self) -> String {
        let what = if self.traffic.clients().is_some() { "the writers" } else { "this rate" };
        let unseen = if self.are_cores_known { "" } else { "; the cores are not seen" };
        let Some(bound) = self.bound else {
            return format!("over {:.0}× {what}, as far as commits go{unseen}", self.factor);
        };
        let limit = match bound {
            Bound::Cores => "the cores run out".into(),
            Bound::DiskLimit => "the disk's limit is reached".into(),
            Bound::Latency { commit_us } => {
                format!("commits take {}", predicted(Figure::Commit, commit_us))
            }
        };
        let about = if matches!(bound, Bound::Latency { .. }) { "≈" } else { "≥" };
        match self.factor {
            ..1.1 => format!("perhaps none before {limit}"),
            times => format!(
                "{about}{times:.1}× {what} ({} txn/s) before {limit}{unseen}",
                rate(rough(self.per_second))
            ),
        }
    }
}

pub fn headroom(model: &Result<Model, Refusal>) -> String {
    match model {
        Ok(model) => model.headroom().words(),
        Err(refusal) => format!("unknown, since {}", refusal.words()),
    }
}

pub fn figure(figure: Figure, value: f64) -> String {
    match figure {
        Figure::Rate | Figure::Syncs => rate(value),
        Figure::Commit => micros(value),
        Figure::GroupSize => format!("{value:.1}"),
    }
}

/// With no more digits than a prediction deserves.
pub fn predicted(kind: Figure, value: f64) -> String {
    match kind {
        Figure::Commit if (995.0..995e3).contains(&value) => format!("{}ms", rough(value / 1e3)),
        _ => figure(kind, rough(value)),
    }
}

/// `None` for a figure that was given.
pub fn bounds(prediction: &Prediction, figure: Figure) -> Option<String> {
    let [low, high] = prediction.bounds(figure);
    (low < high).then(|| format!("{} to {}", predicted(figure, low), predicted(figure, high)))
}

pub fn traffic(model: &Model) -> String {
    let traffic = match model.seen.traffic {
        Traffic::Clients(1) => "One client writes back to back".into(),
        Traffic::Clients(clients) => format!("{clients} clients write back to back"),
        Traffic::Rate(_) => "Transactions arrive at their own rate".to_owned(),
    };
    format!("{traffic}, and a log's sync takes {}.", micros(model.seen.log_sync_us))
}

/// What has to be known beside an answer.
pub fn remarks(model: &Model, prediction: &Prediction) -> Vec<String> {
    let (question, mut remarks) = (&prediction.question, Vec::new());
    if prediction.outcome.falls_behind {
        let most = predicted(Figure::Rate, prediction.outcome.per_second);
        remarks.push(format!("With {}, it falls behind at about {most} txn/s.", question.words()));
    }
    let settings = model.settings_for(question);
    let is_new = |risk: &Risk| !model.settings.durability_risks().contains(risk);
    let risks = settings.durability_risks().into_iter().filter(is_new);
    remarks.extend(risks.filter_map(|risk| crash_loss(risk, prediction)));
    let has_new_syncs = settings.each_group_syncs_the_binlog()
        && model.settings.sync_binlog == Some(0)
        || settings.redo_is_durable() > model.settings.redo_is_durable();
    if has_new_syncs {
        remarks.push(format!(
            "With {}, commits wait for a sync that was not seen, whose time is estimated.",
            each(&question.assignments).join(", ")
        ));
    }
    remarks
}

pub fn crash_loss(risk: Risk, prediction: &Prediction) -> Option<String> {
    let Risk::Setting(setting @ Assignment { name, value }) = risk else { return None };
    let commits = |number: f64| count(rough(number) as u64);
    let (second, group) = (commits(prediction.outcome.per_second), prediction.outcome.group_size);
    let apart = "Replicas and point-in-time recovery may then differ from this server.";
    let loss = match (name, value) {
        ("sync_binlog", 0) => format!(
            "a power cut or a kernel crash can lose what the kernel has not written of the binlog, \
             commonly up to 30s of commits. {apart}"
        ),
        ("sync_binlog", groups) => format!(
            "a power cut or a kernel crash can lose about {} commits from the binlog. {apart}",
            commits(group * (groups - 1) as f64)
        ),
        (_, 0) => format!("any crash of the server can lose about a second of commits ({second})."),
        _ => {
            format!("a power cut or a kernel crash can lose about a second of commits ({second}).")
        }
    };
    Some(format!("With {}, {loss}", setting.words()))
}

pub fn caveat(model: &Model) -> String {
    let cores = if model.seen.cores.is_some() { "" } else { " The cores were not seen." };
    format!("The model leaves out locks, page flushing and a volume's own limits.{cores}")
}

/// What the remedy for a slow log disk would bring, as a sentence to follow it.
pub fn of_a_faster_disk(interval: &Interval, context: &Context) -> Option<String> {
    const FASTER: f64 = 4.0;

    let model = Model::of(interval, context, Effort::QUICK).ok()?;
    let sync_us = model.seen.log_sync_us / FASTER;
    let (now, then) = (model.present, model.outcome(&Question::of_a_disk(sync_us)));
    let (gain, of) = match model.seen.traffic {
        Traffic::Clients(_) => (then.per_second / now.per_second, "the txn/s"),
        Traffic::Rate(_) => (now.commit_us / then.commit_us, "faster commits"),
    };
    let gain = if gain < 1.1 { return None } else { factor(rough(gain)) };
    let gain = gain.trim_end_matches('0').trim_end_matches('.');
    Some(format!(" Syncs of {} would give ≈{gain}× {of}.", predicted(Figure::Commit, sync_us)))
}
