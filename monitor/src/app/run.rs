//! What every command is given.

use std::{io, io::IsTerminal};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::Serialize;

use super::{Shutdown, console};
use crate::output::Document;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Tui,
    Text,
    Json,
    Markdown,
}

#[derive(Clone)]
pub struct Run {
    pub format: Format,
    /// The user has agreed in advance to what would be asked.
    pub yes: bool,
    pub shutdown: Shutdown,
}

impl Run {
    /// Prints whichever of the two the user has asked for.
    pub fn print(&self, json: &impl Serialize, text: &str) -> Result<()> {
        match self.format {
            Format::Json => console::print_json(json),
            // It holds only the report at the end.
            Format::Markdown => Ok(()),
            Format::Tui | Format::Text => console::print(text),
        }
    }

    /// Likewise for the report at the end.
    pub fn report(&self, json: &impl Serialize, document: &Document) -> Result<()> {
        match self.format {
            Format::Markdown => console::print_markdown(document),
            _ => self.print(json, &document.text()),
        }
    }

    pub fn can_agree(&self) -> bool {
        self.yes || io::stdin().is_terminal()
    }

    /// Says what is about to happen, and goes on only with a yes.
    pub fn obtain_consent(&self, warning: &str) -> Result<()> {
        console::say(warning);
        if self.yes {
            return Ok(());
        }
        ensure!(self.can_agree(), "there is no terminal to ask on: pass --yes to agree");
        let answer = console::ask("Go ahead? [y/N] ")?;
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was done");
        Ok(())
    }
}
