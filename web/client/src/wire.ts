// Generated from the server's wire types by `npm run generate`. Do not edit.

export interface Operations {
  audit: { access: "admin"; request: object; result: AuditReport };
  "batch.get": { access: "admin"; request: BatchNamed; result: Batch };
  "batch.issue": { access: "admin"; request: BatchRequest; result: Batch };
  "batch.list": { access: "admin"; request: BatchPaging; result: BatchPage };
  "batch.preview": { access: "admin"; request: BatchRequest; result: BatchPreview };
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
  "events.list": { access: "admin"; request: EventsPaging; result: EventsPage };
  get: { access: "anyone"; request: GetTopicRequest; result: GetSnapshot };
  "group.cancel": { access: "admin"; request: GroupNamed; result: GroupState };
  "group.confirm": { access: "shopper"; request: GroupConfirm; result: GroupTaken };
  "group.join": { access: "shopper"; request: GroupJoin; result: GroupTaken };
  "group.leave": { access: "shopper"; request: GroupNamed; result: GroupState };
  "group.list": { access: "staff"; request: GroupList; result: GroupPage };
  "group.members": { access: "staff"; request: GroupNamed; result: GroupPage2 };
  "group.mine": { access: "shopper"; request: BatchPaging; result: GroupPage3 };
  "group.open": { access: "shopper"; request: GroupOpen; result: GroupTaken };
  "group.open_list": { access: "anyone"; request: GroupListOpen; result: GroupPage4 };
  "group.refund": { access: "admin"; request: GroupRefund; result: GroupTaken };
  "history.list": { access: "shopper"; request: BatchPaging; result: HistoryPage };
  "invite.get": { access: "shopper"; request: Invited; result: InviteInvitation };
  "job.list": { access: "admin"; request: BoardPaging; result: JobPage };
  "job.retry": { access: "admin"; request: JobRetry; result: object };
  "order.refund": { access: "admin"; request: OrderRefund; result: OrderRefunded };
  "order.report": { access: "admin"; request: OrderReport; result: OrderReported };
  "packet.create": { access: "shopper"; request: PacketCreate; result: PacketCreated };
  "packet.get": { access: "anyone"; request: PacketNamed; result: PacketSeen };
  "packet.grab": { access: "shopper"; request: PacketNamed; result: PacketGrabbed };
  "packet.grabs": { access: "anyone"; request: PacketListGrabs; result: PacketPage };
  "packet.received": { access: "shopper"; request: EventsPaging; result: PacketPage2 };
  "packet.sent": { access: "shopper"; request: PacketListSent; result: PacketPage3 };
  "parked.list": { access: "admin"; request: object; result: ParkedList };
  "parked.retry": { access: "admin"; request: ParkedRetry; result: object };
  "payment.get": { access: "anyone"; request: PaymentNamed; result: PaymentShown };
  ping: { access: "anyone"; request: object; result: object };
  "points.get": { access: "shopper"; request: object; result: PointsBalance };
  "points.spend": { access: "shopper"; request: PointsSpend; result: PointsBalance };
  "points.statement": { access: "shopper"; request: EventsPaging; result: PointsPage };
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
  "reward.find": { access: "staff"; request: RewardFind; result: Reward };
  "reward.flagged": { access: "staff"; request: BatchPaging; result: RewardPage };
  "reward.list": { access: "shopper"; request: RewardList; result: RewardPage };
  "reward.redeem": { access: "staff"; request: RewardRedeem; result: Reward };
  "reward.reverse": { access: "staff"; request: RewardReverse; result: Reward };
  "reward.void": { access: "admin"; request: RewardVoid; result: Reward };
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
  "wallet.statement": { access: "shopper"; request: BatchPaging; result: WalletPage };
  "wallet.withdraw": { access: "shopper"; request: WalletWithdraw; result: WalletWithdrawal };
  "webhook.log": { access: "admin"; request: WebhookList; result: WebhookPage };
  "withdrawal.get": { access: "shopper"; request: WithdrawalNamed; result: WalletWithdrawal };
  "withdrawal.list": { access: "shopper"; request: BatchPaging; result: WithdrawalPage };
}

