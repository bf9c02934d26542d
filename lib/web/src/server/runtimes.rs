//! Two runtimes, and tasks that can move between them.
//!
//! Tokio has no priorities, so in a rush a payment would wait behind thousands of buyers' tasks
//! each time it woke. Urgent tasks therefore run on a small second runtime. Only the task moves:
//! its socket stays with the normal runtime, which checks for I/O every few dozen tasks however
//! long its queue is.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use tokio::runtime::{Builder, Handle, Runtime};

/// It lasts as long as the process, because a handler on it may open a pooled database connection.
static HIGH: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread()
        // With at least two threads, one slow staff command cannot stop the accept loop.
        .worker_threads((cores / 4).max(2))
        .thread_name("priority")
        .enable_all()
        .build()
        .inspect_err(|error| tracing::error!(%error, "cannot start the threads for staff commands"))
        .ok()
});

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Priority {
    Normal,
    High,
}

impl Priority {
    pub fn high_if(is_urgent: bool) -> Self {
        if is_urgent { Self::High } else { Self::Normal }
    }
}

/// Which runtime one task is on, and which it wants to be on.
pub(super) struct Placement {
    is_high: AtomicBool,
    wants_high: AtomicBool,
}

impl Placement {
    /// Returns on the runtime for `priority`. Only the task that this placement belongs to may call it.
    pub async fn move_to(&self, priority: Priority) {
        self.wants_high.store(priority == Priority::High, Relaxed);
        // No waker is needed, because the task is polled again as soon as it has moved.
        poll_fn(|_| if self.must_move() { Poll::Pending } else { Poll::Ready(()) }).await
    }

    fn must_move(&self) -> bool {
        self.is_high.load(Relaxed) != self.wants_high.load(Relaxed)
    }
}

#[derive(Clone)]
pub(super) struct Runtimes {
    normal: Handle,
    high: Handle,
}

impl Runtimes {
    /// The caller's runtime is the normal one.
    pub fn current() -> Self {
        let normal = Handle::current();
        Self { high: HIGH.as_ref().map_or(&normal, Runtime::handle).clone(), normal }
    }

    /// Sockets that `open` makes belong to the normal runtime, so that a buyer's requests never
    /// involve the other one's threads.
    pub fn in_normal<T>(&self, open: impl FnOnce() -> T) -> T {
        let _entered = self.normal.enter();
        open()
    }

    /// Spawns a task that can change its priority through the placement that it is given.
    pub fn spawn<F>(&self, priority: Priority, task: impl FnOnce(Arc<Placement>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let flag = || AtomicBool::new(priority == Priority::High);
        let placement = Arc::new(Placement { is_high: flag(), wants_high: flag() });
        self.resume(Box::pin(task(Arc::clone(&placement))), placement);
    }

    fn resume(
        &self,
        mut task: Pin<Box<dyn Future<Output = ()> + Send>>,
        placement: Arc<Placement>,
    ) {
        let is_high = placement.wants_high.load(Relaxed);
        placement.is_high.store(is_high, Relaxed);
        let (runtime, runtimes) = (if is_high { &self.high } else { &self.normal }, self.clone());
        runtime.spawn(async move {
            let is_unfinished = poll_fn(|cx| match task.as_mut().poll(cx) {
                Poll::Pending if placement.must_move() => Poll::Ready(true),
                poll => poll.map(|()| false),
            });
            if is_unfinished.await {
                runtimes.resume(task, placement);
            }
        });
    }
}
