//! Keeps the probe on the server, through its restarts.

use crate::{
    host::{OrLog, Process},
    model::{Mark, Notice},
    mysql::{LocalServer, Sample},
    trace::Tracer,
};

pub struct Restarts {
    /// The traced process, or the last one, by which its successor is recognised.
    server: Option<LocalServer>,
    pub marks: Vec<Mark>,
}

impl Restarts {
    pub fn new(tracer: Option<&Tracer>) -> Self {
        Self {
            server: tracer.and_then(Tracer::process).cloned().map(LocalServer::new),
            marks: Vec::new(),
        }
    }

    /// Returns false when the traced process has ended, and is not a server that could come back.
    pub fn check(&mut self, tracer: &mut Tracer, has_answered: bool) -> bool {
        let Some(server) = &mut self.server else { return true };
        let may_come_back = server.process.is_named_like_a_server() || has_answered;
        match server.current() {
            Some(process) if tracer.process() == Some(&process) => {}
            Some(process) => self.follow(tracer, process),
            None if may_come_back => tracer.release(),
            None => return false,
        }
        true
    }

    /// One server's counters must never be divided by another's syncs. If the traced process has
    /// ended, the one that answers is its successor.
    pub fn if_from_traced_process(
        &mut self,
        tracer: &mut Tracer,
        sample: Sample,
    ) -> Result<Sample, Notice> {
        match (tracer.process().filter(|traced| traced.is_alive()), &sample.process) {
            (None, Some(successor)) => self.follow(tracer, successor.clone()),
            (Some(traced), answering) if answering.as_ref() != Some(traced) => {
                let address = sample.server.address();
                return Err(Notice::OtherServer { address, traced_pid: traced.pid });
            }
            _ => {}
        }
        Ok(sample)
    }

    fn follow(&mut self, tracer: &mut Tracer, process: Process) {
        if tracer.follow(process.clone()).or_log("trace the restarted server").is_some() {
            self.marks.push(Mark::Restart { pid: process.pid });
            self.server = Some(LocalServer::new(process));
        }
    }
}
