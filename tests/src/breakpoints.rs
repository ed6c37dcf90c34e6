//! What probes have changed in a process's code.

use std::{fs, fs::File, os::unix::fs::FileExt};

/// How many bytes of the program's code differ in memory from its file.
pub fn breakpoints(pid: u32) -> usize {
    let at = |entry| format!("/proc/{pid}/{entry}");
    let (program, maps) =
        (fs::read_link(at("exe")).unwrap(), fs::read_to_string(at("maps")).unwrap());
    let is_code =
        |line: &&str| line.contains(" r-xp ") && line.ends_with(program.to_str().unwrap());
    let fields: Vec<_> = maps.lines().find(is_code).unwrap().split([' ', '-']).collect();
    let [start, end, offset] =
        [0, 1, 4].map(|field| u64::from_str_radix(fields[field], 16).unwrap());
    let [in_memory, in_file] = [("mem", start), ("exe", offset)].map(|(entry, from)| {
        let mut code = vec![0; (end - start) as usize];
        File::open(at(entry)).unwrap().read_exact_at(&mut code, from).unwrap();
        code
    });
    let pages = in_memory.chunks(4_096).zip(in_file.chunks(4_096));
    let changed = pages.filter(|(left, right)| left != right);
    changed
        .flat_map(|(left, right)| left.iter().zip(right))
        .filter(|(left, right)| left != right)
        .count()
}
