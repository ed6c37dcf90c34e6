//! Owns the terminal while the view is open, and gives it back however that ends.

use std::{
    io,
    io::{BufWriter, Stdout},
    mem::ManuallyDrop,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread::JoinHandle,
    time::{Duration, Instant},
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

use super::{
    console::{OutputClosed, is_gone},
    picture_file,
};
use crate::{
    host::{OrLog, suspension},
    ui,
    ui::{Action, Dialog, Picture, View},
};

/// Another frame would be drawn over the shell, and over the message.
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Its own `Drop` prints to standard error, which panics once the terminal is lost.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    events: mpsc::Receiver<Event>,
    resumed: unix::Signal,
    /// Pictures are written on other threads, since the disk may be the one that has stalled.
    saved: (mpsc::Sender<io::Result<PathBuf>>, mpsc::Receiver<io::Result<PathBuf>>),
    writers: Vec<JoinHandle<()>>,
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
            saved: mpsc::channel(64),
            writers: Vec::new(),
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
        self.terminal.draw(|frame| ui::draw(view, frame.buffer_mut())).map(drop).map_err(explain)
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
            Some(outcome) = self.saved.1.recv() => {
                show_saved(outcome, view);
                None
            }
        };
        match action {
            Some(Action::Suspend) => {
                leave();
                suspension::suspend()?;
                self.enter().map_err(explain)?;
            }
            Some(Action::Redraw) => self.enter().map_err(explain)?,
            Some(Action::SavePicture) => self.save_picture(view),
            _ => return Ok(action),
        }
        Ok(None)
    }

    fn save_picture(&mut self, view: &View) {
        let svg = Picture::of(view, self.terminal.get_frame().area().as_size()).svg();
        let saved = self.saved.0.clone();
        self.writers.retain(|writer| !writer.is_finished());
        self.writers.push(std::thread::spawn(move || {
            saved.try_send(picture_file::write_with_a_new_name(&svg)).or_log("name the picture");
        }));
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
        // A picture that was asked for just before quitting gets a moment to be written.
        let deadline = Instant::now() + Duration::from_secs(1);
        while Instant::now() < deadline && !self.writers.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn show_saved(outcome: io::Result<PathBuf>, view: &mut View) {
    match outcome {
        Ok(path) => view.saved_picture = Some(path.display().to_string()),
        // A question that has come up meanwhile still needs its answer.
        Err(error) => {
            view.dialog.get_or_insert(Dialog::Message(format!(
                "The picture cannot be saved in the working directory ({error}). Start fsynctop \
                 in one that you can write to."
            )));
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
