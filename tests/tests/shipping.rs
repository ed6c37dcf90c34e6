//! Each way of installing gives a binary that runs the demo. CI tests the .deb, the rpm and the image.

use std::{path::Path, process::Command};

use rig::*;

fn assert_runs_the_demo(binary: &Path, container: &Container) {
    // As under sudo, so that accounts are looked up too, which a static binary has to manage alone.
    let demo = program(binary).args(["demo", "--transactions", "500"]).behind_sudo();
    let summary = demo.inside(container).json().last();
    assert_eq!((&summary["transactions"], &summary["syncs_exact"]), (&json!(500), &json!(true)));
}

#[test]
fn cargo_install_from_git_and_from_the_crate() {
    let binaries = paths("FSYNCTOP_TEST_INSTALLED");
    assert_eq!(binaries.len(), 2);
    for binary in &binaries {
        assert_runs_the_demo(binary, &Container::new("true"));
    }
}

#[test]
fn the_tarballs_binary_needs_no_library() {
    let directory = scratch();
    let mut tar = Command::new("tar");
    output_of(
        tar.args(["--strip-components=1", "-xf"])
            .arg(path("FSYNCTOP_TEST_TARBALL"))
            .current_dir(directory.root()),
    );
    assert_contains(
        &output_of(Command::new("chroot").args([&directory.root(), "/bin/fsynctop", "--version"])),
        "fsynctop",
    );
    let container = Container::new("true");
    let binary = directory.at("bin/fsynctop");
    assert_runs_the_demo(binary.as_ref(), &container);

    let server = Server::builder(&any_server()).tcp().inside(&container).start();
    let watch = |words: &str| {
        program(binary.as_ref())
            .args(words.split(' '))
            .args(["--duration", "100ms"])
            .inside(&container)
    };
    watch("--no-defaults").json();
    watch(&format!("-h localhost -P {}", server.port())).json();
}

/// It writes to overlays, which leave this machine as it was.
struct Installation {
    container: Container,
    _layers: Scratch,
}

impl Installation {
    fn by(install: &str) -> Self {
        let layers = scratch();
        let overlay = |place: &str, name: &str| {
            let [upper, work] =
                ["upper", "work"].map(|part| layers.make_directory(&format!("{name}-{part}")));
            format!(
                "mount -t overlay overlay -o lowerdir={place},upperdir={upper},workdir={work} {place}"
            )
        };
        let (usr, lib) = (overlay("/usr", "usr"), overlay("/var/lib", "lib"));
        let container = Container::new(&format!("umount /var/lib; {usr}; {lib}; {install} >&2"));
        Self { container, _layers: layers }
    }

    fn shell(&self, script: &str) -> String {
        program("bash".as_ref())
            .args(["-ec", script])
            .inside(&self.container)
            .run()
            .succeeded()
            .stdout
    }

    fn assert_whole(&self, upgrade: &str, remove: &str) {
        assert_runs_the_demo("/usr/bin/fsynctop".as_ref(), &self.container);
        for (script, expected) in [
            (
                ". /usr/share/bash-completion/completions/fsynctop; complete -p fsynctop",
                "_fsynctop",
            ),
            ("cat /usr/lib/systemd/system/fsynctop.service", "ExecStart=/usr/bin/fsynctop"),
            ("ls -m /usr/share/fsynctop", "alerts.yml, dashboard.json, rules.yml"),
        ] {
            assert_contains(&self.shell(script), expected);
        }
        let under_systemd = |action: &str| {
            self.shell(&format!(
                "mkdir -p /run/systemd/system; printf '#!/bin/sh\\necho systemctl \"$@\"' >/usr/bin/systemctl; \
                 chmod +x /usr/bin/systemctl; {action}"
            ))
        };
        let upgraded = under_systemd(upgrade);
        assert!(
            upgraded.contains("try-restart fsynctop") && !upgraded.contains("disable"),
            "{upgraded}"
        );
        assert_contains(&under_systemd(remove), "systemctl disable --now fsynctop");
        self.shell("test ! -e /usr/bin/fsynctop");
    }
}

