//! X11's clipboard, by section 2 of the ICCCM. The crates for it offer one form at a time, or fail on
//! a large one.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply,
    PropMode, Property, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Window,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::media_types::{Forms, PATIENCE, Selection};

/// More goes in several pieces. Every server takes a request of this size.
const PIECE_BYTES: usize = 250_000;
const HANDOVER_PATIENCE: Duration = Duration::from_millis(500);

x11rb::atom_manager! {
    Atoms: AtomsCookie { CLIPBOARD, CLIPBOARD_MANAGER, SAVE_TARGETS, TARGETS, INCR, QUADRILLE_CLIPBOARD, }
}

/// Connected when it is first used, and kept, since what was copied lasts only as long.
#[derive(Default)]
pub(super) struct X11Clipboard(OnceLock<Option<(Arc<Link>, Answers)>>);

/// The events that answer our own requests.
type Answers = Mutex<Receiver<Event>>;

struct Link {
    connection: RustConnection,
    window: Window,
    atoms: Atoms,
    offered: Mutex<FxHashMap<Atom, Arc<[u8]>>>,
}

/// By the window and the property that it goes to: its type, its bytes, and how many have gone.
type Transfers = FxHashMap<(Window, Atom), (Atom, Arc<[u8]>, usize)>;

impl X11Clipboard {
    fn link(&self) -> Result<&(Arc<Link>, Answers)> {
        let connect = || {
            let (link, (sender, answers)) = (Arc::new(Link::new().ok()?), crossbeam_channel::unbounded());
            let served = link.clone();
            std::thread::spawn(move || served.serve(&sender));
            Some((link, answers.into()))
        };
        self.0.get_or_init(connect).as_ref().context("there is no X server")
    }

    fn convert(&self, selection: Atom, target: Atom, patience: Duration) -> Result<Vec<u8>> {
        let (link, answers) = self.link()?;
        let (answers, property) = (answers.lock(), link.atoms.QUADRILLE_CLIPBOARD);
        answers.try_iter().for_each(drop);
        link.connection.convert_selection(link.window, selection, target, property, CURRENT_TIME)?.check()?;
        let next = || answers.recv_timeout(patience).context("the program that holds it does not answer");
        let take = || -> Result<GetPropertyReply> {
            Ok(link
                .connection
                .get_property(true, link.window, property, AtomEnum::ANY, 0, u32::MAX / 4)?
                .reply()?)
        };
        loop {
            if let Event::SelectionNotify(answer) = next()?
                && answer.target == target
            {
                ensure!(answer.property != NONE, "it is empty");
                break;
            }
        }
        let first = take()?;
        if first.type_ != link.atoms.INCR {
            return Ok(first.value);
        }
        let mut bytes = Vec::new();
        loop {
            next()?;
            match take()? {
                piece if piece.type_ == NONE => {}
                piece if piece.value.is_empty() => return Ok(bytes),
                piece => bytes.extend(piece.value),
            }
        }
    }
}

impl Selection for X11Clipboard {
    fn offer(&self, forms: Forms) -> Result<()> {
        let link = &self.link()?.0;
        let named = forms.into_iter().map(|(name, bytes)| Ok((link.atom(name)?, bytes)));
        *link.offered.lock() = named.collect::<Result<_>>()?;
        Ok(link.connection.set_selection_owner(link.window, link.atoms.CLIPBOARD, CURRENT_TIME)?.check()?)
    }

    fn media_types(&self) -> Result<Vec<String>> {
        let link = &self.link()?.0;
        let atoms = self.convert(link.atoms.CLIPBOARD, link.atoms.TARGETS, PATIENCE)?;
        let name = |atom: &[u8; 4]| {
            String::from_utf8(
                link.connection.get_atom_name(u32::from_ne_bytes(*atom)).ok()?.reply().ok()?.name,
            )
            .ok()
        };
        Ok(atoms.as_chunks().0.iter().filter_map(name).collect())
    }

    fn read(&self, media_type: &str) -> Result<Vec<u8>> {
        let link = &self.link()?.0;
        self.convert(link.atoms.CLIPBOARD, link.atom(media_type)?, PATIENCE)
    }
}

impl Drop for X11Clipboard {
    /// Asks the desktop's clipboard manager, if there is one, to keep what was copied.
    fn drop(&mut self) {
        let Some(Some((link, _))) = self.0.get() else { return };
        let owner = link
            .connection
            .get_selection_owner(link.atoms.CLIPBOARD)
            .ok()
            .and_then(|owner| owner.reply().ok());
        if owner.is_some_and(|owner| owner.owner == link.window) {
            let _ = self.convert(link.atoms.CLIPBOARD_MANAGER, link.atoms.SAVE_TARGETS, HANDOVER_PATIENCE);
        }
    }
}

impl Link {
    fn new() -> Result<Self> {
        let (connection, screen) = x11rb::connect(None)?;
        let (window, root) = (connection.generate_id()?, connection.setup().roots[screen].root);
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection.create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &events)?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, window, atoms, offered: Mutex::default() })
    }

    fn atom(&self, name: &str) -> Result<Atom> {
        Ok(self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    /// Runs until the connection ends.
    fn serve(&self, answers: &Sender<Event>) -> Result<()> {
        let mut transfers = Transfers::default();
        loop {
            match self.connection.wait_for_event()? {
                Event::SelectionRequest(request) => self.answer(request, &mut transfers)?,
                Event::PropertyNotify(change) if change.state == Property::DELETE => {
                    let Some((kind, bytes, sent)) = transfers.remove(&(change.window, change.atom)) else {
                        continue;
                    };
                    let piece = &bytes[sent..bytes.len().min(sent + PIECE_BYTES)];
                    self.connection.change_property8(
                        PropMode::REPLACE,
                        change.window,
                        change.atom,
                        kind,
                        piece,
                    )?;
                    // An empty piece ends the transfer.
                    if let more @ 1.. = piece.len() {
                        transfers.insert((change.window, change.atom), (kind, bytes, sent + more));
                    }
                }
                Event::PropertyNotify(change) if change.window != self.window => {}
                event @ (Event::PropertyNotify(_) | Event::SelectionNotify(_)) => answers.send(event)?,
                _ => {}
            }
            self.connection.flush()?;
        }
    }

    fn answer(&self, request: SelectionRequestEvent, transfers: &mut Transfers) -> Result<()> {
        let SelectionRequestEvent { time, requestor, selection, target, .. } = request;
        let (x, offered) = (&self.connection, self.offered.lock());
        let mut property = if request.property == NONE { target } else { request.property };
        match offered.get(&target) {
            Some(bytes) if bytes.len() <= PIECE_BYTES => {
                x.change_property8(PropMode::REPLACE, requestor, property, target, bytes)?;
            }
            Some(bytes) => {
                x.change_window_attributes(
                    requestor,
                    &ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE),
                )?;
                x.change_property32(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    self.atoms.INCR,
                    &[bytes.len() as u32],
                )?;
                transfers.insert((requestor, property), (target, bytes.clone(), 0));
            }
            None if target == self.atoms.TARGETS => {
                let targets = Vec::from_iter(
                    offered.keys().copied().chain([self.atoms.TARGETS, self.atoms.SAVE_TARGETS]),
                );
                x.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &targets)?;
            }
            None => property = NONE,
        }
        let done = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        x.send_event(false, requestor, EventMask::NO_EVENT, done)?;
        Ok(())
    }
}
