//! Making and changing accounts. Nobody but its holder ever sets a password: an admin hands out a code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Changed, Staff};
use crate::{
    clock::{self, DAY_MS},
    digest::{fingerprint, random_key},
    edge::{Access, Role, Table},
    events::{self, Event},
    ledger::{Ledger, Params, Session, from_word, params, word},
    protocol::{Code, Error, Id, Page, Paging, Result, StoreId, Text, UserId},
};

pub const USER_PREFIX: &str = "account:";

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Account")]
pub struct StaffAccount {
    pub login: String,
    pub name: Text<1, 128>,
    pub role: Role,
    pub stores: Vec<StoreId>,
    pub disabled: bool,
    pub has_password: bool,
    #[serde(skip)]
    pub version: i64,
    #[serde(skip)]
    pub password_hash: String,
    /// The hash of the code that sets its password, and when that expires.
    #[serde(skip)]
    pub code: (String, i64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    login: Id,
    name: Text<1, 128>,
    role: Role,
    #[serde(default)]
    stores: Vec<StoreId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    login: Id,
    name: Option<Text<1, 128>>,
    role: Option<Role>,
    stores: Option<Vec<StoreId>>,
    disabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    login: Id,
}

#[derive(Serialize, JsonSchema)]
struct Invited {
    account: StaffAccount,
    /// Sets the password, once, within a day.
    code: String,
}

type Row = (String, String, String, String, i64, i64, String, String, i64);

impl StaffAccount {
    fn new(login: &Id, name: Text<1, 128>, role: Role, stores: Vec<StoreId>) -> Self {
        let (password_hash, code) = Default::default();
        Self {
            login: login.to_lowercase(),
            name,
            role,
            stores,
            disabled: false,
            has_password: false,
            version: 0,
            password_hash,
            code,
        }
    }

    pub fn user(&self) -> UserId {
        format!("{USER_PREFIX}{}", self.login).parse().expect("a login is short and printable")
    }

    pub async fn all(session: &mut Session, filter: &str, params: Params) -> anyhow::Result<Vec<Self>> {
        let sql = format!(
            "SELECT login, name, role, stores, disabled, version, password_hash, code_hash, code_expires_at_ms \
             FROM staff_accounts WHERE {filter}"
        );
        let read =
            |(login, name, role, stores, disabled, version, password_hash, code_hash, expires_at_ms): Row| {
                let (name, role, stores) =
                    (from_word(&name)?, from_word(&role)?, serde_json::from_str(&stores)?);
                let (disabled, has_password) = (disabled != 0, !password_hash.is_empty());
                Ok(Self {
                    login,
                    name,
                    role,
                    stores,
                    disabled,
                    has_password,
                    version,
                    password_hash,
                    code: (code_hash, expires_at_ms),
                })
            };
        session.all(&sql, params).await?.into_iter().map(read).collect()
    }

    pub async fn read(session: &mut Session, login: &str) -> anyhow::Result<Option<Self>> {
        Ok(Self::all(session, "login = ?", params![login.to_lowercase()]).await?.pop())
    }

    /// Drops the password, and returns the code that sets a new one.
    fn invite(&mut self) -> String {
        let code = random_key();
        (self.password_hash, self.has_password, self.code) =
            (String::new(), false, (fingerprint(&code), clock::now_ms() + DAY_MS));
        self.version += 1;
        code
    }

