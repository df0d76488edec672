//! The child's side of the pool. It reads a label and a body as length-prefixed frames, and writes one frame back.

use std::{
    io::{self, Read, Write},
    sync::mpsc,
    time::Duration,
};

/// The first argument that makes the program a worker. The second is its deadline in seconds.
pub const ARGUMENT: &str = "--parse-worker";
#[cfg(unix)]
const MEMORY_BYTES: u64 = 2 << 30;

pub fn serve(deadline_seconds: u64) -> io::Result<()> {
    #[cfg(unix)]
    for (resource, limit) in [(rlimit::Resource::DATA, MEMORY_BYTES), (rlimit::Resource::CORE, 0)] {
        // Fails only under a stricter limit, or where the system has none.
        let _ = resource.set(limit, limit);
    }
    let busy = watchdog(Duration::from_secs(deadline_seconds + 2));
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    loop {
        let label = postcard::from_bytes(&frame(&mut input)?).map_err(io::Error::other)?;
        let body = frame(&mut input)?;
        let _ = busy.send(());
        let reply = postcard::to_stdvec(&super::parse(&label, body)).map_err(io::Error::other)?;
        let _ = busy.send(());
        output.write_all(&(reply.len() as u32).to_be_bytes())?;
        output.write_all(&reply)?;
        output.flush()?;
    }
}

/// Ends a stuck worker whose parent is no longer there to kill it. Signal once at a job's start and once at its end.
fn watchdog(deadline: Duration) -> mpsc::Sender<()> {
    let (sender, signals) = mpsc::channel();
    std::thread::spawn(move || {
        while signals.recv().is_ok() && signals.recv_timeout(deadline).is_ok() {}
        std::process::exit(1);
    });
    sender
}

fn frame(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_be_bytes(length) as usize];
    input.read_exact(&mut frame)?;
    Ok(frame)
}
