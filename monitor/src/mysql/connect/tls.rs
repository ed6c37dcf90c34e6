//! The `--ssl-*` options as the driver's TLS settings.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use mysql_async::{ClientIdentity, SslOpts};

use super::options::{SslMode, TlsOptions};
use crate::host::Invoker;

/// The driver skips the name check by looking for this word in the error's text, where rustls no
/// longer puts it. rustls does quote the name that it expected, and checks the chain first, so
/// expecting this name forgives exactly the mismatch.
const ANY_NAME: &str = "NotValidForName";

#[derive(Clone)]
pub struct Tls {
    pub mode: SslMode,
    pub driver_options: Option<SslOpts>,
}

impl Tls {
    pub fn new(options: &TlsOptions, invoker: &Invoker) -> Result<Self> {
        let mode = options.effective_mode();
        refuse_unsupported(options, mode)?;
        let read = |flag: &str, path: &PathBuf| {
            let bytes = invoker.run(|| fs::read(path));
            bytes.with_context(|| format!("cannot read {flag} {}", path.display()))
        };
        let mut driver = match mode {
            SslMode::Disabled => return Ok(Self { mode, driver_options: None }),
            SslMode::Preferred | SslMode::Required => {
                SslOpts::default().with_danger_accept_invalid_certs(true)
            }
            SslMode::VerifyCa => {
                // Anyone can get a certificate for some name from a public authority.
                ensure!(options.has_authorities(), "--ssl-mode=VERIFY_CA needs --ssl-ca");
                SslOpts::default()
                    .with_danger_skip_domain_validation(true)
                    .with_danger_tls_hostname_override(Some(ANY_NAME))
            }
            SslMode::VerifyIdentity => SslOpts::default(),
        };
        if options.has_authorities() && matches!(mode, SslMode::VerifyCa | SslMode::VerifyIdentity)
        {
            let mut authorities = Vec::new();
            if let Some(path) = &options.ca {
                authorities.push(read("--ssl-ca", path)?.into());
            }
            if let Some(directory) = &options.ca_directory {
                let files = invoker.run(|| hashed_certificates(directory));
                let name = directory.display();
                let files = files.with_context(|| format!("cannot read --ssl-capath {name}"))?;
                ensure!(
                    !files.is_empty() || options.ca.is_some(),
                    "--ssl-capath {name} has no certificate under a hashed name: run `openssl rehash` on it"
                );
                for file in &files {
                    authorities.push(read("--ssl-capath", file)?.into());
                }
            }
            driver = driver.with_root_certs(authorities).with_disable_built_in_roots(true);
        }
        match (&options.cert, &options.key) {
            (Some(cert), Some(key)) => {
                let (cert, key) = (read("--ssl-cert", cert)?, read("--ssl-key", key)?);
                let identity = ClientIdentity::new(cert.into(), key.into());
                driver = driver.with_client_identity(Some(identity));
            }
            (None, None) => {}
            _ => bail!("--ssl-cert and --ssl-key go together: give both"),
        }
        Ok(Self { mode, driver_options: Some(driver) })
    }
}

/// Going on without one would leave the user believing in a check that is not made.
fn refuse_unsupported(options: &TlsOptions, mode: SslMode) -> Result<()> {
    for &name in &options.unsupported {
        // That key protects the password where TLS does not.
        let applies = match name {
            "server-public-key-path" => matches!(mode, SslMode::Disabled | SslMode::Preferred),
            _ => mode != SslMode::Disabled,
        };
        ensure!(
            !applies,
            "fsynctop cannot honour the option {name}: verify the server with ssl-ca, and take the \
             option back with the line `{name}=` under [fsynctop]"
        );
    }
    Ok(())
}

/// OpenSSL trusts only the files in such a directory that are named like `5ad8a5d6.0`.
fn hashed_certificates(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let is_hashed = |name: &str| {
        name.split_once('.').is_some_and(|(hash, number)| {
            hash.len() == 8 && u32::from_str_radix(hash, 16).is_ok() && number.parse::<u8>().is_ok()
        })
    };
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_hashed) {
            files.push(entry.path());
        }
    }
    Ok(files)
}
