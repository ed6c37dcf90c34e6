//! A library's panic that the caller expects, and gets over.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

tokio::task_local! {
    static IS_EXPECTED: ();
}

/// `None` if `work` panics. It must own all that it changes.
pub async fn unless_it_panics<T>(work: impl Future<Output = T>) -> Option<T> {
    IS_EXPECTED.scope((), AssertUnwindSafe(work).catch_unwind()).await.ok()
}

/// For the panic hook.
pub fn panic_is_expected() -> bool {
    IS_EXPECTED.try_get().is_ok()
}
