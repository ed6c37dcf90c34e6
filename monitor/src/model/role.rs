//! What each file is to the server.

use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::VariantArray)]
pub enum Role {
    Redo,
    Binlog,
    Relay,
    Doublewrite,
    Undo,
    System,
    Table,
    Directory,
    Other,
}

impl Role {
    /// The logs that a commit waits for.
    pub const LOGS: [Self; 2] = [Self::Redo, Self::Binlog];

    /// What a checkpoint syncs. MySQL syncs the redo directory as it recycles log files.
    pub const DATA_FILES: [Self; 5] =
        [Self::Doublewrite, Self::Undo, Self::System, Self::Table, Self::Directory];

    /// JSON and the metrics spell a role this way, so these names are a promise.
    pub fn name(self) -> &'static str {
        match self {
            Self::Redo => "redo",
            Self::Binlog => "binlog",
            Self::Relay => "relay",
            Self::Doublewrite => "doublewrite",
            Self::Undo => "undo",
            Self::System => "system",
            Self::Table => "table",
            Self::Directory => "directory",
            Self::Other => "other",
        }
    }
}

/// A file as the kernel named it at the time of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileName {
    pub path: Arc<str>,
    pub is_directory: bool,
}

/// Where a server keeps its files, with symlinks resolved. The default stands for an unknown
/// server, whose files are judged by name alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Files that the server's variables name outright.
    pub files: Vec<Place>,
    /// Logs named by a base path, a dot and a number.
    pub numbered: Vec<Place>,
    /// Directories of which every InnoDB file with a fitting name has the role. A role that is
    /// listed here is found nowhere else.
    pub homes: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub path: String,
    pub role: Role,
}

impl Layout {
    /// What the server's variables say comes first. A name decides only where they leave it open,
    /// so that a backup's or a clone's copy of a log is not taken for the log.
    pub fn role_of(&self, file: &FileName) -> Role {
        let path = &*file.path;
        if file.is_directory {
            return Role::Directory;
        }
        if let Some(known) = self.files.iter().find(|known| known.path == path) {
            return known.role;
        }
        if let Some(log) = self.numbered.iter().find(|log| Some(&*log.path) == numbered_base(path))
        {
            return log.role;
        }
        if self.is_a_channels_relay_log(path) {
            return Role::Relay;
        }
        // A binlog that InnoDB keeps has a fixed name, whatever `log_bin_basename` says.
        if path.ends_with(".ibb") {
            return Role::Binlog;
        }
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        let role = role_by_name(name);
        let mut homes = self.homes.iter().filter(|home| home.role == role).peekable();
        let at_home = homes.peek().is_none() || homes.any(|home| home.path == directory);
        let named_elsewhere = self.numbered.iter().any(|log| log.role == role);
        if at_home && !named_elsewhere { role } else { Role::Other }
    }

    /// A named replication channel has relay logs of its own, as BASE-CHANNEL.
    fn is_a_channels_relay_log(&self, path: &str) -> bool {
        let Some(base) = numbered_base(path).or(path.strip_suffix(".index")) else { return false };
        let mut relay_logs = self.numbered.iter().filter(|log| log.role == Role::Relay);
        relay_logs.any(|log| base.strip_prefix(&log.path).is_some_and(|rest| rest.starts_with('-')))
    }
}

