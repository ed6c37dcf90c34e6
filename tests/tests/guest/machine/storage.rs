//! What a sync sleeps for with this kernel's function names, and the limits of cgroups version 2.

use std::{fs, process::Command};

use rig::*;

const ROOT: u32 = 1;
/// It takes 50 writes a second.
const SLOW: u32 = 2;

/// Newer kernels name drives in the order in which they answer.
fn device_of(namespace: u32) -> String {
    let is_it = |name: &&str| {
        fs::read_to_string(format!("/sys/block/{name}/nsid")).unwrap().trim().parse()
            == Ok(namespace)
    };
    format!("/dev/{}", ["nvme0n1", "nvme0n2"].into_iter().find(is_it).unwrap())
}

/// systemd turns a controller on only for those that ask for it.
fn write_limit(pid: u32, namespace: u32, per_second: u32) -> Cgroup {
    assert!(!super::hooks().is_empty(), "only in a virtual machine");
    fs::write("/sys/fs/cgroup/cgroup.subtree_control", "+io").unwrap();
    Cgroup::write_limit(pid, &device_of(namespace), per_second)
}

#[test]
fn the_split_works_with_root_and_with_the_services_capabilities_or_says_why_not() {
    let _lowered = super::lower_paranoia_without_fentry();
    fs::create_dir("/slow").unwrap();
    rustix::mount::mount(
        device_of(SLOW),
        "/slow",
        "ext4",
        rustix::mount::MountFlags::empty(),
        None,
    )
    .unwrap();
    let mut syncer = Syncer::start(None);
    syncer.ask(json!(["open", "/slow/log"]));
    syncer.call("write", 1);
    syncer.call("fsync", 1);
    // Its get_wchan needs frame pointers, which x86-64 kernels have done without since 4.14.
    let lacks_wchan = output_of(Command::new("uname").arg("-r")).starts_with("5.10.");
    let as_the_service = |syncer: &Syncer| syncer.fsynctop("").as_the_service().watch();
    if lacks_wchan {
        let watch = as_the_service(&syncer);
        syncer.call("fsync", 5);
        let summary = watch.summary();
        assert!(summary["storage_us"].is_null(), "{summary}");
        assert_contains(&summary["notices"].to_string(), "needs CAP_SYS_ADMIN");
    }
    for (pattern, limit, parts) in
        [("append", None, &["journal"][..]), ("overwrite", Some(20), &["data", "flush"])]
    {
        let _limit = limit.map(|limit| write_limit(syncer.pid(), SLOW, limit));
        let mut watches = vec![syncer.fsynctop("").watch()];
        watches.extend((!lacks_wchan).then(|| as_the_service(&syncer)));
        for line in syncer.until_split(pattern, watches) {
            println!("{pattern}: {}", line["storage_us"]);
            assert!(
                parts.iter().map(|part| storage_share(&line, part)).sum::<f64>() > 0.4,
                "{line}"
            );
            assert!(storage_share(&line, "other") < 0.1, "{line}");
            let found = &line["devices"][0]["limits"][0]["per_second"];
            assert_eq!(found.as_f64(), limit.map(f64::from), "{line}");
        }
    }
}

#[test]
fn a_server_under_a_limit_is_called_throttled() {
    // Linux 5.10 refuses to move a process whose threads share an I/O context, as with io_uring.
    let server = Server::builder(&mariadb()).option("--innodb-use-native-aio=0").start();
    let mut watch = server.fsynctop("--interval 1s").watch();
    let _limit = write_limit(server.pid(), ROOT, 20);
    let statements = "INSERT INTO t (n) VALUES (?)";
    let _clients = Traffic { connections: 4, arrivals: Arrivals::BackToBack, statements, rows: 9 }
        .start(&server);
    let line = watch.until("the verdict", |line| line["verdict"]["cause"] == "throttled");
    println!("{}\n{}", line["verdict"], line["devices"]);
    assert_contains(&line["verdict"]["text"].to_string(), "20 write IOPS");
}