    /// Commits a transaction from `events::begin`.
    pub async fn save(&self, mut transaction: Session) -> Result<()> {
        if !matches!(self.role, Role::Staff | Role::Admin) {
            return Err(Error::bad_request("role: must be `staff` or `admin`"));
        }
        transaction.execute("DELETE FROM staff_accounts WHERE login = ?", params![&self.login]).await?;
        let sql = "INSERT INTO staff_accounts (login, name, role, stores, disabled, version, password_hash, code_hash, \
                   code_expires_at_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let Self { login, name, role, stores, disabled, version, password_hash, code, .. } = self;
        let stores = serde_json::json!(stores).to_string();
        let params = params![
            login,
            &**name,
            word(role),
            stores,
            i64::from(*disabled),
            *version,
            password_hash,
            &code.0,
            code.1
        ];
        transaction.execute(sql, params).await?;
        let changed =
            Changed::AccountChanged { account: self.user(), version: *version, at_ms: clock::now_ms() };
        events::record(&mut transaction, &[Event::general(&changed)?]).await?;
        Ok(transaction.commit().await?)
    }
}

/// For the operator: makes the first admin, or lets one back in. Returns the code.
pub async fn make_admin(ledger: &Ledger, login: &Id) -> anyhow::Result<String> {
    events::create_counter(ledger).await?;
    let mut transaction = events::begin(ledger).await?;
    let new = StaffAccount::new(login, from_word(login)?, Role::Admin, Vec::new());
    let mut account = StaffAccount {
        role: Role::Admin,
        disabled: false,
        ..StaffAccount::read(&mut transaction, login).await?.unwrap_or(new)
    };
    let code = account.invite();
    account.save(transaction).await?;
    Ok(code)
}

async fn existing(session: &mut Session, login: &str) -> Result<StaffAccount> {
    StaffAccount::read(session, login).await?.ok_or(Code::NotFound.because("there is no such account"))
}

impl Staff {
    pub(super) fn register_accounts(&'static self, table: &mut Table) {
        table.operation("staff.create", Access::Admin, move |_, create| self.create(create));
        table.operation("staff.edit", Access::Admin, move |_, edit| self.edit(edit));
        table.operation("staff.reset", Access::Admin, move |_, Named { login }| async move {
            let mut transaction = events::begin(self.ledger).await?;
            let account = existing(&mut transaction, &login).await?;
            self.invite(transaction, account).await
        });
        table.operation("staff.list", Access::Admin, move |_, Paging::<Id> { after, limit }| async move {
            let params = params![after.as_deref().unwrap_or(""), limit.to_fetch() as i64];
            let accounts =
                StaffAccount::all(&mut self.ledger.read().await?, "login > ? ORDER BY login LIMIT ?", params)
                    .await?;
            Ok(Page::of(
                accounts.into_iter().map(|account| (account.login.clone(), account)).collect(),
                limit,
            ))
        });
    }

    /// A repeat gives a new code, as long as the first has not been used.
    async fn create(&self, Create { login, name, role, stores }: Create) -> Result<Invited> {
        let (mut transaction, new) =
            (events::begin(self.ledger).await?, StaffAccount::new(&login, name, role, stores));
        match StaffAccount::read(&mut transaction, &login).await? {
            None => self.invite(transaction, new).await,
            Some(first)
                if first.version == 1
                    && (&first.name, first.role, &first.stores) == (&new.name, role, &new.stores) =>
            {
                self.invite(transaction, new).await
            }
            Some(_) => Err(Code::Conflict.because("login: it is taken")),
        }
    }

    async fn invite(&self, transaction: Session, mut account: StaffAccount) -> Result<Invited> {
        let code = account.invite();
        account.save(transaction).await?;
        self.enforce(&account);
        Ok(Invited { account, code })
    }

    async fn edit(&self, Edit { login, name, role, stores, disabled }: Edit) -> Result<StaffAccount> {
        let mut transaction = events::begin(self.ledger).await?;
        let old = existing(&mut transaction, &login).await?;
        let mut new = old.clone();
        (new.name, new.role) = (name.unwrap_or(new.name), role.unwrap_or(new.role));
        (new.stores, new.disabled) = (stores.unwrap_or(new.stores), disabled.unwrap_or(new.disabled));
        new.version +=
            i64::from((new.role, &new.stores, new.disabled) != (old.role, &old.stores, old.disabled));

        let is_in_charge = |account: &StaffAccount| account.role == Role::Admin && !account.disabled;
        if is_in_charge(&old) && !is_in_charge(&new) {
            let others =
                StaffAccount::all(&mut transaction, "role = 'admin' AND login <> ?", params![&old.login])
                    .await?;
            if !others.iter().any(is_in_charge) {
                return Err(Code::Conflict.because("this is the last admin"));
            }
        }
        new.save(transaction).await?;
        self.enforce(&new);
        Ok(new)
    }
}
