//! The model against what real servers did.

use proptest::prelude::*;

use super::*;
use crate::{
    analysis::Wait,
    model::{GroupCommit, Mark, Report},
    testing::{percent_of, recorded, seeded},
};

fn steady_part_of(file: &str) -> Report {
    let mut stretch = SteadyStretch::default();
    recorded(file).into_iter().for_each(|report| stretch.push(report));
    stretch.best().unwrap()
}

/// Of a recording that `cargo xtask bench predict` made of 16 sysbench clients.
pub fn model_of(name: &str) -> Model {
    let Report { interval, context } = steady_part_of(&format!("predict/{name}.fsr"));
    Model::of(&interval, &context, Effort::PLANNING).unwrap()
}

#[test]
fn it_predicts_the_rates_that_the_servers_counted() {
    let table = include_str!("../../../../tests/fixtures/predict/measured.tsv");
    let mut answers = Vec::new();
    for name in ["mysql-demo", "mariadb-demo", "mysql-volume"] {
        let model = model_of(name);
        assert_eq!(model.seen.traffic, Traffic::Clients(16));
        let point = |row: &str| {
            let cells = Vec::from_iter(row.split_whitespace().map(|it| it.parse::<u64>().unwrap()));
            let [clients, sync_binlog, delay_us, count, sync_us, measured] = cells[..] else {
                panic!("{row}")
            };
            let delay = GroupCommit { delay_us, count }.assignments(model.server.flavor);
            let question = Question {
                traffic: Some(Traffic::Clients(clients as u32)),
                log_sync_us: Some(sync_us as f64),
                assignments: [
                    &delay[..],
                    &[Assignment { name: "sync_binlog", value: sync_binlog }],
                ]
                .concat(),
            };
            (question, measured as f64)
        };
        let (questions, measured): (_, Vec<_>) =
            table.lines().filter_map(|row| row.strip_prefix(name)).map(point).unzip();
        answers.extend(model.predict(questions).into_iter().map(Result::unwrap).zip(measured));
    }
    let is_close =
        |(it, measured): &(Prediction, f64)| (it.outcome.per_second / measured - 1.0).abs() <= 0.15;
    let is_inside = |(it, measured): &(Prediction, f64)| {
        let [low, high] = it.bounds(Figure::Rate);
        (low..=high).contains(measured)
    };
    assert_eq!(answers.len(), 216);
    assert!(percent_of("within 15%", &answers, is_close) >= 80.0);
    assert!(percent_of("inside the bounds", &answers, is_inside) >= 90.0);
}

/// Twelve clients go round in three groups, and the model may merge them into two.
#[test]
fn a_mariadb_that_is_a_little_slower_than_the_model_keeps_its_groups() {
    let recorded = model_of("mariadb-demo").seen;
    let disk =
        path::Disk { sync_us: [5_300.0; 2], spread: 0.005, usual_redo_group: 4.0, ..recorded.disk };
    for per_second in [720.0, 700.0, 660.0] {
        let seen = Observation {
            traffic: Traffic::Clients(12),
            per_second,
            syncs_per_second: [per_second / 4.0; 2],
            cores: None,
            disk,
            ..recorded
        };
        for effort in [Effort::QUICK, Effort::THOROUGH] {
            let (_, got) = fit(&seen, 0.0, effort);
            assert!((3.6..4.4).contains(&got.group_size), "at {per_second} txn/s: {got:?}");
        }
    }
}

