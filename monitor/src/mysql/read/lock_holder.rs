//! Finds the session that holds the metadata lock for which most others wait.

use mysql_async::Row;

use crate::{
    model::{LockHolder, ServerLock},
    mysql::sql::{column, column_bytes},
};

/// The locks of one type and status on one object, and the oldest session among them.
struct Locks {
    /// Only to tell objects apart. No name leaves this file.
    object: Vec<u8>,
    kind: String,
    is_granted: bool,
    count: u64,
    oldest: Option<u64>,
    user: Option<String>,
    /// That session waits itself, as a backup does for the tables of a long read.
    is_waiting: bool,
}

/// From the rows of `LOCK_HOLDERS`.
pub fn find(rows: &[Row], lock: ServerLock) -> Option<LockHolder> {
    choose(&rows.iter().map(Locks::new).collect::<Vec<_>>(), lock)
}

/// How the objects of a lock begin. Others, such as those of `GET_LOCK()`, hold up no commit.
pub fn object_types(lock: ServerLock) -> &'static [&'static str] {
    match lock {
        ServerLock::GlobalRead => &["GLOBAL", "COMMIT"],
        ServerLock::Backup => &["BACKUP LOCK"],
        ServerLock::Table => &["TABLE ", "SCHEMA "],
        ServerLock::TableLevel | ServerLock::TableFlush => &[],
    }
}

fn choose(all: &[Locks], lock: ServerLock) -> Option<LockHolder> {
    let is_in_question = |locks: &&Locks| {
        object_types(lock).iter().any(|kind| locks.object.starts_with(kind.as_bytes()))
    };
    let in_question = Vec::from_iter(all.iter().filter(is_in_question));
    let chosen = if lock == ServerLock::Table {
        holder_of_a_table(all, &in_question)
    } else {
        backup(&in_question)
    }?;
    let (user, is_waiting) = (
        chosen.user.clone(),
        lock != ServerLock::Table && (chosen.is_waiting || !chosen.is_granted),
    );
    Some(LockHolder {
        session: chosen.oldest?,
        user,
        lock: Some(lock),
        is_waiting,
        open_seconds: None,
    })
}

/// Every write holds these locks too, as INTENTION_EXCLUSIVE. A backup that waits for one of them
/// stops the later writes just as one that has its lock.
fn backup<'a>(in_question: &[&'a Locks]) -> Option<&'a Locks> {
    let requests =
        || in_question.iter().copied().filter(|locks| locks.kind != "INTENTION_EXCLUSIVE");
    let first = requests().find(|locks| locks.is_granted).or(requests().next())?;
    // With a second one about, ending the first would free nobody.
    requests().all(|locks| locks.count == 1 && locks.oldest == first.oldest).then_some(first)
}

/// The waiters often queue behind a request that waits itself, such as an ALTER behind an open
/// transaction. The culprit is the one that holds a lock and waits for none.
fn holder_of_a_table<'a>(all: &'a [Locks], in_question: &[&Locks]) -> Option<&'a Locks> {
    let pending = || all.iter().filter(|locks| !locks.is_granted);
    let awaited =
        in_question.iter().filter(|locks| !locks.is_granted).max_by_key(|locks| locks.count)?;
    let holders = all.iter().filter(|locks| {
        locks.is_granted
            && locks.object == awaited.object
            && pending().all(|waiting| waiting.oldest != locks.oldest)
    });
    // Of several that hold one type of lock, any may be the one in the way.
    holders.max_by_key(|locks| locks.strength()).filter(|locks| locks.count == 1)
}

impl Locks {
    fn new(row: &Row) -> Self {
        let number = |index| column(row, index)?.parse().ok();
        Self {
            object: column_bytes(row, 0).unwrap_or_default().to_vec(),
            kind: column(row, 1).unwrap_or_default(),
            is_granted: column(row, 2).is_some_and(|status| status == "GRANTED"),
            count: number(3).unwrap_or(0),
            oldest: number(4),
            user: column(row, 5),
            is_waiting: column(row, 6).is_some_and(|state| state.starts_with("Waiting for")),
        }
    }

    /// Every statement takes the first three. They are in the way only when nothing stronger is.
    fn strength(&self) -> u8 {
        match &*self.kind {
            "INTENTION_EXCLUSIVE" | "SHARED_READ" => 0,
            "SHARED_WRITE" => 1,
            _ => 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is an object, a type, whether it is granted, a count and the oldest session.
    fn holder(all: &[(&str, &str, bool, u64, u64)]) -> Option<u64> {
        let locks = all.iter().map(|&(object, kind, is_granted, count, session)| Locks {
            object: object.into(),
            kind: kind.into(),
            is_granted,
            count,
            oldest: Some(session),
            user: None,
            is_waiting: false,
        });
        choose(&locks.collect::<Vec<_>>(), ServerLock::Table).map(|holder| holder.session)
    }

    #[test]
    fn the_holder_is_the_one_that_waits_for_nothing() {
        let writers = ("TABLE t", "SHARED_WRITE", false, 8, 20);
        let (alter, upgrade) =
            (("TABLE t", "SHARED_UPGRADABLE", true, 1, 9), ("TABLE t", "EXCLUSIVE", false, 1, 9));
        let reader = ("TABLE t", "SHARED_READ", true, 1, 7);
        let locker = ("TABLE t", "SHARED_READ_ONLY", true, 1, 5);
        assert_eq!(holder(&[writers, alter, upgrade, reader]), Some(7));
        assert_eq!(holder(&[writers, locker, reader]), Some(5));
        assert_eq!(
            holder(&[writers, alter, upgrade, ("TABLE t", "SHARED_READ", true, 2, 7)]),
            None
        );
        assert_eq!(holder(&[writers, ("TABLE other", "EXCLUSIVE", true, 1, 3)]), None);
        assert_eq!(holder(&[reader]), None);

        let job = "USER LEVEL LOCK job";
        let queue = [(job, "EXCLUSIVE", true, 1, 3), (job, "EXCLUSIVE", false, 50, 4)];
        assert_eq!(holder(&[queue[0], queue[1], writers, locker]), Some(5));
    }
}
