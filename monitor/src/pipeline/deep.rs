//! Decides when the commit path is probed, and takes the probes off when they cost too much.

use crate::{
    host::{Process, clock, suspension},
    model::{Context, Notice, Settings},
    trace::Tracer,
};

/// The cost is measured over at least this long, so that a short burst is let through.
const WEIGHING_NS: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct DeepSettings {
    pub is_on: bool,
    /// The share of one core that the probes may cost the server.
    pub limit: f64,
}

impl Default for DeepSettings {
    fn default() -> Self {
        Self { is_on: false, limit: 0.25 }
    }
}

/// What the choice of probes depends on.
#[derive(PartialEq)]
struct ProbedServer {
    process: Process,
    has_binlog: bool,
}

pub struct Deep {
    settings: DeepSettings,
    /// The last one on which attaching succeeded or failed. Neither is repeated.
    tried: Option<ProbedServer>,
    pub problem: Option<Notice>,
    checked_at_ns: u64,
    checked_cost_ns: u64,
}

impl Deep {
    pub fn new(settings: DeepSettings) -> Self {
        Self { settings, tried: None, problem: None, checked_at_ns: 0, checked_cost_ns: 0 }
    }

    pub fn switch(&mut self, is_on: bool) {
        *self = Self::new(DeepSettings { is_on, ..self.settings });
    }

    /// Attaches or detaches as needed. Returns whether it has done or tried something new.
    pub fn steer(&mut self, tracer: Option<&mut Tracer>, context: &Context) -> bool {
        // Without a tracer, a notice already says why there is none.
        let Some(tracer) = tracer else { return false };
        if !self.settings.is_on {
            tracer.detach_from_commits();
            return false;
        }
        let Some(process) = tracer.process().cloned() else { return false };
        let has_binlog = context.settings.as_ref().is_none_or(Settings::has_binlog_files);
        let server = Some(ProbedServer { process, has_binlog });
        if server == self.tried {
            return false;
        }
        self.problem = match tracer.attach_to_commits(has_binlog) {
            Ok(false) => return false,
            Ok(true) => (!has_binlog).then_some(Notice::DeepWithoutBinlog),
            Err(error) => Some(Notice::DeepUnavailable { cause: format!("{error:#}") }),
        };
        self.tried = server;
        (self.checked_at_ns, self.checked_cost_ns) = (clock::kernel_ns(), 0);
        true
    }

    /// Call it after each drain.
    pub fn enforce_budget(&mut self, tracer: &mut Tracer) {
        let Some(cost_ns) = tracer.commit_probes_cost_ns() else { return };
        if suspension::is_wanted() {
            tracer.detach_from_commits();
            self.tried = None;
            return;
        }
        let now_ns = clock::kernel_ns();
        let elapsed_ns = now_ns - self.checked_at_ns;
        let spent_ns = (cost_ns - self.checked_cost_ns) as f64;
        let limit = self.settings.limit;
        if spent_ns > limit * elapsed_ns.max(WEIGHING_NS) as f64 {
            tracer.detach_from_commits();
            self.switch(false);
            self.problem =
                Some(Notice::DeepTooCostly { cost: spent_ns / elapsed_ns as f64, limit });
        } else if elapsed_ns >= WEIGHING_NS {
            (self.checked_at_ns, self.checked_cost_ns) = (now_ns, cost_ns);
        }
    }
}
