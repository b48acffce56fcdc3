//! The library as the home screen shows it. A thread lists the boards, indexes them and searches them for as
//! long as that screen is open.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, Sender, TryRecvError};
use rustc_hash::FxHashMap;

use super::reports::{Outbox, Report};
use super::{Host, Session};
use crate::document::recognised::Unread;
use crate::library::{Entry, Library, known_boards};
use crate::search::{Hit, Query};

const MOST_HITS: usize = 2000;

#[derive(Default)]
pub struct LibraryView {
    /// The latest comes first.
    pub boards: Vec<Entry>,
    /// These are PNGs.
    pub thumbnails: FxHashMap<PathBuf, Arc<[u8]>>,
    pub hits: Vec<(Entry, Hit)>,
    /// The hits are the answer to this.
    pub answered: Question,
    /// This many boards have yet to be indexed, so the hits may not be all.
    pub unindexed: usize,
    /// Each says what cannot be searched, and why.
    pub remarks: Vec<String>,
    /// This has yet to be recognised.
    pub unread: Unread,
    pub has_listed: bool,
    pub revision: u64,
    asked: Question,
    questions: Option<Sender<Question>>,
    /// News from an earlier thread is passed over.
    generation: u64,
}

#[derive(Clone, Default, PartialEq)]
pub struct Question {
    pub words: String,
    pub only_notes: bool,
}

pub(super) enum News {
    Boards(Vec<Entry>, bool),
    Thumbnail(PathBuf, Vec<u8>),
    Hits(Question, Vec<(Entry, Hit)>, Unread),
    Unindexed(usize),
    Remark(String),
}

impl LibraryView {
    pub fn is_cut_short(&self) -> bool {
        self.hits.len() >= MOST_HITS
    }

    pub fn ask(&mut self, question: Question) {
        if let Some(questions) = self.questions.as_ref().filter(|_| question != self.asked) {
            let _ = questions.send(question.clone());
            self.asked = question;
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        let lacks_thumbnail = self.thumbnails.len() < self.boards.len();
        self.questions.is_some()
            && (!self.has_listed || self.unindexed > 0 || lacks_thumbnail || self.asked != self.answered)
    }

    pub fn close(&mut self) {
        *self = Self { generation: self.generation + 1, ..Self::default() };
    }

    pub(super) fn receive(&mut self, generation: u64, news: News) {
        self.revision += 1;
        match news {
            _ if generation != self.generation => {}
            News::Boards(boards, is_all) => {
                (self.unindexed, self.boards, self.has_listed) = (boards.len(), boards, is_all)
            }
            News::Thumbnail(board, picture) => drop(self.thumbnails.insert(board, picture.into())),
            News::Hits(question, hits, unread) => {
                (self.answered, self.hits, self.unread) = (question, hits, unread)
            }
            News::Unindexed(count) => self.unindexed = count,
            News::Remark(remark) => self.remarks.push(remark),
        }
    }
}

impl Session {
    pub fn open_library(&mut self) {
        self.library.close();
        let (sender, questions) = crossbeam_channel::unbounded();
        self.library.questions = Some(sender);
        let (host, outbox, generation) = (self.host.clone(), self.outbox.clone(), self.library.generation);
        std::thread::spawn(move || {
            let reader = Reader { host, outbox, generation, questions };
            if let Err(error) = reader.run() {
                reader.send(News::Remark(format!("{error:#}")));
                reader.send(News::Boards(Vec::new(), true));
            }
        });
    }
}

struct Reader {
    host: Host,
    outbox: Outbox,
    generation: u64,
    questions: Receiver<Question>,
}

impl Reader {
    fn send(&self, news: News) {
        self.outbox.send(Report::Library(self.generation, news));
    }

    /// Returns whether there is a new question, or the home screen has been closed.
    fn is_called(&self) -> bool {
        let mut channels = crossbeam_channel::Select::new();
        channels.recv(&self.questions);
        channels.try_ready().is_ok()
    }

    /// It ends when the home screen is closed.
    fn run(&self) -> Result<()> {
        let (mut library, mut boards) = (Library::open(&self.host.drafts, &self.host.assets)?, Vec::new());
        for path in known_boards(&self.host.drafts) {
            match library.entry(&path) {
                Ok(entry) if entry.summary.item_count == 0 && self.host.drafts.holds(&path) => {}
                Ok(entry) => boards.push(entry),
                Err(error) => self.send(News::Remark(format!("{error:#}"))),
            }
            if boards.len().is_power_of_two() {
                self.send(News::Boards(boards.clone(), false));
            }
        }
        self.send(News::Boards(boards.clone(), true));
        let (mut question, mut pictured, mut indexed, mut is_due) = (Question::default(), 0, 0, false);
        loop {
            let is_done = pictured == boards.len() && indexed == boards.len() && !is_due;
            match if is_done {
                self.questions.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                self.questions.try_recv()
            } {
                Ok(new) => (question, is_due) = (new, true),
                Err(TryRecvError::Disconnected) => return Ok(()),
                Err(TryRecvError::Empty) if std::mem::take(&mut is_due) => {
                    self.answer(&library, &boards, &question)?
                }
                // Pictures go first, unless the user is waiting for hits.
                Err(TryRecvError::Empty)
                    if indexed == boards.len() || (pictured < boards.len() && question.words.is_empty()) =>
                {
                    let entry = &boards[pictured];
                    self.send(News::Thumbnail(
                        entry.path.clone(),
                        library.thumbnail(entry).unwrap_or_default(),
                    ));
                    pictured += 1;
                }
                Err(TryRecvError::Empty) => {
                    let Some(has_read) = self.index(&mut library, &boards[indexed]) else { continue };
                    (indexed, is_due) = (indexed + 1, has_read && !question.words.is_empty());
                    self.send(News::Unindexed(boards.len() - indexed));
                }
            }
        }
    }

    /// Returns whether there was anything new to read, or `None` if it gave way to a question.
    fn index(&self, library: &mut Library, entry: &Entry) -> Option<bool> {
        let has_read = AtomicBool::new(false);
        let outcome = library.index(entry, |_| {
            has_read.store(true, Ordering::Relaxed);
            ensure!(!self.is_called());
            Ok(())
        });
        match outcome {
            Err(_) if self.is_called() => return None,
            Err(error) => self.send(News::Remark(format!("{error:#}"))),
            Ok(failures) => failures
                .iter()
                .for_each(|(pdf, cause)| self.send(News::Remark(format!("{pdf} is not searched: {cause}")))),
        }
        Some(has_read.into_inner())
    }

    fn answer(&self, library: &Library, boards: &[Entry], question: &Question) -> Result<()> {
        let mut all = Vec::new();
        if let Some(query) = Query::new(&question.words) {
            library.search(boards, &query, question.only_notes, |entry, hits| {
                all.extend(hits.into_iter().take(MOST_HITS - all.len()).map(|hit| (entry.clone(), hit)));
                all.len() < MOST_HITS && !self.is_called()
            })?;
        }
        self.send(News::Hits(question.clone(), all, library.unread(boards, question.only_notes)?));
        Ok(())
    }
}
