//! Stages each situation on real servers, and saves what fsynctop recorded beside the truth.
//!
//! `cargo xtask trial` runs this, and then `monitor/tests/situations.rs` for the score.

mod situations;
mod stage;

use rig::*;

fn main() {
    let filters = Vec::from_iter(std::env::args().skip(1));
    for situation in situations::all() {
        for binary in servers() {
            let flavour = if is_mariadb(&binary) { "mariadb" } else { "mysql" };
            let name = format!("{}-{flavour}", situation.name);
            let is_chosen = match filters.is_empty() {
                true => !situation.name.starts_with("soak"),
                false => filters.iter().any(|filter| name.contains(filter)),
            };
            if is_chosen && situation.only_on.is_none_or(|only| only == flavour) {
                situation.stage(&binary, &name);
            }
        }
    }
}
