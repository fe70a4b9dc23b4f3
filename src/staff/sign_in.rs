//! Passwords, and the tokens that they earn.

use std::net::IpAddr;

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Staff,
    accounts::{StaffAccount, USER_PREFIX},
};
use crate::{
    clock::{self, DAY_MS},
    digest::fingerprint,
    edge::{Access, Caller, Identity, Table},
    events,
    ledger::{Session, params},
    protocol::{Code, Nothing, Result, Text},
};

const TOKEN_LIFETIME_S: i64 = 12 * 3600;
const FREE_FAILURES: i64 = 5;
/// The wait doubles from a second up to about a quarter of an hour.
const MAX_DOUBLINGS: i64 = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    login: Text<1, 64>,
    password: Text<1, 128>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetPassword {
    code: Text<1, 64>,
    password: Text<10, 128>,
}

#[derive(Serialize, JsonSchema)]
struct SignedIn {
    token: String,
    expires_at_ms: i64,
    account: StaffAccount,
}

async fn own_account(session: &mut Session, caller: &Caller) -> Result<StaffAccount> {
    let account =
        StaffAccount::read(session, caller.user.strip_prefix(USER_PREFIX).unwrap_or_default()).await?;
    let current = account.filter(|account| account.version == caller.account_version && !account.disabled);
    current.ok_or(Code::NotFound.because("this token is not that of an account"))
}

impl Staff {
    pub(super) fn register_sign_in(&'static self, table: &mut Table) {
        table.open_operation("staff.sign_in", move |address, sign_in| self.sign_in(address, sign_in));
        table.open_operation("staff.set_password", move |address, request| {
            self.set_password(address, request)
        });
        table.operation("staff.renew", Access::Staff, move |caller: Caller, Nothing {}| async move {
            self.signed_in(own_account(&mut self.ledger.read().await?, &caller).await?)
        });
        table.operation("staff.sign_out", Access::Staff, move |caller, Nothing {}| self.sign_out(caller));
    }

    /// Voids all of the account's tokens, on every device.
    async fn sign_out(&self, caller: Caller) -> Result<Nothing> {
        let mut transaction = events::begin(self.ledger).await?;
        let mut account = own_account(&mut transaction, &caller).await?;
        account.version += 1;
        account.save(transaction).await?;
        self.enforce(&account);
        Ok(Nothing {})
    }

    fn signed_in(&self, account: StaffAccount) -> Result<SignedIn> {
        let expires_at_s = clock::now_ms() / 1000 + TOKEN_LIFETIME_S;
        let identity = Identity::new(account.user(), account.role, expires_at_s.into());
        let identity =
            Identity { stores: account.stores.clone(), account_version: account.version, ..identity };
        Ok(SignedIn { token: self.secret.sign(&identity)?, expires_at_ms: expires_at_s * 1000, account })
    }

    fn charge(&self, address: Option<IpAddr>) -> Result<()> {
        self.addresses.retain_recent();
        let refusal = |_| Code::RateLimited.because("too many sign-ins from this address").retry_after(1);
        address.map_or(Ok(()), |address| self.addresses.check_key(&address).map_err(refusal))
    }

    async fn hash<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let _turn = self.hashing.acquire().await?;
        Ok(tokio::task::spawn_blocking(|| work(Argon2::default())).await?)
    }

    async fn sign_in(&self, address: Option<IpAddr>, SignIn { login, password }: SignIn) -> Result<SignedIn> {
        self.charge(address)?;
        let login = login.trim();
        self.count_attempt(login).await?;
        let account = StaffAccount::read(&mut self.ledger.read().await?, login)
            .await?
            .filter(|account| account.has_password);
        let stored = account.as_ref().map(|account| account.password_hash.clone());
        // An unknown login takes as long as a known one.
        let check = move |argon2: Argon2| match stored {
            Some(stored) => argon2.verify_password(password.as_bytes(), stored.as_str()).is_ok(),
            None => argon2.hash_password(password.as_bytes()).is_ok(),
        };
        let is_right = self.hash(check).await?;
        let account = account.filter(|account| is_right && !account.disabled);
        let account = account.ok_or(Code::Unauthenticated.because("the login or the password is wrong"))?;
        self.forgive(login).await?;
        self.signed_in(account)
    }

    /// Counts it as a failure before the password is checked, so that guesses sent at once gain nothing.
    async fn count_attempt(&self, login: &str) -> Result<()> {
        let (login, now_ms) = (fingerprint(&login.to_lowercase()), clock::now_ms());
        let mut session = self.ledger.write().await?;
        session.execute("DELETE FROM sign_in_failures WHERE at_ms < ?", params![now_ms - DAY_MS]).await?;
        let sql = "INSERT INTO sign_in_failures (login_hash, failures, at_ms) VALUES (?, 0, ?)";
        session.insert_if_absent(sql, params![&login, now_ms]).await?;
        loop {
            let sql = "SELECT failures, at_ms FROM sign_in_failures WHERE login_hash = ?";
            let Some::<(i64, i64)>((failures, at_ms)) = session.optional(sql, params![&login]).await? else {
                return Ok(());
            };
            if failures >= FREE_FAILURES {
                let wait_ms = at_ms + (1000 << (failures - FREE_FAILURES).min(MAX_DOUBLINGS)) - now_ms;
                if wait_ms > 0 {
                    return Err(Code::RateLimited
                        .because("too many wrong passwords")
                        .retry_after((wait_ms as u64).div_ceil(1000)));
                }
            }
            let sql = "UPDATE sign_in_failures SET failures = failures + 1, at_ms = ? WHERE login_hash = ? AND failures = ?";
            if session.execute(sql, params![now_ms, &login, failures]).await? == 1 {
                return Ok(());
            }
        }
    }

    async fn forgive(&self, login: &str) -> anyhow::Result<u64> {
        let sql = "DELETE FROM sign_in_failures WHERE login_hash = ?";
        self.ledger.write().await?.execute(sql, params![fingerprint(&login.to_lowercase())]).await
    }

    async fn set_password(
        &self,
        address: Option<IpAddr>,
        SetPassword { code, password }: SetPassword,
    ) -> Result<SignedIn> {
        self.charge(address)?;
        let hash = self
            .hash(move |argon2| argon2.hash_password(password.as_bytes()).map(|hash| hash.to_string()))
            .await?;
        let mut transaction = events::begin(self.ledger).await?;
        let filter = "code_hash = ? AND code_expires_at_ms > ? AND disabled = 0";
        let found = StaffAccount::all(&mut transaction, filter, params![fingerprint(&code), clock::now_ms()])
            .await?
            .pop();
        let account =
            found.ok_or(Code::Unauthenticated.because("the code is wrong, used, or more than a day old"))?;
        let (password_hash, version) = (hash.map_err(anyhow::Error::msg)?, account.version + 1);
        let account =
            StaffAccount { password_hash, has_password: true, version, code: Default::default(), ..account };
        account.save(transaction).await?;
        self.enforce(&account);
        self.forgive(&account.login).await?;
        self.signed_in(account)
    }
}
