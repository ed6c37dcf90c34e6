//! Films the demo's tour in tmux, for the top of the README.

use std::{
    fs,
    path::PathBuf,
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use crate::{
    install,
    picture::{Paper, Picture},
    shell::{RELEASE, Run, as_root, build_fsynctop, say, workspace},
};

const FILM: &str = "docs/tour.svg";
const STEPS: usize = 4;
/// They are taken a second apart.
const FRAMES_A_STEP: usize = 3;
const SECONDS_A_FRAME: f32 = 1.3;
/// For a step's figures to settle.
const SETTLING: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(90);

/// A tmux server of its own, which takes the demo with it when it goes.
struct Tmux {
    socket: PathBuf,
}

impl Tmux {
    fn command(&self, words: &str) -> Command {
        let mut tmux = as_root("tmux", "tracing");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket).args(words.split(' '));
        tmux
    }

    fn screen(&self) -> Result<String> {
        Ok(String::from_utf8(self.command("capture-pane -epN").output()?.stdout)?)
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        // It is gone already if the demo has failed.
        let _ = self.command("kill-server").status();
    }
}

pub fn make() -> Result<()> {
    install::programs(&[("tmux", "tmux")])?;
    let (binary, server) = (build_fsynctop(RELEASE)?, install::any_server()?);
    let directory = tempfile::tempdir()?;
    let tmux = Tmux { socket: directory.path().join("tmux") };
    let mut demo = tmux.command("new -d -x 100 -y 28 env LC_ALL=C.UTF-8");
    demo.arg(binary)
        .args(["demo", "--tour", "--theme=dark", "--server-binary"])
        .arg(server)
        .run()?;

    let (paper, started) = (Paper { is_light: false }, Instant::now());
    while !tmux.screen()?.contains("One client") {
        ensure!(
            started.elapsed() < PATIENCE,
            "the tour does not start: try `cargo xtask demo --tour`"
        );
        sleep(Duration::from_millis(200));
    }
    let mut frames = Vec::new();
    for _ in 0..STEPS {
        sleep(SETTLING);
        for _ in 0..FRAMES_A_STEP {
            frames.push(paper.draw(&tmux.screen()?)?);
            sleep(Duration::from_secs(1));
        }
        tmux.command("send Right").run()?;
    }
    fs::write(workspace().join(FILM), paper.document(&frames[0], &animated(&frames)))?;
    say(&format!("wrote {FILM}"));
    Ok(())
}

/// Each frame shows in its turn. A viewer that cannot animate shows the one in the middle.
fn animated(frames: &[Picture]) -> String {
    let (count, seconds) = (frames.len(), frames.len() as f32 * SECONDS_A_FRAME);
    let mut content = format!(
        "<style>g{{animation:turn {seconds}s step-end infinite}}\
         @keyframes turn{{0%{{visibility:visible}}{}%,to{{visibility:hidden}}}}</style>",
        100.0 / count as f32
    );
    for (index, Picture { shapes, .. }) in frames.iter().enumerate() {
        let delay = index as f32 * SECONDS_A_FRAME - seconds;
        let still = if index == count / 2 - 1 { "visible" } else { "hidden" };
        content += &format!(
            "\n<g visibility=\"{still}\" style=\"animation-delay:{delay:.2}s\">{shapes}</g>"
        );
    }
    content
}
