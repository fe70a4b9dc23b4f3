//! Randomness from the kernel.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use anyhow::Result;

pub fn hex<const BYTES: usize>() -> Result<String> {
    Ok(bytes::<BYTES>()?.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub fn duration_up_to(most: Duration) -> Result<Duration> {
    Ok(most * u32::from(u16::from_le_bytes(bytes()?)) / u32::from(u16::MAX))
}

fn bytes<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(bytes)
}
