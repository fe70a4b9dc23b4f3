// Generated from the server's wire types by `npm run generate`. Do not edit.

export interface Operations {
  audit: { access: "admin"; request: object; result: AuditReport };
  "board.list": { access: "staff"; request: BoardPaging; result: BoardPage };
  "board.pair": { access: "staff"; request: BoardPair; result: BoardPaired };
  "board.revoke": { access: "staff"; request: BoardRevoke; result: object };
  "campaign.create": { access: "admin"; request: CampaignSpec; result: CampaignRecord };
  "campaign.edit": { access: "admin"; request: CampaignEdit; result: CampaignRecord };
  "campaign.end": { access: "staff"; request: CampaignNamed; result: CampaignRecord };
  "campaign.get": { access: "anyone"; request: CampaignNamed; result: CampaignRecord };
  "campaign.list": { access: "staff"; request: CampaignList; result: CampaignPage };
  "campaign.pause": { access: "staff"; request: CampaignNamed; result: CampaignRecord };
  "campaign.resume": { access: "staff"; request: CampaignNamed; result: CampaignRecord };
  get: { access: "anyone"; request: GetTopicRequest; result: GetSnapshot };
  "invite.get": { access: "shopper"; request: Invited; result: InviteInvitation };
  "job.list": { access: "admin"; request: BoardPaging; result: JobPage };
  "job.retry": { access: "admin"; request: JobRetry; result: object };
  "packet.create": { access: "shopper"; request: PacketCreate; result: PacketCreated };
  "packet.get": { access: "anyone"; request: PacketNamed; result: PacketSeen };
  "packet.grab": { access: "shopper"; request: PacketNamed; result: PacketGrabbed };
  "packet.grabs": { access: "anyone"; request: PacketListGrabs; result: PacketPage };
  "packet.received": { access: "shopper"; request: PacketPaging; result: PacketPage2 };
  "packet.sent": { access: "shopper"; request: PacketListSent; result: PacketPage3 };
  "parked.list": { access: "admin"; request: object; result: ParkedList };
  "parked.retry": { access: "admin"; request: ParkedRetry; result: object };
  "payment.get": { access: "anyone"; request: PaymentNamed; result: PaymentShown };
  ping: { access: "anyone"; request: object; result: object };
  "queue.boost": { access: "shopper"; request: Invited; result: QueueMoved };
  "queue.clear": { access: "staff"; request: QueueClear; result: QueueCleared };
  "queue.disqualify": { access: "staff"; request: QueueDisqualify; result: QueueHolder };
  "queue.find": { access: "staff"; request: QueueFind; result: QueueHolder };
  "queue.helpers": { access: "shopper"; request: QueueListHelpers; result: QueuePage };
  "queue.join": { access: "shopper"; request: QueueJoin; result: QueueTicket };
  "queue.leave": { access: "shopper"; request: CampaignNamed; result: QueueStanding };
  "queue.list": { access: "staff"; request: QueueList; result: QueuePage2 };
  "queue.move": { access: "staff"; request: QueueMove; result: QueueMoved };
  "queue.release": { access: "staff"; request: QueueRelease; result: QueueReleased };
  "queue.status": { access: "shopper"; request: CampaignNamed; result: QueueTicket };
  "sandbox.pay": { access: "anyone"; request: PaymentNamed; result: PaymentShown };
  "series.create": { access: "admin"; request: SeriesSpec; result: Series };
  "series.edit": { access: "admin"; request: SeriesEdit; result: Series };
  "series.end": { access: "admin"; request: SeriesNamed; result: Series };
  "series.get": { access: "staff"; request: SeriesNamed; result: Series };
  "series.list": { access: "admin"; request: BoardPaging; result: SeriesPage };
  "store.get": { access: "anyone"; request: StoreNamed; result: Store };
  "store.list": { access: "staff"; request: BoardPaging; result: StorePage };
  "store.put": { access: "admin"; request: Store2; result: Store };
  "wallet.get": { access: "shopper"; request: object; result: WalletBalance };
  "wallet.statement": { access: "shopper"; request: WalletPaging; result: WalletPage };
  "wallet.withdraw": { access: "shopper"; request: WalletWithdraw; result: WalletWithdrawal };
  "withdrawal.get": { access: "shopper"; request: WithdrawalNamed; result: WalletWithdrawal };
  "withdrawal.list": { access: "shopper"; request: WalletPaging; result: WithdrawalPage };
}

