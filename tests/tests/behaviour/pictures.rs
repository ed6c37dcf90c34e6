//! Pictures, by key and from `replay --export`.

use std::{fs, os::unix::fs::MetadataExt};

use rig::*;

const ODD_NAME: &str = "<b>&amp;\"漢é";

/// Each piece of text in the picture, with its first cell's row and column and its colour.
fn texts(svg: &str) -> Vec<(u16, u16, String, String)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let text = |node: roxmltree::Node| {
        let [x, y] = ["x", "y"].map(|name| node.attribute(name).unwrap().parse::<u16>().unwrap());
        // A single character stands at the middle of its one or two cells.
        let column = if node.has_attribute("text-anchor") { (x - 5) / 10 } else { x / 10 };
        (y / 20, column, node.text().unwrap().into(), node.attribute("fill").unwrap().into())
    };
    document.descendants().filter(|node| node.has_tag_name("text")).map(text).collect()
}

fn words(svg: &str) -> String {
    texts(svg).into_iter().map(|(.., text, _)| text).collect()
}

#[test]
fn the_key_saves_what_the_terminal_shows_as_the_user_and_over_no_file() {
    let (data, pictures) = (scratch(), scratch());
    let mut syncer = Syncer::start(None);
    let tool = syncer.fsynctop("--interval 200ms").under(&["env", "-C", &pictures.root()]);
    let mut terminal = tool.behind_sudo().in_terminal(160, 40);
    terminal.shows("files");
    syncer.sync(&data.at(ODD_NAME), 50);
    terminal.shows(ODD_NAME);
    terminal.press(" ");
    terminal.shows("PAUSED");
    let cells = terminal.cells();
    terminal.press("eee");
    terminal.shows("saved fsynctop-");
    terminal.quit();

    let files = Vec::from_iter(fs::read_dir(pictures.root()).unwrap().map(Result::unwrap));
    assert_eq!(files.len(), 3);
    assert_eq!(files[0].metadata().unwrap().uid(), NOBODY);
    let svg = fs::read_to_string(files[0].path()).unwrap();
    let is_drawn =
        |letter: char| letter == ' ' || "─│╭╮╰╯".contains(letter) || ('▀'..='▟').contains(&letter);
    assert_eq!(words(&svg), cells.rows(0, 160).collect::<String>().replace(is_drawn, ""));
    for (row, column, text, colour) in texts(&svg) {
        let cell = cells.cell(row, column).unwrap();
        assert!(
            text.starts_with(cell.contents()) && cell.has_contents(),
            "{text} at {row}, {column}"
        );
        // The colour of transactions, from xterm's table.
        assert_eq!(cell.fgcolor() == vt100::Color::Idx(74), colour == "#5fafd7", "{text}");
    }
}

#[test]
fn a_key_that_cannot_save_says_why() {
    let replay = fsynctop("replay").args([fixture("tour-v1.fsr")]);
    let mut terminal = replay.under(&["env", "-C", "/proc"]).in_terminal(80, 24);
    terminal.shows("replay");
    terminal.press("e");
    terminal.shows("cannot be saved in the working directory");
}

#[test]
fn replay_exports_a_moment_or_a_stretch_in_either_theme() {
    let directory = scratch();
    let export = |name: &str, flags: &str| {
        let replay = fsynctop(&format!("replay {flags} --export {}", directory.at(name)));
        replay.args([fixture("tour-v1.fsr")]).env("LANG", "C").run()
    };
    let read = |name| fs::read_to_string(directory.at(name)).unwrap();
    let lines = fsynctop("replay").args([fixture("tour-v1.fsr")]).json().of_type("interval");
    let time = |index: usize| lines[index]["time"].as_str().unwrap()[11..19].to_owned();

    export("moment.svg", &format!("--at {} --view commits --theme light", time(20))).succeeded();
    let moment = read("moment.svg");
    assert!(moment.contains(r##"fill="#ffffff""##) && !moment.contains("animation"));
    for part in [&format!("{}UTC", time(20)), "[2commits]", "✓"] {
        assert_contains(&words(&moment), part);
    }

    let stretch = format!("--from {} --to {} --size 80x24", time(10), time(20));
    export("stretch.svg", &stretch).succeeded();
    let frames = fsynctop(&format!("replay --from {} --to {}", time(10), time(20)));
    let frames = frames.args([fixture("tour-v1.fsr")]).json().of_type("interval").len();
    assert_eq!(read("stretch.svg").matches("animation-delay").count(), frames);
    assert_contains(&read("stretch.svg"), r##"width="824" height="504" fill="#15171c""##);

    export("moment.svg", "").failed(1, &["exists already", "another name"]);
    assert_eq!(read("moment.svg"), moment);
    export("late.svg", "--at 1h").failed(1, &["--at lies outside it", "it runs from"]);
    export("no/where.svg", "").failed(1, &["cannot write", "another place"]);
    export("slide.png", "").failed(2, &["ends in .svg"]);
    export("tiny.svg", "--size 1x1").failed(2, &["such as 80x24"]);
    assert_eq!(fs::read_dir(directory.root()).unwrap().count(), 2);
}
