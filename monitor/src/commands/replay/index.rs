//! Makes any place in a recording quick to reach.
//!
//! The view's figures rest on everything before them. One pass through the recording therefore
//! keeps checkpoints of the running sums, and a seek reads on from the nearest.

use std::sync::{Arc, mpsc::sync_channel};

use anyhow::{Result, anyhow};

use super::tape::Tape;
use crate::{
    analysis::{History, Overview, State, VerdictSmoother, Window},
    app::Progress,
    model::Report,
    recording::Cache,
    ui::Figures,
    wording::Clock,
};

/// In intervals.
const BLOCK: usize = 64;
/// At this many, every second one is dropped.
const MAX_CHECKPOINTS: usize = 256;
/// Parsing takes most of a seek's time, and each of these blocks gets a thread.
const BLOCKS_AT_ONCE: usize = 8;

pub struct Index {
    pub overview: Arc<Overview>,
    cache: Cache,
    block_seconds: Vec<f64>,
    checkpoints: Checkpoints,
    /// The block that was read last, and its number.
    open_block: Option<(usize, Vec<Report>)>,
}

struct Checkpoints {
    /// The first is from before any interval.
    histories: Vec<(History, VerdictSmoother)>,
    blocks_apart: usize,
}

impl Checkpoints {
    fn offer(&mut self, blocks_so_far: usize, history: &History, judge: &VerdictSmoother) {
        if self.histories.len() == MAX_CHECKPOINTS {
            self.histories = std::mem::take(&mut self.histories).into_iter().step_by(2).collect();
            self.blocks_apart *= 2;
        }
        if blocks_so_far == self.histories.len() * self.blocks_apart {
            self.histories.push((history.checkpoint(), judge.clone()));
        }
    }
}

impl Index {
    pub fn build(mut tape: Tape) -> Result<Self> {
        let (mut overview, mut history) = (Overview::default(), History::default());
        let mut judge = VerdictSmoother::default();
        let mut checkpoints = Checkpoints { histories: Vec::new(), blocks_apart: 1 };
        let (mut cache, mut block_seconds) = (Cache::new()?, Vec::new());
        let progress = Progress::of_unknown_length();
        let (blocks, inbox) = sync_channel(2);
        // Reading takes about as long as all the rest, so it has a thread of its own.
        let reading = std::thread::spawn(move || -> Result<()> {
            loop {
                let reports = std::iter::from_fn(|| tape.next(|_| ()).transpose());
                let block = reports.take(BLOCK).collect::<Result<Vec<_>>>()?;
                if block.is_empty() || blocks.send(block).is_err() {
                    return Ok(());
                }
            }
        });
        for block in inbox {
            checkpoints.offer(block_seconds.len(), &history, &judge);
            cache.push(&block)?;
            block_seconds.push(block.iter().map(|report| report.interval.seconds).sum());
            for report in block {
                let is_slow = matches!(judge.push(&report).state, State::Slow(_));
                overview.push(&report.interval, is_slow);
                history.push(report.interval);
            }
            progress.begin(&format!("read up to {}", Clock::local().in_full(overview.end_unix_ms)));
        }
        reading.join().map_err(|_| anyhow!("reading it failed"))??;
        Ok(Self { overview: overview.into(), cache, block_seconds, checkpoints, open_block: None })
    }

    pub fn intervals(&self) -> usize {
        self.overview.rates.len()
    }

    /// Counted from 0.
    pub fn report(&mut self, number: usize) -> Result<Report> {
        let block = number / BLOCK;
        let reports = match self.open_block.take() {
            Some((open, reports)) if open == block => reports,
            _ => self.cache.block(block)?,
        };
        Ok(self.open_block.insert((block, reports)).1[number % BLOCK].clone())
    }

    /// What a view holds after this many intervals, of which there is at least one.
    pub fn figures_at(&self, position: usize) -> Result<Figures> {
        let Checkpoints { histories, blocks_apart } = &self.checkpoints;
        let last = (position - 1) / BLOCK;
        let (history, judge) = histories[last / blocks_apart].clone();
        let mut figures = Figures { history, judge, context: Arc::default() };
        let checkpoint = last - last % blocks_apart;
        let first = (position.saturating_sub(History::MIN_INTERVALS) / BLOCK)
            .min(self.blocks_back(last, Window::LONGEST))
            .min(self.blocks_back(checkpoint, History::SECONDS_BEFORE_A_CHANGE));
        let mut number = first * BLOCK;
        for blocks in Vec::from_iter(first..=last).chunks(BLOCKS_AT_ONCE) {
            for report in self.read_at_once(blocks)?.into_iter().take(position - number) {
                if number >= checkpoint * BLOCK {
                    figures.judge.push(&report);
                }
                figures.context = report.context;
                match number < checkpoint * BLOCK {
                    true => figures.history.recall(report.interval),
                    false => figures.history.push(report.interval),
                }
                number += 1;
            }
        }
        Ok(figures)
    }

    fn read_at_once(&self, blocks: &[usize]) -> Result<Vec<Report>> {
        std::thread::scope(|scope| {
            let read = |&block| scope.spawn(move || self.cache.block(block));
            let mut reports = Vec::new();
            for reading in Vec::from_iter(blocks.iter().map(read)) {
                reports.extend(reading.join().map_err(|_| anyhow!("reading it failed"))??);
            }
            Ok(reports)
        })
    }

    /// The block from which there are this many seconds until `block` begins.
    fn blocks_back(&self, mut block: usize, seconds: u32) -> usize {
        let mut covered = 0.0;
        while block > 0 && covered < f64::from(seconds) {
            block -= 1;
            covered += self.block_seconds[block];
        }
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::Mark,
        recording::{Archive, Writer},
        testing::recorded,
    };

    #[test]
    fn a_seek_gives_what_playing_from_the_start_gives() {
        let tour = recorded("0.1.0/counters.fsr");
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = Writer::new(file.as_file()).unwrap();
        writer.append(&tour[0]).unwrap();
        for (number, report) in tour[1..].iter().cycle().take(900).enumerate() {
            let mut report = report.clone();
            report.interval.end_unix_ms = number as u64;
            report.interval.seconds = if number < 400 { 0.5 } else { 2.0 };
            report.interval.marks =
                Vec::from_iter([130, 520].contains(&number).then_some(Mark::LoadOff));
            writer.append(&report).unwrap();
        }
        let playhead = Archive::open(file.path()).unwrap().play(Default::default()).unwrap();
        let mut index = Index::build(Tape::new(playhead, None, None)).unwrap();
        // As in a recording of many days.
        let Checkpoints { histories, blocks_apart } = &mut index.checkpoints;
        (*histories, *blocks_apart) = (histories.iter().step_by(8).cloned().collect(), 8);

        let (mut history, mut judge) = (History::default(), VerdictSmoother::default());
        for position in 1..=900 {
            let report = index.report(position - 1).unwrap();
            judge.push(&report);
            history.push(report.interval);
            if ![1, 64, 65, 131, 399, 512, 513, 530, 900].contains(&position) {
                continue;
            }
            let sought = index.figures_at(position).unwrap();
            assert_eq!(sought.judge.verdict(), judge.verdict(), "{position}");
            assert!(sought.history.recent() == history.recent(), "{position}");
            for window in [Window::All, Window::SinceChange] {
                assert_eq!(sought.history.window(window), history.window(window), "{position}");
            }
            let before = |of: &History| of.last_change().map(|change| change.before.total.clone());
            assert_eq!(before(&sought.history), before(&history), "{position}");
        }
    }
}
