//! What the merchant's console stands on: accounts, risk control, the monitor and reports.

mod download;
mod two_days;

mod accounts;
mod alerts;
mod caps;
mod exports;
mod monitor;
mod reports;
mod roles;
mod staff_log;
mod user_data;

use crate::support::Site;
use crate::support::database::connect;

/// All the text in an SQLite ledger, without what deleted rows have left in its file.
async fn ledger_text(site: &Site) -> String {
    let mut connection = connect(&site.database.url).await;
    let sql = "SELECT 'SELECT CAST(\"' || c.name || '\" AS TEXT) FROM ' || t.name || ' WHERE \"' || c.name || '\" NOTNULL' \
               FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type <> 'BLOB'";
    let selects: Vec<String> = sqlx::query_scalar(sql).fetch_all(&mut connection).await.unwrap();
    let mut values = Vec::<String>::new();
    for select in selects {
        values.append(
            &mut sqlx::query_scalar(sqlx::AssertSqlSafe(select)).fetch_all(&mut connection).await.unwrap(),
        );
    }
    values.join("\n")
}
