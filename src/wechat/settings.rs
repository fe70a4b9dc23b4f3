use anyhow::{Result, ensure};
use reqwest::Url;
use serde::Serialize;

use super::{api::App, template::Template};
use crate::{environment, protocol::Id, signed::parse_url};

/// Which build of the mini-program a message or a code opens.
#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    Formal,
    Trial,
    Developer,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "WeChat")]
pub struct WeChatSettings {
    /// The mini-program's AppID; RALLYCAST_WECHAT_APP_SECRET holds its AppSecret
    #[arg(long, value_name = "ID")]
    pub wechat_app_id: Option<Id>,
    /// The Official Account's AppID, for the web pages; RALLYCAST_WECHAT_OFFICIAL_SECRET holds its AppSecret
    #[arg(long, value_name = "ID")]
    pub wechat_official_app_id: Option<Id>,
    /// The subscribe message for one type of event; repeat it for more
    #[arg(long, value_name = "TYPE ID KEY=TEXT;…")]
    pub(super) wechat_template: Vec<Template>,
    /// The build of the mini-program that messages and codes open
    #[arg(long, value_name = "VERSION", default_value = "formal")]
    pub(super) wechat_version: Version,
    /// The mini-program's page for a queue
    #[arg(long, value_name = "PATH", default_value = "pages/queue/queue", value_parser = parse_page)]
    pub(super) wechat_queue_page: String,
    /// Its page for an invite
    #[arg(long, value_name = "PATH", default_value = "pages/boost/boost", value_parser = parse_page)]
    pub(super) wechat_boost_page: String,
    /// Its page for a group buy
    #[arg(long, value_name = "PATH", default_value = "pages/group/group", value_parser = parse_page)]
    pub(super) wechat_group_page: String,
    /// Where WeChat's API is, or a proxy for it
    #[arg(long, value_name = "URL", default_value = "https://api.weixin.qq.com", value_parser = parse_url)]
    wechat_api_url: Url,
    /// Where WeChat asks a visitor to authorise the Official Account
    #[arg(long, value_name = "URL", default_value = "https://open.weixin.qq.com", value_parser = parse_url)]
    pub(super) wechat_oauth_url: Url,
}

fn parse_page(text: &str) -> Result<String> {
    ensure!(!text.contains('?'), "a page takes no query");
    Ok(text.trim_start_matches('/').into())
}

impl WeChatSettings {
    pub fn check(&self, has_public_url: bool) -> Result<()> {
        let (templates, has_mini_program) = (&self.wechat_template, self.wechat_app_id.is_some());
        ensure!(
            has_public_url || !has_mini_program && self.wechat_official_app_id.is_none(),
            "WeChat sign-in needs --public-url, the address at which shoppers reach this server"
        );
        ensure!(has_mini_program || templates.is_empty(), "--wechat-template needs --wechat-app-id");
        for (index, Template { event, .. }) in templates.iter().enumerate() {
            ensure!(
                templates[..index].iter().all(|earlier| earlier.event != *event),
                "--wechat-template names `{event}` twice"
            );
        }
        Ok(())
    }

    pub fn mini_program(&self) -> Result<Option<App>> {
        self.app(self.wechat_app_id.as_ref(), "RALLYCAST_WECHAT_APP_SECRET")
    }

    pub fn official_account(&self) -> Result<Option<App>> {
        self.app(self.wechat_official_app_id.as_ref(), "RALLYCAST_WECHAT_OFFICIAL_SECRET")
    }

    fn app(&self, id: Option<&Id>, variable: &str) -> Result<Option<App>> {
        id.map(|id| App::new(self.wechat_api_url.clone(), id.clone(), environment::required(variable)?))
            .transpose()
    }
}
