//! The probe's tests again, inside virtual machines that run other kernels.

use std::{fs, path::Path, process::Command};

use rig::*;

const INIT: &str = "#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir -p /tmp /scratch; mount -t tmpfs tmpfs /scratch
export PATH=/bin FSYNCTOP_TEST_BINARY=/t/fsynctop FSYNCTOP_TEST_SCRATCH=/scratch
echo \"booted $(uname -r)\"
/t/deps/tests --test-threads=1 probe::
mount -t tracefs tracefs /sys/kernel/tracing
caps=+bpf,+perfmon,+dac_read_search,+sys_ptrace
for level in 3 2; do
    echo $level > /proc/sys/kernel/perf_event_paranoid
    /t/setpriv --reuid=65534 --inh-caps=$caps --ambient-caps=$caps \\
        /t/fsynctop --no-sql --pid 1 --duration 100ms --format text
    echo \"paranoia $level: status $?\"
done
poweroff -f
";

/// The programs, and the libraries that they link to, as an initramfs.
fn pack(directory: &Scratch) -> String {
    let tests = std::env::current_exe().unwrap();
    let copy = |from: &Path, to: &str| {
        let to = directory.at(&format!("root/{to}"));
        fs::create_dir_all(Path::new(&to).parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap();
    };
    copy(&path("FSYNCTOP_TEST_BUSYBOX"), "bin/busybox");
    for (program, place) in [
        (path("FSYNCTOP_TEST_BINARY"), "t/fsynctop"),
        (Syncer::program(), "t/syncer"),
        (tests.clone(), "t/deps/tests"),
        // Busybox's own cannot change the user.
        ("/usr/bin/setpriv".into(), "t/setpriv"),
    ] {
        copy(&program, place);
        let libraries = output_of(Command::new("ldd").arg(program));
        for library in libraries.split_whitespace().filter(|word| word.starts_with('/')) {
            copy(library.as_ref(), library);
        }
    }
    for mount_point in ["root/proc", "root/sys", "root/dev"] {
        directory.make_directory(mount_point);
    }
    chmod(directory.write("root/init", INIT), 0o755);
    let archive = "find . | cpio --quiet --create --format=newc > ../initramfs";
    output_of(Command::new("sh").args(["-c", archive]).current_dir(directory.at("root")));
    directory.at("initramfs")
}

#[test]
#[ignore = "needs --full"]
fn the_committed_object_traces_on_linux_6_1_and_6_12() {
    let directory = scratch();
    let initramfs = pack(&directory);
    let tests = include_str!("probe.rs").matches("#[test]").count();
    let kernels = paths("FSYNCTOP_TEST_KERNELS");
    assert_eq!(kernels.len(), 2);
    for (kernel, version) in kernels.iter().zip(["6.1.", "6.12."]) {
        let mut qemu = Command::new("timeout");
        qemu.args(
            "600 qemu-system-x86_64 -accel tcg -cpu max -m 1G -nic none -nographic -no-reboot"
                .split(' '),
        );
        qemu.args(["-initrd", &initramfs, "-append", "console=ttyS0 quiet panic=-1", "-kernel"]);
        let console = output_of(qemu.arg(kernel).env("TERM", "dumb"));
        assert_contains(&console, &format!("booted {version}"));
        assert_contains(&console, &format!(" {tests} passed; 0 failed"));
        // Only Debian's kernels know level 3, and only in a machine of its own may a test set it.
        assert_contains(&console, "kernel.perf_event_paranoid is 3, which overrides CAP_PERFMON");
        assert_contains(&console, "paranoia 3: status 1");
        assert_contains(&console, "paranoia 2: status 0");
    }
}
