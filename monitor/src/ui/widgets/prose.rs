//! Fitting sentences and paths into a width.

use unicode_width::UnicodeWidthStr;

use crate::model::foreign;

/// Printable rows, broken between words.
pub fn wrap(sentence: &str, width: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for word in foreign::printable(sentence).split(' ') {
        match rows.last_mut() {
            Some(row) if row.width() + 1 + word.width() <= width => *row += &format!(" {word}"),
            _ => rows.push(word.into()),
        }
    }
    rows
}

/// The end of a path, which says the most.
pub fn tail(path: &str, width: usize) -> String {
    if path.width() <= width {
        return path.into();
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    if name.width() + 2 <= width {
        return format!("…/{name}");
    }
    if name.width() <= width {
        return name.into();
    }
    let mut ends = path.char_indices().map(|(at, _)| &path[at..]);
    format!("…{}", ends.find(|end| end.width() < width).unwrap_or_default())
}
