//! Sharing the open board, as its host or as a guest.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::people::People;
use super::{Offer, Session, Severity, Topic};
use crate::board::RemoteEdit;
use crate::share::{
    Event, HostKeys, Hosting, Invitation, Membership, PersonId, Role, Secrets, Setup, Sharing, Signal, Status,
};

/// The data folder has the user's name under this one.
const NAME: &str = "name";

#[derive(Default)]
pub struct Shared {
    /// A guest's copy has one even while it is not connected.
    pub role: Option<Role>,
    /// There is none unless the user has asked to connect.
    pub status: Option<Status>,
    pub may_edit: bool,
    /// A host has the one for editing and the one for viewing.
    pub invitations: Vec<Invitation>,
    pub people: People,

    /// The user has pasted or accepted this, and the window is to open its board.
    pub accepted: Option<Invitation>,
    sharing: Option<Sharing>,
    /// It waits for the end of a drag.
    held: Option<Box<RemoteEdit>>,
    /// It is set until an empty copy has been given somewhere to look.
    pub(crate) needs_view: bool,
}

impl Shared {
    pub const ABOUT_VIEWING: &str = "You can view this board. What you draw stays in your own copy.";

    pub fn is_host(&self) -> bool {
        matches!(self.role, Some(Role::Host(_)))
    }

    pub fn is_running(&self) -> bool {
        self.sharing.is_some()
    }
}

impl Session {
    /// A copy that was made by joining remembers its invitation, but connects only when asked.
    pub(super) fn recall_membership(&mut self) {
        self.shared.role = Membership::of(&self.secrets()).map(|known| Role::Guest(known.invitation));
    }

