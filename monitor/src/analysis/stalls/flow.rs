//! Finds the gaps in the flow of commits. It knows only times, and not whether anybody waited.

use std::{mem::take, ops::Range, time::Duration};

const SECOND_NS: u64 = 1_000_000_000;
/// A gap counts only if so many commits would usually have come in it.
const MISSED_COMMITS: f64 = 5.0;
/// The usual spacing follows about so many of the latest.
const MEMORY: f64 = 16.0;
/// Of the shortest pause. A look at the sessions then still falls well inside it.
const OVERDUE_SHARE: f64 = 0.65;
const MAX_GAPS: usize = 1_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub time: Range<u64>,
    /// A commit marks each of its ends, or its start if it goes on.
    pub is_exact: bool,
    pub is_over: bool,
    /// It is known that nothing committed, and not merely that nothing was seen to.
    pub is_certain: bool,
    /// The shortest gap that counted when it began.
    pub shortest_ns: u64,
}

pub struct Flow {
    pub threshold_ns: u64,
    /// The last moment at which something did commit, or may have.
    last: Mark,
    last_at_the_cut: Mark,
    cut_ns: u64,
    spacing_ns: f64,
    gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Mark {
    at_ns: u64,
    is_exact: bool,
}

impl Flow {
    pub fn new(threshold: Duration) -> Self {
        Self {
            threshold_ns: threshold.as_nanos() as u64,
            last: Mark::default(),
            last_at_the_cut: Mark::default(),
            cut_ns: 0,
            spacing_ns: 2.0 * SECOND_NS as f64 / MISSED_COMMITS,
            gaps: Vec::new(),
        }
    }

    /// The shortest gap that counts now.
    fn shortest_ns(&self) -> u64 {
        self.threshold_ns.max((MISSED_COMMITS * self.spacing_ns) as u64).min(SECOND_NS)
    }

    pub fn see_commit(&mut self, at_ns: u64) {
        let gap_ns = at_ns.saturating_sub(self.last.at_ns);
        if gap_ns >= self.shortest_ns() && self.gaps.len() < MAX_GAPS {
            self.gaps.push(self.gap_until(at_ns));
        }
        // One long gap must not make the flow look thin.
        let spacing_ns = (gap_ns as f64).min(4.0 * self.spacing_ns + 1e6);
        self.spacing_ns += (spacing_ns - self.spacing_ns) / MEMORY;
        self.last = Mark { at_ns: at_ns.max(self.last.at_ns), is_exact: true };
    }

    fn gap_until(&self, end_ns: u64) -> Gap {
        let (time, is_exact, shortest_ns) =
            (self.last.at_ns..end_ns, self.last.is_exact, self.shortest_ns());
        Gap { time, is_exact, is_over: true, is_certain: true, shortest_ns }
    }

    /// When the sessions are worth a look, if nothing has committed by then.
    pub fn overdue_ns(&self) -> Option<u64> {
        let is_flowing = self.last.is_exact && self.shortest_ns() < SECOND_NS;
        is_flowing.then(|| self.last.at_ns + (OVERDUE_SHARE * self.shortest_ns() as f64) as u64)
    }

    /// The gaps that ended before this cut, and last the one that goes on. The server's counter has
    /// the last word on whether anything committed since the cut before.
    pub fn cut(&mut self, at_ns: u64, has_committed: Option<bool>, is_seen: bool) -> Vec<Gap> {
        let mut gaps = take(&mut self.gaps);
        let (began_ns, has_news) = (self.cut_ns, self.last != self.last_at_the_cut);
        if began_ns == 0 && !has_news {
            self.last.at_ns = at_ns;
        } else if has_committed == Some(false) && has_news && at_ns > began_ns + SECOND_NS / 2 {
            // InnoDB also syncs by itself.
            (self.last, gaps) = (self.last_at_the_cut, Vec::new());
        } else if has_committed == Some(true) && !has_news {
            gaps.push(Gap { is_exact: false, ..self.gap_until(began_ns) });
            self.last = Mark { at_ns, is_exact: false };
        }
        let is_certain = is_seen || has_committed.is_some();
        gaps.push(Gap { is_over: false, is_certain, ..self.gap_until(at_ns) });
        (self.cut_ns, self.last_at_the_cut) = (at_ns, self.last);
        gaps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    /// The lengths of the gaps that end, in a flow of commits with one gap of 300 ms in it.
    fn gaps_ms(spacing_ms: u64) -> Vec<u64> {
        let mut flow = Flow::new(Duration::from_millis(100));
        flow.cut(MS, None, true);
        let times = (1..400).map(|commit| commit * spacing_ms + if commit > 300 { 300 } else { 0 });
        times.for_each(|ms| flow.see_commit(ms * MS));
        let ended = flow.cut(u64::MAX, Some(true), true).into_iter().filter(|gap| gap.is_over);
        ended.map(|gap| (gap.time.end - gap.time.start) / MS).collect()
    }

    #[test]
    fn a_gap_counts_only_where_commits_had_been_flowing() {
        assert_eq!(gaps_ms(2), [302]);
        assert_eq!(gaps_ms(150), [0; 0]);
    }
}
