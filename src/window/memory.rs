//! Giving freed memory back to the system.
#![expect(unsafe_code, reason = "the allocator's settings are a C interface")]

use std::cell::Cell;
use std::ffi::c_int;
use std::time::{Duration, Instant};

const TRIM_INTERVAL: Duration = Duration::from_secs(20);
/// A view that has come to rest is trimmed this soon after the last time.
const TRIM_INTERVAL_AT_REST: Duration = Duration::from_millis(500);

unsafe extern "C" {
    safe fn mallopt(setting: c_int, value: c_int) -> c_int;
    safe fn malloc_trim(spared_bytes: usize) -> c_int;
}

/// glibc learns from one freed picture to keep the next, in each thread's own heap, which costs a
/// third more memory while scans are read. Fixed thresholds stop that.
pub(super) fn return_large_buffers() {
    const M_TRIM_THRESHOLD: i32 = -1;
    const M_MMAP_THRESHOLD: i32 = -3;
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

/// Each thread's heap also keeps the gaps that freed tiles leave, which over a long day come to as
/// much as is in use. The loop calls this, so an idle program stays asleep.
pub(super) fn return_gaps_when_due(now: Instant, has_come_to_rest: bool) {
    thread_local!(static TRIMMED: Cell<Instant> = Cell::new(Instant::now()));
    if now > TRIMMED.get() + if has_come_to_rest { TRIM_INTERVAL_AT_REST } else { TRIM_INTERVAL } {
        TRIMMED.set(now);
        std::thread::spawn(|| malloc_trim(0));
    }
}