fn role_by_name(name: &str) -> Role {
    let stem = name.strip_suffix("_tmp").unwrap_or(name);
    let numbered = |prefix: &str| stem.strip_prefix(prefix).is_some_and(is_number);
    let log_base = numbered_base(name).or_else(|| name.strip_suffix(".index"));
    if numbered("ib_logfile") || numbered("#ib_redo") {
        Role::Redo
    } else if name.ends_with(".dblwr") || name.ends_with(".bdblwr") || name == "xb_doublewrite" {
        Role::Doublewrite
    } else if numbered("undo_") || numbered("undo") || name.ends_with(".ibu") {
        Role::Undo
    } else if numbered("ibdata") || numbered("ibtmp") || name == "mysql.ibd" {
        Role::System
    } else if [".ibd", ".frm", ".MYD", ".MYI", ".MAD", ".MAI"].iter().any(|end| name.ends_with(end))
    {
        Role::Table
    } else {
        match log_base {
            Some(base) if base.contains("relay") => Role::Relay,
            Some("aria_log") | None => Role::Other,
            Some(_) => Role::Binlog,
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `binlog.000007` → `binlog`.
fn numbered_base(path: &str) -> Option<&str> {
    let (base, number) = path.rsplit_once('.')?;
    (number.len() >= 6 && is_number(number)).then_some(base)
}

/// The pattern that a rotating log shares with its predecessors, such as `/data/binlog.*`.
pub fn rotation_group(path: &str, role: Role) -> Option<String> {
    let base = match role {
        Role::Redo => {
            let stem = path.strip_suffix("_tmp").unwrap_or(path);
            let base = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
            (base.len() < stem.len()).then_some(base)?
        }
        Role::Binlog if path.ends_with(".ibb") => &path[..=path.rfind('-')?],
        Role::Binlog | Role::Relay => {
            &path[..=path.rfind('.').filter(|&dot| !path[dot..].contains('/'))?]
        }
        _ => return None,
    };
    Some(format!("{base}*"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role(layout: &Layout, path: &str) -> Role {
        layout.role_of(&FileName { path: path.into(), is_directory: false })
    }

    #[test]
    fn stock_names_have_roles_without_a_server() {
        for (name, expected) in [
            ("ib_logfile0", Role::Redo),
            ("#innodb_redo/#ib_redo12_tmp", Role::Redo),
            ("mysql-bin.000003", Role::Binlog),
            ("binlog-000003.ibb", Role::Binlog),
            ("db1-relay-bin.000003", Role::Relay),
            ("#ib_16384_0.dblwr", Role::Doublewrite),
            ("undo_001", Role::Undo),
            ("undo001", Role::Undo),
            ("mysql.ibd", Role::System),
            ("shop/undo_001.ibd", Role::Table),
            ("aria_log.00000001", Role::Other),
            ("auto.cnf", Role::Other),
        ] {
            assert_eq!(role(&Layout::default(), &format!("/data/{name}")), expected, "{name}");
        }
    }

    #[test]
    fn the_servers_variables_beat_misleading_names() {
        let layout = Layout {
            files: vec![Place { path: "/data/main".into(), role: Role::System }],
            numbered: vec![
                Place { path: "/a/relay".into(), role: Role::Binlog },
                Place { path: "/a/binlog".into(), role: Role::Relay },
            ],
            homes: vec![Place { path: "/redo".into(), role: Role::Redo }],
        };
        assert_eq!(role(&layout, "/a/relay.000001"), Role::Binlog);
        assert_eq!(role(&layout, "/a/binlog.1000000"), Role::Relay);
        assert_eq!(role(&layout, "/a/binlog-east.000002"), Role::Relay);
        assert_eq!(role(&layout, "/backup/binlog.000001"), Role::Other);
        assert_eq!(role(&layout, "/redo/ib_logfile1"), Role::Redo);
        assert_eq!(role(&layout, "/clone/ib_logfile1"), Role::Other);
        assert_eq!(role(&layout, "/data/main"), Role::System);
    }

    #[test]
    fn only_logs_fold() {
        let group = |path, role| rotation_group(path, role);
        assert_eq!(group("/d/#ib_redo7_tmp", Role::Redo).as_deref(), Some("/d/#ib_redo*"));
        assert_eq!(group("/d/bin2.000007", Role::Binlog).as_deref(), Some("/d/bin2.*"));
        assert_eq!(group("/d/bin2.index", Role::Binlog).as_deref(), Some("/d/bin2.*"));
        assert_eq!(group("/d/binlog-000003.ibb", Role::Binlog).as_deref(), Some("/d/binlog-*"));
        assert_eq!(group("/d/undo_001", Role::Undo), None);
    }
}