export interface Topics {
  board: { state: BoardQueueBoard | BoardGroupBoard; event: never };
  group: { state: GroupState; event: never };
  me: { state: never; event: MePersonal };
  packet: { state: PacketState; event: never };
  store: { state: StoreState; event: never };
  ticket: { state: QueueStanding; event: TicketEvent };
}

/** The operations that take a `key`. */
export const KEYED: readonly string[] = [
  "batch.issue",
  "batch.preview",
  "board.pair",
  "group.open",
  "packet.create",
  "points.spend",
  "queue.clear",
  "queue.release",
  "reward.redeem",
  "reward.reverse",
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

type BatchNamed = {
  batch: string;
};

type BatchOfferKind = "free_order" | "amount_off" | "percent_off" | "points" | "pickup";

type BatchOffer = {
  amount_fen?: number | null;
  expires_at_ms?: number | null;
  goods?: string[] | null;
  kind: BatchOfferKind;
  min_spend_fen?: number | null;
  percent?: number | null;
  points?: number | null;
  /** The campaign's, unless given. */
  stores?: string[] | null;
  /** The most that a free order or a percent coupon takes off. */
  up_to_fen?: number | null;
  /** 30 days, unless this or `expires_at_ms` is given. */
  valid_s?: number | null;
};

type BatchStatus = "issuing" | "done";

type Batch = {
  batch: string;
  count: number;
  created_at_ms: number;
  issued: number;
  reward: BatchOffer;
  status: BatchStatus;
  title: string;
};

type BatchRequest = {
  /** The header or the letter of the column that holds the users. */
  column?: string | null;
  /** A CSV or xlsx file, in base64. */
  file?: string | null;
  key?: string | null;
  reward?: BatchOffer | null;
  /** Pasted text. */
  text?: string | null;
  title?: string | null;
};

type BatchCursor = string;

type BatchLimit = number;

type BatchPaging = {
  after?: BatchCursor | null;
  limit?: BatchLimit;
};

type BatchPage = {
  items: Batch[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type BatchProblem = {
  problem: string;
  /** As the spreadsheet numbers it. */
  row: number;
  text: string;
};

type BatchPreview = {
  column: string | null;
  count: number;
  duplicates: number;
  problems: BatchProblem[];
  sample: string[];
};

type BoardPaging = {
  after?: string | null;
  limit?: BatchLimit;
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

type CampaignCheckout = "cashier" | "merchant";

type CampaignCounts = "people" | "units";

type CampaignGroupRules = {
  checkout?: CampaignCheckout;
  /** What the sizes count. */
  counts?: CampaignCounts;
  expires_in_s: number;
  hold_s?: number;
  leader_price_fen?: number | null;
  list_price_fen?: number | null;
  /** Units in open and formed groups. */
  max_per_user?: number;
  /** A group that has reached it forms when it expires. */
  min_size?: number | null;
  price_fen: number;
  size: number;
  stock: number;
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
  /** The rank from which `nearly_your_turn` is sent: 3 unless given, and 0 for never. */
  notify_rank?: number | null;
  quota: number;
  release: CampaignRelease;
};

type CampaignSpec = {
  campaign: string;
  /** For those who miss in a queue. */
  consolation?: BatchOffer | null;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  group?: CampaignGroupRules | null;
  /** For each boost given. */
  helper_points?: number | null;
  queue?: CampaignQueueRules | null;
  reward?: BatchOffer | null;
  rules_text?: string | null;
  starts_at_ms?: number | null;
  /** Absent for every store. */
  stores?: string[] | null;
  title: string;
};

type CampaignGroupRules2 = {
  checkout: CampaignCheckout;
  /** What the sizes count. */
  counts: CampaignCounts;
  expires_in_s: number;
  hold_s: number;
  leader_price_fen?: number | null;
  list_price_fen?: number | null;
  /** Units in open and formed groups. */
  max_per_user: number;
  /** A group that has reached it forms when it expires. */
  min_size?: number | null;
  price_fen: number;
  size: number;
  stock: number;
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
  /** The rank from which `nearly_your_turn` is sent: 3 unless given, and 0 for never. */
  notify_rank?: number | null;
  quota: number;
  release: CampaignRelease;
};

type CampaignStatus = "scheduled" | "open" | "paused" | "ended";

type CampaignRecord = {
  campaign: string;
  /** For those who miss in a queue. */
  consolation?: BatchOffer | null;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  group?: CampaignGroupRules2 | null;
  /** For each boost given. */
  helper_points?: number | null;
  queue?: CampaignQueueRules2 | null;
  reward?: BatchOffer | null;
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
  limit?: BatchLimit;
  series?: string | null;
  status?: CampaignStatus | null;
  store?: string | null;
};

type CampaignPage = {
  items: CampaignRecord[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type EventsPaging = {
  after?: number | null;
  limit?: BatchLimit;
};

type EventsListed = {
  event: unknown;
  seq: number;
  /** Whose `me` topic has it. */
  user?: string;
};

type EventsPage = {
  items: EventsListed[];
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

type GroupNamed = {
  group: string;
};

type GroupMasked = string;

type GroupSeatStatus = "held" | "paid" | "lapsed" | "left" | "refunded";

type GroupMember = {
  leader: boolean;
  name: GroupMasked;
  status: GroupSeatStatus;
  units: number;
};

type GroupStatus = "open" | "formed" | "failed";

type GroupState = {
  campaign: string;
  expires_at_ms: number;
  filled: number;
  held: number;
  members: GroupMember[];
  size: number;
  status: GroupStatus;
};

type GroupPaidOrder = {
  amount_fen: number;
  id: string;
};

type GroupConfirm = {
  group: string;
  order: GroupPaidOrder;
};

type GroupPayable = {
  amount_fen: number;
  id: string;
  /** What the client hands to the cashier; null if it was closed before the cashier answered. */
  params: unknown;
};

type GroupTaken = {
  amount_fen: number;
  group: string;
  held_until_ms?: number | null;
  payment?: GroupPayable | null;
  status: GroupSeatStatus;
};

type GroupJoin = {
  group: string;
  meta?: unknown;
  store?: string | null;
  units?: number | null;
};

type GroupList = {
  after?: number | null;
  campaign: string;
  limit?: BatchLimit;
  status?: GroupStatus | null;
};

type GroupListed = {
  expires_at_ms: number;
  filled: number;
  group: string;
  held: number;
  leader: GroupMasked;
  opened_at_ms: number;
  size: number;
  status: GroupStatus;
};

type GroupPage = {
  items: GroupListed[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type GroupSeatDetails = {
  amount_fen: number;
  campaign: string;
  group: string;
  joined_at_ms: number;
  meta?: unknown;
  name: string;
  order?: string | null;
  payment?: string | null;
  seat_status: GroupSeatStatus;
  /** The group's. */
  status: GroupStatus;
  store?: string | null;
  units: number;
  user: string;
};

type GroupPage2 = {
  items: GroupSeatDetails[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type GroupPage3 = {
  items: GroupSeatDetails[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type GroupOpen = {
  campaign: string;
  key: string;
  /** The merchant's own; it goes to the cashier and the webhooks. */
  meta?: unknown;
  store?: string | null;
  units?: number | null;
};

type GroupListOpen = {
  after?: BatchCursor | null;
  campaign: string;
  limit?: BatchLimit;
};

type GroupSummary = {
  expires_at_ms: number;
  filled: number;
  group: string;
  held: number;
  leader: GroupMasked;
  size: number;
};

type GroupPage4 = {
  items: GroupSummary[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type GroupRefund = {
  group: string;
  user: string;
};

type HistoryStatus = "none" | "waiting" | "won" | "missed" | "left" | "evicted" | "disqualified";

type HistoryPastTicket = {
  campaign: string;
  joined_at_ms: number;
  number: number;
  status: HistoryStatus;
  title: string;
};

type HistoryPage = {
  items: HistoryPastTicket[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type Invited = {
  invite: string;
};

type InviteCode = "bad_request" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "rate_limited" | "unavailable" | "not_open" | "sold_out" | "not_eligible" | "bad_invite" | "self_boost" | "already_boosted" | "limit_reached" | "not_waiting" | "not_configured" | "expired" | "wrong_chat" | "insufficient_funds" | "full" | "already_redeemed" | "wrong_store";

type InviteInvitation = {
  campaign: string;
  can_boost: boolean;
  owner: GroupMasked;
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

type OrderRefund = {
  order: string;
};

type OrderRefunded = {
  flagged: number;
  reversed: number;
  voided: number;
  withdrawn: number;
};

type Order = {
  amount_fen: number;
  /** Now, unless given. */
  at_ms?: number | null;
  id: string;
  store?: string | null;
  user: string;
};

type OrderReport = {
  orders: Order[];
};

type OrderReported = {
  /** Those that had not been reported before. The first report of an order stands. */
  added: number;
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

type PacketCreated = {
  packet: string;
  payment: GroupPayable;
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
  limit?: BatchLimit;
  packet: string;
};

type PacketPage = {
  items: PacketGrab[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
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

type PacketStage = "running" | "past";

type PacketListSent = {
  after?: BatchCursor | null;
  limit?: BatchLimit;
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
  next: BatchCursor | null;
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

type PointsBalance = {
  points: number;
};

type PointsSpend = {
  key: string;
  points: number;
  /** What they were spent on. */
  reference?: string | null;
};

type PointsWhy = "payment" | "grab" | "refund" | "refunded" | "withdrawal" | "withdrawal_failed" | "paid_out" | "sale" | "points_earned" | "points_spent" | "points_taken_back";

type PointsStatementLine = {
  at_ms: number;
  kind: PointsWhy;
  points: number;
  /** The reward, the campaign that was boosted in, or what the spender named. */
  reference: string;
};

type PointsPage = {
  items: PointsStatementLine[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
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

type QueueHolder = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  joined_at_ms: number;
  name: string;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: HistoryStatus;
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
  limit?: BatchLimit;
};

type QueueHelp = {
  at_ms: number;
  name: GroupMasked;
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
  status: HistoryStatus;
};

type QueueStanding = {
  boosts: number;
  /** Null if unknown. */
  eta_s: number | null;
  number: number | null;
  /** From 1; null unless waiting. */
  rank: number | null;
  status: HistoryStatus;
};

type QueueList = {
  /** A rank. */
  after?: number | null;
  campaign: string;
  limit?: BatchLimit;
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

type RewardFind = {
  code: string;
};

type RewardRedeemedOrder = {
  amount_fen: number;
  id: string;
};

type RewardRedemption = {
  at_ms: number;
  discount_fen?: number | null;
  order?: RewardRedeemedOrder | null;
  store?: string | null;
};

type RewardSource = "win" | "consolation" | "group" | "batch";

type RewardStatus = "available" | "redeemed" | "expired" | "void";

type Reward = {
  amount_fen?: number | null;
  campaign?: string | null;
  code: string;
  expires_at_ms: number;
  /** It was used, and the order that earned it was then refunded. */
  flagged: boolean;
  goods?: string[] | null;
  issued_at_ms: number;
  kind: BatchOfferKind;
  min_spend_fen?: number | null;
  percent?: number | null;
  points?: number | null;
  redemption?: RewardRedemption | null;
  reward: string;
  source: RewardSource;
  status: RewardStatus;
  /** The campaign's, unless given. */
  stores?: string[] | null;
  title: string;
  /** For a pickup. */
  units?: number | null;
  /** The most that a free order or a percent coupon takes off. */
  up_to_fen?: number | null;
  user: string;
  /** 30 days, unless this or `expires_at_ms` is given. */
  valid_s?: number | null;
};

type RewardPage = {
  items: Reward[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type RewardList = {
  after?: BatchCursor | null;
  limit?: BatchLimit;
  status?: RewardStatus | null;
};

type RewardOrder = {
  amount_fen: number;
  id: string;
};

type RewardRedeem = {
  code: string;
  key: string;
  order?: RewardOrder | null;
  /** The staff's store, if they have just one. */
  store?: string | null;
};

type RewardReverse = {
  key: string;
  reward: string;
};

type RewardVoid = {
  reward: string;
};

type SeriesSpec = {
  /** At or before `opens_at`, it means the next day. */
  closes_at: string;
  consolation?: BatchOffer | null;
  first_day?: string | null;
  goods?: string[] | null;
  helper_points?: number | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules;
  reward?: BatchOffer | null;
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
  consolation?: BatchOffer | null;
  first_day?: string | null;
  goods?: string[] | null;
  helper_points?: number | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules2;
  reward?: BatchOffer | null;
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
  next: BatchCursor | null;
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

type WebhookList = {
  after?: BatchCursor | null;
  endpoint?: string | null;
  limit?: BatchLimit;
};

type WebhookAttempt = {
  at_ms: number;
  attempt: number;
  cause?: string | null;
  /** Its URL, without any password or query. */
  endpoint: string;
  seq: number;
  /** The HTTP status; 0 without an answer. */
  status: number;
  type: string;
};

type WebhookPage = {
  items: WebhookAttempt[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type WithdrawalNamed = {
  withdrawal: string;
};

type WithdrawalPage = {
  items: WalletWithdrawal[];
  /** The `after` of the next page; null on the last. */
  next: BatchCursor | null;
};

type BoardRecentBoost = {
  at_ms: number;
  by: GroupMasked;
  name: GroupMasked;
  number: number;
};

type BoardRow = {
  name: GroupMasked;
  number: number;
};

type BoardQueueBoard = {
  boosts: BoardRecentBoost[];
  next: BoardRow[];
  remaining: number;
  status: CampaignStatus;
  waiting: number;
  winners: BoardRow[];
};

type BoardFormed = {
  at_ms: number;
  leader: GroupMasked;
  size: number;
};

type BoardGroupBoard = {
  formed: BoardFormed[];
  groups: GroupSummary[];
  open_groups: number;
  /** Units in stock. */
  remaining: number;
  status: CampaignStatus;
};

type Membership = {
  amount_fen: number;
  at_ms: number;
  campaign: string;
  group: string;
  meta?: unknown;
  store?: string | null;
  units: number;
};

type MePersonal = {
  at_ms: number;
  campaign: string;
  number: number;
  type: "won";
} | {
  at_ms: number;
  campaign?: string | null;
  kind: string;
  reward: string;
  type: "reward";
} | Membership & {
  type: "group_formed";
} | Membership & {
  type: "group_failed";
} | {
  amount_fen: number;
  at_ms: number;
  packet: string;
  type: "packet_grabbed";
} | {
  amount_fen: number;
  at_ms: number;
  payment: string;
  reason: string;
  type: "refunded";
} | {
  amount_fen: number;
  at_ms: number;
  status: string;
  type: "withdrawal";
  withdrawal: string;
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

type StoreKind = "queue" | "group";

type StoreRunningCampaign = {
  campaign: string;
  kind: StoreKind;
  status: CampaignStatus;
  title: string;
};

type StoreState = {
  campaigns: StoreRunningCampaign[];
};

type TicketEvent = {
  by: GroupMasked;
  from_rank: number;
  to_rank: number;
  type: "boosted";
};
