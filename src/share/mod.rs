//! Live sharing. Guests connect to a host, and each side merges what the other has saved. `docs/architecture.md`
//! has the design. There is no window here, and no socket until [`Sharing::start`].

mod answers;
mod catch_up;
mod guest;
mod host;
mod hub;
mod invitation;
mod link;
mod presence;
pub mod protocol;
mod secrets;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, ensure};
use crossbeam_channel::Receiver;
pub use iroh::RelayUrl;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

pub use invitation::Invitation;
pub use presence::{InkStart, PersonId, Signal, WetStroke};
pub use secrets::{HostKeys, Membership, Secrets};

use crate::board::RemoteEdit;
use crate::document::Chunk;
use crate::geometry::WorldRect;
use crate::render::Assets;
use crate::store::{BoardFile, Drafts, Saver};
use crate::sync::outgoing::Side;
use hub::Hub;

/// Work that is under way gets this long to end.
const LAST_WORK: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum Role {
    Host(Hosting),
    Guest(Invitation),
}

#[derive(Clone, Default)]
pub struct Hosting {
    /// Without one, it listens where it did last time, or else on any free port.
    pub listen: Option<SocketAddr>,
    /// Invitations name these, if there are any, and otherwise the machine's own addresses.
    pub addresses: Vec<SocketAddr>,
    pub relay: Option<RelayUrl>,
}

pub struct Setup {
    pub role: Role,
    /// A host without a window has no name, and is not among the people.
    pub name: Option<String>,
    pub board: i64,
    pub file: PathBuf,
    pub view: Option<WorldRect>,
    /// The board has had this many edits when the saver has taken all that it was given.
    pub edit_count: u64,
    pub drafts: Drafts,
    pub assets: Arc<Assets>,
    /// Other threads call it when there is an event.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

impl Setup {
    fn secrets(&self) -> Secrets<'_> {
        Secrets { drafts: &self.drafts, board: self.board, file: &self.file }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Connecting,
    /// This share of what the host has offered is here.
    Receiving(f32),
    Sending,
    UpToDate,
    /// It says why the host cannot give all of the board.
    Incomplete(String),
    /// It goes on trying.
    Offline,
    /// Sharing has stopped, for this reason.
    Ended(String),
}

pub enum Event {
    Status(Status),
    /// A host has the one for editing and the one for viewing. A guest gets one in place of its own.
    Invitations(Vec<Invitation>),
    Welcome(protocol::Welcome),
    /// It is to be applied and saved, or else dropped.
    Edit(Box<RemoteEdit>),
    Placeholders(Vec<Arc<Chunk>>),
    Signals(Vec<(PersonId, Signal)>),
}

enum Command {
    Signals(Vec<Signal>),
    Remove(PersonId),
    /// Guests are told not to come back.
    End,
}

/// Dropping it closes all connections. Guests then wait for the host to return.
pub struct Sharing {
    pub events: Receiver<Event>,
    hub: Arc<Hub>,
    commands: Option<UnboundedSender<Command>>,
    thread: Option<JoinHandle<()>>,
}

impl Sharing {
    /// It never waits. A failure comes as [`Status::Ended`].
    pub(crate) fn start(setup: Setup, saver: &Saver) -> Self {
        let side = if matches!(setup.role, Role::Host(_)) { Side::Host } else { Side::Guest };
        let ((hub, inbox, events), (commands, orders)) = (Hub::new(&setup, side), unbounded_channel());
        saver.observe(hub.observer(setup.edit_count));
        let own = hub.clone();
        let run = move || -> Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let outcome = runtime.block_on(async {
                let serve = async {
                    match setup.role.clone() {
                        Role::Host(hosting) => host::run(own.clone(), &setup, hosting, orders).await,
                        Role::Guest(invitation) => guest::run(own.clone(), &setup, invitation, orders).await,
                    }
                };
                tokio::select! {
                    outcome = serve => outcome,
                    outcome = own.clone().merge_arrivals(inbox) => outcome,
                }
            });
            runtime.shutdown_timeout(LAST_WORK);
            outcome
        };
        let own = hub.clone();
        let thread = std::thread::spawn(move || {
            if let Err(error) = run() {
                own.tell(Event::Status(Status::Ended(format!("{error:#}"))));
            }
        });
        Self { events, hub, commands: Some(commands), thread: Some(thread) }
    }

    fn order(&self, command: Command) {
        // Nobody listens once sharing has ended by itself.
        let _ = self.commands.as_ref().map(|commands| commands.send(command));
    }

    pub fn signal(&self, signals: Vec<Signal>) {
        self.order(Command::Signals(signals));
    }

    /// Ink near this view is fetched first.
    pub fn look_at(&self, view: WorldRect) {
        *self.hub.view.lock() = Some(view);
    }

    /// Drops a guest and revokes the invitations. The others get new ones.
    pub fn remove(&self, person: PersonId) {
        self.order(Command::Remove(person));
    }

    /// Drops all guests for good. The invitations must have been revoked.
    pub fn end(self) {
        self.order(Command::End);
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        self.commands = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Returns the copy that was made for such an invitation, or else a name for a new draft.
pub fn place_for(invitation: &Invitation, drafts: &Drafts) -> Result<PathBuf> {
    let known = Membership::all(drafts).filter(|known| known.invitation.has_copy_of(invitation));
    let is_copy = |path: &PathBuf| BoardFile::read(path).is_ok_and(|file| file.id() == invitation.board);
    known.map(|known| known.copy).find(is_copy).map_or_else(|| drafts.unused("Shared board"), Ok)
}

/// Opens a copy of an invitation's board for writing, and makes it if it is not there.
pub fn open_copy(path: &Path, invitation: &Invitation) -> Result<BoardFile> {
    if !path.exists() {
        return BoardFile::create_copy(path, invitation.board);
    }
    let file = BoardFile::open(path)?;
    ensure!(
        file.id() == invitation.board,
        "{}: this is another board than the one that is shared",
        path.display()
    );
    file.stager().map(|_| file)
}
