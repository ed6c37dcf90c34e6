//! `fsynctop doctor`: what works here, what does not, and the remedy.

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use crate::{
    model::TransactionSource,
    mysql::{Connector, Sample, Session, Wants, grants, sql::PATIENCE},
    output::table::Table,
    pipeline::{Subject, process_to_trace, why_not_found},
    runtime::{Format, Run, console},
    trace,
    trace::Tracer,
    workflow::ConnectionSettings,
};

const CHECKS: Table = Table(&[("status", -4), ("check", -13), ("detail", -1)]);

enum Finding {
    Ok(String),
    /// Works, but some figure is approximate or missing.
    Warn(String),
    Fail(anyhow::Error),
}

impl From<Result<String>> for Finding {
    fn from(outcome: Result<String>) -> Self {
        outcome.map_or_else(Self::Fail, Self::Ok)
    }
}

type Findings = Vec<(&'static str, Finding)>;

pub async fn run(settings: ConnectionSettings, run: Run) -> Result<()> {
    let mut findings = if settings.no_ebpf { Vec::new() } else { check_machine() };
    match settings.resolve() {
        Ok((subject, connector)) => {
            if tokio::time::timeout(PATIENCE, check_server(subject, &connector, &mut findings))
                .await
                .is_err()
            {
                let silence =
                    anyhow!("it is not answering: run fsynctop to see whether a sync is stuck");
                findings.push(("server", Finding::Fail(silence)));
            }
        }
        Err(error) => findings.push(("server", Finding::Fail(error))),
    }
    let failures = findings.iter().filter(|(_, it)| matches!(it, Finding::Fail(_))).count();
    for (name, finding) in findings {
        let (status, detail) = match finding {
            Finding::Ok(detail) => ("ok", detail),
            Finding::Warn(detail) => ("warn", detail),
            Finding::Fail(error) => ("fail", format!("{error:#}")),
        };
        match run.format {
            Format::Json => console::print_json(
                &json!({ "type": "check", "name": name, "status": status, "detail": detail }),
            )?,
            _ => console::print(&CHECKS.row([status.into(), name.into(), detail]))?,
        }
    }
    ensure!(failures == 0, "{} failed", crate::model::text::counted(failures as u64, "check"));
    Ok(())
}

fn check_machine() -> Findings {
    let requirements = trace::requirements();
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let kernel = match requirements.iter().all(|(_, outcome)| outcome.is_ok()) {
        true => Tracer::attach().map(|_| format!("Linux {release} runs the probe")).into(),
        false => Finding::Warn(format!(
            "the probe was not tried on Linux {release}: mend the above first"
        )),
    };
    let findings = requirements.into_iter().map(|(name, outcome)| (name, outcome.into()));
    findings.chain([("kernel", kernel)]).collect()
}

async fn check_server(subject: Subject, connector: &Connector, findings: &mut Findings) {
    let opened = Session::open(connector.clone(), subject.process.as_ref()).await;
    let peer = opened.as_ref().map(Session::peer).map_err(Clone::clone);
    let process = process_to_trace(connector, &peer, subject.process);
    let mut session = match opened {
        Ok(session) => session,
        Err(error) => return findings.push(("server", Finding::Fail(error.into()))),
    };
    let server = session.peer().server;
    findings
        .push(("server", Finding::Ok(format!("{} at {}", server.product(), connector.endpoint))));
    if !subject.no_ebpf {
        let process = process.and_then(|it| it.ok_or_else(|| why_not_found(&connector.endpoint)));
        findings.push((
            "process",
            process.map(|it| format!("pid {} holds the connection", it.pid)).into(),
        ));
    }
    let grants = match grants::missing(&mut session).await {
        Ok(missing) if missing.is_empty() => {
            Finding::Ok("the account may read all that is used".into())
        }
        Ok(missing) => Finding::Fail(anyhow!("the account needs: {}", missing.join("; "))),
        Err(error) => Finding::Fail(error.into()),
    };
    findings.push(("grants", grants));
    match session.sample(Wants::unhurried(subject.no_ebpf)).await {
        Ok(sample) => {
            findings.push(("counter", judge_counter(&sample)));
            findings.extend(sample.notices.into_iter().map(|it| ("note", Finding::Warn(it))));
        }
        Err(error) => findings.push(("counter", Finding::Fail(error.into()))),
    }
    session.close().await;
}

fn judge_counter(sample: &Sample) -> Finding {
    let source = sample.reading.transactions.map(|counter| counter.source);
    match (source, sample.counter_caveat.clone()) {
        (Some(source @ TransactionSource::BinlogCacheUse), None) => {
            Finding::Ok(format!("{} is exact while nothing rolls back", source.name()))
        }
        (Some(source), None) => Finding::Ok(format!("{} is exact", source.name())),
        (Some(source), Some(caveat)) => Finding::Warn(format!("{}: {caveat}", source.name())),
        // Watching still works, and the grants have a check of their own.
        (None, caveat) => Finding::Warn(caveat.unwrap_or("the server has none".into())),
    }
}
