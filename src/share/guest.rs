//! A guest: reaching the host, and again whenever the connection is lost.

use std::sync::Arc;

use std::time::Duration;

use anyhow::{Result, bail};
use iroh::Endpoint;
use iroh::endpoint::{Connection, ConnectionError};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::catch_up::Declined;
use super::host::PARTING_TIME;
use super::hub::Hub;
use super::link::Link;
use super::presence::{is_view, plain_name};
use super::protocol::{self, ALPN, Hello, LONGEST_GREETING, LONGEST_NEWS, REFUSED, Welcome};
use super::{Command, Event, Invitation, PersonId, Setup, Signal, Status};

/// A new attempt starts this often, since an old one waits longer and longer between its packets.
const ATTEMPT_INTERVAL: Duration = Duration::from_millis(400);
const ATTEMPT_TIME: Duration = Duration::from_secs(4);
/// After this many connections in a row that fail for another reason than the network, it gives up.
const MOST_FAULTS: u32 = 5;

pub(super) async fn run(
    hub: Arc<Hub>,
    setup: &Setup,
    mut invitation: Invitation,
    mut commands: mpsc::UnboundedReceiver<Command>,
) -> Result<()> {
    let endpoint = protocol::bind(None, invitation.relay.clone()).await?;
    let (signals, mut own) = mpsc::unbounded_channel();
    let stay = async {
        let mut faults = 0;
        loop {
            let (connection, started) = (connect(&endpoint, &invitation, &hub).await, Instant::now());
            let (link, queue) = Link::new(hub.clone(), connection.clone());
            *link.renewed.lock() = Some(invitation.clone());
            while own.try_recv().is_ok() {}
            let hello = Hello { secret: invitation.secret, name: setup.name.clone().unwrap_or_default() };
            let error = visit(&hub, &connection, hello, (&link, queue), &mut own)
                .await
                .err()
                .unwrap_or_else(|| anyhow::anyhow!("it ended"));
            invitation = link.renewed.lock().take().unwrap_or(invitation);
            let fault = match connection.close_reason() {
                Some(ConnectionError::ApplicationClosed(close)) if !close.reason.is_empty() => {
                    let reason = format!("{:.300}", String::from_utf8_lossy(&close.reason));
                    if close.error_code == REFUSED.into() {
                        bail!(reason);
                    }
                    Some(format!("the host cannot take this copy's changes: {reason}"))
                }
                Some(_) => None,
                None if error.is::<Declined>() => bail!("the host cannot send the board: {error}"),
                None => Some(format!("{error:#}")),
            };
            connection.close(0u32.into(), b"");
            faults = if fault.is_some() && started.elapsed() < protocol::PATIENCE { faults + 1 } else { 0 };
            if let Some(fault) = fault.filter(|_| faults >= MOST_FAULTS) {
                bail!(fault);
            }
            hub.tell(Event::Placeholders(Vec::new()));
            hub.tell(Event::Status(Status::Offline));
            sleep(ATTEMPT_INTERVAL / 4 * faults).await;
        }
    };
    let obey = async {
        while let Some(Command::Signals(more)) = commands.recv().await {
            let _ = signals.send(more);
        }
        sleep(PARTING_TIME).await;
    };
    let outcome = tokio::select! {
        outcome = stay => outcome,
        () = obey => Ok(()),
    };
    let _ = timeout(3 * PARTING_TIME, endpoint.close()).await;
    outcome
}

async fn connect(endpoint: &Endpoint, invitation: &Invitation, hub: &Hub) -> Connection {
    let (mut attempts, mut starts) = (JoinSet::new(), tokio::time::interval(ATTEMPT_INTERVAL));
    starts.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut is_reported = false;
    loop {
        tokio::select! {
            _ = starts.tick() => {
                let (endpoint, address) = (endpoint.clone(), invitation.address());
                attempts.spawn(async move { timeout(ATTEMPT_TIME, endpoint.connect(address, ALPN)).await });
            }
            Some(attempt) = attempts.join_next() => match attempt {
                Ok(Ok(Ok(connection))) => return connection,
                _ if std::mem::replace(&mut is_reported, true) => {}
                _ => hub.tell(Event::Status(Status::Offline)),
            },
        }
    }
}

async fn visit(
    hub: &Hub,
    connection: &Connection,
    hello: Hello,
    (link, queue): (&Link, mpsc::UnboundedReceiver<protocol::News>),
    own: &mut mpsc::UnboundedReceiver<Vec<Signal>>,
) -> Result<()> {
    let (mut send, mut receive) = connection.open_bi().await?;
    protocol::write(&mut send, &protocol::encode(&hello)).await?;
    let mut welcome: Welcome =
        timeout(protocol::PATIENCE, protocol::read(&mut receive, LONGEST_GREETING)).await??;
    welcome.view = welcome.view.filter(|&view| is_view(view));
    let (person, may_edit) = (welcome.person, welcome.may_edit);

    if let Some(view) = welcome.view {
        hub.view.lock().get_or_insert(view);
    }
    hub.tell(Event::Welcome(welcome));
    let send_signals = async {
        while let Some(signals) = own.recv().await {
            protocol::write(&mut send, &protocol::encode(&signals)).await?;
        }
        Ok(())
    };
    let take_signals = async {
        loop {
            let mut signals: Vec<(PersonId, Signal)> = protocol::read(&mut receive, LONGEST_NEWS).await?;
            signals.retain(|(sender, signal)| *sender != person && signal.is_valid());
            for (_, signal) in &mut signals {
                if let Signal::Joined { name, .. } | Signal::Renamed(name) = signal {
                    *name = plain_name(name);
                }
            }
            if !signals.is_empty() {
                hub.tell(Event::Signals(signals));
            }
        }
    };
    tokio::select! {
        outcome = send_signals => outcome,
        outcome = take_signals => outcome,
        outcome = link.run(queue, may_edit) => outcome,
    }
}
