//! Keeps this node's mirrors current. A mirror is loaded from the ledger once, and then follows
//! the journal, but never past the ledger's cursor: nothing is shown that could be taken back.

mod follower;

use std::{any::Any, sync::Arc};

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use crate::{
    engine::{Engine, Entity, Entry},
    ledger::Session,
    protocol::{Error, Result},
};
use follower::{Follower, Message, Opening};

/// A copy of one entity in this node's memory. It applies facts and knows no rules.
#[async_trait]
pub trait Mirror: Any + Send + Sync {
    /// Replaces the whole content with what the snapshot holds.
    async fn load(&self, snapshot: &mut Session) -> anyhow::Result<()>;

    fn apply(&self, entry: &Entry) -> anyhow::Result<()>;

    fn watchers(&self) -> usize;

    /// Whether it holds the entity's end, after which nothing changes.
    fn is_final(&self) -> bool;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    /// Holds at least all that had committed when it was asked for.
    Current,
    /// May be behind, and so costs no read of the cursor.
    Any,
}

pub struct Feed {
    followers: Vec<mpsc::UnboundedSender<Message>>,
}

impl Feed {
    pub fn start(engine: &'static Engine) -> Self {
        Self {
            followers: (0..engine.partition_count())
                .map(|partition| Follower::spawn(engine, partition))
                .collect(),
        }
    }

    /// The subscriptions to an entity on this node. It loads nothing.
    pub async fn watchers(&self, entity: &Entity) -> usize {
        self.count(entity).await.unwrap_or(0)
    }

    pub async fn has_mirror(&self, entity: &Entity) -> bool {
        self.count(entity).await.is_some()
    }

    async fn count(&self, entity: &Entity) -> Option<usize> {
        let (answer, answered) = oneshot::channel();
        self.followers[usize::from(entity.partition)].send(Message::Count(entity.name.clone(), answer)).ok();
        answered.await.ok()?
    }

    /// For a change in the ledger that no journal holds. An entity that has no mirror gets none.
    pub fn reload(&self, entity: &Entity) {
        self.followers[usize::from(entity.partition)].send(Message::Reload(entity.name.clone())).ok();
    }

    pub async fn open<M: Mirror>(
        &self,
        entity: &Entity,
        freshness: Freshness,
        make_empty: impl FnOnce() -> M + Send + 'static,
    ) -> Result<Arc<M>> {
        let (answer, answered) = oneshot::channel();
        let make_empty = Box::new(|| Arc::new(make_empty()) as Arc<dyn Mirror>);
        let opening = Opening { entity: entity.name.clone(), freshness, make_empty, answer };
        self.followers[usize::from(entity.partition)].send(Message::Open(opening)).ok();
        let mirror: Arc<dyn Any + Send + Sync> = answered.await.map_err(|_| Error::unavailable())?;
        Ok(mirror.downcast().expect("an entity has one kind of mirror"))
    }
}
