//! Runs `tests/tests/guest` in virtual machines with Debian's kernels, under systemd.

mod disk;
mod table;

use std::{
    fs,
    iter::from_fn,
    panic::resume_unwind,
    path::PathBuf,
    process::{Command, Stdio},
    sync::{Mutex, PoisonError},
    thread,
    time::Instant,
};

use anyhow::{Context, Result, ensure};

use crate::{architecture::ARM64, archive::Archive, install, shell::say};
pub use disk::Disk;
use table::{COUNTED, MACHINES, Machine};

/// A machine that takes longer has hung.
const SECONDS: &str = "1200";

#[derive(Clone, Copy)]
pub enum Parts<'a> {
    /// Those that CI has time for.
    Few,
    /// On every kernel: these, or all if there are none.
    Named(&'a [String]),
}

/// Machines that are ready to boot.
pub struct Fleet {
    disk: Disk,
    boots: Vec<Boot>,
}

struct Boot {
    machine: &'static Machine,
    kernel: PathBuf,
    parts: Vec<&'static str>,
}

impl Fleet {
    pub fn prepare(disk: Disk, wanted: Parts) -> Result<Self> {
        let architecture = disk.architecture;
        let package = if architecture == ARM64 { "qemu-system-arm" } else { "qemu-system-x86" };
        install::programs(&[(&format!("qemu-system-{}", architecture.machine), package)])?;
        let mut boots = Vec::new();
        for machine in MACHINES.iter().filter(|machine| machine.architecture == architecture) {
            let mut parts = machine.always.to_vec();
            if let Parts::Named(names) = wanted {
                parts.extend(machine.further);
                parts.retain(|&part| names.is_empty() || names.iter().any(|name| name == part));
            }
            if !parts.is_empty() {
                boots.push(Boot { machine, kernel: kernel_of(machine)?, parts });
            }
        }
        ensure!(!boots.is_empty(), "no machine has such a part: see xtask/src/machines/table.rs");
        Ok(Self { disk, boots })
    }

    /// As many at once as there are cores, since each machine uses one.
    pub fn test(&self) -> Result<()> {
        let waiting = Mutex::new(self.boots.iter());
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || from_fn(next).try_for_each(|boot| boot.test(&self.disk));
        let cores = thread::available_parallelism()?.get();
        thread::scope(|scope| {
            let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }
}

fn kernel_of(&Machine { linux, suite, architecture, .. }: &Machine) -> Result<PathBuf> {
    let root = install::cached(&format!("linux-{linux}-{}", architecture.debian), |root| {
        let archive = Archive::open(suite, architecture)?;
        archive.fetch(&archive.behind(&format!("linux-image-cloud-{}", architecture.debian))?)?;
        archive.unpack(root)
    })?;
    let mut files = fs::read_dir(root.join("boot"))?.flatten();
    let image = files.find(|file| file.file_name().to_string_lossy().starts_with("vmlinuz"));
    Ok(image.context("the kernel package has no image")?.path())
}

impl Boot {
    fn test(&self, disk: &Disk) -> Result<()> {
        let Machine { linux, architecture, .. } = self.machine;
        let (name, started) = (format!("Linux {linux} on {}", architecture.debian), Instant::now());
        let console = self.qemu(disk).output()?;
        let console = String::from_utf8_lossy(&console.stdout);
        say(&format!("{name}, in {} s:\n{console}", started.elapsed().as_secs()));
        ensure!(console.contains(&format!("booted {linux}.")), "{name} did not boot");
        ensure!(!console.contains("running 0 tests"), "a part has no tests");
        ensure!(console.contains("the guest's tests passed"), "a test failed under {name}");
        Ok(())
    }

    fn qemu(&self, disk: &Disk) -> Command {
        let Machine { architecture, hooks, .. } = self.machine;
        let (board, console) = match *architecture {
            ARM64 => ("-machine virt -cpu cortex-a72", "ttyAMA0"),
            _ => ("-machine q35 -cpu Nehalem", "ttyS0"),
        };
        let mut qemu = Command::new("nice");
        // The tests beside it measure times, and so go first.
        qemu.args(["-n5", "timeout", SECONDS, &format!("qemu-system-{}", architecture.machine)]);
        qemu.args(board.split(' ')).args("-accel tcg -m 2G -nic none -no-reboot".split(' '));
        if self.parts == [COUNTED] {
            qemu.args(["-icount", "shift=0"]);
        }
        // These kernels have NVMe built in, and so need no initramfs.
        qemu.args("-display none -serial stdio -device nvme,drive=root,serial=root".split(' '));
        let drive = "id=root,if=none,format=raw,snapshot=on";
        qemu.arg("-drive").arg(format!("{drive},file={}", disk.image().display()));
        let slow = "id=slow,if=none,format=raw,snapshot=on,throttling.iops-write=50";
        qemu.args(["-device", "nvme-ns,drive=slow,nsid=2", "-drive"]);
        qemu.arg(format!("{slow},file={}", disk.slow_image().display()));
        qemu.arg("-kernel").arg(&self.kernel).arg("-append").arg(format!(
            "root=PARTUUID={:08x}-01 rw rootwait console={console} quiet panic=-1 \
             init=/lib/systemd/systemd systemd.unit=guest.service \
             systemd.setenv=FSYNCTOP_TEST_HOOKS={hooks} systemd.setenv=FSYNCTOP_TEST_PARTS={}",
            disk::DISK_ID,
            self.parts.join(",")
        ));
        qemu.stdin(Stdio::null()).stderr(Stdio::inherit());
        qemu
    }
}
