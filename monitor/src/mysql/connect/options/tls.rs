//! What the options ask of the connection's security.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use super::names::Spelling;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SslMode {
    Disabled,
    Preferred,
    Required,
    VerifyCa,
    VerifyIdentity,
}

#[derive(Clone, Debug, Default)]
pub struct TlsOptions {
    pub mode: Option<SslMode>,
    /// MariaDB's `ssl`.
    pub is_on: Option<bool>,
    /// MariaDB's `ssl-verify-server-cert`.
    pub verifies_server: bool,
    pub ca: Option<PathBuf>,
    pub ca_directory: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// Options in force that the driver has no way to honour.
    pub unsupported: BTreeSet<&'static str>,
}

impl TlsOptions {
    pub fn effective_mode(&self) -> SslMode {
        match self.mode {
            _ if self.is_on == Some(false) => SslMode::Disabled,
            _ if self.verifies_server => SslMode::VerifyIdentity,
            Some(mode) => mode,
            None if self.has_authorities() => SslMode::VerifyCa,
            None if self.is_on == Some(true) => SslMode::Required,
            None => SslMode::Preferred,
        }
    }

    pub fn has_authorities(&self) -> bool {
        self.ca.is_some() || self.ca_directory.is_some()
    }

    /// An empty value takes an option back.
    pub fn set(&mut self, option: &Spelling, value: Option<&str>) -> Result<()> {
        let text = value.filter(|text| !text.is_empty() && !option.is_negated);
        match option.name {
            "ssl" => {
                self.is_on = Some(option.is_on(value)?);
                self.mode.take_if(|mode| *mode == SslMode::Disabled);
            }
            "ssl-verify-server-cert" => {
                self.verifies_server = option.is_on(value)?;
                if self.verifies_server {
                    self.undo_skip_ssl();
                }
            }
            "ssl-mode" => {
                let modes = "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY";
                let mode = SslMode::from_str(text.unwrap_or_default(), true);
                self.set_mode(mode.map_err(|_| anyhow!("ssl-mode must be {modes}"))?);
            }
            "ssl-ca" => self.ca = self.file(text),
            "ssl-capath" => self.ca_directory = self.file(text),
            "ssl-cert" => self.cert = self.file(text),
            "ssl-key" => self.key = self.file(text),
            name if text.is_some_and(|text| !is_met_anyway(name, text)) => {
                self.unsupported.insert(name);
            }
            name => {
                self.unsupported.remove(name);
            }
        }
        Ok(())
    }

    pub fn overridden_by(mut self, flags: Self) -> Self {
        if flags.has_authorities() || flags.cert.is_some() {
            self.undo_skip_ssl();
        }
        if let Some(mode) = flags.mode {
            self.set_mode(mode);
        }
        Self {
            ca: flags.ca.or(self.ca),
            ca_directory: flags.ca_directory.or(self.ca_directory),
            cert: flags.cert.or(self.cert),
            key: flags.key.or(self.key),
            ..self
        }
    }

    fn set_mode(&mut self, mode: SslMode) {
        (self.mode, self.is_on, self.verifies_server) = (Some(mode), None, false);
    }

    /// Naming one of TLS's files switches TLS back on.
    fn file(&mut self, path: Option<&str>) -> Option<PathBuf> {
        let path = path?;
        self.undo_skip_ssl();
        Some(path.into())
    }

    fn undo_skip_ssl(&mut self) {
        self.is_on.take_if(|is_on| !*is_on);
    }
}

fn is_met_anyway(name: &str, value: &str) -> bool {
    let value = value.to_lowercase();
    match name {
        // The driver speaks 1.2 and 1.3, so it is never weaker than a list that allows 1.2.
        "tls-version" => value.contains("tlsv1.2"),
        "ssl-fips-mode" => matches!(&*value, "off" | "0"),
        _ => false,
    }
}
