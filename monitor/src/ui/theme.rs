//! Colours, after Okabe and Ito's palette for colour-blind viewers. Nothing rests on colour alone.

use clap::ValueEnum;
use ratatui::{
    style::{Color, Style},
    text::Line,
    widgets::{Block, BorderType},
};

use crate::model::{Role, Stage};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Palette {
    Dark,
    Light,
    Mono,
}

#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub palette: Palette,
    pub ascii: bool,
}

/// Text and background keep the terminal's own colours, so a wrong palette is still legible.
pub struct Theme {
    pub has_colour: bool,
    pub transactions: Color,
    pub syncs: Color,
    pub ratio: Color,
    pub latency: Color,
    pub alert: Color,
    pub muted: Color,
    pub border: Color,
}

impl Theme {
    pub fn new(palette: Palette) -> Self {
        let [transactions, syncs, ratio, latency, alert, muted, border] = match palette {
            Palette::Dark => [74, 214, 36, 175, 202, 246, 240].map(Color::Indexed),
            Palette::Light => [25, 172, 29, 132, 160, 241, 248].map(Color::Indexed),
            Palette::Mono => [Color::Reset; 7],
        };
        let has_colour = palette != Palette::Mono;
        Self { has_colour, transactions, syncs, ratio, latency, alert, muted, border }
    }

    pub fn role(&self, role: Role) -> Color {
        match role {
            Role::Redo => self.syncs,
            Role::Binlog | Role::Relay => self.latency,
            _ => self.muted,
        }
    }

    pub fn stage(&self, stage: Stage) -> Color {
        match stage {
            Stage::RedoSync => self.role(Role::Redo),
            Stage::BinlogSync => self.role(Role::Binlog),
            Stage::Delay => self.ratio,
            Stage::ReplicaAck => self.transactions,
            Stage::Queue | Stage::BinlogWrite | Stage::Engine | Stage::Other => self.muted,
        }
    }

    pub fn quiet(&self) -> Style {
        Style::new().fg(self.muted)
    }

    pub fn alarming(&self) -> Style {
        Style::new().fg(self.alert).bold()
    }

    pub fn panel(&self, title: &str) -> Block<'static> {
        let title = Line::styled(format!(" {title} "), Style::new().fg(Color::Reset).bold());
        Block::bordered().border_type(BorderType::Rounded).border_style(self.border).title(title)
    }
}
