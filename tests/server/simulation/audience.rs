//! Open sockets on a run: every shopper's own, and a board on each node.

use futures_util::future::join_all;

use super::run::Run;
use crate::support::{Node, Watch, token};

pub struct Audience {
    /// The `ticket` and `me` topics of each of the run's shoppers, in their order.
    shoppers: Vec<(Watch, Watch)>,
    boards: Vec<Watch>,
}

impl Audience {
    pub async fn gather(run: &Run, nodes: &[Node]) -> Self {
        let (ticket, board) = (format!("ticket:{}", run.campaign()), format!("board:{}", run.campaign()));
        let shoppers = run.shoppers.iter().zip(nodes.iter().cycle()).map(async |(user, node)| {
            let client = node.shopper(user).await;
            (client.watch(&ticket).await, client.watch_me(0).await)
        });
        let boards = nodes
            .iter()
            .map(async |node| node.login(&token::board(&["north", "south"])).await.watch(&board).await);
        Self { shoppers: join_all(shoppers).await, boards: join_all(boards).await }
    }

    /// Waits until every socket's last push is what the model says.
    pub async fn agrees_with(&self, run: &Run) {
        for (user, (ticket, me)) in run.shoppers.iter().zip(&self.shoppers) {
            ticket.shows(run.model.ticket(user)).await;
            me.hears(run.model.events(user)).await;
        }
        for board in &self.boards {
            board.shows(run.model.board()).await;
        }
    }
}
