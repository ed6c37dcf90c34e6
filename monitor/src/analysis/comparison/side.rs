//! Two parts of recordings, with the settings that were in force in each.

use std::sync::Arc;

use super::{
    difference::{Difference, LoadShift},
    figure::ComparedFigure,
    stretch::Stretch,
};
use crate::model::{Context, Report};

/// Bounds the memory, however often the settings change.
const MAX_SETUPS: usize = 100;

#[derive(Default)]
pub struct Side {
    pub name: String,
    /// About files that were cut short or left out.
    pub flaws: Vec<String>,
    pub start_unix_ms: Option<u64>,
    pub stretch: Stretch,
    /// Each server, settings and load that there was, and for how many seconds.
    setups: Vec<(Arc<Context>, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SettingValue {
    Number(u64),
    Switch(bool),
    Text(String),
}

pub struct Comparison {
    pub sides: [Side; 2],
    /// Those that differ, or are known on one side only.
    pub settings: Vec<(&'static str, [Option<SettingValue>; 2])>,
    pub differences: Vec<Difference>,
    pub load_shift: Option<LoadShift>,
}

impl Side {
    pub fn new(name: String, flaws: Vec<String>) -> Self {
        Self { name, flaws, ..Self::default() }
    }

    pub fn push(&mut self, Report { interval, context }: &Report) {
        self.start_unix_ms.get_or_insert(interval.start_unix_ms());
        self.stretch.push(interval);
        let is_same = |known: &Context| {
            (&known.server, &known.settings, &known.load)
                == (&context.server, &context.settings, &context.load)
        };
        if let Some((_, seconds)) = self.setups.iter_mut().find(|(known, _)| is_same(known)) {
            *seconds += interval.seconds;
        } else if self.setups.len() < MAX_SETUPS {
            self.setups.push((context.clone(), interval.seconds));
        }
    }

    fn longest_setup(&self) -> Option<&(Arc<Context>, f64)> {
        self.setups.iter().max_by(|(_, left), (_, right)| left.total_cmp(right))
    }

    /// The state of things for the longest time.
    pub fn context(&self) -> Arc<Context> {
        self.longest_setup().map(|(context, _)| context.clone()).unwrap_or_default()
    }

    /// The share of the time with other settings or another load, if it is enough to blur figures.
    pub fn mixed_share(&self) -> Option<f64> {
        let share = 1.0 - self.longest_setup()?.1 / self.stretch.total.seconds;
        (share >= 0.05).then_some(share)
    }

    fn settings(&self) -> Vec<(&'static str, SettingValue)> {
        use SettingValue::{Number, Switch, Text};

        let (context, mut known) = (self.context(), Vec::new());
        let mut add = |name, value: Option<SettingValue>| known.extend(Some(name).zip(value));
        add("version", context.server.as_ref().map(|server| Text(server.version.clone())));
        add("simulated_disk_us", context.simulated_disk_us.map(Number));
        if let (Some(settings), Some(server)) = (&context.settings, &context.server) {
            for variable in settings.variables(server.flavor) {
                add(variable.name, Some(Number(variable.value)));
            }
            add("log_bin", Some(Switch(settings.log_bin)));
            add("innodb_flush_method", settings.innodb_flush_method.clone().map(Text));
            for (&name, value) in &settings.others {
                add(name, Some(value.parse().map_or_else(|_| Text(value.clone()), Number)));
            }
        }
        known
    }
}

impl Comparison {
    pub fn new(a: Side, b: Side) -> Self {
        let of_both = [a.settings(), b.settings()];
        let mut settings = Vec::new();
        for &(name, _) in of_both.iter().flatten() {
            let values = of_both.each_ref().map(|of_one| {
                of_one.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
            });
            if values[0] != values[1] && !settings.iter().any(|&(listed, _)| listed == name) {
                settings.push((name, values));
            }
        }
        let mut differences = Difference::between(&a.stretch, &b.stretch);
        differences.retain(|difference| difference.a.or(difference.b).is_some());
        let load_shift = match a.context().load == b.context().load {
            true => LoadShift::seen_in(&differences),
            false => Some(LoadShift::BuiltIn),
        };
        Self { sides: [a, b], settings, differences, load_shift }
    }

    /// `None` where the figures cannot tell.
    pub fn has_load_changed(&self) -> Option<bool> {
        if self.load_shift.is_some() {
            return Some(true);
        }
        let find = |figure| Difference::find(&self.differences, figure);
        let writers = find(ComparedFigure::Writers);
        let is_explained =
            !find(ComparedFigure::TransactionRate).differs()? || writers.a.and(writers.b).is_some();
        is_explained.then_some(false)
    }
}