#[test]
fn the_deb_installs_with_its_manual_completions_and_unit() {
    let dpkg = "dpkg --log=/dev/null --no-triggers";
    let install = format!("{dpkg} --install $FSYNCTOP_TEST_DEB");
    let installed = Installation::by(&install);
    // dpkg may be set to leave manuals out.
    let manual = installed.shell(
        "dpkg-deb --fsys-tarfile $FSYNCTOP_TEST_DEB | tar -xO ./usr/share/man/man1/fsynctop.1.gz | zcat",
    );
    assert_contains(&manual, r"\-\-metrics\-listen");
    installed.assert_whole(&install, &format!("{dpkg} --remove fsynctop"));
}

#[test]
fn the_rpm_installs_with_its_manual_completions_and_unit() {
    // This machine's /bin/sh is in no rpm.
    let rpm = "rpm --dbpath /var/lib/fsynctop-rpm --nodeps";
    let installed = Installation::by(&format!("{rpm} --force-debian --install $FSYNCTOP_TEST_RPM"));
    assert_contains(
        &installed.shell("zcat /usr/share/man/man1/fsynctop.1.gz"),
        r"\-\-metrics\-listen",
    );
    let needs = installed.shell("rpm --dbpath /var/lib/fsynctop-rpm -q --requires fsynctop");
    assert!(needs.lines().all(|need| need == "/bin/sh" || need.starts_with("rpmlib(")), "{needs}");
    installed.assert_whole(
        &format!("{rpm} --force-debian --upgrade --replacepkgs $FSYNCTOP_TEST_RPM"),
        &format!("{rpm} --force-debian --erase fsynctop"),
    );
}

/// As `docker run --pid container:…` and `kubectl debug --target` have it: the server's processes,
/// and files and a network of its own.
#[test]
fn the_images_contents_trace_a_server_beside_them() {
    let directory = scratch();
    let unpack = r#"mkdir layout; tar -xf "$FSYNCTOP_TEST_IMAGE" -C layout
        umoci unpack --image "layout:$(umoci ls --layout layout)" bundle"#;
    output_of(Command::new("sh").args(["-ec", unpack]).current_dir(directory.root()));
    let config = std::fs::read(directory.at("bundle/config.json")).unwrap();
    let process = &serde_json::from_slice::<Value>(&config).unwrap()["process"];

    let container = Container::new("true");
    let server = Server::builder(&any_server()).as_nobody().inside(&container).start();
    let pid = std::fs::read_to_string(server.setup.directory.at("pid")).unwrap();
    let enter = r#"mount --bind "$0" "$0"; cd "$0"; mkdir -p proc sys dev
        mount -t proc proc proc; mount -t sysfs sysfs sys; mount --rbind /dev dev
        exec env TZ=Asia/Kolkata chroot . "$@""#;
    let image = || {
        let rootfs = directory.at("bundle/rootfs");
        let entrypoint = process["args"][0].as_str().unwrap();
        let words =
            ["--mount", "--net", "sh", "-ec", enter, &rootfs, entrypoint, "--pid", pid.trim()];
        program("unshare".as_ref()).args(words).inside(&container)
    };
    let watch = image().args(["--deep"]).watch();
    server.insert(100);
    let summary = watch.summary();
    let figures = ["/transactions", "/roles/binlog/syncs", "/commit_path/timed"];
    assert_eq!(
        figures.map(|it| summary.pointer(it).and_then(Value::as_u64)),
        [Some(100); 3],
        "{summary}"
    );
    // It has no /usr/share/zoneinfo.
    assert_contains(
        &image().args(["--duration", "100ms"]).run().succeeded().stdout,
        "IST (+05:30)",
    );
}
