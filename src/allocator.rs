//! The memory allocator.

use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_arena_purge_min_size, mi_option_set};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Otherwise only whole huge pages go back, and a rush leaves few of those empty.
const MIN_RETURNED_KIB: std::ffi::c_long = 64;
const RETURN_INTERVAL: Duration = Duration::from_millis(500);

/// By itself, it gives freed memory back only while it is busy, so a rush would stay on the node's bill.
pub async fn return_freed_memory_forever() {
    // SAFETY: it sets a plain number.
    unsafe { mi_option_set(mi_option_arena_purge_min_size, MIN_RETURNED_KIB) };
    loop {
        crate::beat::next(RETURN_INTERVAL).await;
        // SAFETY: it touches no memory that is in use, and may be called from any thread.
        unsafe { mi_collect(true) };
    }
}
