//! Stages the verdict's situations, and scores their recordings.

use anyhow::Result;

use crate::{
    rig::{self, BOTH_PACKAGES, OWN_PROCESSES},
    shell::{QUICK, Run, build_fsynctop, cargo},
    test::full_rig,
};

pub fn run(filters: &[String]) -> Result<()> {
    let rig = full_rig(&build_fsynctop(QUICK)?)?;
    let trial = rig::build(&["build", "--profile", QUICK, "--bin=trial"], "trial")?;
    rig.command(OWN_PROCESSES, &trial).args(filters).run()?;
    let mut score = cargo();
    score.args(["test", "--profile", QUICK, "--locked"]).args(BOTH_PACKAGES);
    score.args(["--test=situations", "--", "--nocapture"]).run()
}
