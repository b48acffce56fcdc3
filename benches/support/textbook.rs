//! The quadtree as textbooks give it, in an arena: a fixed root, a depth limit, and boxes that cross
//! a dividing line kept in the parent.

use skia_safe::Rect;

const DEPTH: u32 = 8;

pub fn touches(a: &Rect, b: &Rect) -> bool {
    (a.left <= b.right) & (b.left <= a.right) & (a.top <= b.bottom) & (b.top <= a.bottom)
}

struct Node<K> {
    cell: Rect,
    /// The first of four, or zero for a leaf.
    children: usize,
    items: Vec<(K, Rect)>,
}

pub struct Textbook<K> {
    nodes: Vec<Node<K>>,
    capacity: usize,
}

impl<K: Copy + PartialEq> Textbook<K> {
    pub fn new(root: Rect, capacity: usize, items: impl Iterator<Item = (K, Rect)>) -> Self {
        let mut tree = Self { nodes: vec![Node { cell: root, children: 0, items: Vec::new() }], capacity };
        items.for_each(|item| tree.insert(item));
        tree
    }

    /// The deepest node that holds all of `rect`, and its depth.
    fn home(&self, rect: &Rect) -> (usize, u32) {
        let (mut index, mut depth) = (0, 0);
        while let Some(child) = self.child_for(index, rect) {
            (index, depth) = (child, depth + 1);
        }
        (index, depth)
    }

    fn child_for(&self, index: usize, rect: &Rect) -> Option<usize> {
        let Node { cell, children, .. } = &self.nodes[index];
        let (x, y) = (cell.center_x(), cell.center_y());
        let (right, below) = (rect.left >= x, rect.top >= y);
        (*children != 0 && right == (rect.right >= x) && below == (rect.bottom >= y))
            .then(|| children + usize::from(right) + 2 * usize::from(below))
    }

    pub fn insert(&mut self, item: (K, Rect)) {
        let (index, depth) = self.home(&item.1);
        let (first_child, node) = (self.nodes.len(), &mut self.nodes[index]);
        node.items.push(item);
        if node.children == 0 && node.items.len() > self.capacity && depth < DEPTH {
            node.children = first_child;
            let (cell, items) = (node.cell, std::mem::take(&mut node.items));
            let (xs, ys) =
                ([cell.left, cell.center_x(), cell.right], [cell.top, cell.center_y(), cell.bottom]);
            let quarter = |q: usize| Rect::new(xs[q % 2], ys[q / 2], xs[q % 2 + 1], ys[q / 2 + 1]);
            self.nodes.extend((0..4).map(|q| Node { cell: quarter(q), children: 0, items: Vec::new() }));
            for item in items {
                let home = self.child_for(index, &item.1).unwrap_or(index);
                self.nodes[home].items.push(item);
            }
        }
    }

    #[allow(dead_code, reason = "the balls are never removed")]
    pub fn remove(&mut self, (key, rect): (K, Rect)) -> bool {
        let (index, _) = self.home(&rect);
        let items = &mut self.nodes[index].items;
        items.iter().position(|item| item.0 == key).map(|position| items.swap_remove(position)).is_some()
    }

    pub fn query(&self, area: &Rect, visit: &mut impl FnMut(K)) {
        self.query_below(0, area, visit);
    }

    fn query_below(&self, index: usize, area: &Rect, visit: &mut impl FnMut(K)) {
        let node = &self.nodes[index];
        node.items.iter().filter(|item| touches(&item.1, area)).for_each(|item| visit(item.0));
        for child in (node.children..node.children + 4)
            .filter(|&child| node.children != 0 && touches(&self.nodes[child].cell, area))
        {
            self.query_below(child, area, visit);
        }
    }
}
