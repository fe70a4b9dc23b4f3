//! What stores are called. A campaign may name a store that has no row here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    edge::{Access, Caller, Table},
    ledger::{Ledger, Params, from_word, params, question_marks},
    protocol::{Code, Page, Paging, Result, StoreId, Text},
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Store {
    store: StoreId,
    name: Text<1, 128>,
    address: Option<Text<0, 256>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    store: StoreId,
}

pub fn register_names(ledger: &'static Ledger, table: &mut Table) {
    table.operation("store.put", Access::Admin, move |_, store| put(ledger, store));
    table.operation("store.list", Access::Staff, move |caller, request| list(ledger, caller, request));
    table.operation("store.get", Access::Anyone, move |caller: Caller, Named { store }| async move {
        caller.check_reaches(Some(std::slice::from_ref(&store)))?;
        let found = read(ledger, "id = ?", params![&*store]).await?.pop();
        found.ok_or_else(|| Code::NotFound.because(format!("there is no store `{store}`")))
    });
}

async fn put(ledger: &Ledger, store: Store) -> Result<Store> {
    let values = || params![&*store.name, store.address.as_deref().unwrap_or(""), &*store.store];
    let mut session = ledger.write().await?;
    if !session.insert_if_absent("INSERT INTO stores (name, address, id) VALUES (?, ?, ?)", values()).await? {
        session.execute("UPDATE stores SET name = ?, address = ? WHERE id = ?", values()).await?;
    }
    Ok(store)
}

async fn list(
    ledger: &Ledger,
    caller: Caller,
    Paging { after, limit }: Paging<StoreId>,
) -> Result<Page<Store, StoreId>> {
    let (mut filter, mut params) = ("id > ?".to_owned(), params![after.as_deref().unwrap_or("")]);
    if caller.is_scoped() {
        filter += &format!(" AND id IN ({})", question_marks(caller.stores.len() + 1));
        caller.stores.iter().map(|store| &**store).chain([""]).for_each(|store| params.push(store));
    }
    let stores = read(ledger, &format!("{filter} ORDER BY id LIMIT {}", limit.to_fetch()), params).await?;
    Ok(Page::of(stores.into_iter().map(|store| (store.store.clone(), store)).collect(), limit))
}

async fn read(ledger: &Ledger, filter: &str, params: Params) -> anyhow::Result<Vec<Store>> {
    let rows = ledger
        .read()
        .await?
        .all(&format!("SELECT id, name, address FROM stores WHERE {filter}"), params)
        .await?;
    let read = |(id, name, address): (String, String, String)| {
        let address = if address.is_empty() { None } else { Some(from_word(&address)?) };
        Ok(Store { store: from_word(&id)?, name: from_word(&name)?, address })
    };
    rows.into_iter().map(read).collect()
}
