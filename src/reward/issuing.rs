//! Issues rewards, inside the transaction that earns them.

use anyhow::Result;

use super::{
    code, give_points,
    record::{Source, Status, Terms},
};
use crate::{
    campaign::{Offer, OfferKind, Record},
    clock::DAY_MS,
    events::{Event, Personal},
    ledger::{Session, word},
    protocol::StoreId,
    tally::{self, Figure, Tally},
};

const DEFAULT_VALIDITY_MS: i64 = 30 * DAY_MS;

/// What earns a reward. Each earns one, whose id follows from it.
#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Win { campaign: i64, ticket: i64 },
    Miss { campaign: i64, ticket: i64 },
    Seat { campaign: i64, seat: i64 },
    Pickup { campaign: i64, seat: i64 },
    Batch { batch: &'a str, position: i64 },
}

impl Cause<'_> {
    /// Neighbouring causes get neighbouring ids, so that a batch touches few pages of an index.
    pub fn reward(&self) -> String {
        let (campaign, number, kind) = match *self {
            Self::Win { campaign, ticket } => (campaign, ticket, 'w'),
            Self::Miss { campaign, ticket } => (campaign, ticket, 'm'),
            Self::Seat { campaign, seat } => (campaign, seat, 's'),
            Self::Pickup { campaign, seat } => (campaign, seat, 'p'),
            Self::Batch { batch, position } => return format!("{batch}b{position:05x}"),
        };
        format!("{campaign:08x}{number:08x}{kind}")
    }

    fn source(self) -> (Source, i64) {
        match self {
            Self::Win { campaign, .. } => (Source::Win, campaign),
            Self::Miss { campaign, .. } => (Source::Consolation, campaign),
            Self::Seat { campaign, .. } | Self::Pickup { campaign, .. } => (Source::Group, campaign),
            Self::Batch { .. } => (Source::Batch, 0),
        }
    }
}

/// An offer, ready to be issued to any number of users.
pub struct Grant {
    terms: Terms,
    json: String,
    validity: (Option<i64>, i64),
    /// Where it is counted.
    store: String,
}

impl Grant {
    pub fn new(offer: &Offer, title: &str) -> Result<Self> {
        Self::with(Terms { offer: offer.clone(), title: title.into(), campaign: None, units: None })
    }

    /// An offer that names no stores or goods is for the campaign's.
    pub fn of(campaign: &Record, offer: &Offer) -> Result<Self> {
        Ok(Self {
            store: tally::place(campaign, "").1.into(),
            ..Self::with(Self::terms_in(campaign, offer.clone()))?
        })
    }

    pub fn pickup(campaign: &Record, units: i64, store: Option<StoreId>) -> Result<Self> {
        let counted_in = tally::place(campaign, store.as_deref().unwrap_or("")).1.into();
        let offer = Offer { stores: store.map(|store| vec![store]), ..Offer::pickup() };
        Ok(Self {
            store: counted_in,
            ..Self::with(Terms { units: Some(units), ..Self::terms_in(campaign, offer) })?
        })
    }

    fn terms_in(Record { spec, .. }: &Record, mut offer: Offer) -> Terms {
        if offer.kind != OfferKind::Points {
            offer.stores = offer.stores.or_else(|| spec.stores.clone());
            offer.goods = offer.goods.or_else(|| spec.goods.clone());
        }
        Terms { offer, title: spec.title.to_string(), campaign: Some(spec.campaign.clone()), units: None }
    }

    fn with(mut terms: Terms) -> Result<Self> {
        let valid_ms = terms.offer.valid_s.take().map_or(DEFAULT_VALIDITY_MS, |seconds| seconds.0 * 1000);
        let until_ms = match terms.offer.kind {
            // Goods that were paid for stay the shopper's.
            OfferKind::Pickup | OfferKind::Points => Some(crate::protocol::LAST_INSTANT_MS),
            _ => terms.offer.expires_at_ms.take().map(|instant| instant.0),
        };
        Ok(Self {
            json: serde_json::to_string(&terms)?,
            terms,
            validity: (until_ms, valid_ms),
            store: String::new(),
        })
    }
}

struct Issued {
    id: String,
    code: String,
    user: String,
    source: (Source, i64),
    terms: String,
    at_ms: i64,
    expires_at_ms: i64,
    points: Option<i64>,
}

/// Collects a transaction's rewards, to write them at once.
#[derive(Default)]
pub struct Issuer {
    issued: Vec<Issued>,
    tally: Tally,
}

impl Issuer {
    /// Returns the event for the user.
    pub fn add(&mut self, grant: &Grant, cause: Cause, user: &str, at_ms: i64) -> Result<Event> {
        let (id, Terms { offer, campaign, .. }) = (cause.reward(), &grant.terms);
        let event =
            Personal::Reward { reward: &id, kind: word(&offer.kind), campaign: campaign.as_deref(), at_ms }
                .to(user);
        // Points are never redeemed at a counter, and would spoil the rate of those that are.
        self.tally.add(
            (cause.source().1, &grant.store),
            Figure::Rewards,
            at_ms,
            offer.points.is_none().into(),
        );
        self.issued.push(Issued {
            id,
            code: code::random(),
            user: user.into(),
            source: cause.source(),
            terms: grant.json.clone(),
            at_ms,
            expires_at_ms: grant.validity.0.unwrap_or(at_ms + grant.validity.1),
            points: offer.points.map(|points| points.0),
        });
        event
    }

    pub async fn write(self, transaction: &mut Session) -> Result<()> {
        let columns = [
            "id",
            "code",
            "user_id",
            "campaign",
            "source",
            "terms",
            "created_at_ms",
            "expires_at_ms",
            "status",
        ];
        let rows = self.issued.iter().map(|new| {
            let status = if new.points.is_some() { Status::Redeemed } else { Status::Available };
            let (source, campaign) = new.source;
            (
                &*new.id,
                &*new.code,
                &*new.user,
                campaign,
                word(&source),
                &*new.terms,
                new.at_ms,
                new.expires_at_ms,
                word(&status),
            )
        });
        transaction.insert_many("rewards", &columns, rows).await?;
        let gifts = Vec::from_iter(
            self.issued.iter().filter_map(|new| Some((&*new.user, new.points?, &*new.id, new.at_ms))),
        );
        give_points(transaction, &gifts).await?;
        self.tally.write(transaction).await
    }
}

pub async fn exists(session: &mut Session, cause: Cause<'_>) -> Result<bool> {
    Ok(super::Reward::read(session, &cause.reward()).await?.is_some())
}
