//! The headings and statuses of exports.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    Zh,
    En,
}

#[rustfmt::skip]
const CHINESE: &[(&str, &str)] = &[
    ("key", "项目"), ("title", "名称"), ("total", "合计"), ("views", "浏览量"), ("visitors", "访客数"),
    ("shares", "分享次数"), ("sharers", "分享人数"), ("joins", "参与次数"), ("boosts", "助力次数"),
    ("newcomers", "新客数"), ("wins", "中奖数"), ("rewards", "发放奖励"), ("redeemed", "已核销"),
    ("reward_cost_fen", "奖励成本（元）"), ("groups_opened", "开团数"), ("groups_formed", "成团数"),
    ("groups_failed", "未成团数"), ("packets", "红包个数"), ("packets_fen", "红包金额（元）"),
    ("grabs", "领取次数"), ("grabbed_fen", "领取金额（元）"), ("share_rate", "分享率"),
    ("boosts_per_share", "每次分享助力数"), ("redemption_rate", "核销率"), ("group_success_rate", "成团率"),
    ("number", "排队号"), ("user", "用户"), ("name", "昵称"), ("status", "状态"), ("joined_at", "参与时间"),
    ("settled_at", "结束时间"), ("waiting", "排队中"), ("won", "已免单"), ("missed", "未中"), ("left", "已退出"),
    ("evicted", "超时移出"), ("disqualified", "取消资格"), ("issued_at", "发放时间"), ("id", "编号"),
    ("kind", "类型"), ("redeemed_at", "核销时间"), ("store", "门店"), ("order", "订单号"),
    ("order_fen", "订单金额（元）"), ("available", "可用"), ("expired", "已过期"), ("void", "已作废"),
    ("free_order", "免单"), ("amount_off", "满减券"), ("percent_off", "折扣券"), ("points", "积分"),
    ("pickup", "提货码"), ("time", "时间"), ("amount_fen", "金额（元）"), ("transaction", "支付流水号"),
    ("opening_liabilities", "期初负债"), ("closing_liabilities", "期末负债"), ("receipt", "收款"),
    ("refund", "退款"), ("withdrawal", "提现"), ("sale", "销售"), ("reward_cost", "奖励成本"),
];

impl Language {
    pub fn say(self, word: &str) -> String {
        match (self, CHINESE.iter().find(|(known, _)| *known == word)) {
            (Self::Zh, Some((_, chinese))) => (*chinese).into(),
            _ => word.replace("_fen", " (yuan)").replace('_', " "),
        }
    }
}
