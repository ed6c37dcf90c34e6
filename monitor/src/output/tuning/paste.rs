//! The recommendation, ready to be pasted.

use crate::{lab::tune::Tuning, model::Assignment};

pub fn option_lines(tuning: &Tuning) -> Vec<String> {
    let line = |Assignment { name, value }| format!("{name} = {value}");
    tuning.assignments().into_iter().map(line).collect()
}

pub fn sql(tuning: &Tuning) -> Vec<String> {
    option_lines(tuning).iter().map(|line| format!("SET GLOBAL {line};")).collect()
}
