//! Reports, the statement, lists of money, exports, and a user's data.

mod export;
mod figures;
mod money;
mod period;
mod sales;
mod statement;
mod user_data;

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

pub use period::parse_zone;
pub use user_data::Users;

use crate::{
    campaign::Campaigns,
    edge::{Access, Table},
    ledger::Ledger,
    protocol::Nothing,
};

pub struct Reports {
    pub ledger: &'static Ledger,
    pub campaigns: &'static Campaigns,
    pub zone: TimeZone,
    pub cashier: Option<&'static str>,
    pub has_mini_program: bool,
}

#[derive(Serialize, JsonSchema)]
struct About {
    /// An IANA name, or an offset such as `+05:45`.
    time_zone: String,
    cashier: Option<&'static str>,
    /// Whether a mini-program is set up.
    wechat: bool,
}

impl Reports {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("server.get", Access::Anyone, move |_, Nothing {}| async move {
            let offset = || {
                let minutes = self.zone.to_offset(jiff::Timestamp::now()).seconds() / 60;
                format!(
                    "{}{:02}:{:02}",
                    if minutes < 0 { '-' } else { '+' },
                    minutes.abs() / 60,
                    minutes.abs() % 60
                )
            };
            Ok(About {
                time_zone: self.zone.iana_name().map_or_else(offset, String::from),
                cashier: self.cashier,
                wechat: self.has_mini_program,
            })
        });
        table.operation("report.get", Access::Staff, move |caller, query| async move {
            self.figures(&caller, &query).await
        });
        table.operation("report.sales", Access::Staff, move |caller, query| self.sales(caller, query));
        table.operation("statement.get", Access::Admin, move |_, period| self.statement(period));
        table.download("export", Access::Staff, move |caller, request| self.export(caller, request));
        self.register_money(table);
    }
}
