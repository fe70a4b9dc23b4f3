//! Where grabbed money waits until it is withdrawn: here, or in the merchant's own account system.

mod withdrawals;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    books::{Account, Books, Line, Why},
    digest::Signer,
    edge::{Access, Caller, Table},
    ledger::{Ledger, Session, params, word},
    payment::{self, CashierSettings, HttpCashier, NewTransfer, Payments, PayoutLimits},
    protocol::{Cursor, Error, Nothing, Page, Paging, Result},
};

/// The ledger's setting that exists once a node has run with `--wallet cashier`.
const KEPT_BY_MERCHANT: &str = "merchant_wallets";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Keeper {
    /// Balances are kept in the ledger
    Builtin,
    /// Each grab is paid to the merchant's own wallet, through the http cashier
    Cashier,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Wallet")]
pub struct WalletSettings {
    /// Who keeps the balances
    #[arg(long, value_name = "KIND", default_value = "builtin")]
    wallet: Keeper,
    /// The smallest withdrawal
    #[arg(long, value_name = "FEN", default_value_t = 10)]
    pub withdraw_min_fen: u32,
    /// The largest withdrawal
    #[arg(long, value_name = "FEN", default_value_t = 20_000)]
    pub withdraw_max_fen: u32,
    /// What one user may withdraw in 24 hours
    #[arg(long, value_name = "FEN", default_value_t = 200_000)]
    withdraw_daily_fen: u32,
}

impl WalletSettings {
    pub fn check_limits(&self, cashiers: Option<PayoutLimits>) -> anyhow::Result<()> {
        let Some(PayoutLimits { each_fen, .. }) = cashiers else { return Ok(()) };
        ensure!(
            each_fen.contains(&self.withdraw_min_fen) && each_fen.contains(&self.withdraw_max_fen),
            "this cashier pays out {} to {} fen; keep --withdraw-min-fen and --withdraw-max-fen within that",
            each_fen.start(),
            each_fen.end()
        );
        Ok(())
    }

    /// The service that keeps the wallets, unless the ledger does.
    pub fn merchants(&self, cashier: &CashierSettings) -> anyhow::Result<Option<HttpCashier>> {
        (self.wallet == Keeper::Cashier).then(|| cashier.http()).transpose().context("--wallet cashier")
    }

    /// Fails if the ledger's wallets have another keeper. It changes nothing.
    pub async fn check_ledger(&self, ledger: &Ledger) -> anyhow::Result<()> {
        if self.wallet == Keeper::Cashier {
            let sql = "SELECT id FROM accounts WHERE id LIKE 'user:%' AND balance > 0 \
                       UNION ALL SELECT id FROM transfers \
                       WHERE kind = 'withdrawal' AND status NOT IN ('succeeded', 'failed') LIMIT 1";
            let holder: Option<(String,)> = ledger.read().await?.optional(sql, params![]).await?;
            ensure!(
                holder.is_none(),
                "--wallet cashier would strand the money that built-in wallets hold or are paying out"
            );
        } else {
            let is_ours = ledger.setting_if_any(KEPT_BY_MERCHANT).await?.is_none();
            ensure!(
                is_ours,
                "this ledger's wallets are kept by the merchant, so every node needs `--wallet cashier`"
            );
        }
        Ok(())
    }
}

pub struct Wallets {
    ledger: &'static Ledger,
    payments: &'static Payments,
    ids: &'static Signer,
    settings: WalletSettings,
    merchants: Option<HttpCashier>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Balance {
    balance_fen: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct StatementLine {
    /// `grab`, `withdrawal` or `withdrawal_failed`.
    kind: String,
    amount_fen: i64,
    /// The packet or the withdrawal.
    reference: String,
    at_ms: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Ok(T),
    Error(Error),
}

impl Wallets {
    pub async fn new(
        ledger: &'static Ledger,
        payments: &'static Payments,
        ids: &'static Signer,
        settings: WalletSettings,
        cashier: &CashierSettings,
    ) -> anyhow::Result<Self> {
        settings.check_limits(payments.payout_limits())?;
        let merchants = settings.merchants(cashier)?;
        settings.check_ledger(ledger).await?;
        if merchants.is_some() {
            ledger.setting(KEPT_BY_MERCHANT, "").await?;
        }
        Ok(Self { ledger, payments, ids, settings, merchants })
    }

    pub fn register(&'static self, table: &mut Table) {
        self.operation(table, "wallet.get", Self::balance);
        self.operation(table, "wallet.statement", Self::statement);
        self.operation(table, "wallet.withdraw", Self::withdraw);
        self.operation(table, "withdrawal.get", Self::withdrawal);
        self.operation(table, "withdrawal.list", Self::withdrawals);
    }

    /// An operation that `builtin` answers, unless the merchant keeps the wallets.
    fn operation<In, Out, Run>(
        &'static self,
        table: &mut Table,
        name: &'static str,
        builtin: fn(&'static Self, Caller, In) -> Run,
    ) where
        In: Serialize + DeserializeOwned + JsonSchema + Send + 'static,
        Out: Serialize + DeserializeOwned + JsonSchema + Send,
        Run: Future<Output = Result<Out>> + Send + 'static,
    {
        table.operation(name, Access::Shopper, move |caller: Caller, request: In| async move {
            let Some(merchants) = &self.merchants else { return builtin(self, caller, request).await };
            let mut fields = json!(request);
            fields["user"] = json!(caller.user);
            match merchants.call(name, &fields).await? {
                Answer::Ok(result) => Ok(result),
                Answer::Error(refusal) => Err(refusal),
            }
        });
    }

    /// Moves grabbed amounts from a packet's payment to their users.
    pub async fn credit_grabs(
        &self,
        transaction: &mut Session,
        books: &mut Books,
        (packet, payment): (&str, &str),
        grabs: &[(&str, i64)],
        at_ms: i64,
    ) -> anyhow::Result<()> {
        let moves = grabs
            .iter()
            .map(|&(user, amount_fen)| (Account::Payment(payment), Account::Wallet(user), amount_fen));
        books.post(Why::Grab, packet, at_ms, moves);
        if self.merchants.is_none() {
            return Ok(());
        }
        let payouts =
            grabs.iter().map(|&(user, amount_fen)| NewTransfer::grab(packet, user, amount_fen)).collect();
        payment::start(transaction, books, payouts).await
    }

    async fn balance(&'static self, caller: Caller, _: Nothing) -> Result<Balance> {
        Ok(Balance {
            balance_fen: Account::Wallet(&caller.user).balance(&mut self.ledger.read().await?).await?,
        })
    }

    async fn statement(
        &'static self,
        caller: Caller,
        Paging { after, limit }: Paging<Cursor>,
    ) -> Result<Page<StatementLine, Cursor>> {
        let after = after.as_ref().map(Cursor::position).transpose()?.map(|(posting, _)| posting);
        let page = Account::Wallet(&caller.user)
            .statement(&mut self.ledger.read().await?, None, after, limit)
            .await?;
        let line = |Line { kind, amount, reference, at_ms }| StatementLine {
            kind: word(&kind).into(),
            amount_fen: amount,
            reference,
            at_ms,
        };
        Ok(Page {
            items: page.items.into_iter().map(line).collect(),
            next: page.next.map(|posting| Cursor::at(posting, "")),
        })
    }
}
