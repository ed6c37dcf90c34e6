//! Keys, and what they do.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{
    Action, Dialog, LoadChange, Page, Palette, PlaybackChange, SettingsChange, Step, TOUR, View,
};

/// The keys that work, for the help.
pub fn descriptions(view: &View) -> Vec<(&'static str, &'static str)> {
    let mut keys = vec![
        ("v", "why are commits slow? The evidence and the layers"),
        ("t", "tune: the settings, with before and after"),
        ("m", "map of latency over time, and the slowest syncs"),
        ("p", "presentation mode"),
        ("↑ ↓ Esc", "show one file's latency, or all files'"),
        ("s S", "sort the files by the next column; reverse"),
        ("w", "window: 1s, 10s, 1m, 5m, all, since the last change"),
        ("space r", "pause the view; reset its figures"),
        ("c", "colours: dark, light, none"),
    ];
    if view.tour.is_some() {
        keys.insert(0, ("→ ←", "the tour's next step; the one before"));
    }
    if view.playback.is_some() {
        keys.push((", .  ← →", "step one interval; ten. PgUp PgDn: 300. Home End"));
        keys.push(("+ -", "play faster or slower"));
    }
    if view.abilities.load {
        keys.push(("l", "start or stop the load"));
        keys.push(("+ -  ] [", "double or halve its clients; its rows per commit"));
    }
    keys.push(("q", "quit"));
    keys
}

impl View {
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(Action::Quit),
                KeyCode::Char('z') => Some(Action::Suspend),
                KeyCode::Char('l') => Some(Action::Redraw),
                _ => None,
            };
        }
        match self.dialog.take() {
            Some(Dialog::Consent(_)) => {
                Some(Action::Answer(matches!(key.code, KeyCode::Char('y' | 'Y'))))
            }
            Some(_) => None,
            None => self
                .load_key(key.code)
                .or(self.settings_key(key.code))
                .or(self.playback_key(key.code))
                .or_else(|| self.tour_key(key.code))
                .or_else(|| self.view_key(key.code)),
        }
    }

    fn load_key(&self, key: KeyCode) -> Option<Action> {
        Some(Action::Load(match key.as_char().filter(|_| self.abilities.load)? {
            'l' => LoadChange::Toggle,
            '+' | '=' => LoadChange::Clients(Step::Up),
            '-' => LoadChange::Clients(Step::Down),
            ']' => LoadChange::CommitSize(Step::Up),
            '[' => LoadChange::CommitSize(Step::Down),
            _ => return None,
        }))
    }

    /// These work only while their panel shows.
    fn settings_key(&self, key: KeyCode) -> Option<Action> {
        let is_open = self.abilities.settings && self.page == Page::Settings;
        Some(Action::Settings(match key.as_char().filter(|_| is_open)? {
            'u' => SettingsChange::Unlock,
            'd' => SettingsChange::Delay(Step::Up),
            'D' => SettingsChange::Delay(Step::Down),
            'n' => SettingsChange::Count(Step::Up),
            'N' => SettingsChange::Count(Step::Down),
            'o' => SettingsChange::Originals,
            'a' => SettingsChange::Keep,
            'f' => SettingsChange::RedoDurability,
            'b' => SettingsChange::BinlogDurability,
            _ => return None,
        }))
    }

    fn playback_key(&self, key: KeyCode) -> Option<Action> {
        Some(Action::Playback(match self.playback.map(|_| key)? {
            KeyCode::Char(' ') => PlaybackChange::Pause,
            KeyCode::Char('+' | '=') => PlaybackChange::Speed(Step::Up),
            KeyCode::Char('-') => PlaybackChange::Speed(Step::Down),
            KeyCode::Char('.') => PlaybackChange::Seek(1),
            KeyCode::Char(',') => PlaybackChange::Seek(-1),
            KeyCode::Right => PlaybackChange::Seek(10),
            KeyCode::Left => PlaybackChange::Seek(-10),
            KeyCode::PageDown => PlaybackChange::Seek(300),
            KeyCode::PageUp => PlaybackChange::Seek(-300),
            KeyCode::End => PlaybackChange::Seek(isize::MAX),
            KeyCode::Home => PlaybackChange::Seek(isize::MIN),
            _ => return None,
        }))
    }

    /// A presenter's remote sends Page Down and Page Up.
    fn tour_key(&mut self, key: KeyCode) -> Option<Action> {
        let step = match key {
            KeyCode::Right | KeyCode::Enter | KeyCode::PageDown => self.tour? + 1,
            KeyCode::Left | KeyCode::Backspace | KeyCode::PageUp => self.tour?.checked_sub(1)?,
            _ => return None,
        };
        (step < TOUR.len()).then(|| {
            self.show_step(step);
            Action::Tour(step)
        })
    }

    fn toggle_page(&mut self, page: Page) {
        self.page = if self.page == page { Page::Files } else { page };
    }

    fn view_key(&mut self, key: KeyCode) -> Option<Action> {
        match key {
            KeyCode::Char('q') => return Some(Action::Quit),
            KeyCode::Char('?') | KeyCode::F(1) => self.dialog = Some(Dialog::Help),
            KeyCode::Down | KeyCode::Char('j') => self.move_selection(true),
            KeyCode::Up | KeyCode::Char('k') => self.move_selection(false),
            KeyCode::Esc => (self.selected, self.page) = (None, Page::Files),
            KeyCode::Char('v') => self.toggle_page(Page::Why),
            KeyCode::Char('t') => self.toggle_page(Page::Settings),
            KeyCode::Char('s') => self.sort.next_column(),
            KeyCode::Char('S') => self.sort.reversed ^= true,
            KeyCode::Char('w') => self.window = self.window.next(),
            KeyCode::Char(' ') => self.paused = self.paused.is_none().then(|| self.live.clone()),
            KeyCode::Char('r') => self.restart(self.live.context.clone()),
            KeyCode::Char('p') => self.toggle_page(Page::Stage),
            KeyCode::Char('m') => self.toggle_page(Page::Heatmap),
            KeyCode::Char('c') => {
                self.look.palette = match self.look.palette {
                    Palette::Dark => Palette::Light,
                    Palette::Light => Palette::Mono,
                    Palette::Mono => Palette::Dark,
                }
            }
            _ => {}
        }
        None
    }
}
