//! The host: letting guests in, and passing on what each of them signals.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use iroh::endpoint::{Connection, Incoming, RecvStream, SendStream};
use iroh::{Endpoint, SecretKey};
use sha2::{Digest, Sha256};
use tokio::sync::{broadcast, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

use super::hub::Hub;
use super::invitation::MOST_ADDRESSES;
use super::link::Link;
use super::presence::plain_name;
use super::protocol::{self, Hello, LONGEST_GREETING, LONGEST_SIGNALS, MOST_PEOPLE, News, REFUSED, Welcome};
use super::{Command, Event, HostKeys, Hosting, Invitation, PersonId, Setup, Signal, Status};

/// Signals go out together, at most this often.
const TICK: Duration = Duration::from_millis(16);
/// A guest that falls this many ticks behind is dropped.
const TICKS_KEPT: usize = 512;
/// A guest's signals are read no faster than this many bytes a second, after a first burst of as many.
const SIGNAL_RATE: f64 = 64_000.0;
/// This many connections may be waiting to show an invitation, each for this long.
const MOST_STRANGERS: usize = 256;
const GREETING_TIME: Duration = Duration::from_secs(5);
/// The last edits get this long to leave.
pub(super) const PARTING_TIME: Duration = Duration::from_millis(100);

struct Guest {
    name: String,
    may_edit: bool,
    connection: Connection,
    direct: mpsc::UnboundedSender<News>,
}

struct Host<'a> {
    hub: Arc<Hub>,
    setup: &'a Setup,
    name: Option<String>,
    keys: HostKeys,
    /// It lacks only a secret.
    invitation: Invitation,
    guests: BTreeMap<PersonId, Guest>,
    views: BTreeMap<PersonId, Signal>,
    last_person: PersonId,
    pending: Vec<(PersonId, Signal)>,
    bundles: broadcast::Sender<Arc<[u8]>>,
    signals: mpsc::UnboundedSender<(PersonId, Vec<Signal>)>,
    /// Each ends with the guest whose connection it served.
    links: JoinSet<PersonId>,
}

type Greeting = (Connection, SendStream, RecvStream, Hello);

pub(super) async fn run(
    hub: Arc<Hub>,
    setup: &Setup,
    hosting: Hosting,
    mut commands: mpsc::UnboundedReceiver<Command>,
) -> Result<()> {
    hub.stager().await?;
    let mut keys = HostKeys::of(&setup.secrets())?;
    let (endpoint, addresses) = listen(&mut keys, &hosting).await?;
    keys.save(&setup.secrets())?;
    let invitation = Invitation {
        host: endpoint.id(),
        addresses,
        relay: hosting.relay,
        board: setup.board,
        secret: Default::default(),
        may_edit: false,
    };
    let ((signals, mut signalled), (guests, views, pending, links)) =
        (mpsc::unbounded_channel(), Default::default());
    let bundles = broadcast::Sender::new(TICKS_KEPT);
    let mut host = Host {
        hub,
        setup,
        name: setup.name.as_ref().map(|name| name_of(0, name)),
        keys,
        invitation,
        guests,
        views,
        last_person: 0,
        pending,
        bundles,
        signals,
        links,
    };
    host.announce();
    host.hub.tell(Event::Status(Status::UpToDate));
    let (mut strangers, mut next_tick) = (JoinSet::new(), Instant::now());
    let outcome = loop {
        tokio::select! {
            biased;
            () = sleep_until(next_tick), if !host.pending.is_empty() => {
                next_tick = Instant::now() + TICK;
                host.send_bundle();
            }
            command = commands.recv() => match command {
                Some(Command::Signals(signals)) => host.receive(0, signals),
                Some(Command::Remove(person)) => {
                    if let Err(error) = host.remove(person) {
                        break Err(error);
                    }
                }
                Some(Command::End) => {
                    host.guests.values().for_each(|guest| refuse(&guest.connection, "the host has stopped sharing this board"));
                    break Ok(());
                }
                None => break Ok(()),
            },
            Some((person, signals)) = signalled.recv() => host.receive(person, signals),
            Some(Ok(person)) = host.links.join_next() => host.forget(person),
            Some(greeted) = strangers.join_next() => {
                if let Ok(Ok(Ok(greeting))) = greeted {
                    host.admit(greeting);
                }
            }
            Some(incoming) = endpoint.accept() => match strangers.len() {
                ..MOST_STRANGERS => drop(strangers.spawn(timeout(GREETING_TIME, greet(incoming)))),
                _ => incoming.ignore(),
            },
        }
    };
    if !host.guests.is_empty() {
        tokio::time::sleep(PARTING_TIME).await;
    }
    let _ = timeout(3 * PARTING_TIME, endpoint.close()).await;
    outcome
}

