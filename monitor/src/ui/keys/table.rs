//! Every key, in the order of the help.

use crossterm::event::KeyCode::*;

use super::binding::{Effect, Effect::*, Hint, KeyGroup, Scope, bind, help, hint};
use crate::ui::{
    Action, LoadChange, LoadChange::*, Page, PlaybackChange, PlaybackChange::*, SettingsChange,
    SettingsChange::*, Step, View, tour::TourMove,
};

pub const KEYS: &[KeyGroup] = &[
    // A presenter's remote sends Page Down and Page Up.
    KeyGroup {
        scope: Scope::TourSteps,
        help: help("→ ←", "the tour's next step; the one before"),
        hints: &[tour_hint("→", "next", TourMove::Next)],
        bindings: &[
            bind(&[Right, Enter, PageDown], MoveTour(TourMove::Next), "Go to the next step"),
            bind(&[Left, Backspace, PageUp], MoveTour(TourMove::Previous), "Go to the step before"),
        ],
    },
    KeyGroup {
        scope: Scope::TourPage,
        help: help("b m r", "break something; mend it; repeat the step"),
        hints: &[tour_hint("b", "break", TourMove::Break), tour_hint("m", "mend", TourMove::Mend)],
        bindings: &[
            bind(
                &[Char('b')],
                MoveTour(TourMove::Break),
                "Break the next thing, or go from the first act to the second",
            ),
            bind(&[Char('m')], MoveTour(TourMove::Mend), "Mend it"),
            bind(&[Char('r')], MoveTour(TourMove::Repeat), "Repeat the step, with fresh figures"),
        ],
    },
    KeyGroup {
        scope: Scope::InTour,
        help: None,
        hints: &[hint("Esc", "tour").place(1).importance(8)],
        bindings: &[bind(&[Esc], MoveTour(TourMove::Return), "Come back from another view")],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("1-5 Tab", "overview, commits, timeline, latency, tune"),
        hints: &[hint("1-5", "views").place(4).importance(6)],
        bindings: &[
            bind(&[Char('1')], Change(|view| view.page = Page::Overview), "Show the overview"),
            bind(&[Char('2')], Change(|view| view.page = Page::Commits), "Show the commits view"),
            bind(&[Char('3')], Change(|view| view.page = Page::Timeline), "Show the timeline"),
            bind(&[Char('4')], Change(|view| view.page = Page::Latency), "Show the latency view"),
            bind(&[Char('5')], Change(|view| view.page = Page::Tune), "Show the tune view"),
            bind(&[Tab], Change(View::next_tab), "Show the next view"),
        ],
    },
    KeyGroup {
        scope: Scope::Timeline,
        help: help("f z Z < >", "freeze; zoom in, out; pan. g: the slowest commit"),
        hints: &[
            hint("f", "freeze").place(2).importance(7).also_on_stage(),
            hint("z/Z", "zoom").place(2).importance(6),
            hint("</>", "pan").place(2).importance(4),
            hint("g", "slowest").place(2).importance(4),
        ],
        bindings: &[
            bind(&[Char('f')], Change(View::toggle_freeze), "Freeze the timeline, or let it go on"),
            bind(&[Char('z')], Change(|view| view.zoom(Step::Down)), "Zoom in"),
            bind(&[Char('Z')], Change(|view| view.zoom(Step::Up)), "Zoom out"),
            bind(&[Char('<')], Change(|view| view.pan(Step::Down)), "Freeze it, and pan back"),
            bind(&[Char('>')], Change(|view| view.pan(Step::Up)), "Pan on"),
            bind(
                &[Char('g')],
                Change(View::show_slowest),
                "Go to the slowest recent commit, or without `--deep` the slowest log sync",
            ),
        ],
    },
    KeyGroup {
        scope: Scope::Tracing,
        help: help("x", "time each commit, with probes in the server; or stop"),
        hints: &[],
        bindings: &[bind(
            &[Char('x')],
            Request(Action::Deep),
            "Switch [deep](#timing-each-commit) on, after asking, or off",
        )],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("p", "presentation mode"),
        hints: &[hint("p", "present").place(5).importance(2)],
        bindings: &[bind(
            &[Char('p')],
            Change(View::toggle_presentation),
            "Switch to presentation mode",
        )],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("↑ ↓ Esc", "show one file's latency, or all files'"),
        hints: &[],
        bindings: &[
            bind(
                &[Down, Char('j')],
                Change(View::select_next),
                "Select the next file for the histogram",
            ),
            bind(&[Up, Char('k')], Change(View::select_previous), "Select the file before"),
            bind(&[Esc], Change(View::go_home), "Go back to all files and the first view"),
        ],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("s S", "sort the files by the next column; reverse"),
        hints: &[hint("s", "sort").place(7).importance(1)],
        bindings: &[
            bind(
                &[Char('s')],
                Change(|view| view.sort.next_column()),
                "Sort the files by the next column",
            ),
            bind(&[Char('S')], Change(|view| view.sort.reverse()), "Reverse their order"),
        ],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("w", "window: 1s, 10s, 1m, 5m, all, since the last change"),
        hints: &[hint("w", "window").place(6).importance(3)],
        bindings: &[bind(
            &[Char('w')],
            Change(|view| view.window = view.window.next()),
            "Change the window: 1s, 10s, 1m, 5m, all, or since the last change",
        )],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("space r", "pause the view; reset its figures"),
        hints: &[hint("space", "pause").place(8).importance(3)],
        bindings: &[
            bind(
                &[Char(' ')],
                Change(View::toggle_pause),
                "Pause the view, while collection goes on",
            ),
            bind(&[Char('r')], Change(View::reset), "Reset the view's figures"),
        ],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("c e", "colours: dark, light, none; export the screen as SVG"),
        hints: &[hint("e", "export").place(8).importance(2)],
        bindings: &[
            bind(
                &[Char('c')],
                Change(View::next_palette),
                "Change the colours: dark, light or none",
            ),
            bind(
                &[Char('e')],
                Request(Action::SavePicture),
                "Export the screen as [a picture](talks.md#pictures)",
            ),
        ],
    },
    KeyGroup {
        scope: Scope::Replay,
        help: help(", .  ← →", "step one interval; ten. PgUp PgDn: 300. Home End"),
        hints: &[hint("← →", "seek").place(2).importance(5)],
        bindings: &[
            bind(&[Char(' ')], play(PlaybackChange::Pause), "Pause or play"),
            bind(&[Char('.')], play(Seek(1)), "Go on by one interval"),
            bind(&[Char(',')], play(Seek(-1)), "Go back by one"),
            bind(&[Right], play(Seek(10)), "Go on by 10"),
            bind(&[Left], play(Seek(-10)), "Go back by 10"),
            bind(&[PageDown], play(Seek(300)), "Go on by 300"),
            bind(&[PageUp], play(Seek(-300)), "Go back by 300"),
            bind(&[End], play(Seek(isize::MAX)), "Go to the end"),
            bind(&[Home], play(Seek(isize::MIN)), "Go to the start"),
        ],
    },
    KeyGroup {
        scope: Scope::Replay,
        help: help("] [  n N", "next or previous bad moment; also stop at marks"),
        hints: &[hint("]", "next bad moment").place(1).importance(8)],
        bindings: &[
            bind(
                &[Char('n')],
                play(ToLandmark(Step::Up)),
                "Go to the next bad moment or mark, and pause",
            ),
            bind(&[Char('N')], play(ToLandmark(Step::Down)), "Go to the one before"),
            bind(
                &[Char(']')],
                play(ToBadMoment(Step::Up)),
                "Go to the next bad moment, past any marks",
            ),
            bind(&[Char('[')], play(ToBadMoment(Step::Down)), "Go to the bad moment before"),
        ],
    },
    KeyGroup {
        scope: Scope::Replay,
        help: help("+ -", "play faster or slower"),
        hints: &[hint("+/-", "speed").place(3).importance(3)],
        bindings: &[
            bind(&[Char('+'), Char('=')], play(Speed(Step::Up)), "Double the speed, up to 256×"),
            bind(&[Char('-')], play(Speed(Step::Down)), "Halve it, down to ¼×"),
        ],
    },
    KeyGroup {
        scope: Scope::Load,
        help: help("l", "start or stop the load"),
        hints: &[hint("l", "load").place(9).importance(6).only(Scope::LoadInUse)],
        bindings: &[bind(&[Char('l')], load(Toggle), "Start the load, after asking, or stop it")],
    },
    KeyGroup {
        scope: Scope::Load,
        help: help("+ -  ] [", "double or halve its clients; its rows per commit"),
        hints: &[
            hint("+/-", "clients").place(10).importance(5).only(Scope::LoadInUse),
            hint("]/[", "rows").place(11).importance(1).only(Scope::LoadInUse),
        ],
        bindings: &[
            bind(&[Char('+'), Char('=')], load(Clients(Step::Up)), "Double its clients"),
            bind(&[Char('-')], load(Clients(Step::Down)), "Halve its clients"),
            bind(&[Char(']')], load(CommitSize(Step::Up)), "Double its rows a commit"),
            bind(&[Char('[')], load(CommitSize(Step::Down)), "Halve its rows a commit"),
        ],
    },
    KeyGroup {
        scope: Scope::SettingsPanel,
        help: None,
        hints: &[],
        bindings: &[
            bind(&[Char('u')], set(Unlock), "Unlock the settings"),
            bind(&[Char('d')], set(Delay(Step::Up)), "Lengthen the delay"),
            bind(&[Char('D')], set(Delay(Step::Down)), "Shorten the delay"),
            bind(&[Char('n')], set(Count(Step::Up)), "Raise the count"),
            bind(&[Char('N')], set(Count(Step::Down)), "Lower the count"),
            bind(&[Char('o')], set(Originals), "Go back to the originals"),
            bind(&[Char('a')], set(Keep), "Keep the present values after exit"),
            bind(
                &[Char('f')],
                set(RedoDurability),
                "Switch the redo log's durability, in the demo only",
            ),
            bind(
                &[Char('b')],
                set(BinlogDurability),
                "Switch the binlog's durability, in the demo only",
            ),
        ],
    },
    KeyGroup {
        scope: Scope::Always,
        help: None,
        hints: &[hint("?", "help").place(12).importance(9).also_on_stage()],
        bindings: &[bind(&[Char('?'), F(1)], Change(View::open_help), "Show the help")],
    },
    KeyGroup {
        scope: Scope::Always,
        help: help("q", "quit"),
        hints: &[hint("q", "quit").place(13).importance(7).also_on_stage()],
        bindings: &[bind(&[Char('q')], Request(Action::Quit), "Quit")],
    },
];

const fn tour_hint(key: &'static str, meaning: &'static str, step: TourMove) -> Hint {
    hint(key, meaning).place(1).importance(8).only(Scope::LeadsOn(step)).also_on_stage()
}

const fn play(change: PlaybackChange) -> Effect {
    Request(Action::Playback(change))
}

const fn load(change: LoadChange) -> Effect {
    Request(Action::Load(change))
}

const fn set(change: SettingsChange) -> Effect {
    Request(Action::Settings(change))
}
