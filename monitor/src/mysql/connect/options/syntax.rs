//! The syntax of one line of an option file.

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Blank,
    Group(String),
    Include(&'a str),
    IncludeDirectory(&'a str),
    Option {
        /// Lower case, with dashes, and without `loose-`.
        name: String,
        value: Option<String>,
        /// A `#` directly after the value began a comment, which the writer may not have meant.
        cut_at_hash: bool,
    },
}

/// Errors never quote the line, which may hold a password.
pub fn parse_line(line: &str) -> Result<Line<'_>, &'static str> {
    let line = trim(line.trim_start_matches('\u{feff}'));
    if line.is_empty() || line.starts_with(['#', ';']) {
        return Ok(Line::Blank);
    }
    if let Some(directive) = line.strip_prefix('!') {
        let (word, path) = trim(directive).split_once([' ', '\t']).unwrap_or((directive, ""));
        return match (word, trim(path)) {
            ("include" | "includedir", "") => Err("the directive needs a path"),
            ("include", path) => Ok(Line::Include(path)),
            ("includedir", path) => Ok(Line::IncludeDirectory(path)),
            _ => Ok(Line::Blank),
        };
    }
    if let Some(rest) = line.strip_prefix('[') {
        let (group, _) = rest.split_once(']').ok_or("the group's name needs a closing ]")?;
        return Ok(Line::Group(trim(group).to_lowercase()));
    }
    let code = before_comment(line);
    let (name, value) = code.split_once('=').map_or((code, None), |(n, value)| (n, Some(value)));
    let name = trim(name).to_lowercase().replace('_', "-");
    Ok(Line::Option {
        name: name.strip_prefix("loose-").unwrap_or(&name).into(),
        value: value.map(|value| unescape(unquote(trim(value)))),
        cut_at_hash: code.len() < line.len() && !code.ends_with([' ', '\t', '"', '\'']),
    })
}

fn trim(text: &str) -> &str {
    text.trim_ascii()
}

fn before_comment(line: &str) -> &str {
    let (mut quote, mut escaped) = (None, false);
    for (at, letter) in line.char_indices() {
        match letter {
            '"' | '\'' if !escaped && quote.is_none() => quote = Some(letter),
            '"' | '\'' if !escaped && quote == Some(letter) => quote = None,
            '#' if quote.is_none() => return &line[..at],
            _ => {}
        }
        escaped = quote.is_some() && letter == '\\' && !escaped;
    }
    line
}

fn unquote(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

fn unescape(value: &str) -> String {
    let mut plain = String::new();
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            plain.push(letter);
            continue;
        }
        match letters.next() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some('r') => plain.push('\r'),
            Some('b') => plain.push('\u{8}'),
            Some('s') => plain.push(' '),
            Some(literal @ ('"' | '\'' | '\\')) => plain.push(literal),
            unknown => plain.extend(std::iter::once('\\').chain(unknown)),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_quoted_value_reads_back(
            value in r#"[a-cé€ #;='"\\\n\t\[!]{0,16}"#,
            quote in prop::sample::select(vec!['"', '\'']),
            space in "[ \t]{0,2}",
            ending in "( # it's a comment)?\r?",
        ) {
            let escaped = value.replace('\\', r"\\").replace('\n', r"\n");
            let escaped = escaped.replace(quote, &format!("\\{quote}"));
            let line = format!("{space}password{space}={space}{quote}{escaped}{quote}{ending}");
            let expected =
                Line::Option { name: "password".into(), value: Some(value), cut_at_hash: false };
            prop_assert_eq!(parse_line(&line), Ok(expected));
        }

        #[test]
        fn no_line_yields_more_text_than_it_holds(line in r#"[\PC#='"\\\[\]!]{0,24}"#) {
            if let Ok(Line::Option { value: Some(value), .. }) = parse_line(&line) {
                prop_assert!(value.len() < line.len());
            }
        }
    }
}
