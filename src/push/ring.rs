//! Many sends in one system call, through io_uring. Linux only; containers often forbid it.

use std::{cell::RefCell, io::ErrorKind, os::fd::RawFd};

use io_uring::{IoUring, opcode, types};

use super::sweep::WRITES_PER_SLICE;

thread_local! {
    static RING: RefCell<Option<IoUring>> = RefCell::new(open());
}

fn open() -> Option<IoUring> {
    let ring = IoUring::builder().setup_submit_all().setup_coop_taskrun().build(WRITES_PER_SLICE as u32);
    ring.inspect_err(|cause| tracing::info!(%cause, "no io_uring here, so each push is a write of its own"))
        .ok()
}

/// Notes in `written` how many bytes each socket took at once. A send that was not made counts 0.
pub fn send<'a>(sends: impl Iterator<Item = (RawFd, &'a [u8])>, written: &mut [usize]) {
    RING.with_borrow_mut(|slot| {
        let Some(ring) = slot else { return };
        let (mut pending, mut queue) = (0, ring.submission());
        for (index, (socket, bytes)) in sends.enumerate() {
            let send = opcode::Send::new(types::Fd(socket), bytes.as_ptr(), bytes.len() as u32);
            let send = send.flags(libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL).build().user_data(index as u64);
            // SAFETY: the bytes outlive this call, which returns only once no send is pending or can start.
            pending += usize::from(unsafe { queue.push(&send) }.is_ok());
        }
        drop(queue);
        while pending > 0 {
            let submitted = ring.submit_and_wait(pending);
            for done in ring.completion() {
                written[done.user_data() as usize] = done.result().max(0) as usize;
                pending -= 1;
            }
            if submitted.is_err_and(|error| error.kind() != ErrorKind::Interrupted) {
                // Sends that cannot wait complete as they are submitted, so the rest never started.
                *slot = None;
                return;
            }
        }
    });
}
