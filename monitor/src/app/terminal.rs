//! Owns the terminal while the view is open, and gives it back however that ends.

use std::{
    io,
    io::{BufWriter, Stdout},
    mem::ManuallyDrop,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result};
use crossterm::{
    cursor::Show,
    event,
    event::{Event, KeyEventKind},
    execute,
    terminal::{
        Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode,
        enable_raw_mode,
    },
};
use ratatui::{Terminal, TerminalOptions, Viewport, backend::CrosstermBackend, layout::Rect};
use tokio::{
    signal::{unix, unix::SignalKind},
    sync::mpsc,
};

use super::console::{OutputClosed, is_gone};
use crate::{
    host::{OrLog, suspension},
    ui,
    ui::{Action, View},
};

/// Another frame would be drawn over the shell, and over the message.
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Its own `Drop` prints to standard error, which panics once the terminal is lost.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: mpsc::Receiver<Event>,
    resumed: unix::Signal,
}

impl Screen {
    pub fn open() -> Result<Self> {
        let usual_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            HAS_PANICKED.store(true, Ordering::SeqCst);
            leave();
            usual_hook(panic);
        }));
        let (sender, events) = mpsc::channel(64);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        // A serial line does not know its size.
        let viewport = match crossterm::terminal::size()? {
            (0, _) | (_, 0) => Viewport::Fixed(Rect::new(0, 0, 80, 24)),
            _ => Viewport::Fullscreen,
        };
        let mut screen = Self {
            terminal: ManuallyDrop::new(Terminal::with_options(
                backend,
                TerminalOptions { viewport },
            )?),
            events,
            resumed: unix::signal(SignalKind::from_raw(libc::SIGCONT))?,
        };
        screen.enter().context("cannot take over the terminal: use --format text")?;
        std::thread::spawn(move || {
            while event::read().is_ok_and(|event| sender.blocking_send(event).is_ok()) {}
        });
        Ok(screen)
    }

    pub fn draw(&mut self, view: &View) -> Result<()> {
        if HAS_PANICKED.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.terminal.draw(|frame| ui::draw(frame, view)).map(drop).map_err(explain)
    }

    /// Waits for something that changes the view, and returns what else it asks for.
    pub async fn input(&mut self, view: &mut View) -> Result<Option<Action>> {
        let action = tokio::select! {
            event = self.events.recv() => match event {
                Some(Event::Key(key)) if key.kind != KeyEventKind::Release => view.press(key),
                Some(_) => None,
                None => Some(Action::Quit),
            },
            _ = self.resumed.recv() => Some(Action::Redraw),
        };
        match action {
            Some(Action::Suspend) => {
                leave();
                suspension::suspend()?;
                self.enter().map_err(explain)?;
            }
            Some(Action::Redraw) => self.enter().map_err(explain)?,
            _ => return Ok(action),
        }
        Ok(None)
    }

    /// Also after a stop, during which the shell has had the terminal.
    fn enter(&mut self) -> io::Result<()> {
        disable_raw_mode()?;
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All))?;
        // Forgets the last frame without asking the terminal for the cursor, as `clear` would.
        self.terminal.swap_buffers();
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Leaving twice would move the cursor back over the message.
        if !HAS_PANICKED.load(Ordering::SeqCst) {
            leave();
        }
    }
}

fn leave() {
    execute!(io::stdout(), LeaveAlternateScreen, Show).or_log("leave the alternate screen");
    disable_raw_mode().or_log("leave raw mode");
}

/// With the terminal gone, even asking for its size fails, in many ways.
fn explain(error: io::Error) -> anyhow::Error {
    let is_lost = is_gone(&error) || !io::IsTerminal::is_terminal(&io::stdout());
    if is_lost { OutputClosed.into() } else { error.into() }
}
