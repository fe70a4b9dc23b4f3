//! Each check works one figure out in two independent ways, as the columns `a` and `b`.

pub struct Check {
    /// `{}` is the row's `subject`.
    pub fault: &'static str,
    pub sql: &'static str,
}

/// Sums `a` and `b` by `subject` over the rows of several queries.
macro_rules! summed {
    ($first:expr $(, $rest:expr)*) => {
        concat!(
            "SELECT subject, SUM(a) AS a, SUM(b) AS b FROM (",
            $first, $(" UNION ALL ", $rest,)* ") parts GROUP BY subject"
        )
    };
}

pub const ALL: &[Check] = &[
    Check {
        fault: "the entries of posting {} sum to {a}",
        sql: "SELECT CONCAT(posting, '') AS subject, SUM(amount) AS a, 0 AS b FROM entries GROUP BY posting",
    },
    Check {
        fault: "the account {} has a balance of {a}, but its entries sum to {b}",
        sql: summed!(
            "SELECT id AS subject, balance AS a, 0 AS b FROM accounts",
            "SELECT account, 0, amount FROM entries"
        ),
    },
    Check {
        fault: "the account {} is overdrawn: {a}",
        sql: "SELECT id AS subject, balance AS a, 0 AS b FROM accounts WHERE balance < 0 AND id NOT IN ('received', 'points_issued')",
    },
    Check {
        fault: "the account {} holds {a} fen, but its payments, grabs and transfers come to {b}",
        sql: summed!(
            "SELECT id AS subject, balance AS a, 0 AS b FROM accounts WHERE id LIKE 'user:%' \
             OR id IN ('received', 'refunding', 'refunded', 'withdrawing', 'paid_out')",
            "SELECT 'received', 0, -amount_fen FROM payments WHERE status = 'paid'",
            "SELECT CONCAT('user:', user_id), 0, amount_fen FROM grabs",
            "SELECT CONCAT('user:', user_id), 0, -amount_fen FROM transfers \
             WHERE kind = 'grab' OR kind = 'withdrawal' AND status <> 'failed'",
            "SELECT CASE WHEN status = 'succeeded' THEN 'refunded' ELSE 'refunding' END, 0, amount_fen \
             FROM transfers WHERE kind = 'refund'",
            "SELECT CASE WHEN status = 'succeeded' THEN 'paid_out' ELSE 'withdrawing' END, 0, amount_fen \
             FROM transfers WHERE kind = 'grab' OR kind = 'withdrawal' AND status <> 'failed'"
        ),
    },
    Check {
        fault: "packet {} counts {a} fen as grabbed, but its grabs sum to {b}",
        sql: summed!(
            "SELECT id AS subject, grabbed_fen AS a, 0 AS b FROM packets",
            "SELECT packet, 0, amount_fen FROM grabs"
        ),
    },
    Check {
        fault: "packet {} counts {a} grabs, but has {b}",
        sql: summed!(
            "SELECT id AS subject, grabbed AS a, 0 AS b FROM packets",
            "SELECT packet, 0, 1 FROM grabs"
        ),
    },
    Check {
        fault: "packet {} is for {a} fen, but {b} were paid for it",
        sql: "SELECT k.id AS subject, k.total_fen AS a, CASE WHEN p.status = 'paid' OR k.status IN ('unpaid', 'closed') \
              THEN p.amount_fen ELSE 0 END AS b FROM packets k JOIN payments p ON p.id = k.payment",
    },
    Check {
        fault: "packet {} was paid {a} fen, but grabbed, remaining and refunded come to {b}",
        sql: summed!(
            "SELECT subject, amount_fen AS a, 0 AS b FROM payments WHERE purpose = 'packet' AND status = 'paid'",
            "SELECT id, 0, grabbed_fen FROM packets",
            "SELECT k.id, 0, c.balance FROM packets k JOIN accounts c ON c.id = CONCAT('payment:', k.payment)",
            "SELECT k.id, 0, t.amount_fen FROM packets k JOIN transfers t ON t.kind = 'refund' AND t.reference = k.payment"
        ),
    },
    Check {
        fault: "packet {} has ended, but still holds {a} fen",
        sql: "SELECT k.id AS subject, c.balance AS a, 0 AS b FROM packets k \
              JOIN accounts c ON c.id = CONCAT('payment:', k.payment) WHERE k.status NOT IN ('unpaid', 'open')",
    },
    Check {
        fault: "packet {} was paid {a} fen, but has not opened, and no job is opening it",
        sql: "SELECT k.id AS subject, p.amount_fen AS a, 0 AS b FROM packets k JOIN payments p ON p.id = k.payment \
              WHERE k.status = 'unpaid' AND p.status = 'paid' \
              AND NOT EXISTS (SELECT 1 FROM jobs WHERE lane IN ('payment_paid', 'payment_closed') AND jobs.id = p.id)",
    },
    Check {
        fault: "the transfer {} of {a} fen is unfinished, but no job is sending it",
        sql: "SELECT id AS subject, amount_fen AS a, 0 AS b FROM transfers x \
              WHERE status <> 'succeeded' AND NOT (kind = 'withdrawal' AND status = 'failed') \
              AND NOT EXISTS (SELECT 1 FROM jobs WHERE lane = 'transfer' AND jobs.id = x.id)",
    },
];
