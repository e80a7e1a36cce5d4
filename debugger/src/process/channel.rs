//! A socket between two of the debugger's processes, for values and the open files that go with them.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::family;
use crate::wire::{self, Inbox};

/// One read never takes the files of two sends.
const ROOM: usize = rustix::cmsg_space!(ScmRights(1));

pub struct Channel {
    socket: UnixStream,
    inbox: Inbox,
    files: VecDeque<OwnedFd>,
}

struct Receiver<'a>(&'a UnixStream, &'a mut VecDeque<OwnedFd>);

impl Read for Receiver<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut room = [MaybeUninit::uninit(); ROOM];
        let mut control = RecvAncillaryBuffer::new(&mut room);
        let slices = &mut [IoSliceMut::new(bytes)];
        let received = recvmsg(self.0, slices, &mut control, RecvFlags::empty())?;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(files) = message {
                self.1
                    .extend(files.inspect(|it| family::register(it.as_fd())));
            }
        }
        Ok(received.bytes)
    }
}

/// Attaches a file to the first bytes that are written.
struct Sender<'a>(&'a UnixStream, Option<BorrowedFd<'a>>);

impl Write for Sender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut room = [MaybeUninit::uninit(); ROOM];
        let (mut control, file) = (SendAncillaryBuffer::new(&mut room), self.1);
        if file.is_some() {
            control.push(SendAncillaryMessage::ScmRights(file.as_slice()));
        }
        let sent = sendmsg(
            self.0,
            &[IoSlice::new(bytes)],
            &mut control,
            SendFlags::NOSIGNAL,
        )?;
        self.1 = None;
        Ok(sent)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Channel {
    pub fn pair() -> io::Result<(Channel, Channel)> {
        let (near, far) = UnixStream::pair()?;
        Ok((
            Channel::from(OwnedFd::from(near)),
            OwnedFd::from(far).into(),
        ))
    }

    pub fn send(&self, value: &impl Serialize, file: Option<BorrowedFd<'_>>) -> io::Result<()> {
        wire::send(Sender(&self.socket, file), value)
    }

    /// A value that has come already.
    pub fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.inbox.take()
    }

    /// Reads once. Returns false if the other side has gone.
    pub fn fill(&mut self) -> bool {
        self.inbox.fill(Receiver(&self.socket, &mut self.files))
    }

    /// Waits for a value. There is none if the other side has gone.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        loop {
            if let Some(value) = self.take() {
                return Some(value);
            }
            self.fill().then_some(())?;
        }
    }

    /// The file that came with the last value. It is lost if this process may open no more.
    pub fn take_file(&mut self) -> Option<OwnedFd> {
        self.files.pop_front()
    }

    /// The other side sees the end, however many copies of this side there are.
    pub fn hang_up(&self) {
        // It fails only if the other side has gone already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl From<OwnedFd> for Channel {
    fn from(socket: OwnedFd) -> Channel {
        family::register(socket.as_fd());
        Channel {
            socket: socket.into(),
            inbox: Inbox::default(),
            files: VecDeque::new(),
        }
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
