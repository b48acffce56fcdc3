//! What one view shows, loaded at the detail that it needs and put in stacking order.

use std::sync::Arc;

use super::context::{BLEED, PaintContext, Problem};
use super::ink::is_outlined;
use crate::document::{
    Chunk, ChunkLod, Drawable, DrawnBy, ExtractedPage, Item, Object, Page, Stroke, Strokes, Tags,
};
use crate::geometry::{View, WorldRect};

#[derive(Default)]
pub(crate) struct DrawList<'a> {
    area: WorldRect,
    /// Each chunk's strokes come with the items that say which of them are on the board.
    strokes: Vec<(Arc<Strokes>, &'a [Item])>,
    /// Each comes with the lowest order in its chunk, and they are sorted by that.
    pub lods: Vec<(i64, Arc<ChunkLod>)>,
    objects: Vec<&'a Arc<Object>>,
    /// The pages go from the bottom up, and lie under everything else.
    pub pages: Vec<(&'a Page, Option<DrawnBy>)>,
    /// They are sorted by page, and then in painting order.
    pdf_items: Vec<(&'a ExtractedPage, u32)>,
    /// These are the stacking orders and boxes of objects and outlined strokes, which hide what is under
    /// them.
    /// Fine ink only adds up, in any order.
    covers: Vec<(i64, WorldRect)>,
}

impl<'a> DrawList<'a> {
    pub fn load(view: &View, hits: &'a mut [Item], context: &PaintContext<'_>) -> Self {
        let mut list = Self { area: view.area(BLEED), ..Self::default() };
        let load = |list: &mut Self, chunk: &Chunk, items| {
            if !context.is_cancelled() {
                match chunk.strokes() {
                    Ok(strokes) => list.strokes.push((strokes, items)),
                    Err(error) => context.report(Problem::Unreadable(error.0)),
                }
            }
        };
        let chunk_id = |item: &Item| item.strokes().map(|(chunk, _)| chunk.info.id);
        hits.sort_unstable_by_key(|item| {
            item.strokes().map(|(chunk, strokes)| (chunk.info.id, strokes.start))
        });
        let mut far = Vec::new();
        for items in hits.chunk_by(|a, b| chunk_id(a).is_some() && chunk_id(a) == chunk_id(b)) {
            match &items[0] {
                Item::Packed(chunk) if let Some(level) = chunk.lod_level(view.scale) => {
                    far.push((&**chunk, level, items))
                }
                Item::Packed(chunk) | Item::Stroke { chunk, .. } => load(&mut list, chunk, items),
                Item::Object(object) => list.objects.push(object),
                Item::Page { page, drawn_by } => list.pages.push((page, *drawn_by)),
                Item::PdfItem { extracted, index } => list.pdf_items.push((extracted, *index)),
            }
        }
        list.pages.sort_unstable_by_key(|(page, _)| page.order());
        list.pdf_items.sort_unstable_by_key(|(extracted, index)| (extracted.page.order(), *index));
        let outlined = list.visible().filter(|&stroke| is_outlined(stroke, view.scale));
        let outlined = outlined.map(|stroke| (stroke.head.z_key.order, stroke.head.bounds));
        list.covers =
            outlined.chain(list.objects.iter().map(|object| (object.z_key.order, object.bounds()))).collect();
        list.covers.sort_unstable_by_key(|cover| cover.0);

        let lods = Chunk::lods(&far.iter().map(|&(chunk, level, _)| (chunk, level)).collect::<Vec<_>>());
        for ((chunk, _, items), lod) in far.into_iter().zip(lods) {
            match lod {
                Some(lod) if !list.is_split(chunk) => list.lods.push((chunk.info.lowest_order, lod)),
                _ => load(&mut list, chunk, items),
            }
        }
        list.lods.sort_by_key(|(order, _)| *order);
        list
    }

    /// They go from the bottom up, wherever the order shows.
    pub fn drawables(&self) -> impl Iterator<Item = Drawable<'_>> {
        let strokes = self.visible().map(|stroke| Drawable::Stroke(stroke, &Tags::NONE));
        let mut all = self.objects.iter().copied().map(Drawable::Object).chain(strokes);
        let mut sorted: Vec<_> = if self.covers.is_empty() { Vec::new() } else { all.by_ref().collect() };
        sorted.sort_by_key(|drawable| drawable.z_key());
        sorted.into_iter().chain(all)
    }

    pub fn cover_count(&self) -> usize {
        self.covers.len()
    }

    pub fn pdf_items_of(&self, page: &Page) -> &[(&'a ExtractedPage, u32)] {
        let from_own =
            &self.pdf_items[self.pdf_items.partition_point(|(its, _)| its.page.order() < page.order())..];
        &from_own[..from_own.partition_point(|(its, _)| its.page.order() == page.order())]
    }

    /// Strokes are tested again, since the quadtree's boxes are coarse far out and a packed item is a whole
    /// chunk.
    fn visible(&self) -> impl Iterator<Item = Stroke<'_>> {
        let all = self.strokes.iter().flat_map(|(strokes, items)| {
            let indices = items.iter().filter_map(Item::strokes).flat_map(|(_, range)| range);
            indices.map(|index| strokes.get(index))
        });
        all.filter(|stroke| stroke.head.bounds.intersects(&self.area))
    }

    /// A level of detail is painted at once, so it will not do if a cover lies between the chunk's strokes.
    fn is_split(&self, Chunk { info, .. }: &Chunk) -> bool {
        let above = &self.covers[self.covers.partition_point(|cover| cover.0 < info.lowest_order)..];
        let mut between = above.iter().take_while(|(order, _)| *order <= info.highest_order);
        between.any(|(_, bounds)| bounds.intersects(&info.bounds))
    }
}