/// Returns the endpoint, and the addresses for its invitations.
async fn listen(keys: &mut HostKeys, hosting: &Hosting) -> Result<(Endpoint, Vec<SocketAddr>)> {
    let wanted = hosting.listen.unwrap_or((Ipv4Addr::UNSPECIFIED, 0).into());
    let bind =
        |address| protocol::bind(Some((SecretKey::from_bytes(&keys.key), address)), hosting.relay.clone());
    // The old invitations name the last port. If another program has taken that, new ones are better than none.
    let again = match keys.listen.filter(|_| wanted.port() == 0) {
        Some(last) => bind((wanted.ip(), last.port()).into()).await.ok(),
        None => None,
    };
    let endpoint = match again {
        Some(endpoint) => endpoint,
        None => bind(wanted).await.with_context(|| format!("cannot listen on {wanted}"))?,
    };
    keys.listen = endpoint.bound_sockets().pop();
    let own = match keys.listen.filter(|bound| !bound.ip().is_unspecified()) {
        _ if !hosting.addresses.is_empty() => hosting.addresses.clone(),
        Some(bound) => vec![bound],
        None => endpoint.addr().ip_addrs().copied().collect(),
    };
    if let Some(relay) = &hosting.relay {
        timeout(protocol::PATIENCE, endpoint.online())
            .await
            .ok()
            .with_context(|| format!("the relay {relay} does not answer"))?;
    }
    Ok((endpoint, own.into_iter().take(MOST_ADDRESSES).collect()))
}

async fn greet(incoming: Incoming) -> Result<Greeting> {
    let connection = incoming.await?;
    let (send, mut receive) = connection.accept_bi().await?;
    let hello = protocol::read(&mut receive, LONGEST_GREETING).await?;
    Ok((connection, send, receive, hello))
}

fn name_of(person: PersonId, given: &str) -> String {
    match plain_name(given) {
        name if !name.is_empty() => name,
        _ if person == 0 => "Host".into(),
        _ => format!("Guest {person}"),
    }
}

fn refuse(connection: &Connection, reason: &str) {
    connection.close(REFUSED.into(), reason.as_bytes());
}