    pub fn secrets(&self) -> Secrets<'_> {
        Secrets { drafts: &self.host.drafts, board: self.board_id, file: &self.path }
    }

    /// Goes on in the file at `path`. A draft that has been named is still shared, but a copy is not.
    pub(super) fn move_sharing(&mut self, path: std::path::PathBuf, is_copy: bool) {
        if is_copy {
            self.disconnect();
            (self.path, self.shared.role) = (path, None);
            return self.secrets().forget();
        }
        drop(self.pause_sharing());
        self.secrets().move_to(&path);
        self.path = path;
        self.remember_membership();
        self.resume_sharing();
    }

    fn remember_membership(&mut self) {
        if let Some(Role::Guest(invitation)) = &self.shared.role
            && let Err(error) = Membership::save(&self.secrets(), invitation)
        {
            self.notices.fail(&error);
        }
    }

    /// Returns the name that others see. A guest without one is numbered by the host.
    pub fn own_name(&self) -> String {
        let chosen = std::fs::read_to_string(self.host.drafts.beside(NAME)).ok();
        format!("{:.40}", chosen.or_else(|| self.editor.preferences.author.clone()).unwrap_or_default())
    }

    pub fn rename(&mut self, name: String) {
        self.host.drafts.write_state(NAME, name.as_bytes());
        self.shared.sharing.iter().for_each(|sharing| sharing.signal(vec![Signal::Renamed(self.own_name())]));
    }

    pub fn share(&mut self, hosting: Hosting) -> Result<()> {
        self.start_sharing(Role::Host(hosting))
    }

    /// The board must be a copy of the invitation's.
    pub fn join(&mut self, invitation: Invitation) -> Result<()> {
        self.shared.needs_view = self.editor.board.layer().item_count() == 0;
        self.start_sharing(Role::Guest(invitation))
    }

    /// Returns whether this copy is the one to join with. A copy that came from a host is for that host alone.
    pub fn takes(&self, invitation: &Invitation) -> bool {
        match &self.shared.role {
            Some(Role::Guest(own)) => own.has_copy_of(invitation),
            _ => self.editor.board.settings.is_incomplete,
        }
    }

    /// Has the window join, after asking if the invitation has a relay.
    pub fn accept(&mut self, invitation: Invitation) {
        match invitation.relay {
            Some(_) => self.notices.offer(Offer::Join(invitation.into()), &self.host.drafts),
            None => self.shared.accepted = Some(invitation),
        }
    }

    fn start_sharing(&mut self, role: Role) -> Result<()> {
        ensure!(!self.editor.board.read_only, "a read-only board cannot be shared");
        self.disconnect();
        self.notices.withdraw(Topic::Sharing);
        (self.shared.role, self.shared.status) = (Some(role), Some(Status::Connecting));
        self.resume_sharing();
        Ok(())
    }

    /// Merging a file needs the saver to itself, so sharing stops meanwhile. The caller drops the result.
    pub(super) fn pause_sharing(&mut self) -> Option<Sharing> {
        let sharing = self.shared.sharing.take()?;
        (self.shared.held, self.shared.status) = (None, Some(Status::Connecting));
        self.shared.people.clear();
        self.editor.board.show_placeholders(Vec::new());
        Some(sharing)
    }

    pub(super) fn resume_sharing(&mut self) {
        if self.shared.status != Some(Status::Connecting) || self.shared.is_running() {
            return;
        }
        self.save_changes();
        let (Some(role), Some(saver)) = (self.shared.role.clone(), &self.saver) else { return };
        let setup = Setup {
            role,
            name: Some(self.own_name()),
            board: self.board_id,
            file: self.path.clone(),
            view: (!self.shared.needs_view).then(|| self.editor.camera().view().area(0.0)),
            edit_count: self.editor.board.edit_count(),
            drafts: self.host.drafts.clone(),
            assets: self.host.assets.clone(),
            wake: self.host.wake.clone(),
        };
        self.shared.sharing = Some(Sharing::start(setup, saver));
    }

    /// The invitations stay valid, and a guest can connect again.
    pub fn disconnect(&mut self) {
        drop(self.pause_sharing());
        self.shared.people.follow(None);
        self.shared.role.take_if(|role| matches!(role, Role::Host(_)));
        (self.shared.status, self.shared.invitations) = (None, Vec::new());
    }

    /// A host revokes its invitations. A guest forgets its own, and keeps the copy as a board like any other.
    pub fn stop_sharing(&mut self) -> Result<()> {
        if self.shared.is_host() {
            HostKeys::revoke(&self.secrets())?;
            self.pause_sharing().into_iter().for_each(Sharing::end);
        } else {
            Membership::forget(&self.secrets());
            self.editor.board.settings.is_incomplete = false;
            self.editor.board.settings.withheld_layers.clear();
        }
        self.disconnect();
        self.shared.role = None;
        Ok(())
    }

    pub fn remove_person(&self, person: PersonId) {
        self.shared.sharing.iter().for_each(|sharing| sharing.remove(person));
    }

    /// Has everyone follow this window.
    pub fn gather(&mut self) {
        self.shared.people.follow(None);
        self.shared.sharing.iter().for_each(|sharing| sharing.signal(vec![Signal::Gather]));
    }

    pub(super) fn receive_sharing(&mut self, now: Instant) {
        while let Some(event) =
            self.shared.sharing.as_ref().and_then(|sharing| sharing.events.try_recv().ok())
        {
            self.take_event(event, now);
        }
        if let Some(edit) = self.shared.held.take_if(|edit| self.editor.can_take(edit)) {
            let added = edit.received.added.clone();
            if self.editor.take_remote(*edit) {
                self.shared.people.dry(&added, now);
                self.find_view();
            }
        }
        self.shared.people.move_view(&mut self.editor);
    }

    fn find_view(&mut self) {
        let layer = self.editor.board.layer();
        if layer.item_count() > 0 && std::mem::take(&mut self.shared.needs_view) {
            self.editor.viewports[0].show_items(layer.items().map(|(_, item)| item));
        }
    }

    fn take_event(&mut self, event: Event, now: Instant) {
        match event {
            Event::Status(Status::Ended(cause)) => {
                self.disconnect();
                self.notices.show_on(Topic::Sharing, format!("Not connected: {cause}."), Severity::Error);
            }
            Event::Status(status) => {
                if status == Status::Offline {
                    self.shared.people.clear();
                }
                self.shared.status = Some(status);
                self.shared.may_edit |= self.shared.is_host();
            }
            Event::Invitations(both) if self.shared.is_host() => self.shared.invitations = both,
            Event::Invitations(mut renewed) => {
                self.shared.role = renewed.pop().map(Role::Guest);
                self.remember_membership();
            }
            Event::Welcome(welcome) => {
                self.shared.people.clear();
                self.shared.may_edit = welcome.may_edit;
                if !welcome.may_edit && self.shared.status == Some(Status::Connecting) {
                    self.notices.show_on(Topic::Sharing, Shared::ABOUT_VIEWING.into(), Severity::Lasting);
                }
                // The name may have changed since the first connection.
                self.shared
                    .sharing
                    .iter()
                    .for_each(|sharing| sharing.signal(vec![Signal::Renamed(self.own_name())]));
                self.remember_membership();
                if let Some(view) = welcome.view.filter(|_| std::mem::take(&mut self.shared.needs_view)) {
                    self.editor.camera_mut().fill_with(view);
                }
            }
            Event::Edit(edit) => self.shared.held = Some(edit),
            Event::Placeholders(chunks) => {
                self.editor.board.show_placeholders(chunks);
                self.find_view();
            }
            Event::Signals(signals) => signals
                .into_iter()
                .for_each(|(person, signal)| self.shared.people.receive(person, signal, now)),
        }
    }

    /// Returns when to call again.
    pub(super) fn send_signals(&mut self, now: Instant) -> Option<Instant> {
        let (sharing, are_current) = (self.shared.sharing.as_ref()?, self.renderer().is_sharp());
        let fading = self.shared.people.fade(are_current, now);
        if !self.shared.needs_view {
            sharing.look_at(self.editor.camera().view().area(0.0));
        }
        if matches!(self.shared.status, Some(Status::Connecting | Status::Offline)) {
            return fading;
        }
        let outcome = self.shared.people.signals(&self.editor, now);
        let due = outcome.map(|signals| (!signals.is_empty()).then(|| sharing.signal(signals))).err();
        fading.into_iter().chain(due).min()
    }
}
