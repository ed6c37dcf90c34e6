//! Two equal servers under equal loads have half of a device each.

use rig::*;

const INSERTS: Traffic = Traffic {
    connections: 4,
    arrivals: Arrivals::Random(100.0),
    statements: "INSERT INTO t (n) VALUES (?)",
    rows: 100,
};

fn others_share_of_operations(server: &Server) -> f64 {
    let device = &server.fsynctop("--duration 3s").json().last()["devices"][0];
    let others = &device["users"]["other_programs"];
    number(&others["operations_per_second"]) / number(&device["operations_per_second"])
}

#[test]
fn a_second_servers_syncs_are_not_taken_for_the_first_ones() {
    for file_system in ["ext4", "ext4 without a journal", "xfs", "btrfs"] {
        for binary in servers() {
            let directory = scratch();
            let volume = Volume::formatted(&directory.make_directory("volume"), file_system);
            let start = |name| {
                let server = Server::builder(&binary).on_a_volume(&volume, name).start();
                output_of(std::process::Command::new("sync").args(["-f", volume.directory()]));
                (INSERTS.start(&server), server)
            };
            let (_clients, watched) = start("watched");
            let alone = others_share_of_operations(&watched);
            let _neighbour = start("neighbour");
            let shared = others_share_of_operations(&watched);
            println!("{file_system}: others have {alone:.2} alone, and {shared:.2} beside it");
            assert!(alone < 0.1 && (0.35..0.65).contains(&shared));
        }
    }
}
