//! The size of a MySQL GTID set.

/// A set is `SOURCE:1-5:7,SOURCE:TAG:1-3`. Only its ranges consist of digits and one dash at most:
/// a source is a UUID, and a tag starts with a letter or an underscore.
pub fn count(set: &str) -> Option<u64> {
    let mut count = 0u64;
    for source in set.split(',') {
        let parts = source.trim().split(':').skip(1);
        for range in parts.filter(|part| part.starts_with(|letter: char| letter.is_ascii_digit())) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let others = last.parse::<u64>().ok()?.checked_sub(first.parse().ok()?)?;
            count = count.checked_add(others)?.checked_add(1)?;
        }
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_gaps_and_tags_are_counted() {
        let source = "11111111-2222-3333-4444-555555555555";
        assert_eq!(count(""), Some(0));
        assert_eq!(count(&format!("{source}:1-5:7,\n{source}:3:tag_1:1-10:_2:4")), Some(18));
        assert_eq!(count(&format!("{source}:5-1")), None);
    }
}
