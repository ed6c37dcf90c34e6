//! The spellings of an option's name, as the stock clients take them.

use anyhow::{Result, bail};

/// Each option that bears on connecting, with its shortest prefix that no other option of the
/// MariaDB client shares. Only MySQL's client has those without one, and it takes no prefixes.
const OPTIONS: &[(&str, Option<&str>)] = &[
    ("host", Some("ho")),
    ("port", Some("po")),
    ("socket", Some("so")),
    ("protocol", Some("prot")),
    ("user", Some("us")),
    ("password", Some("pas")),
    ("password1", None),
    ("enable-cleartext-plugin", Some("en")),
    ("ssl", None),
    ("ssl-mode", None),
    ("ssl-verify-server-cert", Some("ssl-v")),
    ("ssl-ca", None),
    ("ssl-capath", Some("ssl-cap")),
    ("ssl-cert", Some("ssl-ce")),
    ("ssl-key", Some("ssl-k")),
    ("ssl-cipher", Some("ssl-ci")),
    ("ssl-crl", None),
    ("ssl-crlpath", Some("ssl-crlp")),
    ("ssl-fp", None),
    ("ssl-fplist", Some("ssl-fpl")),
    ("ssl-fips-mode", None),
    ("tls-version", Some("tl")),
    ("tls-ciphersuites", None),
    ("server-public-key-path", None),
];

/// An option under its full name.
#[derive(Debug, PartialEq)]
pub struct Spelling {
    pub name: &'static str,
    /// It was written with `skip-` or `disable-`.
    pub is_negated: bool,
}

/// `None` for an option that has no bearing on connecting.
pub fn resolve(written: &str) -> Result<Option<Spelling>> {
    let (mut rest, mut is_negated) = (written, false);
    loop {
        if let Some(name) = full_name(rest)? {
            return Ok(Some(Spelling { name, is_negated }));
        }
        match rest.split_once('-') {
            Some(("skip" | "disable", after)) => (rest, is_negated) = (after, true),
            Some(("enable" | "loose", after)) => rest = after,
            _ => return Ok(None),
        }
    }
}

fn full_name(written: &str) -> Result<Option<&'static str>> {
    let mut too_short_for = None;
    if let Some((name, _)) = OPTIONS.iter().find(|(name, _)| *name == written) {
        return Ok(Some(name));
    }
    for (name, shortest) in OPTIONS.iter().filter(|(name, _)| name.starts_with(written)) {
        if shortest.is_some_and(|shortest| written.starts_with(shortest)) {
            return Ok(Some(name));
        }
        too_short_for.get_or_insert(name);
    }
    match too_short_for {
        Some(name) if !written.is_empty() => {
            bail!("{written} is too short to name one option: write it in full, such as {name}")
        }
        _ => Ok(None),
    }
}

impl Spelling {
    /// The value of a boolean option.
    pub fn is_on(&self, value: Option<&str>) -> Result<bool> {
        // Only a literal 0 turns a negation around.
        if self.is_negated {
            return Ok(value == Some("0"));
        }
        match value.map(str::to_lowercase).as_deref() {
            None | Some("1" | "on" | "true") => Ok(true),
            Some("0" | "off" | "false") => Ok(false),
            // The stock client warns and takes it for off, which `yes` cannot have meant.
            Some(_) => bail!("{} must be 1, on or true, or else 0, off or false", self.name),
        }
    }
}
