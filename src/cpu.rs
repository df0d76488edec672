//! Keeps computing off the threads that serve connections.

use std::{future::poll_fn, pin::pin};

use tokio::task::block_in_place;

/// For work that computes between its waits. While it does, another thread takes over this one's other tasks.
pub async fn apart<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| block_in_place(|| work.as_mut().poll(context))).await
}

#[cfg(test)]
mod tests {
    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn other_tasks_go_on_meanwhile() {
        let (sender, receiver) = std::sync::mpsc::channel();
        let computing = tokio::spawn(super::apart(async move {
            tokio::spawn(async move { sender.send("served") });
            receiver.recv_timeout(std::time::Duration::from_secs(60))
        }));
        assert_eq!(computing.await.unwrap(), Ok("served"));
    }
}