#[test]
fn it_refuses_what_commits_do_not_explain() {
    let refusal = |situation: &str| {
        let reports = recorded(&format!("situations/{situation}.fsr"));
        let last = &reports[reports.len() - 5..];
        let interval = Interval::merged(last.iter().map(|report| &report.interval));
        Model::of(&interval, &last[0].context, Effort::QUICK).err()
    };
    for flavor in ["mysql", "mariadb"] {
        let of = |situation| refusal(&format!("{situation}-{flavor}"));
        assert!(matches!(of("hot_row"), Some(Refusal::Held { wait: Wait::RowLocks, .. })));
        assert_eq!(of("replica_on_a_slow_disk"), Some(Refusal::Replica));
        for trouble in ["cgroup_iops_limit", "update_without_an_index", "disk_stops_every_3s"] {
            assert!(of(trouble).is_some(), "{trouble} {flavor}");
        }
        for healthy in ["cloud", "two_ms_syncs", "no_binlog", "quiet"] {
            assert_eq!(of(healthy), None, "{healthy} {flavor}");
        }
    }
    assert_eq!(refusal("cloud-mariadb--no-ebpf"), Some(Refusal::SyncsUntimed));
}

#[test]
fn traffic_with_a_rate_of_its_own_is_not_taken_for_busy_clients() {
    for file in ["cloud_busy-mysql", "two_ms_syncs-mariadb", "bursts-mysql"] {
        let Report { interval, context } = steady_part_of(&format!("situations/{file}.fsr"));
        assert_eq!(Observation::of(&interval, &context).unwrap().traffic.clients(), None, "{file}");
    }
}

#[test]
fn it_is_fitted_to_the_busiest_stretch_without_a_change() {
    let Report { interval, context } = steady_part_of("predict/mysql-demo.fsr");
    let mut stretch = SteadyStretch::default();
    let mut push = |count, marks: &[Mark]| {
        let mut second = Interval { seconds: 1.0, marks: marks.into(), ..interval.clone() };
        second.transactions.iter_mut().for_each(|it| (it.count, it.seconds) = (count, 1.0));
        stretch.push(Report { interval: second, context: context.clone() });
    };
    [100, 110, 900, 1_000, 950].into_iter().for_each(|count| push(count, &[]));
    push(1_000, &[Mark::LoadOff]);
    [1_000, 1_000, 0, 0].into_iter().for_each(|count| push(count, &[]));
    assert_eq!(stretch.best().unwrap().interval.commit_count(), Some(2_850));
}

#[test]
fn a_rate_that_is_too_high_gives_the_most_that_goes_through() {
    let model = model_of("mysql-demo");
    let ask =
        |traffic| model.predict(vec![Question::of_traffic(traffic)]).remove(0).unwrap().outcome;
    let [asked, crowd] = [Traffic::Rate(1e6), Traffic::Clients(512)].map(ask);
    assert!(asked.falls_behind && asked.per_second == crowd.per_second);
    assert!(!ask(Traffic::Rate(2_000.0)).falls_behind);
}

#[test]
fn any_question_gets_finite_figures_inside_their_bounds() {
    let models = ["mariadb-demo", "mysql-volume"]
        .map(|name| Model { effort: Effort::QUICK, ..model_of(name) });
    let traffic = prop_oneof![
        (1..=MOST_SESSIONS).prop_map(Traffic::Clients),
        (-2.0..7.0_f64).prop_map(|power| Traffic::Rate(10_f64.powf(power))),
    ];
    let config = proptest::test_runner::Config { cases: 12, ..seeded() };
    proptest!(config, |(which in 0..2_usize, traffic in traffic, sync in 0.0..6.0_f64, values in any::<[u8; 7]>())| {
        let value = |(name, value): (&'static str, u8)| Assignment { name, value: u64::from(value % 3).pow(u32::from(value % 16)) };
        let assignments = Settings::CHANGEABLE.into_iter().zip(values).map(value).collect();
        let question = Question { traffic: Some(traffic), log_sync_us: Some(10_f64.powf(sync)), assignments };
        let prediction = models[which].predict(vec![question]).remove(0).unwrap();
        for &figure in Figure::VARIANTS {
            let [low, high] = prediction.bounds(figure);
            prop_assert!(high.is_finite() && (low..=high).contains(&prediction.outcome.get(figure)), "{prediction:?}");
        }
    });
}
