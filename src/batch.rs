//! Collects requests while the previous call is in flight. There is no timer, so a lone
//! request waits for nothing.

use std::{collections::VecDeque, hash::Hash, panic::AssertUnwindSafe};

use dashmap::{DashMap, Entry};
use futures_util::FutureExt;
use tokio::{sync::oneshot, task::yield_now};

use crate::protocol::{Error, Result};

type Waiting<In, Out> = (In, oneshot::Sender<Result<Out>>);

/// Bounds the time that one batch holds Redis or the ledger.
const MAX_BATCH: usize = 512;
const GATHERING_TURNS: usize = 16;

pub struct Batcher<Key, In, Out> {
    /// A key is present exactly while a task is working through it.
    waiting: DashMap<Key, VecDeque<Waiting<In, Out>>>,
    turns_between_batches: usize,
}

impl<Key: Eq + Hash, In, Out> Default for Batcher<Key, In, Out> {
    fn default() -> Self {
        Self { waiting: DashMap::new(), turns_between_batches: 0 }
    }
}

impl<Key: Eq + Hash, In, Out> Batcher<Key, In, Out> {
    /// For a steady stream of requests, whose small commits would crowd out the pushes. Other tasks get
    /// their turns while a batch fills up, which takes no time unless the node is busy.
    pub fn gathering() -> Self {
        Self { turns_between_batches: GATHERING_TURNS, ..Self::default() }
    }
}

impl<Key, In, Out> Batcher<Key, In, Out>
where
    Key: Eq + Hash + Clone + Send + Sync,
    In: Send + Sync,
    Out: Send,
{
    /// Runs `item` in a batch that starts after this call. Items of one key keep their order,
    /// and `run` answers each by position.
    /// Not `async`, so that a waiting request does not keep room for its item twice.
    pub fn submit<Run, Running>(
        &'static self,
        key: Key,
        item: In,
        run: Run,
    ) -> impl Future<Output = Result<Out>> + use<Key, In, Out, Run, Running>
    where
        Run: Fn(Key, Vec<In>) -> Running + Send + 'static,
        Running: Future<Output = Result<Vec<Out>>> + Send + 'static,
    {
        let (answer, answered) = oneshot::channel();
        match self.waiting.entry(key) {
            Entry::Occupied(mut busy) => busy.get_mut().push_back((item, answer)),
            Entry::Vacant(idle) => {
                let key = idle.key().clone();
                idle.insert(VecDeque::from([(item, answer)]));
                tokio::spawn(self.work_through(key, run));
            }
        }
        answered.map(|answer| answer.unwrap_or_else(|_| Err(Error::unavailable())))
    }

    async fn work_through<Run, Running>(&self, key: Key, run: Run)
    where
        Run: Fn(Key, Vec<In>) -> Running,
        Running: Future<Output = Result<Vec<Out>>>,
    {
        while let Some(batch) = self.take(&key) {
            let (items, answers): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            // A panic must not leave the key marked as busy for ever.
            let outcome = AssertUnwindSafe(run(key.clone(), items)).catch_unwind().await;
            match outcome.unwrap_or_else(|_| Err(Error::unavailable())) {
                Ok(results) => answers.into_iter().zip(results).for_each(|(to, out)| drop(to.send(Ok(out)))),
                Err(error) => answers.into_iter().for_each(|to| drop(to.send(Err(error.clone())))),
            }
            for _ in 0..self.turns_between_batches {
                if self.waiting.get(&key).is_some_and(|waiting| (1..MAX_BATCH).contains(&waiting.len())) {
                    yield_now().await;
                }
            }
        }
    }

    fn take(&self, key: &Key) -> Option<Vec<Waiting<In, Out>>> {
        let Entry::Occupied(mut entry) = self.waiting.entry(key.clone()) else { return None };
        let queue = entry.get_mut();
        let still_wanted = std::iter::from_fn(|| queue.pop_front()).filter(|(_, to)| !to.is_closed());
        let batch: Vec<_> = still_wanted.take(MAX_BATCH).collect();
        if batch.is_empty() {
            entry.remove();
            return None;
        }
        Some(batch)
    }
}
