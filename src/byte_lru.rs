//! A cache that drops its least recently used entries to stay within a budget of bytes.

use std::hash::Hash;

use lru::LruCache;

pub struct ByteLru<Key, Value, const BUDGET: usize> {
    entries: LruCache<Key, (Value, usize)>,
    bytes: usize,
}

impl<Key: Hash + Eq, Value, const BUDGET: usize> Default for ByteLru<Key, Value, BUDGET> {
    fn default() -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0 }
    }
}

impl<Key: Hash + Eq, Value: Clone, const BUDGET: usize> ByteLru<Key, Value, BUDGET> {
    pub fn get(&mut self, key: &Key) -> Option<Value> {
        self.entries.get(key).map(|entry| entry.0.clone())
    }

    /// The latest stays, even if it alone passes the budget.
    pub fn put(&mut self, key: Key, value: Value, bytes: usize) {
        self.bytes += bytes;
        self.bytes -= self.entries.put(key, (value, bytes)).map_or(0, |old| old.1);
        while self.bytes > BUDGET && self.entries.len() > 1 {
            self.bytes -= self.entries.pop_lru().map_or(0, |(_, oldest)| oldest.1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first_and_the_latest_always_stays() {
        let mut cache = ByteLru::<char, u8, 10>::default();
        for (key, bytes) in [('a', 4), ('b', 9), ('b', 4)] {
            cache.put(key, 0, bytes);
        }
        cache.put('c', 0, 4);
        cache.get(&'b');
        cache.put('d', 0, 4);
        assert_eq!(['a', 'b', 'c', 'd'].map(|key| cache.get(&key).is_some()), [false, true, false, true]);
        cache.put('e', 0, 99);
        assert_eq!(['b', 'd', 'e'].map(|key| cache.get(&key).is_some()), [false, false, true]);
    }
}
