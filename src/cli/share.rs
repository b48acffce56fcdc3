//! The `serve` and `sync` commands, which share a board without a window.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use crossbeam_channel::{Receiver, select};

use super::terminal::{Bar, print};
use crate::formats::close_board;
use crate::geometry::{Camera, PixelSize};
use crate::render::Assets;
use crate::share::{Event, HostKeys, Hosting, Invitation, Membership, Role, Secrets, Setup, Sharing, Status};
use crate::store::{BoardFile, Change, Drafts, SaveEvent, Saver, Writer, is_board_name};

/// `sync` gives up on a host that it has not reached for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

pub fn serve(
    board: &Path,
    hosting: Hosting,
    json: bool,
    revokes: bool,
    assets: Assets,
) -> Result<Vec<String>> {
    let file = if board.exists() || !is_board_name(board) {
        super::open_to_edit(board)?
    } else {
        BoardFile::create(board)?
    };
    file.stager()?;
    if revokes {
        HostKeys::revoke(&Secrets { drafts: &Drafts::of_user()?, board: file.id(), file: board })?;
    }
    share(file, Role::Host(hosting), assets, |event, is_stopped| match event {
        Some(Event::Invitations(both)) => {
            let [edit, view] = [0, 1].map(|role| both[role].to_string());
            match json {
                true => print(serde_json::json!({ "edit": edit, "view": view }).to_string())?,
                false => print(format!("To edit: {edit}   To view: {view}"))?,
            }
            Ok(true)
        }
        _ => Ok(!is_stopped),
    })
}

pub fn sync(board: &Path, invitation: Invitation, assets: Assets) -> Result<Vec<String>> {
    let (is_new, drafts, bar) = (!board.exists(), Drafts::of_user()?, Bar::default());
    ensure!(!is_new || is_board_name(board), "{}: a board's name ends in .quad", board.display());
    let secrets = Secrets { drafts: &drafts, board: invitation.board, file: board };
    let is_viewers = !is_new && Membership::of(&secrets).is_some_and(|known| !known.invitation.may_edit);
    ensure!(
        !(is_viewers && invitation.may_edit),
        "{}: this copy was for viewing, and any changes in it would go to everyone; use a new name",
        board.display()
    );
    let file = crate::share::open_copy(board, &invitation)?;
    let (mut since, mut may_edit, mut latest) = (Some(std::time::Instant::now()), None, invitation.clone());
    let outcome = share(file, Role::Guest(invitation), assets, |event, is_stopped| {
        ensure!(!is_stopped, "interrupted");
        match event {
            Some(Event::Welcome(welcome)) => (since, may_edit) = (None, Some(welcome.may_edit)),
            Some(Event::Invitations(renewed)) => latest = renewed[0].clone(),
            Some(Event::Status(Status::UpToDate)) => return Ok(false),
            Some(Event::Status(Status::Receiving(share))) => bar.show_share("Receiving", share),
            Some(Event::Status(Status::Offline)) => _ = since.get_or_insert_with(std::time::Instant::now),
            Some(Event::Status(Status::Incomplete(cause))) => bail!("the copy is incomplete: {cause}"),
            _ => {}
        }
        let advice = "check that it is still sharing, and that this machine can reach it";
        ensure!(
            since.is_none_or(|since| since.elapsed() < LONGEST_SILENCE),
            "the host does not answer; {advice}"
        );
        Ok(true)
    });
    match may_edit {
        Some(_) => Membership::save(&secrets, &latest)?,
        None if is_new => BoardFile::open(board)?.discard()?,
        None => {}
    }
    let mut warnings = outcome.map_err(|error| error.context(board.display().to_string()))?;
    let note = "the invitation is for viewing, so any changes in this copy were not sent";
    warnings.extend((may_edit == Some(false) && !is_new).then(|| note.into()));
    Ok(warnings)
}

/// Saves what arrives, for as long as `goes_on` says so. That gets the other events, or none once a second, and
/// whether a signal has asked to stop. Returns what the user should hear of.
fn share(
    file: BoardFile,
    role: Role,
    assets: Assets,
    goes_on: impl FnMut(Option<Event>, bool) -> Result<bool>,
) -> Result<Vec<String>> {
    let ((stop, stopped), (failed, failures)) =
        (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
    ctrlc::set_handler(move || _ = stop.send(()))?;
    let (drafts, assets, board, path) = (Drafts::of_user()?, Arc::new(assets), file.id(), file.path());
    let view = file.saved_view().map(|(centre, zoom)| {
        let mut camera = Camera::new(PixelSize::new(1280, 800), 1.0);
        camera.look_at(centre, zoom);
        camera.view().area(0.0)
    });
    let saver = Saver::start(Writer::new(file, drafts.clone()), move |event| drop(failed.send(event)));
    let setup = Setup {
        role,
        name: None,
        board,
        file: path,
        view,
        edit_count: 0,
        drafts,
        assets: assets.clone(),
        wake: Arc::new(|| ()),
    };
    let sharing = Sharing::start(setup, &saver);
    let outcome = save_arrivals(&sharing, &saver, (&stopped, &failures), goes_on);
    drop(sharing);
    let closed = close_board(saver.finish().file, &assets);
    outcome.and(closed)
}

fn save_arrivals(
    sharing: &Sharing,
    saver: &Saver,
    (stopped, failures): (&Receiver<()>, &Receiver<SaveEvent>),
    mut goes_on: impl FnMut(Option<Event>, bool) -> Result<bool>,
) -> Result<()> {
    loop {
        let (event, is_stopped) = select! {
            recv(sharing.events) -> event => (Some(event?), false),
            recv(stopped) -> _ => (None, true),
            recv(failures) -> event => match event? {
                SaveEvent::Failed(error) => return Err(error),
                SaveEvent::Replaced => bail!("another program has replaced the board's file"),
                _ => continue,
            },
            default(Duration::from_secs(1)) => (None, false),
        };
        match event {
            Some(Event::Edit(edit)) => saver.save(vec![Change::Received(edit.received.into())]),
            Some(Event::Status(Status::Ended(cause))) => bail!(cause),
            event => {
                if !goes_on(event, is_stopped)? {
                    return Ok(());
                }
            }
        }
    }
}
