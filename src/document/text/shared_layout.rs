//! A layout takes ten times the memory of its text and its object together, so only the latest are kept.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Weak};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use parley::Layout;

const KEPT_BYTES: usize = 24 << 20;
/// A layout takes about this many bytes, and this many more for each byte of its text.
const LAYOUT_BYTES: (usize, usize) = (3000, 80);

/// It is boxed, since a weak reference keeps the allocation that it points to.
struct Kept(Box<Layout<()>>);

#[derive(Clone)]
pub struct SharedLayout(Arc<Kept>);

impl Deref for SharedLayout {
    type Target = Layout<()>;

    fn deref(&self) -> &Layout<()> {
        &self.0.0
    }
}

/// It has a text's layout for as long as that is among the latest, or is in use.
#[derive(Default)]
pub struct LayoutSlot(Mutex<Weak<Kept>>);

impl Clone for LayoutSlot {
    fn clone(&self) -> Self {
        Self(self.0.lock().clone().into())
    }
}

impl LayoutSlot {
    pub fn get(&self) -> Option<SharedLayout> {
        self.0.lock().upgrade().map(SharedLayout)
    }

    pub fn set(&self, layout: Layout<()>, text_bytes: usize) -> SharedLayout {
        type Queue = (Sender<(SharedLayout, usize)>, Receiver<(SharedLayout, usize)>);
        static LATEST: LazyLock<Queue> = LazyLock::new(crossbeam_channel::unbounded);
        static BYTES: AtomicUsize = AtomicUsize::new(0);

        let shared = SharedLayout(Kept(layout.into()).into());
        *self.0.lock() = Arc::downgrade(&shared.0);
        let bytes = (LAYOUT_BYTES.0 + LAYOUT_BYTES.1 * text_bytes).min(KEPT_BYTES / 2);
        BYTES.fetch_add(bytes, Ordering::Relaxed);
        let _ = LATEST.0.send((shared.clone(), bytes));
        while BYTES.load(Ordering::Relaxed) > KEPT_BYTES
            && let Ok((_, oldest)) = LATEST.1.try_recv()
        {
            BYTES.fetch_sub(oldest, Ordering::Relaxed);
        }
        shared
    }
}
