//! A Vulkan driver that passes everything on to Mesa's software one, until it crashes or hangs.
//!
//! `DRIVER_FAULT` is `abort` or `hang`. It strikes as the driver is loaded, or, if `DRIVER_TRIGGER`
//! names a file, at the first frame after that file appears. Each load adds a line to `driver-loads`.
#![cfg(target_os = "linux")]
#![expect(unsafe_code, reason = "this is the foreign interface")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::mem::transmute;
use std::path::Path;
use std::sync::OnceLock;

type Handle = *mut c_void;
type Lookup = unsafe extern "C" fn(Handle, *const c_char) -> Handle;
type Present = unsafe extern "C" fn(Handle, Handle) -> c_int;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

static DEVICE_LOOKUP: OnceLock<Lookup> = OnceLock::new();
static PRESENT: OnceLock<Present> = OnceLock::new();

fn fail() {
    if std::env::var("DRIVER_FAULT").as_deref() == Ok("abort") {
        std::process::abort();
    }
    loop {
        std::thread::park();
    }
}

fn in_mesa(name: &CStr) -> Handle {
    const LAZY: c_int = 1;
    // SAFETY: both names are C strings.
    unsafe { dlsym(dlopen(c"libvulkan_lvp.so".as_ptr(), LAZY), name.as_ptr()) }
}

// SAFETY, from here on: the loader calls each function as Vulkan specifies, and Mesa's function of
// the same name has the same signature.

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> c_int {
    let _ = std::fs::File::options()
        .append(true)
        .create(true)
        .open("driver-loads")
        .and_then(|mut file| writeln!(file));
    if std::env::var_os("DRIVER_TRIGGER").is_none() {
        fail();
    }
    let own = in_mesa(c"vk_icdNegotiateLoaderICDInterfaceVersion");
    unsafe { transmute::<Handle, unsafe extern "C" fn(*mut u32) -> c_int>(own)(version) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: Handle, name: *const c_char) -> Handle {
    let found = unsafe { transmute::<Handle, Lookup>(in_mesa(c"vk_icdGetInstanceProcAddr"))(instance, name) };
    if found.is_null() || unsafe { CStr::from_ptr(name) } != c"vkGetDeviceProcAddr" {
        return found;
    }
    DEVICE_LOOKUP.get_or_init(|| unsafe { transmute::<Handle, Lookup>(found) });
    device_lookup as Handle
}

unsafe extern "C" fn device_lookup(device: Handle, name: *const c_char) -> Handle {
    let found = unsafe { DEVICE_LOOKUP.wait()(device, name) };
    if found.is_null() || unsafe { CStr::from_ptr(name) } != c"vkQueuePresentKHR" {
        return found;
    }
    PRESENT.get_or_init(|| unsafe { transmute::<Handle, Present>(found) });
    present as Handle
}

unsafe extern "C" fn present(queue: Handle, request: Handle) -> c_int {
    let _ = std::fs::write("driver-presents", "");
    if std::env::var_os("DRIVER_TRIGGER").is_some_and(|trigger| Path::new(&trigger).exists()) {
        fail();
    }
    unsafe { PRESENT.wait()(queue, request) }
}
