//! The layers under the syncs, and the manners of `fsynctop disk`.

use std::{fs, process::Command};

use rig::*;

#[test]
#[ignore = "needs --full"]
fn the_layers_of_a_journalled_loop_device() {
    let directory = scratch();
    let (image, mounted) = (directory.at("image"), directory.make_directory("mounted"));
    output_of(Command::new("mkfs.ext4").args([
        "-q",
        "-E",
        "lazy_itable_init=0,lazy_journal_init=0",
        &image,
        "64M",
    ]));
    // The commit timer is set out of the way, so that only syncs commit the journal.
    let container = Container::new(&format!("mount -o loop,commit=600 {image} {mounted}"));
    let mut syncer = Syncer::start(Some(&container));
    syncer.sync(&directory.at("mounted/file"), 1);
    for (write, journal_commits, flushes) in [("write", 500, 1_000), ("pwrite", 0, 500)] {
        let watch = syncer.fsynctop("").watch();
        for _ in 0..500 {
            syncer.call(write, 1);
            syncer.call("fdatasync", 1);
        }
        let layers = &watch.summary()["layers"];
        assert_eq!((&layers["syncs"], &layers["transactions"]), (&json!(500), &Value::Null));
        assert_within(
            1.0,
            number(&layers["journal_commits"]),
            journal_commits.into(),
            "journal commits",
        );
        assert_within(1.0, number(&layers["device_flushes"]), flushes.into(), "flushes");
    }
}

#[test]
fn layers_that_the_system_hides_are_unknown() {
    let directory = scratch();
    let _disk = FuseDisk::slow(&directory.root(), |_| 0);
    let mut syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").watch();
    syncer.sync(&directory.at("file"), 5);
    let summary = watch.summary();
    assert_contains(&summary["notices"].to_string(), "no block device is found");
    let layers = &summary["layers"];
    assert_eq!(
        [&layers["syncs"], &layers["journal_commits"], &layers["device_flushes"]],
        [&json!(5), &Value::Null, &Value::Null]
    );
}

#[test]
#[ignore = "needs --full"]
fn the_device_under_btrfs_and_overlayfs_is_found() {
    let directory = scratch();
    let [image, mounted] = [directory.at("image"), directory.make_directory("mounted")];
    let [lower, upper, work] =
        ["lower", "upper", "work"].map(|name| directory.make_directory(name));
    fs::File::create(&image).unwrap().set_len(128 << 20).unwrap();
    output_of(Command::new("mkfs.btrfs").args(["-q", &image]));
    for what in [
        format!("-o loop {image}"),
        format!("-t overlay overlay -o lowerdir={lower},upperdir={upper},workdir={work}"),
    ] {
        let container = Container::new(&format!("mount {what} {mounted}"));
        let mut syncer = Syncer::start(Some(&container));
        let watch = syncer.fsynctop("").watch();
        syncer.sync(&directory.at("mounted/file"), 1);
        syncer.call("write", 1);
        syncer.call("fsync", 1);
        let summary = watch.summary();
        assert!(summary["host"]["device_write_bytes_per_second"].as_f64() > Some(0.0), "{summary}");
    }
}

#[test]
fn disk_asks_needs_no_root_and_removes_only_its_own_files() {
    let directory = scratch();
    let disk =
        |words: &str| fsynctop(&format!("disk {} {words}", directory.root())).as_nobody("-all");
    disk("").run().failed(1, &["--yes"]);
    let running = disk("--yes --duration 1m").spawn();
    wait_until("scratch files", || !directory.is_empty());
    running.end_with(Signal::TERM).failed(1, &["interrupted"]);
    assert!(directory.is_empty());

    let precious = directory.write("0", "precious");
    let output = disk("--yes --direct --duration 20ms").run().succeeded();
    assert_contains(&output.stdout, "overwrite: 1 /");
    assert_eq!(
        (fs::read_dir(directory.root()).unwrap().count(), fs::read(precious).unwrap()),
        (1, "precious".into())
    );

    let container = Container::new(&format!("mount -t tmpfs tmpfs {}", directory.root()));
    assert_contains(
        &disk("--yes --duration 10ms").inside(&container).run().succeeded().stderr,
        "tmpfs",
    );
}

/// Its writes then fail at once, so that nobody waits.
#[test]
#[ignore = "needs --full"]
fn a_server_on_a_full_file_system_is_not_called_idle() {
    let builder = Server::builder(&mariadb());
    let volume = Volume::over(&builder.datadir);
    let server = builder.start();
    let mut watch = server.fsynctop("").watch();
    watch.until("rest", |line| line["verdict"]["cause"] == "idle");

    let filler = format!("{}/filler", volume.directory());
    let free = rustix::fs::statvfs(volume.directory()).map(|it| it.f_bavail * it.f_frsize).unwrap();
    output_of(Command::new("fallocate").args(["-l", &(free - (2 << 20)).to_string(), &filler]));
    watch.until("the warning", |line| line["verdict"].to_string().contains("full file system"));
    fs::remove_file(filler).unwrap();
    watch.until("rest", |line| line["verdict"]["cause"] == "idle");
}
