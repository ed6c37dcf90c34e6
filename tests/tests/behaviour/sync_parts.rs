//! What a sync sleeps for, the devices' figures and a cgroup's limit, on the modelled volume.

use rig::*;

/// Long, so that a busy machine's late wake-ups add little to it.
const SLOW_MS: f64 = 20.0;

fn syncer_on(volume: &Volume) -> Syncer {
    let mut syncer = Syncer::start(None);
    syncer.ask(json!(["open", format!("{}/log", volume.directory())]));
    syncer.call("write", 1);
    syncer.call("fsync", 1);
    syncer
}

#[test]
#[ignore = "needs --full"]
fn each_slow_step_grows_its_own_part_with_root_and_with_the_services_capabilities() {
    for file_system in ["ext4", "xfs"] {
        let directory = scratch();
        let volume = Volume::formatted(&directory.make_directory("volume"), file_system);
        let mut syncer = syncer_on(&volume);
        for (speed, pattern, part) in [
            (Speed { io_ms: SLOW_MS, ..Speed::FAST }, "overwrite", "data"),
            (Speed::flushing_in(SLOW_MS), "overwrite", "flush"),
            (Speed::flushing_in(SLOW_MS), "append", "journal"),
        ] {
            volume.set(speed);
            let tool = || syncer.fsynctop("");
            let watches = vec![tool().watch(), tool().as_the_service().watch()];
            for line in syncer.until_split(pattern, watches) {
                let share = storage_share(&line, part);
                println!("{file_system}, {pattern}: {part} is {share:.2}");
                assert!(share > 0.6, "{line}");
                assert_eq!(line["roles"]["other"]["storage_us"], line["storage_us"]);
                assert_eq!(line["devices"][0]["file_system"], file_system);
            }
        }
    }
}

#[test]
#[ignore = "needs --full"]
fn btrfs_sleeps_in_its_log_and_fuse_for_its_daemon() {
    let directory = scratch();
    let volume = Volume::formatted(&directory.make_directory("volume"), "btrfs");
    let mut syncer = syncer_on(&volume);
    volume.set(Speed::flushing_in(SLOW_MS));
    let watch = syncer.fsynctop("").watch();
    assert!(storage_share(&syncer.until_split("append", vec![watch])[0], "journal") > 0.6);

    let _disk = FuseDisk::slow(&directory.make_directory("fuse"), |_| SLOW_MS as u64);
    syncer.ask(json!(["open", directory.at("fuse/log")]));
    let watch = syncer.fsynctop("").watch();
    let line = &syncer.until_split("overwrite", vec![watch])[0];
    assert!(storage_share(line, "flush") > 0.6, "{line}");
    let device = &line["devices"][0];
    assert!(device["name"].is_null() && device["operations_per_second"].is_null(), "{device}");
}

#[test]
#[ignore = "needs --full"]
fn a_devices_figures_are_those_of_the_work_that_it_was_given() {
    let directory = scratch();
    let volume = Volume::formatted(&directory.make_directory("volume"), "ext4");
    let mut syncer = syncer_on(&volume);
    volume.set(Speed::flushing_in(SLOW_MS));
    let _limit = Cgroup::write_limit(syncer.pid(), &volume.device, 5_000);
    let watch = syncer.fsynctop("").watch();
    for _ in 0..50 {
        syncer.call("pwrite", 1);
        syncer.call("fdatasync", 1);
    }
    let summary = watch.summary();
    let (device, seconds) = (&summary["devices"][0], number(&summary["seconds"]));
    assert_eq!(device["name"], volume.device.trim_start_matches("/dev/"));
    // A journal's timed commit may add two.
    assert_within(10.0, number(&device["flushes_per_second"]) * seconds, 50.0, "flushes");
    assert!(number(&device["latency_us"]["flush"]) >= SLOW_MS * 1e3, "{device}");
    let limit = &device["limits"][0];
    assert!(limit["measure"] == "write_operations" && limit["per_second"] == 5_000.0, "{device}");
    // Each sync is a write and a request to flush.
    assert_within(10.0, number(&limit["used_ratio"]) * 5_000.0 * seconds, 100.0, "operations");
}

#[test]
#[ignore = "needs --full"]
fn disk_shows_the_parts_and_what_they_mean_for_commits() {
    let directory = scratch();
    let volume = Volume::formatted(&directory.make_directory("volume"), "ext4");
    volume.set(Speed::flushing_in(2.0));
    let summary =
        fsynctop(&format!("disk --yes --duration 400ms {}", volume.directory())).json().last();
    let [overwrite, append] = [&summary["overwrite"], &summary["append"]];
    let part = |pattern: &Value, part: &str| number(&pattern["storage_us"][part]);
    assert!(part(overwrite, "flush") > part(overwrite, "journal"), "{summary}");
    assert!(part(append, "journal") > part(append, "flush"), "{summary}");
    // One flush for the redo log, and a journal's commit takes two more.
    let commit_us = |case: &str| number(&summary["one_client"][case]["commit_us"]);
    assert!(commit_us("without_binlog") >= 2_000.0, "{summary}");
    assert!(commit_us("with_binlog") >= commit_us("without_binlog") + 4_000.0, "{summary}");
}
