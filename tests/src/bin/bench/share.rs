//! How much of a saturated server's CPU goes to tracing, by samples.

use std::process::Command;

use rig::*;

use crate::{
    probe::{Bpftrace, hook_in_use},
    row,
    samples::alternate,
};

const ROUNDS: usize = 3;
const SECONDS: &str = "8";

/// Kernel functions that run only for a tracer: the programs, and each hook's way to them.
/// fentry's trampoline is not among them, since it stays on the stack for the whole sync.
const PROGRAMS: [&str; 1] = ["bpf_prog_"];
const HOOKS: [&str; 8] = [
    "__bpf_prog_e",
    "__bpf_tramp_e",
    "syscall_trace_enter",
    "syscall_exit_work",
    "trace_syscall_e",
    "__traceiter_sys_e",
    "perf_syscall_e",
    "trace_call_bpf",
];

pub fn of_the_servers_cpu() {
    let server = Server::builder(&mysql()).option("--innodb-redo-log-capacity=100M").start();
    let (_clients, samples) = (server.inserters(16), server.setup.directory.at("samples"));
    let [ours, peer, bare] = alternate(ROUNDS, |contestant| {
        let watch = (contestant == 0).then(|| server.fsynctop("--interval 1s").watch());
        let bpftrace = (contestant == 1).then(|| Bpftrace::attach(server.pid()));
        let mut perf = Command::new("perf");
        perf.args("record --no-buildid -e cpu-clock -F 4999 -g -o".split(' ')).arg(&samples);
        output_of(perf.args(["-p", &server.pid().to_string(), "sleep", SECONDS]));
        // The programs' names go with them, so the samples are read first.
        let stacks = output_of(Command::new("perf").args(["script", "-Fip,sym", "-i", &samples]));
        drop(watch);
        if let Some(bpftrace) = bpftrace {
            bpftrace.finish();
        }
        [percent_in(&stacks, &[&PROGRAMS[..], &HOOKS].concat()), percent_in(&stacks, &PROGRAMS)]
    });
    let measure = format!("Tracing's share of a saturated server's CPU, with {}", hook_in_use());
    for (index, measure) in [&measure, "The part of that inside the programs"].iter().enumerate() {
        let [ours, peer, bare] = [&ours, &peer, &bare].map(|shares| shares[index].show(2, "%"));
        row(measure, ours, format!("bpftrace {peer}"), format!("unwatched {bare}"));
    }
}

/// Each sample is a paragraph, with a line for each frame: its address and its function.
fn percent_in(stacks: &str, functions: &[&str]) -> f64 {
    let is_named = |word: &str| functions.iter().any(|function| word.starts_with(function));
    let stacks: Vec<_> = stacks.split_terminator("\n\n").collect();
    let inside = stacks.iter().filter(|stack| stack.split_whitespace().any(is_named)).count();
    100.0 * inside as f64 / stacks.len() as f64
}
