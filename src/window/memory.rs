//! Giving large buffers back to the system.

/// glibc learns from one freed picture to keep the next, in each thread's own heap, which costs a
/// third more memory while scans are read. Fixed thresholds stop that.
#[expect(unsafe_code, reason = "the allocator's settings are a C interface")]
pub(super) fn return_large_buffers() {
    unsafe extern "C" {
        safe fn mallopt(setting: std::ffi::c_int, value: std::ffi::c_int) -> std::ffi::c_int;
    }
    const M_TRIM_THRESHOLD: i32 = -1;
    const M_MMAP_THRESHOLD: i32 = -3;
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
}
