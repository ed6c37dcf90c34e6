//! The manual's list of statements against the servers' general logs.

use std::{collections::BTreeSet, path::PathBuf};

use rig::*;

/// Returns the manual's entries that were used.
fn assert_only_listed_ones_are_sent(binaries: Vec<PathBuf>) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    for binary in binaries {
        for has_binlog in [true, false] {
            let server = Server::builder(&binary).tcp().gtids().binlog(has_binlog);
            let sent = sent_while_watching(&server.start());
            assert!(sent.len() > 5, "{sent:?}");
            for statement in sent {
                used.insert(
                    listing_of(&statement).unwrap_or_else(|| panic!("unlisted: {statement}")),
                );
            }
        }
    }
    used
}

#[test]
fn watching_sends_only_what_the_manual_lists() {
    assert_only_listed_ones_are_sent(vec![any_server()]);
}

#[test]
#[ignore = "needs --full"]
fn all_the_servers_together_get_exactly_the_manuals_list() {
    assert_eq!(assert_only_listed_ones_are_sent(all_servers()), listed_statements());
}

#[test]
fn the_manual_does_not_list_the_harmful_ones() {
    let listed = Vec::from_iter(listed_statements()).concat().to_lowercase();
    assert!(!listed.contains("compression_stats") && !listed.contains("show engine"));
}
