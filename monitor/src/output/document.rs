//! A report that reads the same as plain text and as Markdown.

use unicode_width::UnicodeWidthStr;

use crate::model::foreign::printable;

/// Any of its text may be foreign, except for code.
pub struct Document {
    /// Only Markdown shows it, since a terminal shows the command.
    title: String,
    blocks: Vec<Passage>,
}

pub enum Passage {
    Lines(Vec<String>),
    /// The first row holds the headings. Columns are right-aligned, except for those listed.
    Grid {
        rows: Vec<Vec<String>>,
        left_aligned: &'static [usize],
    },
    Code {
        language: &'static str,
        lines: Vec<String>,
    },
}

impl Document {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// Leaves out a passage that has nothing to say.
    pub fn add(&mut self, passage: Passage) {
        let is_empty = match &passage {
            Passage::Lines(lines) | Passage::Code { lines, .. } => lines.is_empty(),
            Passage::Grid { rows, .. } => rows.len() < 2,
        };
        if !is_empty {
            self.blocks.push(passage);
        }
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.blocks.iter().map(|block| block.text().join("\n"))).join("\n\n")
    }

    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("### {}", escaped(&self.title))];
        blocks.extend(self.blocks.iter().map(|block| block.markdown().join("\n")));
        blocks.join("\n\n")
    }
}

impl Passage {
    fn text(&self) -> Vec<String> {
        match self {
            Self::Lines(lines) => lines.iter().map(|line| printable(line).into()).collect(),
            Self::Code { lines, .. } => lines.iter().map(|line| format!("  {line}")).collect(),
            Self::Grid { rows, left_aligned } => {
                let width = |column: usize| {
                    rows.iter().map(|row| printable(&row[column]).width()).max().unwrap_or(0)
                };
                let padded = |(column, cell): (usize, &String)| {
                    let cell = printable(cell).into_owned();
                    let padding = " ".repeat(width(column) - cell.width());
                    if left_aligned.contains(&column) { cell + &padding } else { padding + &cell }
                };
                let line = |row: &Vec<String>| {
                    Vec::from_iter(row.iter().enumerate().map(padded)).join("  ").trim_end().into()
                };
                rows.iter().map(line).collect()
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        match self {
            Self::Lines(lines) => lines.iter().map(|line| format!("- {}", escaped(line))).collect(),
            Self::Code { language, lines } => {
                [&[format!("```{language}")], &lines[..], &["```".into()]].concat()
            }
            Self::Grid { rows, left_aligned } => {
                let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
                let rule = |column| if left_aligned.contains(&column) { "---" } else { "--:" };
                let cells = |row: &Vec<String>| row.iter().map(|cell| escaped(cell)).collect();
                let mut lines: Vec<_> = rows.iter().map(cells).map(line).collect();
                lines.insert(1, line((0..rows[0].len()).map(rule).map(String::from).collect()));
                lines
            }
        }
    }
}

/// Text that cannot become markup, a link or a new cell.
fn escaped(text: &str) -> String {
    let text = printable(text);
    let mut safe = String::new();
    for (at, letter) in text.char_indices() {
        let starts_a_link = text[at..].starts_with("://") || text[..at].ends_with("www");
        if "\\`*_[]<>|&~#!$@".contains(letter) || (starts_a_link && ":.".contains(letter)) {
            safe.push('\\');
        }
        safe.push(letter);
    }
    safe
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_markdown_parser_reads_any_cell_as_its_text(cell in "x[ -~\n\x1b]{0,30}x") {
            let mut document = Document::new("");
            let rows = vec![vec![String::new()], vec![cell.clone()]];
            document.add(Passage::Grid { rows, left_aligned: &[] });
            let (mut text, mut cells) = (String::new(), 0);
            for event in Parser::new_ext(&document.markdown(), Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Text(part) => text += &part,
                    Event::Start(Tag::TableCell) => cells += 1,
                    _ => {}
                }
            }
            prop_assert_eq!((text, cells), (printable(&cell).into_owned(), 2));
        }
    }
}
