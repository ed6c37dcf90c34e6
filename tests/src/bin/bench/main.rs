//! fsynctop beside its peers, in alternating order within one run. Prints Markdown.

mod deep;
mod footprint;
mod lab;
mod load;
mod predict;
mod probe;
mod replay;
mod samples;
mod sessions;
mod share;
mod verdict;

use rig::*;

/// Some rows of the table, and the name that asks for them.
struct Measure {
    name: &'static str,
    run: fn(),
}

const MEASURES: [Measure; 21] = [
    Measure { name: "probe", run: probe::added_time },
    Measure { name: "share", run: share::of_the_servers_cpu },
    Measure { name: "events", run: probe::events },
    Measure { name: "deep", run: deep::cost },
    Measure { name: "cpu", run: footprint::cpu_and_start },
    Measure { name: "trouble", run: footprint::cpu_in_trouble },
    Measure { name: "memory", run: footprint::memory },
    Measure { name: "recording", run: footprint::recording },
    Measure { name: "replay", run: replay::seeking },
    Measure { name: "load", run: load::generator },
    Measure { name: "throughput", run: load::watched_throughput },
    Measure { name: "disk", run: load::disk },
    Measure { name: "pace", run: lab::pace },
    Measure { name: "sweep", run: lab::sweep },
    Measure { name: "tune", run: lab::tune },
    Measure { name: "agreement", run: lab::agreement },
    Measure { name: "predict", run: predict::grid },
    Measure { name: "forecasts", run: predict::other_cases },
    Measure { name: "stock", run: lab::stock },
    Measure { name: "verdict", run: verdict::confirmations },
    Measure { name: "sessions", run: sessions::crowded_server },
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let names = MEASURES.map(|measure| measure.name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no measure {unknown}; choose from {}", names.join(", "));
        std::process::exit(2);
    }
    // For bpftrace, in this program's own mount namespace.
    let mount = "mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing";
    output_of(std::process::Command::new("sh").args(["-c", mount]));
    println!("| Measure | fsynctop | Peer | Comparison |\n|---|---|---|---|");
    for measure in MEASURES {
        if chosen.is_empty() || chosen.iter().any(|name| name == measure.name) {
            (measure.run)();
        }
    }
}

fn row(
    measure: &str,
    ours: impl std::fmt::Display,
    peer: impl std::fmt::Display,
    comparison: impl std::fmt::Display,
) {
    println!("| {measure} | {ours} | {peer} | {comparison} |");
}
