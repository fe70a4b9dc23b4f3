//! Reads a day's trade bill as it arrives.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{Context as Hasher, SHA1_FOR_LEGACY_USE_ONLY};
use hyper::Method;
use jiff::civil::Date;
use reqwest::{Response, Url};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ATTACH, WeChatPay, beijing,
    client::{Client, unless},
};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(500);
const COLUMNS: [&str; 6] =
    ["交易状态", "商户订单号", "订单金额", "商户退款单号", "申请退款金额", "商户数据包"];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trade {
    Payment,
    Refund,
}

pub struct Line {
    pub trade: Trade,
    pub payment: String,
    /// The payment's or the refund's.
    pub number: String,
    pub amount_fen: i64,
    pub is_marked_as_ours: bool,
}

#[derive(Deserialize)]
struct Offered {
    hash_value: String,
    download_url: String,
}

pub struct TradeBill {
    response: Response,
    hasher: Hasher,
    expected_hash: String,
    unread: Vec<u8>,
    /// Where each of `COLUMNS` is, once the header has come.
    places: Option<Vec<usize>>,
    has_reached_totals: bool,
}

impl WeChatPay {
    /// None for a day without trades.
    pub async fn trade_bill(&self, day: Date) -> Result<Option<TradeBill>> {
        let offered = self.client.get(&format!("/v3/bill/tradebill?bill_date={day}&bill_type=ALL")).await;
        let Some(Offered { hash_value, download_url }) = unless("NO_STATEMENT_EXIST", offered)? else {
            return Ok(None);
        };
        // The host stays the one in the settings.
        let url = Url::parse(&download_url)?;
        let path = format!("{}?{}", url.path(), url.query().unwrap_or_default());
        Ok(Some(TradeBill {
            response: Client::send(self.client.request(Method::GET, &path, None)?.timeout(DOWNLOAD_TIMEOUT))
                .await?,
            hasher: Hasher::new(&SHA1_FOR_LEGACY_USE_ONLY),
            expected_hash: hash_value,
            unread: Vec::new(),
            places: None,
            has_reached_totals: false,
        }))
    }

    /// The day whose bill a trade belongs in, if WeChat Pay knows of it.
    pub async fn day_of(&self, trade: Trade, number: &str) -> Result<Option<Date>> {
        let at = match trade {
            Trade::Payment => self.find_payment(number).await?.and_then(|found| found.success_time),
            Trade::Refund => self.find_refund(number).await?.and_then(|refund| refund.create_time),
        };
        Ok(at.map(|at| beijing().to_datetime(at).date()))
    }
}

impl TradeBill {
    /// None at the end. Only then is the bill known to be whole and genuine.
    pub async fn next_lines(&mut self) -> Result<Option<Vec<Line>>> {
        let Some(chunk) = self.response.chunk().await.map_err(reqwest::Error::without_url)? else {
            let hash = String::from_iter(
                self.hasher.clone().finish().as_ref().iter().map(|byte| format!("{byte:02x}")),
            );
            ensure!(hash.eq_ignore_ascii_case(&self.expected_hash), "the bill does not match its hash");
            return Ok(None);
        };
        self.hasher.update(&chunk);
        self.unread.extend_from_slice(&chunk);
        let whole_bytes = self.unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let whole = Vec::from_iter(self.unread.drain(..whole_bytes));
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&whole);
        text.lines().filter_map(|line| self.read(line).transpose()).collect::<Result<_>>().map(Some)
    }

    /// Every cell but a header's starts with a backtick. A second header starts the totals.
    fn read(&mut self, line: &str) -> Result<Option<Line>> {
        let Some(places) = &self.places else {
            let place = |name| {
                line.split(',')
                    .position(|cell| cell.trim() == name)
                    .with_context(|| format!("the bill has no column {name}"))
            };
            self.places = Some(COLUMNS.into_iter().map(place).collect::<Result<_>>()?);
            return Ok(None);
        };
        self.has_reached_totals |= !line.is_empty() && !line.starts_with('`');
        let Some(cells) = line.strip_prefix('`').filter(|_| !self.has_reached_totals) else {
            return Ok(None);
        };
        let cells = Vec::from_iter(cells.split(",`"));
        let [status, payment, paid, refund, refunded, attach] =
            std::array::from_fn(|column| cells.get(places[column]).copied().unwrap_or_default());
        let (trade, number, yuan) = match status {
            "SUCCESS" => (Trade::Payment, payment, paid),
            "REFUND" => (Trade::Refund, refund, refunded),
            _ => return Ok(None),
        };
        let amount_fen =
            to_fen(yuan).with_context(|| format!("the bill gives {number} the amount {yuan:?}"))?;
        Ok(Some(Line {
            trade,
            payment: payment.into(),
            number: number.into(),
            amount_fen,
            is_marked_as_ours: attach == ATTACH,
        }))
    }
}

fn to_fen(yuan: &str) -> Option<i64> {
    let (whole, fraction) = yuan.split_once('.').unwrap_or((yuan, ""));
    format!("{whole}{fraction:0<2}").parse().ok().filter(|_| fraction.len() <= 2 && !whole.is_empty())
}
