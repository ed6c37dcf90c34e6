use proptest::prelude::*;
use ratatui::style::Style;

use super::*;
use crate::{testing::seeded, ui::Palette};

fn picture_of(text: &str) -> Picture {
    let mut buffer = Buffer::empty(Rect::new(0, 0, 80, 2));
    buffer.set_string(0, 0, text, Style::new());
    buffer.set_string(0, 1, "same", Style::new());
    Picture::of_cells(&buffer, PageColours::of(Palette::Dark))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_xml_parser_reads_any_name_as_text(name in "(<script>|]]>|&amp;|<!--|[ -~é漢א\u{ffff}]){0,9}") {
        let svg = picture_of(&name).svg();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let mut text = String::new();
        for element in document.root_element().children().filter(|node| node.is_element()).skip(1) {
            prop_assert_eq!((element.tag_name().name(), element.children().count()), ("text", 1));
            text += element.text().unwrap();
        }
        prop_assert_eq!(text, name.replace(' ', "").replace('\u{ffff}', "\u{fffd}") + "same");
    }
}

#[test]
fn an_animation_has_every_frames_rows_and_stores_each_once() {
    let svg = animation(&["one", "two", "one"].map(picture_of), 1.0).unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let word = |link: roxmltree::Node| {
        let id = link.attribute("href")?.strip_prefix('#');
        document.descendants().find(|row| row.attribute("id") == id)?.first_child()?.text()
    };
    let frames = document.descendants().filter(|node| node.has_attribute("visibility"));
    let words = frames.map(|frame| Vec::from_iter(frame.children().filter_map(word)).join(" "));
    assert_eq!(Vec::from_iter(words), ["one same", "two same", "one same"]);
    assert_eq!(svg.matches("<text").count(), 3);
}