export interface Topics {
  board: { state: BoardQueue | BoardGroup; event: never };
  group: { state: GroupState; event: never };
  me: { state: never; event: MeEvent };
  packet: { state: PacketState; event: never };
  store: { state: StoreState; event: never };
  ticket: { state: TicketState; event: TicketEvent };
}

/** The operations that take a `key`. */
export const KEYED: readonly string[] = [
  "board.pair",
  "packet.create",
  "queue.clear",
  "queue.release",
  "wallet.withdraw",
];

type AuditTotals = {
  /** In packets and open groups. */
  held_fen: number;
  paid_out_fen: number;
  received_fen: number;
  refunded_fen: number;
  refunding_fen: number;
  sales_fen: number;
  wallets_fen: number;
  withdrawing_fen: number;
};

type AuditReport = {
  balanced: boolean;
  /** The open packets that were also held against Redis. */
  compared_with_redis: number;
  faults: string[];
  totals: AuditTotals;
};

type BoardLimit = number;

type BoardPaging = {
  after?: string | null;
  limit?: BoardLimit;
};

type Board = {
  board: string;
  name: string;
  paired_at_ms: number;
  revoked: boolean;
  stores: string[];
};

type BoardPage = {
  items: Board[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type BoardPair = {
  key: string;
  name: string;
  stores: string[];
};

type BoardPaired = {
  board: string;
  token: string;
};

type BoardRevoke = {
  /** The `sub` of its token. */
  board: string;
};

type CampaignBoost = {
  max_per_helper?: number;
  max_per_ticket?: number;
  places?: number | null;
  seconds?: number | null;
};

type CampaignMode = "manual" | "auto" | "at_close";

type CampaignRelease = {
  min_boosts?: number | null;
  min_wait_s?: number | null;
  mode: CampaignMode;
  per_minute?: number | null;
};

type CampaignQueueRules = {
  boost?: CampaignBoost | null;
  idle_timeout_s?: number | null;
  min_spend_fen?: number | null;
  quota: number;
  release: CampaignRelease;
};

type CampaignOffer = {
  kind: "free_order";
  up_to_fen: number;
};

type CampaignSpec = {
  campaign: string;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  queue: CampaignQueueRules;
  reward?: CampaignOffer | null;
  rules_text?: string | null;
  starts_at_ms?: number | null;
  /** Absent for every store. */
  stores?: string[] | null;
  title: string;
};

type CampaignBoost2 = {
  max_per_helper: number;
  max_per_ticket: number;
  places?: number | null;
  seconds?: number | null;
};

type CampaignQueueRules2 = {
  boost?: CampaignBoost2 | null;
  idle_timeout_s?: number | null;
  min_spend_fen?: number | null;
  quota: number;
  release: CampaignRelease;
};

type CampaignStatus = "scheduled" | "open" | "paused" | "ended";

type CampaignRecord = {
  campaign: string;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  queue: CampaignQueueRules2;
  reward?: CampaignOffer | null;
  rules_text?: string | null;
  series?: string | null;
  starts_at_ms?: number | null;
  status: CampaignStatus;
  /** Absent for every store. */
  stores?: string[] | null;
  title: string;
  /** Rises with each edit. */
  version: number;
};

type CampaignEdit = {
  campaign: string;
  /** A JSON merge patch on the spec. */
  changes: { [name: string]: unknown };
  /** Refuses the edit if the campaign has been edited since. */
  version?: number | null;
};

type CampaignNamed = {
  campaign: string;
};

type CampaignList = {
  after?: number | null;
  limit?: BoardLimit;
  series?: string | null;
  status?: CampaignStatus | null;
  store?: string | null;
};

type CampaignPage = {
  items: CampaignRecord[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type GetTopicRequest = {
  after?: number | null;
  topic: string;
};

type GetSnapshot = {
  seq: number;
  state: unknown;
};

type Invited = {
  invite: string;
};

type InviteMasked = string;

type InviteCode = "bad_request" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "rate_limited" | "unavailable" | "not_open" | "sold_out" | "not_eligible" | "bad_invite" | "self_boost" | "already_boosted" | "limit_reached" | "not_waiting" | "not_configured" | "expired" | "wrong_chat" | "insufficient_funds";

type InviteInvitation = {
  campaign: string;
  can_boost: boolean;
  owner: InviteMasked;
  /** The refusal that a boost would get. */
  reason?: InviteCode | null;
  title: string;
};

type JobParked = {
  cause: string;
  failures: number;
  job: string;
  lane: string;
};

type JobPage = {
  items: JobParked[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type JobRetry = {
  job: string;
};

type PacketSplit = "equal" | "lucky";

type PacketCreate = {
  /** Only the first grabber's chat may grab. */
  bind_chat?: boolean;
  /** Only this chat may grab. */
  chat?: string | null;
  count: number;
  expires_in_s?: number;
  greeting?: string | null;
  key: string;
  split: PacketSplit;
  total_fen: number;
};

type PacketPayable = {
  amount_fen: number;
  id: string;
  /** What the client hands to the cashier; null if it was closed before the cashier answered. */
  params: unknown;
};

type PacketCreated = {
  packet: string;
  payment: PacketPayable;
};

type PacketNamed = {
  packet: string;
};

type PacketGrab = {
  amount_fen: number;
  at_ms: number;
  avatar: string;
  name: string;
};

type PacketPerson = {
  avatar: string;
  name: string;
};

type PacketStatus = "unpaid" | "open" | "emptied" | "expired";

type PacketSeen = {
  count: number;
  /** Null until it opens. */
  expires_at_ms: number | null;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  /** The largest share of a lucky packet, once it is empty. */
  luckiest: PacketGrab | null;
  /** Null unless the caller has grabbed. */
  my_amount_fen: number | null;
  /** The latest first. */
  recent: PacketGrab[];
  sender: PacketPerson;
  split: PacketSplit;
  status: PacketStatus;
  total_fen: number;
};

type PacketGrabbed = {
  amount_fen: number;
};

type PacketListGrabs = {
  after?: number | null;
  limit?: BoardLimit;
  packet: string;
};

type PacketPage = {
  items: PacketGrab[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type PacketPaging = {
  after?: number | null;
  limit?: BoardLimit;
};

type PacketReceived = {
  amount_fen: number;
  at_ms: number;
  greeting: string;
  packet: string;
  sender: PacketPerson;
};

type PacketPage2 = {
  items: PacketReceived[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type PacketCursor = string;

type PacketStage = "running" | "past";

type PacketListSent = {
  after?: PacketCursor | null;
  limit?: BoardLimit;
  status?: PacketStage | null;
};

type PacketSent = {
  count: number;
  created_at_ms: number;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  packet: string;
  payment: string;
  status: PacketStatus;
  total_fen: number;
};

type PacketPage3 = {
  items: PacketSent[];
  /** The `after` of the next page; null on the last. */
  next: PacketCursor | null;
};

type Parked = {
  cause: string;
  entity: string;
};

type ParkedList = {
  items: Parked[];
};

type ParkedRetry = {
  entity: string;
};

type PaymentNamed = {
  payment: string;
};

type PaymentStatus = "pending" | "paid" | "closed";

type PaymentShown = {
  amount_fen: number;
  payment: string;
  /** Completed refunds. */
  refunded_fen: number;
  refunding_fen: number;
  status: PaymentStatus;
};

type QueueMoved = {
  from_rank: number;
  to_rank: number;
};

type QueueClear = {
  campaign: string;
  key: string;
};

type QueueCleared = {
  cleared: number;
};

type QueueDisqualify = {
  campaign: string;
  number: number;
};

type QueueStatus = "none" | "waiting" | "won" | "missed" | "left" | "evicted" | "disqualified";

type QueueHolder = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  joined_at_ms: number;
  name: string;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: QueueStatus;
  user: string;
};

type QueueFind = {
  campaign: string;
  number?: number | null;
  user?: string | null;
};

type QueueListHelpers = {
  after?: number | null;
  campaign: string;
  limit?: BoardLimit;
};

type QueueHelp = {
  at_ms: number;
  name: InviteMasked;
  /** The ticket that was boosted. */
  number: number;
};

type QueuePage = {
  items: QueueHelp[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type QueueOrder = {
  amount_fen: number;
  id: string;
  store?: string | null;
};

type QueueJoin = {
  campaign: string;
  /** Only with `as`. */
  order?: QueueOrder | null;
};

type QueueTicket = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  /** Null without a ticket. */
  invite: string | null;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: QueueStatus;
};

type QueueStanding = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: QueueStatus;
};

type QueueList = {
  /** A rank. */
  after?: number | null;
  campaign: string;
  limit?: BoardLimit;
};

type QueuePage2 = {
  items: QueueHolder[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type QueueMove = {
  campaign: string;
  number: number;
  to_rank: number;
};

type QueueRelease = {
  campaign: string;
  count: number;
  key: string;
};

type QueueReleased = {
  released: number;
};

type SeriesSpec = {
  /** At or before `opens_at`, it means the next day. */
  closes_at: string;
  first_day?: string | null;
  goods?: string[] | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules;
  reward?: CampaignOffer | null;
  rules_text?: string | null;
  series: string;
  stores: string[];
  time_zone?: string;
  title: string;
};

type SeriesStatus = "running" | "ended";

type Series = {
  /** At or before `opens_at`, it means the next day. */
  closes_at: string;
  first_day?: string | null;
  goods?: string[] | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules2;
  reward?: CampaignOffer | null;
  rules_text?: string | null;
  series: string;
  status: SeriesStatus;
  stores: string[];
  time_zone: string;
  title: string;
  version: number;
};

type SeriesEdit = {
  /** A JSON merge patch on the spec. */
  changes: { [name: string]: unknown };
  series: string;
};

type SeriesNamed = {
  series: string;
};

type SeriesPage = {
  items: Series[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type StoreNamed = {
  store: string;
};

type Store = {
  address: string | null;
  name: string;
  store: string;
};

type StorePage = {
  items: Store[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Store2 = {
  address?: string | null;
  name: string;
  store: string;
};

type WalletBalance = {
  balance_fen: number;
};

type WalletPaging = {
  after?: PacketCursor | null;
  limit?: BoardLimit;
};

type WalletStatementLine = {
  amount_fen: number;
  at_ms: number;
  /** `grab`, `withdrawal` or `withdrawal_failed`. */
  kind: string;
  /** The packet or the withdrawal. */
  reference: string;
};

type WalletPage = {
  items: WalletStatementLine[];
  /** The `after` of the next page; null on the last. */
  next: PacketCursor | null;
};

type WalletWithdraw = {
  amount_fen: number;
  key: string;
};

type WalletTransferStatus = "pending" | "needs_confirmation" | "succeeded" | "failed";

type WalletWithdrawal = {
  amount_fen: number;
  created_at_ms: number;
  /** What the client hands to the cashier, for the user to confirm. */
  params?: unknown;
  status: WalletTransferStatus;
  withdrawal: string;
};

type WithdrawalNamed = {
  withdrawal: string;
};

type WithdrawalPage = {
  items: WalletWithdrawal[];
  /** The `after` of the next page; null on the last. */
  next: PacketCursor | null;
};

type BoardQueue = {
  status: "scheduled" | "open" | "paused" | "ended";
  waiting: number;
  remaining: number;
  next: {
    number: number;
    name: string;
  }[];
  winners: {
    number: number;
    name: string;
  }[];
};

type BoardGroup = {
  status: "scheduled" | "open" | "paused" | "ended";
  remaining: number;
  open_groups: number;
  groups: {
    group: string;
    size: number;
    filled: number;
    held: number;
    expires_at_ms: number;
    leader: string;
  }[];
  formed: {
    size: number;
    leader: string;
    at_ms: number;
  }[];
};

type GroupState = {
  campaign: string;
  status: "open" | "formed" | "failed";
  size: number;
  filled: number;
  held: number;
  expires_at_ms: number;
  members: ({
    name: string;
    units: number;
    status: "held" | "paid";
    leader: boolean;
  })[];
};

type MeEvent = {
  type: "won";
  campaign: string;
  number: number;
  at_ms: number;
} | {
  type: "reward";
  reward: string;
  kind: string;
  campaign?: string;
  at_ms: number;
} | {
  type: "group_formed";
  group: string;
  campaign: string;
  units: number;
  amount_fen: number;
  store?: string;
  at_ms: number;
} | {
  type: "group_failed";
  group: string;
  campaign: string;
  units: number;
  amount_fen: number;
  store?: string;
  at_ms: number;
} | {
  type: "packet_grabbed";
  packet: string;
  amount_fen: number;
  at_ms: number;
} | {
  type: "refunded";
  payment: string;
  amount_fen: number;
  reason: string;
  at_ms: number;
} | {
  type: "withdrawal";
  withdrawal: string;
  status: string;
  amount_fen: number;
  at_ms: number;
};

type PacketState = {
  count: number;
  /** Null until it opens. */
  expires_at_ms: number | null;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  /** The largest share of a lucky packet, once it is empty. */
  luckiest: PacketGrab | null;
  /** The latest first. */
  recent: PacketGrab[];
  sender: PacketPerson;
  split: PacketSplit;
  status: PacketStatus;
  total_fen: number;
};

type StoreState = {
  campaigns: ({
    campaign: string;
    title: string;
    kind: "queue" | "group";
    status: "scheduled" | "open" | "paused" | "ended";
  })[];
};

type TicketState = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: QueueStatus;
};

type TicketEvent = {
  type: "boosted";
  by: string;
  from_rank: number;
  to_rank: number;
};
