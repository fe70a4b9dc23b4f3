//! Level-triggered epoll, so one read for each ready socket is enough and none is spent on `EAGAIN`.

use std::os::fd::AsFd;

use anyhow::Result;
use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};

pub struct Poller {
    epoll: Epoll,
    events: Vec<EpollEvent>,
}

impl Poller {
    /// The most sockets that one call of `ready` returns.
    pub const BATCH: usize = 1024;

    pub fn new() -> Result<Self> {
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        Ok(Self { epoll, events: vec![EpollEvent::empty(); Self::BATCH] })
    }

    pub fn add(&self, source: impl AsFd, index: usize) -> Result<()> {
        Ok(self.epoll.add(source, EpollEvent::new(EpollFlags::EPOLLIN, index as u64))?)
    }

    /// The indexes of the sources that can be read.
    pub fn ready(&mut self, timeout_ms: u16) -> Result<Vec<usize>> {
        let count = match self.epoll.wait(&mut self.events, timeout_ms) {
            Err(Errno::EINTR) => 0,
            result => result?,
        };
        Ok(self.events[..count].iter().map(|event| event.data() as usize).collect())
    }
}
