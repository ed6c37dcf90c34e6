//! Holds the manual's tables of keys to the program's.

use std::collections::HashSet;

use crossterm::event::KeyCode;

use super::{
    binding::{Binding, Scope},
    table::KEYS,
};

fn bindings(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    KEYS.iter().filter(|group| scopes.contains(&group.scope)).flat_map(|group| group.bindings)
}

fn name(key: &KeyCode) -> String {
    match key {
        KeyCode::Up => "`↑`".into(),
        KeyCode::Down => "`↓`".into(),
        KeyCode::Left => "`←`".into(),
        KeyCode::Right => "`→`".into(),
        key => format!("`{key}`"),
    }
}

#[test]
fn the_manual_lists_every_key() {
    let mut listed = 0;
    for (page, scopes) in [
        ("screen.md", &[Scope::Always, Scope::Tracing, Scope::Load][..]),
        ("screen.md", &[Scope::Timeline]),
        ("tuning.md", &[Scope::SettingsPanel]),
        ("talks.md", &[Scope::TourSteps, Scope::TourPage, Scope::InTour]),
        ("recordings.md", &[Scope::Replay]),
    ] {
        let mut table = String::from("| Key | Does |\n|---|---|\n");
        for binding in bindings(scopes) {
            let keys: Vec<_> = binding.keys.iter().map(name).collect();
            table += &format!("| {} | {} |\n", keys.join(" or "), binding.manual);
            listed += 1;
        }
        let path = format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"));
        let manual = std::fs::read_to_string(path).unwrap() + "\n";
        assert!(manual.contains(&format!("{table}\n")), "docs/{page} should hold:\n{table}");
    }
    assert_eq!(listed, KEYS.iter().flat_map(|group| group.bindings).count());
}

#[test]
fn no_key_has_two_meanings_in_a_live_view() {
    for page in [Scope::SettingsPanel, Scope::Timeline] {
        let scopes = [Scope::Always, Scope::Tracing, Scope::Load, Scope::TourSteps, page];
        let mut seen = HashSet::new();
        for key in bindings(&scopes).flat_map(|binding| binding.keys) {
            assert!(seen.insert(key), "{key}");
        }
    }
}
