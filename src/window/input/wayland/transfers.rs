//! The clipboard and dropped files, through the window's own data device, which every compositor has.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use wayland_client::globals::GlobalList;
use wayland_client::protocol::wl_data_device::{self, WlDataDevice};
use wayland_client::protocol::wl_data_device_manager::{DndAction, WlDataDeviceManager};
use wayland_client::protocol::wl_data_offer::{self, WlDataOffer};
use wayland_client::protocol::wl_data_source::{self, WlDataSource};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop, event_created_child};

use super::{State, window_of};
use crate::window::clipboard::media_types::{FILE_LIST, Forms, PATIENCE, Selection, files_in};
use crate::window::input::native::Native;

type MediaTypes = Mutex<Vec<String>>;

pub(super) struct Transfers {
    connection: Connection,
    handle: QueueHandle<State>,
    device: Option<(WlDataDeviceManager, WlDataDevice)>,
    /// The serial of the latest key or button shows the compositor that the user asked for a copy.
    serial: AtomicU32,
    selection: Mutex<Option<WlDataOffer>>,
}

impl Transfers {
    pub fn new(
        connection: Connection,
        globals: &GlobalList,
        seat: &WlSeat,
        handle: &QueueHandle<State>,
    ) -> Self {
        let device = globals.bind::<WlDataDeviceManager, _, _>(handle, 3..=3, ()).ok().map(|manager| {
            let device = manager.get_data_device(seat, handle, ());
            (manager, device)
        });
        Self { connection, handle: handle.clone(), device, serial: 0.into(), selection: None.into() }
    }

    pub fn note_input(&self, serial: u32) {
        self.serial.store(serial, Ordering::Relaxed);
    }

    fn receive(&self, offer: &WlDataOffer, media_type: &str) -> Result<Vec<u8>> {
        let ((mut reader, writer), (sender, received)) = (std::io::pipe()?, crossbeam_channel::bounded(1));
        offer.receive(media_type.into(), writer.as_fd());
        self.connection.flush()?;
        drop(writer);
        // A pipe cannot be read with a time limit, and a channel can.
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            sender.send(reader.read_to_end(&mut bytes).map(|_| bytes))
        });
        Ok(received.recv_timeout(PATIENCE).context("the program that holds it does not answer")??)
    }
}

impl Selection for Transfers {
    fn offer(&self, forms: Forms) -> Result<()> {
        let (manager, device) = self.device.as_ref().context("the compositor has none")?;
        let source = manager.create_data_source(&self.handle, forms.clone());
        forms.iter().for_each(|(name, _)| source.offer((*name).into()));
        device.set_selection(Some(&source), self.serial.load(Ordering::Relaxed));
        // A paste that follows at once must find the compositor's answer there.
        self.connection.roundtrip()?;
        Ok(())
    }

    fn media_types(&self) -> Result<Vec<String>> {
        let selection = self.selection.lock();
        Ok(selection
            .as_ref()
            .and_then(Proxy::data::<MediaTypes>)
            .map(|types| types.lock().clone())
            .unwrap_or_default())
    }

    fn read(&self, media_type: &str) -> Result<Vec<u8>> {
        let offer = self.selection.lock().clone().context("it is empty")?;
        self.receive(&offer, media_type)
    }
}

impl Dispatch<WlDataDevice, ()> for State {
    fn event(
        state: &mut Self,
        _: &WlDataDevice,
        event: wl_data_device::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let old = match event {
            wl_data_device::Event::Enter { serial, surface, id: Some(offer), .. } => {
                offer.accept(serial, Some(FILE_LIST.into()));
                offer.set_actions(DndAction::Copy, DndAction::Copy);
                state.dragged.replace((window_of(&surface), offer)).map(|(_, offer)| offer)
            }
            wl_data_device::Event::Drop if let Some((window, offer)) = state.dragged.take() => {
                let files = files_in(&state.transfers.receive(&offer, FILE_LIST).unwrap_or_default());
                if !files.is_empty() {
                    offer.finish();
                    (state.forward)(window, Native::Dropped(files));
                }
                Some(offer)
            }
            wl_data_device::Event::Leave => state.dragged.take().map(|(_, offer)| offer),
            wl_data_device::Event::Selection { id } => {
                std::mem::replace(&mut *state.transfers.selection.lock(), id)
            }
            _ => None,
        };
        old.iter().for_each(WlDataOffer::destroy);
    }

    event_created_child!(State, WlDataDevice, [wl_data_device::EVT_DATA_OFFER_OPCODE => (WlDataOffer, MediaTypes::default())]);
}

impl Dispatch<WlDataOffer, MediaTypes> for State {
    fn event(
        _: &mut Self,
        _: &WlDataOffer,
        event: wl_data_offer::Event,
        types: &MediaTypes,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_data_offer::Event::Offer { mime_type } = event {
            types.lock().push(mime_type);
        }
    }
}

impl Dispatch<WlDataSource, Forms> for State {
    fn event(
        _: &mut Self,
        source: &WlDataSource,
        event: wl_data_source::Event,
        forms: &Forms,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            wl_data_source::Event::Send { mime_type, fd } => {
                let Some((_, bytes)) = forms.iter().find(|form| form.0 == mime_type).cloned() else { return };
                // Some programs hand over a pipe that would refuse more than it can buffer.
                let _ = rustix::fs::fcntl_setfl(&fd, rustix::fs::OFlags::empty());
                std::thread::spawn(move || std::fs::File::from(fd).write_all(&bytes));
            }
            wl_data_source::Event::Cancelled => source.destroy(),
            _ => {}
        }
    }
}

delegate_noop!(State: ignore WlDataDeviceManager);
