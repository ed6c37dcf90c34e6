//! Works out from the server's path variables where each kind of file lives.

use std::path::{Path, PathBuf};

use crate::{
    host::Process,
    model::{Layout, Place, Role, foreign},
    mysql::NamedValues,
};

pub fn resolve(variables: &NamedValues, process: &Process) -> Layout {
    let datadir = variables.path("datadir").unwrap_or(".".as_ref());
    let place = |variable| datadir.join(variables.path(variable).unwrap_or(".".as_ref()));
    let as_text = |path: PathBuf| foreign::from_bytes(path.as_os_str().as_encoded_bytes());
    let existing =
        |path: &Path, role| Some(Place { path: as_text(process.canonical(path).ok()?), role });
    // A log's base name is not a file, so only its directory can be resolved.
    let base = |path: &Path| {
        Some(as_text(process.canonical(path.parent()?).ok()?.join(path.file_name()?)))
    };

    let mut layout = Layout::default();
    for (basename, index, role) in [
        ("log_bin_basename", "log_bin_index", Role::Binlog),
        ("relay_log_basename", "relay_log_index", Role::Relay),
    ] {
        if variables.path(basename).is_some() {
            layout.numbered.extend(base(&place(basename)).map(|path| Place { path, role }));
        }
        if let Some(index) = variables.path(index).and_then(|_| base(&place(index))) {
            // A rotation rewrites the index through two more files.
            let purge_list = format!("{}.~rec~", index.trim_end_matches(".index"));
            for path in [purge_list, format!("{index}_crash_safe"), index] {
                layout.files.push(Place { path, role });
            }
        }
    }

    let redo = place("innodb_log_group_home_dir");
    let redo_homes = [redo.clone(), redo.join("#innodb_redo")];
    layout.homes.extend(redo_homes.iter().filter_map(|home| existing(home, Role::Redo)));

    // Any of these may be a symlink to a file of another name.
    let mut named = Vec::new();
    let undo = place("innodb_undo_directory");
    for number in 0..4 {
        named.push((redo.join(format!("ib_logfile{number}")), Role::Redo));
        named.push((undo.join(format!("undo_{number:03}")), Role::Undo));
        named.push((undo.join(format!("undo{number:03}")), Role::Undo));
        let doublewrite = format!("#ib_16384_{number}.dblwr");
        named.push((place("innodb_doublewrite_dir").join(doublewrite), Role::Doublewrite));
    }
    for list in ["innodb_data_file_path", "innodb_temp_data_file_path"] {
        for file in variables.text(list).unwrap_or_default().split_terminator(';') {
            let name = file.split(':').next().unwrap_or(file);
            named.push((place("innodb_data_home_dir").join(name), Role::System));
        }
    }
    layout.files.extend(named.iter().filter_map(|(path, role)| existing(path, *role)));
    layout
}
