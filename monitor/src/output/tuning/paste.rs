//! The advice, ready to be pasted.

use crate::{
    lab::tune::{Advice, Tuning},
    model::Assignment,
};

pub fn option_lines(tuning: &Tuning, advice: Advice) -> Vec<String> {
    let line = |Assignment { name, value }| format!("{name} = {value}");
    tuning.assignments(advice).into_iter().map(line).collect()
}

pub fn sql(tuning: &Tuning, advice: Advice) -> Vec<String> {
    option_lines(tuning, advice).iter().map(|line| format!("SET GLOBAL {line};")).collect()
}
