//! `fsynctop predict`: what another disk, load or setting would give. It changes nothing.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context as _, Result, bail, ensure};

use crate::{
    analysis::{
        VerdictSmoother,
        predict::{Effort, Model, Question, Refusal, SteadyStretch, Traffic},
    },
    app::{Format, Run, console},
    commands::shared::ConnectionSettings,
    model::{Assignment, Flavor, GroupCommit, Report, Settings},
    output::prediction::{self, Answers, Forecast},
    pipeline::{Monitor, Schedule},
    recording::{Archive, Excerpt},
    wording::Clock,
    wording::{Words, server::product, units::rough},
};

/// Each brings a snapshot of the sessions.
const INTERVAL: Duration = Duration::from_millis(250);
const CLIENTS_IN_THE_PLOT: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

pub struct PredictSettings {
    pub source: Source,
    pub question: Question,
}

pub enum Source {
    Recording(PathBuf, Excerpt),
    Server(Box<ConnectionSettings>, Duration),
}

#[derive(Default)]
struct Watched {
    steady: SteadyStretch,
    /// A volume's limit shows only against the time before, which the verdict remembers.
    judge: VerdictSmoother,
    at_a_limit: Vec<u64>,
}

impl Watched {
    fn push(&mut self, report: Report) {
        if self.judge.push(&report).state.finding().is_some_and(|it| it.limit.is_some()) {
            self.at_a_limit.push(report.interval.end_unix_ms);
        }
        self.steady.push(report);
    }
}

pub async fn run(PredictSettings { source, question }: PredictSettings, run: Run) -> Result<()> {
    let watched = match source {
        Source::Recording(path, excerpt) => read(&path, excerpt)
            .with_context(|| format!("cannot predict from {}", path.display()))?,
        Source::Server(connection, duration) => watch(&connection, duration, &run).await?,
    };
    let Report { interval, context } = watched.steady.best().unwrap_or_default();
    let is_inside =
        |&unix_ms: &u64| (interval.start_unix_ms()..=interval.end_unix_ms).contains(&unix_ms);
    let model = match interval.seconds {
        0.0 => Err(Refusal::TooFewCommits),
        _ if watched.at_a_limit.iter().any(is_inside) => Err(Refusal::DiskAtALimit),
        _ => Model::of(&interval, &context, Effort::THOROUGH),
    };
    if let Ok(model) = &model {
        question.assignments.iter().try_for_each(|&assignment| check(assignment, model))?;
    }
    match model.and_then(|model| Ok((answer(&model, question)?, model))) {
        Ok((answers, model)) => {
            let forecast =
                Forecast { interval: &interval, headroom: model.headroom(), model, answers };
            run.report(
                &prediction::line(&forecast),
                &prediction::report(&forecast, &Clock::local()),
            )
        }
        Err(refusal) => {
            if run.format == Format::Json {
                console::print_json(&prediction::refusal_line(refusal))?;
            }
            bail!("no prediction, since {}: {}", refusal.words(), remedy(refusal))
        }
    }
}

fn remedy(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::SettingsUnknown | Refusal::TransactionsUnknown | Refusal::SyncsUntimed => {
            "watch with sudo on the server's host, and see `fsynctop doctor`"
        }
        Refusal::TooFewCommits | Refusal::Unsteady => "watch for longer, or at a busier time",
        Refusal::Replica => "`fsynctop tune --goal replica` on its source measures it",
        Refusal::Cluster | Refusal::Misfit { .. } => {
            "`fsynctop tune` and `fsynctop sweep` measure instead"
        }
        Refusal::BeyondALimit => "raise that limit first",
        Refusal::Held { .. }
        | Refusal::Statements { .. }
        | Refusal::Stalled
        | Refusal::DiskAtALimit => {
            "see the verdict of `fsynctop` or `fsynctop replay`, or choose another time"
        }
    }
}

fn read(path: &Path, excerpt: Excerpt) -> Result<Watched> {
    let mut watched = Watched::default();
    let mut playhead =
        Archive::open(path)?.play_after(excerpt, |earlier| _ = watched.judge.push(&earlier))?;
    for warning in &playhead.warnings {
        console::say(warning);
    }
    while let Some(report) = playhead.next()? {
        watched.push(report);
    }
    Ok(watched)
}

async fn watch(connection: &ConnectionSettings, duration: Duration, run: &Run) -> Result<Watched> {
    let (subject, _) = connection.resolve()?;
    run.shutdown.catch_signals().await?;
    let schedule = Schedule::new(INTERVAL, None);
    let mut monitor =
        Monitor::start(subject, schedule, Default::default(), Default::default()).await?;
    monitor.context.notices.iter().for_each(console::say_notice);
    let mut watched = Watched::default();
    let collect = async {
        while let Some(report) = monitor.next().await {
            watched.push(report);
        }
    };
    tokio::select! {
        () = collect => {}
        () = run.shutdown.requested_or_after(Some(duration)) => {}
    }
    monitor.close().await;
    Ok(watched)
}

fn check(
    Assignment { name, value }: Assignment,
    Model { settings, server, .. }: &Model,
) -> Result<()> {
    const LONGEST_MYSQL_DELAY_US: u64 = 1_000_000;

    let names = Vec::from_iter(settings.variables(server.flavor).iter().map(|known| known.name));
    let is_unrecorded = name == Settings::WRITER_THREADS
        && server.flavor != Flavor::MariaDB
        && server.release() >= (8, 0, 22);
    ensure!(
        names.contains(&name) || is_unrecorded,
        "{} has no {name}: ask about {}",
        product(server),
        names.join(", ")
    );
    ensure!(
        settings.has_binlog_files() || !name.contains("binlog"),
        "{name} does nothing here, since the server has no binlog files"
    );
    ensure!(
        name != GroupCommit::variables(Flavor::MySQL)[0] || value <= LONGEST_MYSQL_DELAY_US,
        "{name} goes up to {LONGEST_MYSQL_DELAY_US}"
    );
    ensure!(
        name != "innodb_flush_log_at_trx_commit" || value <= 2,
        "the model knows {name} as 0, 1 or 2"
    );
    Ok(())
}

fn answer(model: &Model, question: Question) -> Result<Answers, Refusal> {
    if question != Question::default() {
        return model.predict(vec![question]).remove(0).map(Answers::Asked);
    }
    let clients =
        CLIENTS_IN_THE_PLOT.map(|clients| Question::of_traffic(Traffic::Clients(clients)));
    let [table, curve] = [usual_questions(model), clients.into()]
        .map(|questions| model.predict(questions).into_iter().flatten().collect());
    Ok(Answers::Usual { table, curve })
}

fn usual_questions(Model { seen, settings, .. }: &Model) -> Vec<Question> {
    let mut questions = Vec::from([2.0, 4.0].map(|more| {
        Question::of_traffic(match seen.traffic.times(more) {
            Traffic::Rate(per_second) => Traffic::Rate(rough(per_second)),
            clients => clients,
        })
    }));
    questions.extend([0.25, 0.5, 2.0].map(|it| Question::of_a_disk(rough(seen.log_sync_us * it))));
    let has_effect = |it: &Assignment| it.name != "sync_binlog" || settings.has_binlog_files();
    for Assignment { name, value } in settings.switches().filter(has_effect) {
        let off = if name == "innodb_flush_log_at_trx_commit" { 2 } else { 0 };
        let value = if value == 1 { off } else { 1 };
        questions.push(Question::of_settings([Assignment { name, value }]));
    }
    questions
}
