//! WeChat's side of a shop: sign-in, profiles, subscribe messages and mini-program codes.
//! WeChat Pay is a cashier, in `payment`.

mod accounts;
mod api;
mod avatars;
mod chat;
mod codes;
mod messages;
mod oauth;
mod sessions;
mod settings;
mod template;
pub mod user_data;

use jiff::tz::TimeZone;

pub use api::App;
pub use settings::WeChatSettings;

use crate::{
    campaign::Campaigns,
    digest::Signer,
    edge::{Secret, Table},
    events::Events,
    ledger::Ledger,
    pace::Turns,
    protocol::{Code, Result},
    risk::Risk,
};

type InviteCheck = Box<dyn Fn(&str) -> Result<()> + Send + Sync>;

/// What the rest of the server lends to it.
pub struct Services {
    pub ledger: &'static Ledger,
    pub events: &'static Events,
    pub campaigns: &'static Campaigns,
    pub risk: &'static Risk,
    pub ids: &'static Signer,
    pub secret: Secret,
    pub check_invite: InviteCheck,
}

pub struct WeChat {
    services: Services,
    settings: WeChatSettings,
    /// Ends with a slash. Empty if no app is set up.
    public_url: String,
    zone: TimeZone,
    mini_program: Option<App>,
    official_account: Option<App>,
    codes: codes::Codes,
    recipients: Turns,
}

impl WeChat {
    pub fn new(
        settings: WeChatSettings,
        public_url: Option<String>,
        zone: TimeZone,
        services: Services,
    ) -> anyhow::Result<Self> {
        settings.check(public_url.is_some())?;
        Ok(Self {
            services,
            mini_program: settings.mini_program()?,
            official_account: settings.official_account()?,
            settings,
            public_url: public_url.unwrap_or_default(),
            zone,
            codes: codes::Codes::default(),
            recipients: Turns::default(),
        })
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_accounts(table);
        self.register_sessions(table);
        self.register_avatars(table);
        self.register_oauth(table);
        self.register_consent(table);
        self.register_codes(table);
    }

    fn mini_program(&self) -> Result<&App> {
        let missing = Code::NotConfigured.because("the server has no mini-program; see --wechat-app-id");
        self.mini_program.as_ref().ok_or(missing)
    }
}