impl Host<'_> {
    fn invitations(&self) -> [Invitation; 2] {
        [0, 1].map(|role| Invitation {
            secret: self.keys.secrets[role],
            may_edit: role == 0,
            ..self.invitation.clone()
        })
    }

    fn announce(&self) {
        self.hub.tell(Event::Invitations(self.invitations().into()));
    }

    fn admit(&mut self, (connection, mut send, mut receive, hello): Greeting) {
        // Comparing hashes takes a time that tells nothing about the secret.
        let role = self
            .keys
            .secrets
            .iter()
            .position(|secret| Sha256::digest(secret) == Sha256::digest(hello.secret));
        let Some(may_edit) = role.map(|role| role == 0) else {
            return refuse(&connection, "the invitation is no longer valid; ask for a new one");
        };
        // A guest that returns may do so before its old connection is known to be lost.
        let earlier =
            self.guests.iter().find(|(_, guest)| guest.connection.remote_id() == connection.remote_id());
        if let Some((&person, guest)) = earlier {
            guest.connection.close(0u32.into(), b"");
            self.forget(person);
        }
        if self.guests.len() >= MOST_PEOPLE {
            return refuse(&connection, "the board has 250 guests already, which is the most");
        }
        self.last_person += 1;
        let (person, name) = (self.last_person, name_of(self.last_person, &hello.name));
        let own = self.name.iter().map(|name| (0, Signal::Joined { name: name.clone(), may_edit: true }));
        let others = self
            .guests
            .iter()
            .map(|(&id, guest)| (id, Signal::Joined { name: guest.name.clone(), may_edit: guest.may_edit }));
        let present = protocol::encode(&Vec::from_iter(own.chain(others).chain(self.views.clone())));
        let welcome = protocol::encode(&Welcome { person, may_edit, view: *self.hub.view.lock() });
        self.pending.push((person, Signal::Joined { name: name.clone(), may_edit }));
        let (link, queue) = Link::new(self.hub.clone(), connection.clone());
        self.guests.insert(
            person,
            Guest { name, may_edit, connection: connection.clone(), direct: link.direct.clone() },
        );
        let (mut bundles, signals) = (self.bundles.subscribe(), self.signals.clone());
        self.links.spawn(async move {
            let send_signals = async {
                protocol::write(&mut send, &[welcome, present].concat()).await?;
                loop {
                    protocol::write(&mut send, &bundles.recv().await?).await?;
                }
            };
            let outcome = tokio::select! {
                outcome = send_signals => outcome,
                outcome = take_signals(&mut receive, |own| drop(signals.send((person, own)))) => outcome,
                outcome = link.run(queue, may_edit) => outcome,
            };
            if let (Err(error), None) = (outcome, connection.close_reason()) {
                tracing::warn!("a guest was dropped");
                connection.close(0u32.into(), format!("{:.200}", error.root_cause()).as_bytes());
            }
            person
        });
    }

    fn receive(&mut self, person: PersonId, signals: Vec<Signal>) {
        let Some(may_edit) =
            self.guests.get(&person).map(|guest| guest.may_edit).or((person == 0).then_some(true))
        else {
            return;
        };
        for mut signal in
            signals.into_iter().filter(|signal| signal.is_allowed(may_edit) && signal.is_valid())
        {
            match &mut signal {
                Signal::View(_) => drop(self.views.insert(person, signal.clone())),
                Signal::Renamed(name) => {
                    *name = name_of(person, name);
                    self.guests
                        .get_mut(&person)
                        .map(|guest| &mut guest.name)
                        .or(self.name.as_mut())
                        .into_iter()
                        .for_each(|own| own.clone_from(name));
                }
                _ => {}
            }
            self.pending.push((person, signal));
        }
    }

    fn send_bundle(&mut self) {
        let _ = self.bundles.send(protocol::encode(&self.pending));
        self.pending.retain(|(person, _)| *person != 0 && self.setup.name.is_some());
        if !self.pending.is_empty() {
            self.hub.tell(Event::Signals(std::mem::take(&mut self.pending)));
        }
    }

    fn forget(&mut self, person: PersonId) {
        self.views.remove(&person);
        self.pending.extend(self.guests.remove(&person).map(|_| (person, Signal::Left)));
    }

    fn remove(&mut self, person: PersonId) -> Result<()> {
        self.keys = HostKeys::revoke(&self.setup.secrets())?;
        self.guests
            .get(&person)
            .inspect(|guest| refuse(&guest.connection, "the host has removed you from this board"));
        self.forget(person);
        for guest in self.guests.values() {
            let _ = guest
                .direct
                .send(News::Invitation(self.invitations()[usize::from(!guest.may_edit)].clone().into()));
        }
        self.announce();
        Ok(())
    }
}

async fn take_signals(stream: &mut RecvStream, pass_on: impl Fn(Vec<Signal>)) -> Result<()> {
    let mut paid_until = Instant::now();
    loop {
        let bytes = protocol::read_bytes(stream, LONGEST_SIGNALS).await?;
        pass_on(postcard::from_bytes(&bytes)?);
        paid_until =
            paid_until.max(Instant::now()) + Duration::from_secs_f64((bytes.len() + 4) as f64 / SIGNAL_RATE);
        if let Some(excess) = paid_until.duration_since(Instant::now()).checked_sub(Duration::from_secs(1)) {
            tokio::time::sleep(excess).await;
        }
    }
}
