// Generated from the server's wire types by `npm run generate`. Do not edit.

export interface Operations {
  "alert.list": { access: "staff"; request: ListAlerts; result: AlertPage };
  audit: { access: "admin"; request: AuditNothing; result: AuditReport };
  "audit.get": { access: "admin"; request: AuditNothing; result: Latest };
  "batch.get": { access: "admin"; request: BatchNamed; result: Batch };
  "batch.issue": { access: "admin"; request: Request; result: Batch };
  "batch.list": { access: "admin"; request: BatchPaging; result: BatchPage };
  "batch.preview": { access: "admin"; request: Request; result: Preview };
  "bill.check": { access: "admin"; request: Check; result: Bill };
  "bill.list": { access: "admin"; request: BatchPaging; result: BillPage };
  "board.list": { access: "staff"; request: BatchPaging; result: BoardPage };
  "board.pair": { access: "staff"; request: Pair; result: Paired };
  "board.revoke": { access: "staff"; request: Revoke; result: object };
  "campaign.create": { access: "admin"; request: CampaignSpec; result: Record };
  "campaign.edit": { access: "admin"; request: CampaignEdit; result: Record };
  "campaign.end": { access: "staff"; request: CampaignNamed; result: Record };
  "campaign.get": { access: "anyone"; request: QueueNamed; result: Record };
  "campaign.list": { access: "staff"; request: CampaignList; result: CampaignPage };
  "campaign.pause": { access: "staff"; request: CampaignNamed; result: Record };
  "campaign.resume": { access: "staff"; request: CampaignNamed; result: Record };
  "campaign.track": { access: "shopper"; request: Track; result: object };
  "events.list": { access: "admin"; request: EventsPaging; result: EventsPage };
  get: { access: "anyone"; request: TopicRequest; result: Snapshot };
  "group.cancel": { access: "admin"; request: GroupNamed; result: GroupState };
  "group.confirm": { access: "shopper"; request: Confirm; result: Taken };
  "group.join": { access: "shopper"; request: GroupJoin; result: Taken };
  "group.leave": { access: "shopper"; request: GroupNamed2; result: GroupState };
  "group.list": { access: "staff"; request: GroupList; result: GroupPage };
  "group.members": { access: "staff"; request: ListMembers; result: GroupPage2 };
  "group.mine": { access: "shopper"; request: GroupPaging; result: GroupPage3 };
  "group.open": { access: "shopper"; request: Open; result: Taken };
  "group.open_list": { access: "anyone"; request: ListOpen; result: GroupPage4 };
  "group.refund": { access: "admin"; request: GroupRefund; result: Taken };
  "history.list": { access: "shopper"; request: GroupPaging; result: HistoryPage };
  "invite.get": { access: "shopper"; request: InviteInvited; result: Invitation };
  "job.list": { access: "admin"; request: BatchPaging; result: JobPage };
  "job.retry": { access: "admin"; request: JobRetry; result: object };
  "leader.add": { access: "admin"; request: Add; result: object };
  "leader.get": { access: "shopper"; request: object; result: Leadership };
  "leader.list": { access: "admin"; request: BatchPaging; result: LeaderPage };
  "leader.remove": { access: "admin"; request: Remove; result: object };
  "log.list": { access: "admin"; request: LogList; result: LogPage };
  "order.refund": { access: "admin"; request: OrderRefund; result: Refunded };
  "order.report": { access: "admin"; request: OrderReport; result: Reported };
  "packet.create": { access: "shopper"; request: PacketCreate; result: Created };
  "packet.get": { access: "anyone"; request: PacketNamed; result: Seen };
  "packet.grab": { access: "shopper"; request: PacketNamed; result: Grabbed };
  "packet.grabs": { access: "anyone"; request: ListGrabs; result: PacketPage };
  "packet.list": { access: "admin"; request: BatchPaging; result: PacketPage2 };
  "packet.received": { access: "shopper"; request: PacketPaging; result: PacketPage3 };
  "packet.sent": { access: "shopper"; request: ListSent; result: PacketPage2 };
  "parked.list": { access: "admin"; request: AuditNothing; result: ParkedList };
  "parked.retry": { access: "admin"; request: ParkedRetry; result: object };
  "payment.get": { access: "anyone"; request: PaymentNamed; result: Shown };
  "payment.list": { access: "admin"; request: ListPayments; result: PaymentPage };
  ping: { access: "anyone"; request: object; result: object };
  "points.get": { access: "shopper"; request: object; result: PointsBalance };
  "points.spend": { access: "shopper"; request: Spend; result: PointsBalance };
  "points.statement": { access: "shopper"; request: PacketPaging; result: PointsPage };
  "queue.boost": { access: "shopper"; request: InviteInvited; result: Moved };
  "queue.clear": { access: "staff"; request: Clear; result: Cleared };
  "queue.disqualify": { access: "staff"; request: Disqualify; result: Holder };
  "queue.find": { access: "staff"; request: QueueFind; result: Holder };
  "queue.helpers": { access: "shopper"; request: ListHelpers; result: QueuePage };
  "queue.join": { access: "shopper"; request: QueueJoin; result: Ticket };
  "queue.leave": { access: "shopper"; request: QueueNamed; result: Standing };
  "queue.list": { access: "staff"; request: QueueList; result: QueuePage2 };
  "queue.move": { access: "staff"; request: Move; result: Moved };
  "queue.release": { access: "staff"; request: QueueRelease; result: QueueReleased };
  "queue.review": { access: "staff"; request: Review; result: Holder | QueueNothing };
  "queue.status": { access: "shopper"; request: QueueNamed; result: Ticket };
  "queue.ticket_boosts": { access: "staff"; request: ListBoosts; result: QueuePage3 };
  "report.get": { access: "staff"; request: Query; result: ReportReport };
  "report.sales": { access: "staff"; request: Query; result: ReportReport2 };
  "restore.get": { access: "admin"; request: AuditNothing; result: Hold };
  "restore.release": { access: "admin"; request: RestoreRelease; result: RestoreReleased };
  "reward.find": { access: "staff"; request: RewardFind; result: Reward };
  "reward.flagged": { access: "staff"; request: BatchPaging; result: RewardPage };
  "reward.list": { access: "shopper"; request: RewardList; result: RewardPage };
  "reward.redeem": { access: "staff"; request: Redeem; result: Reward };
  "reward.reverse": { access: "staff"; request: Reverse; result: Reward };
  "reward.search": { access: "staff"; request: Search; result: RewardPage };
  "reward.void": { access: "admin"; request: Void; result: Reward };
  "risk.list": { access: "admin"; request: BatchPaging; result: RiskPage };
  "risk.set": { access: "admin"; request: Set; result: RiskEntry };
  "risk.unset": { access: "admin"; request: Unset; result: object };
  "sandbox.pay": { access: "anyone"; request: PaymentNamed; result: Shown };
  "series.create": { access: "admin"; request: SeriesSpec; result: Series };
  "series.edit": { access: "admin"; request: SeriesEdit; result: Series };
  "series.end": { access: "admin"; request: SeriesNamed; result: Series };
  "series.get": { access: "staff"; request: SeriesNamed; result: Series };
  "series.list": { access: "admin"; request: BatchPaging; result: SeriesPage };
  "server.get": { access: "anyone"; request: object; result: About };
  "staff.create": { access: "admin"; request: StaffCreate; result: StaffInvited };
  "staff.edit": { access: "admin"; request: StaffEdit; result: Account };
  "staff.list": { access: "admin"; request: BatchPaging; result: StaffPage };
  "staff.renew": { access: "staff"; request: AuditNothing; result: SignedIn };
  "staff.reset": { access: "admin"; request: StaffNamed; result: StaffInvited };
  "staff.set_password": { access: "open"; request: SetPassword; result: SignedIn };
  "staff.sign_in": { access: "open"; request: StaffSignIn; result: SignedIn };
  "staff.sign_out": { access: "staff"; request: AuditNothing; result: object };
  "statement.get": { access: "admin"; request: Period; result: Statement };
  "store.get": { access: "anyone"; request: StoreNamed; result: StoreStore };
  "store.list": { access: "staff"; request: BatchPaging; result: StorePage };
  "store.put": { access: "admin"; request: StoreStore2; result: StoreStore };
  "transfer.list": { access: "admin"; request: ListTransfers; result: TransferPage };
  "user.erase": { access: "admin"; request: UserNamed; result: object };
  "user.export": { access: "admin"; request: UserNamed; result: UserData };
  "wallet.get": { access: "shopper"; request: object; result: WalletBalance };
  "wallet.statement": { access: "shopper"; request: GroupPaging; result: WalletPage };
  "wallet.withdraw": { access: "shopper"; request: Withdraw; result: Withdrawal };
  "webhook.log": { access: "admin"; request: WebhookList; result: WebhookPage };
  "wechat.consent": { access: "shopper"; request: Consent; result: object };
  "wechat.find": { access: "admin"; request: WechatFind; result: Found };
  "wechat.qr": { access: "anyone"; request: Wanted; result: Image };
  "wechat.renew": { access: "shopper"; request: object; result: WeChatSession };
  "wechat.scene": { access: "shopper"; request: Scanned; result: Scene };
  "wechat.set_chat": { access: "shopper"; request: SetChat; result: WeChatSession };
  "wechat.set_phone": { access: "shopper"; request: SetPhone; result: WeChatSession };
  "wechat.set_profile": { access: "shopper"; request: SetProfile; result: WeChatSession };
  "wechat.sign_in": { access: "open"; request: WechatSignIn; result: WeChatSession };
  "withdrawal.get": { access: "shopper"; request: WithdrawalNamed; result: Withdrawal };
  "withdrawal.give_up": { access: "admin"; request: GiveUp; result: object };
  "withdrawal.list": { access: "shopper"; request: GroupPaging; result: WithdrawalPage };
  "withdrawal.settle": { access: "admin"; request: Settle; result: object };
}

export interface Topics {
  board: { state: QueueBoard | GroupBoard; event: never };
  group: { state: GroupState; event: never };
  me: { state: never; event: Personal };
  monitor: { state: MonitorState; event: never };
  packet: { state: PacketState; event: never };
  store: { state: StoreState; event: never };
  ticket: { state: Standing; event: TicketEvent };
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

type AlertStatus = "pending" | "approved" | "undone" | "disqualified";

type ListAlerts = {
  after?: string | null;
  campaign?: string | null;
  limit?: number;
  reason?: string;
  status?: AlertStatus | null;
};

type Rule = "burst" | "crowded_device" | "ring";

type Alert = {
  alert: string;
  campaign: string;
  created_at_ms: number;
  /** The ticket that it flags. */
  number?: number | null;
  rule: Rule;
  status: AlertStatus;
};

type AlertPage = {
  items: Alert[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type AuditNothing = {
  reason?: string;
};

type Totals = {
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
  at_ms: number;
  balanced: boolean;
  /** The open packets that were also compared with Redis. */
  compared_with_redis: number;
  faults: string[];
  totals: Totals;
};

type Latest = {
  /** Null until the first audit. */
  latest: AuditReport | null;
};

type BatchNamed = {
  batch: string;
  reason?: string;
};

type OfferKind = "free_order" | "amount_off" | "percent_off" | "points" | "pickup";

type Offer = {
  amount_fen?: number | null;
  expires_at_ms?: number | null;
  goods?: string[] | null;
  kind: OfferKind;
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
  reward: Offer;
  status: BatchStatus;
  title: string;
};

type Request = {
  /** The header or the letter of the column that holds the users. */
  column?: string | null;
  /** A CSV or xlsx file, in base64. */
  file?: string | null;
  key?: string | null;
  reason?: string;
  reward?: Offer | null;
  /** Pasted text. */
  text?: string | null;
  title?: string | null;
};

type BatchPaging = {
  after?: string | null;
  limit?: number;
  reason?: string;
};

type BatchPage = {
  items: Batch[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Problem = {
  problem: string;
  /** As the spreadsheet numbers it. */
  row: number;
  text: string;
};

type Preview = {
  column: string | null;
  count: number;
  duplicates: number;
  problems: Problem[];
  sample: string[];
};

type Check = {
  /** In Beijing. */
  day: string;
  reason?: string;
};

type MismatchKind = "not_in_ledger" | "not_in_bill" | "amount";

type Trade = "payment" | "refund";

type Mismatch = {
  bill_fen?: number | null;
  kind: MismatchKind;
  ledger_fen?: number | null;
  number: string;
  of: Trade;
};

type BillStatus = "matched" | "mismatched" | "failed";

type Bill = {
  /** Why it could not be checked. */
  cause?: string | null;
  checked_at_ms: number;
  day: string;
  /** The bill's lines that are about our payments. */
  lines: number;
  mismatch_count: number;
  /** The first hundred. */
  mismatches: Mismatch[];
  status: BillStatus;
};

type BillPage = {
  items: Bill[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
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

type Pair = {
  key: string;
  name: string;
  reason?: string;
  stores: string[];
};

type Paired = {
  board: string;
  token: string;
};

type Revoke = {
  /** The `sub` of its token. */
  board: string;
  reason?: string;
};

type Checkout = "cashier" | "merchant";

type Counts = "people" | "units";

type CampaignGroupRules = {
  checkout?: Checkout;
  /** What the sizes count. */
  counts?: Counts;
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

type Mode = "manual" | "auto" | "at_close";

type CampaignRelease = {
  min_boosts?: number | null;
  min_wait_s?: number | null;
  mode: Mode;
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

type Caps = {
  address?: number | null;
  device?: number | null;
  phone?: number | null;
};

type RiskRules = {
  /** 2 a device and 1 a phone, unless given. */
  boosts?: Caps | null;
  /** This many boosts on a ticket within `burst_s` flag it: 8 unless given, and 0 for never. */
  burst_boosts?: number | null;
  /** 10 unless given. */
  burst_s?: number | null;
  /** This many accounts on a device raise an alert: 4 unless given, and 0 for never. */
  crowded_device?: number | null;
  /** 1 a device and 1 a phone, unless given. */
  joins?: Caps | null;
  /** Whether boosting in a ring flags the tickets; it does unless told otherwise. */
  rings?: boolean | null;
};

type CampaignSpec = {
  campaign: string;
  /** For those who miss in a queue. */
  consolation?: Offer | null;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  group?: CampaignGroupRules | null;
  /** For each boost given. */
  helper_points?: number | null;
  queue?: CampaignQueueRules | null;
  reason?: string;
  reward?: Offer | null;
  risk?: RiskRules | null;
  rules_text?: string | null;
  starts_at_ms?: number | null;
  /** Absent for every store. */
  stores?: string[] | null;
  title: string;
};

type CampaignGroupRules2 = {
  checkout: Checkout;
  /** What the sizes count. */
  counts: Counts;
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

type Record = {
  campaign: string;
  /** For those who miss in a queue. */
  consolation?: Offer | null;
  ends_at_ms?: number | null;
  /** Absent for all goods. */
  goods?: string[] | null;
  group?: CampaignGroupRules2 | null;
  /** For each boost given. */
  helper_points?: number | null;
  queue?: CampaignQueueRules2 | null;
  reward?: Offer | null;
  risk?: RiskRules | null;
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
  reason?: string;
  /** Refuses the edit if the campaign has been edited since. */
  version?: number | null;
};

type CampaignNamed = {
  campaign: string;
  reason?: string;
};

type QueueNamed = {
  campaign: string;
};

type CampaignList = {
  after?: number | null;
  limit?: number;
  reason?: string;
  series?: string | null;
  status?: CampaignStatus | null;
  store?: string | null;
};

type CampaignPage = {
  items: Record[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type Act = "view" | "share";

type Track = {
  campaign: string;
  event: Act;
};

type EventsPaging = {
  after?: number | null;
  limit?: number;
  reason?: string;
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

type TopicRequest = {
  after?: number | null;
  topic: string;
};

type Snapshot = {
  seq: number;
  state: unknown;
};

type GroupNamed = {
  group: string;
  reason?: string;
};

type SeatStatus = "held" | "paid" | "lapsed" | "left" | "refunded";

type Member = {
  leader: boolean;
  name: string;
  status: SeatStatus;
  units: number;
};

type GroupStatus = "open" | "formed" | "failed";

type GroupState = {
  campaign: string;
  expires_at_ms: number;
  filled: number;
  held: number;
  members: Member[];
  size: number;
  status: GroupStatus;
};

type PaidOrder = {
  amount_fen: number;
  id: string;
};

type Confirm = {
  group: string;
  order: PaidOrder;
};

type Payable = {
  amount_fen: number;
  id: string;
  /** What the client hands to the cashier; null if it was closed before the cashier answered. */
  params: unknown;
};

type Taken = {
  amount_fen: number;
  group: string;
  held_until_ms?: number | null;
  payment?: Payable | null;
  status: SeatStatus;
};

type GroupJoin = {
  group: string;
  meta?: unknown;
  store?: string | null;
  units?: number | null;
};

type GroupNamed2 = {
  group: string;
};

type GroupList = {
  after?: number | null;
  campaign: string;
  limit?: number;
  reason?: string;
  status?: GroupStatus | null;
};

type GroupListed = {
  expires_at_ms: number;
  filled: number;
  group: string;
  held: number;
  leader: string;
  opened_at_ms: number;
  size: number;
  status: GroupStatus;
};

type GroupPage = {
  items: GroupListed[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type ListMembers = {
  after?: number | null;
  group: string;
  limit?: number;
  reason?: string;
};

type SeatDetails = {
  amount_fen: number;
  campaign: string;
  group: string;
  joined_at_ms: number;
  meta?: unknown;
  name: string;
  order?: string | null;
  payment?: string | null;
  seat_status: SeatStatus;
  /** The group's. */
  status: GroupStatus;
  store?: string | null;
  units: number;
  user: string;
};

type GroupPage2 = {
  items: SeatDetails[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type GroupPaging = {
  after?: string | null;
  limit?: number;
};

type GroupPage3 = {
  items: SeatDetails[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Open = {
  campaign: string;
  key: string;
  /** The merchant's own; it goes to the cashier and the webhooks. */
  meta?: unknown;
  store?: string | null;
  units?: number | null;
};

type ListOpen = {
  after?: string | null;
  campaign: string;
  limit?: number;
};

type Summary = {
  expires_at_ms: number;
  filled: number;
  group: string;
  held: number;
  leader: string;
  size: number;
};

type GroupPage4 = {
  items: Summary[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type GroupRefund = {
  group: string;
  reason?: string;
  user: string;
};

type QueueStatus = "none" | "waiting" | "won" | "missed" | "left" | "evicted" | "disqualified";

type PastTicket = {
  campaign: string;
  joined_at_ms: number;
  number: number;
  status: QueueStatus;
  title: string;
};

type HistoryPage = {
  items: PastTicket[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type InviteInvited = {
  invite: string;
};

type Code = "bad_request" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "rate_limited" | "unavailable" | "not_open" | "sold_out" | "not_eligible" | "bad_invite" | "self_boost" | "already_boosted" | "limit_reached" | "not_waiting" | "not_configured" | "expired" | "wrong_chat" | "insufficient_funds" | "full" | "already_redeemed" | "wrong_store" | "risk_blocked";

type Invitation = {
  campaign: string;
  can_boost: boolean;
  owner: string;
  /** The refusal that a boost would get. */
  reason?: Code | null;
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
  /** A job, or just a lane for all that are parked in it. */
  job: string;
  reason?: string;
};

type Add = {
  name?: string | null;
  reason?: string;
  user: string;
};

type Leadership = {
  leader: boolean;
};

type Leader = {
  created_at_ms: number;
  name: string;
  user: string;
};

type LeaderPage = {
  items: Leader[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Remove = {
  reason?: string;
  user: string;
};

type LogList = {
  after?: string | null;
  limit?: number;
  reason?: string;
  user?: string | null;
};

type LogLine = {
  at_ms: number;
  /** JSON, cut short. */
  fields: string;
  op: string;
  reason: string;
  /** The error's code, if the action did not succeed. */
  refusal?: string;
  role: string;
  user: string;
};

type LogPage = {
  items: LogLine[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type OrderRefund = {
  order: string;
  reason?: string;
};

type Refunded = {
  flagged: number;
  reversed: number;
  voided: number;
  withdrawn: number;
};

type OrderOrder = {
  amount_fen: number;
  /** Now, unless given. */
  at_ms?: number | null;
  id: string;
  store?: string | null;
  user: string;
};

type OrderReport = {
  orders: OrderOrder[];
  reason?: string;
};

type Reported = {
  /** Those that had not been reported before. The first report of an order stands. */
  added: number;
};

type Split = "equal" | "lucky";

type PacketCreate = {
  /** Only the first grabber's chat may grab. */
  bind_chat?: boolean;
  /** Only this chat may grab. */
  chat?: string | null;
  count: number;
  expires_in_s?: number;
  greeting?: string | null;
  key: string;
  split: Split;
  total_fen: number;
};

type Created = {
  packet: string;
  payment: Payable;
};

type PacketNamed = {
  packet: string;
};

type Grab = {
  amount_fen: number;
  at_ms: number;
  avatar: string;
  name: string;
};

type Person = {
  avatar: string;
  name: string;
};

type PacketStatus = "unpaid" | "open" | "emptied" | "expired";

type Seen = {
  count: number;
  /** Null until it opens. */
  expires_at_ms: number | null;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  /** The largest share of a lucky packet, once it is empty. */
  luckiest: Grab | null;
  /** Null unless the caller has grabbed. */
  my_amount_fen: number | null;
  /** The latest first. */
  recent: Grab[];
  sender: Person;
  split: Split;
  status: PacketStatus;
  total_fen: number;
};

type Grabbed = {
  amount_fen: number;
};

type ListGrabs = {
  after?: number | null;
  limit?: number;
  packet: string;
};

type PacketPage = {
  items: Grab[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type Sent = {
  count: number;
  created_at_ms: number;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  packet: string;
  payment: string;
  status: PacketStatus;
  total_fen: number;
  user: string;
};

type PacketPage2 = {
  items: Sent[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type PacketPaging = {
  after?: number | null;
  limit?: number;
};

type Received = {
  amount_fen: number;
  at_ms: number;
  greeting: string;
  packet: string;
  sender: Person;
};

type PacketPage3 = {
  items: Received[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type Stage = "running" | "past";

type ListSent = {
  after?: string | null;
  limit?: number;
  status?: Stage | null;
};

type ParkedParked = {
  cause: string;
  entity: string;
};

type ParkedList = {
  items: ParkedParked[];
};

type ParkedRetry = {
  entity: string;
  reason?: string;
};

type PaymentNamed = {
  payment: string;
};

type PaymentStatus = "pending" | "paid" | "closed";

type Shown = {
  amount_fen: number;
  payment: string;
  /** Completed refunds. */
  refunded_fen: number;
  refunding_fen: number;
  status: PaymentStatus;
};

type ListPayments = {
  after?: string | null;
  limit?: number;
  reason?: string;
  status?: PaymentStatus | null;
};

type ListedPayment = {
  amount_fen: number;
  created_at_ms: number;
  payment: string;
  /** `packet` or `group`. */
  purpose: string;
  status: PaymentStatus;
  /** The packet, or the group and the seat. */
  subject: string;
  /** The cashier's id; empty until it is paid. */
  transaction: string;
  user: string;
};

type PaymentPage = {
  items: ListedPayment[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type PointsBalance = {
  points: number;
};

type Spend = {
  key: string;
  points: number;
  /** What they were spent on. */
  reference?: string | null;
};

type Why = "payment" | "grab" | "refund" | "refunded" | "withdrawal" | "withdrawal_failed" | "paid_out" | "sale" | "points_earned" | "points_spent" | "points_taken_back";

type PointsStatementLine = {
  at_ms: number;
  kind: Why;
  points: number;
  /** The reward, the campaign that was boosted in, or what the spender named. */
  reference: string;
};

type PointsPage = {
  items: PointsStatementLine[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type Moved = {
  from_rank: number;
  to_rank: number;
};

type Clear = {
  campaign: string;
  key: string;
  reason?: string;
};

type Cleared = {
  cleared: number;
};

type Disqualify = {
  campaign: string;
  number: number;
  reason?: string;
};

type Holder = {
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
  reason?: string;
  user?: string | null;
};

type ListHelpers = {
  after?: number | null;
  campaign: string;
  limit?: number;
};

type Help = {
  at_ms: number;
  name: string;
  /** The ticket that was boosted. */
  number: number;
};

type QueuePage = {
  items: Help[];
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

type Ticket = {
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

type Standing = {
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
  limit?: number;
  reason?: string;
};

type QueuePage2 = {
  items: Holder[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type Move = {
  campaign: string;
  number: number;
  reason?: string;
  to_rank: number;
};

type QueueRelease = {
  campaign: string;
  count: number;
  key: string;
  reason?: string;
};

type QueueReleased = {
  released: number;
};

type Decision = "approve" | "undo_boosts" | "disqualify";

type Review = {
  campaign: string;
  decision: Decision;
  /** 0 dismisses the alerts that flag no ticket. */
  number: number;
  reason?: string;
};

type QueueNothing = object;

type ListBoosts = {
  after?: number | null;
  campaign: string;
  limit?: number;
  number: number;
  reason?: string;
};

type GivenBoost = {
  at_ms: number;
  name: string;
  user: string;
};

type QueuePage3 = {
  items: GivenBoost[];
  /** The `after` of the next page; null on the last. */
  next: number | null;
};

type By = "campaign" | "day" | "store" | "hour";

type Query = {
  /** For `report.sales`: the first day of the baseline. Just before the period, unless given. */
  baseline_from?: string | null;
  by?: By;
  campaign?: string | null;
  from: string;
  reason?: string;
  store?: string | null;
  to: string;
};

type FiguresRow = {
  boosts: number;
  boosts_per_share: number | null;
  grabbed_fen: number;
  grabs: number;
  group_success_rate: number | null;
  groups_failed: number;
  groups_formed: number;
  groups_opened: number;
  joins: number;
  key: string;
  newcomers: number;
  packets: number;
  packets_fen: number;
  redeemed: number;
  redemption_rate: number | null;
  reward_cost_fen: number;
  rewards: number;
  share_rate: number | null;
  sharers: number;
  shares: number;
  title?: string | null;
  views: number;
  visitors: number;
  wins: number;
};

type Figures = {
  boosts: number;
  boosts_per_share: number | null;
  grabbed_fen: number;
  grabs: number;
  group_success_rate: number | null;
  groups_failed: number;
  groups_formed: number;
  groups_opened: number;
  joins: number;
  newcomers: number;
  packets: number;
  packets_fen: number;
  redeemed: number;
  redemption_rate: number | null;
  reward_cost_fen: number;
  rewards: number;
  share_rate: number | null;
  sharers: number;
  shares: number;
  views: number;
  visitors: number;
  wins: number;
};

type ReportReport = {
  rows: FiguresRow[];
  totals: Figures;
};

type SalesRow = {
  baseline_fen: number;
  key: string;
  sales_fen: number;
  title?: string | null;
  /** The rise as a share of the baseline; null without one. */
  uplift: number | null;
};

type Sales = {
  baseline_fen: number;
  sales_fen: number;
  /** The rise as a share of the baseline; null without one. */
  uplift: number | null;
};

type ReportReport2 = {
  rows: SalesRow[];
  totals: Sales;
};

type Hold = {
  backup_at_ms?: number | null;
  held: boolean;
};

type Payout = {
  amount_fen: number;
  number: string;
  user: string;
};

type RestoreRelease = {
  /** Every withdrawal on the cashier's own statement since the backup. */
  payouts: Payout[];
  reason?: string;
};

type RestoreReleased = {
  booked: number;
  /** What was paid beyond a wallet's balance: it was grabbed after the backup. */
  uncovered: Payout[];
};

type RewardFind = {
  code: string;
  reason?: string;
};

type RedeemedOrder = {
  amount_fen: number;
  id: string;
};

type Redemption = {
  at_ms: number;
  discount_fen?: number | null;
  order?: RedeemedOrder | null;
  store?: string | null;
};

type Source = "win" | "consolation" | "group" | "batch";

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
  kind: OfferKind;
  min_spend_fen?: number | null;
  percent?: number | null;
  points?: number | null;
  redemption?: Redemption | null;
  reward: string;
  source: Source;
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
  next: string | null;
};

type RewardList = {
  after?: string | null;
  limit?: number;
  status?: RewardStatus | null;
};

type RewardOrder = {
  amount_fen: number;
  id: string;
};

type Redeem = {
  code: string;
  key: string;
  order?: RewardOrder | null;
  reason?: string;
  /** The staff's store, if they have just one. */
  store?: string | null;
};

type Reverse = {
  key: string;
  reason?: string;
  reward: string;
};

type Search = {
  after?: string | null;
  campaign?: string | null;
  kind?: OfferKind | null;
  limit?: number;
  reason?: string;
  status?: RewardStatus | null;
};

type Void = {
  reason?: string;
  reward: string;
};

type RiskKind = "user" | "device" | "phone" | "address";

type RiskList = "block" | "allow";

type RiskEntry = {
  created_at_ms: number;
  entry: string;
  kind: RiskKind;
  label: string;
  list: RiskList;
  note: string;
};

type RiskPage = {
  items: RiskEntry[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Set = {
  kind: RiskKind;
  list: RiskList;
  note?: string | null;
  reason?: string;
  value: string;
};

type Unset = {
  entry: string;
  reason?: string;
};

type SeriesSpec = {
  /** At or before `opens_at`, it means the next day. */
  closes_at: string;
  consolation?: Offer | null;
  first_day?: string | null;
  goods?: string[] | null;
  helper_points?: number | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules;
  reason?: string;
  reward?: Offer | null;
  risk?: RiskRules | null;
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
  consolation?: Offer | null;
  first_day?: string | null;
  goods?: string[] | null;
  helper_points?: number | null;
  last_day?: string | null;
  max_wins_per_user?: number | null;
  /** Local time, such as `09:30`. */
  opens_at: string;
  queue: CampaignQueueRules2;
  reward?: Offer | null;
  risk?: RiskRules | null;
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
  reason?: string;
  series: string;
};

type SeriesNamed = {
  reason?: string;
  series: string;
};

type SeriesPage = {
  items: Series[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type About = {
  cashier: string | null;
  /** An IANA name, or an offset such as `+05:45`. */
  time_zone: string;
  /** Whether a mini-program is set up. */
  wechat: boolean;
};

type Role = "shopper" | "board" | "staff" | "admin";

type StaffCreate = {
  login: string;
  name: string;
  reason?: string;
  role: Role;
  stores?: string[];
};

type Account = {
  disabled: boolean;
  has_password: boolean;
  login: string;
  name: string;
  role: Role;
  stores: string[];
};

type StaffInvited = {
  account: Account;
  /** Sets the password, once, within a day. */
  code: string;
};

type StaffEdit = {
  disabled?: boolean | null;
  login: string;
  name?: string | null;
  reason?: string;
  role?: Role | null;
  stores?: string[] | null;
};

type StaffPage = {
  items: Account[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type SignedIn = {
  account: Account;
  expires_at_ms: number;
  token: string;
};

type StaffNamed = {
  login: string;
  reason?: string;
};

type SetPassword = {
  code: string;
  password: string;
};

type StaffSignIn = {
  login: string;
  password: string;
};

type Period = {
  from: string;
  reason?: string;
  to: string;
};

type RewardCost = {
  cost_fen: number;
  count: number;
  store: string;
};

type Statement = {
  closing_liabilities_fen: number;
  opening_liabilities_fen: number;
  receipts_fen: number;
  /** Completed ones, as are the withdrawals. */
  refunds_fen: number;
  reward_cost: RewardCost[];
  /** Less those that were to be refunded. */
  sales_fen: number;
  withdrawals_fen: number;
};

type StoreNamed = {
  store: string;
};

type StoreStore = {
  address: string | null;
  name: string;
  store: string;
};

type StorePage = {
  items: StoreStore[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type StoreStore2 = {
  address?: string | null;
  name: string;
  reason?: string;
  store: string;
};

type TransferKind = "refund" | "withdrawal" | "grab";

type TransferStatus = "pending" | "needs_confirmation" | "succeeded" | "failed";

type ListTransfers = {
  after?: string | null;
  kind: TransferKind;
  limit?: number;
  reason?: string;
  status?: TransferStatus | null;
};

type ListedTransfer = {
  amount_fen: number;
  created_at_ms: number;
  reason: string;
  /** A refund's payment, a withdrawal's user, or a grab's packet. */
  reference: string;
  status: TransferStatus;
  transaction: string;
  transfer: string;
  user: string;
};

type TransferPage = {
  items: ListedTransfer[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type UserNamed = {
  reason?: string;
  user: string;
};

type UserData = {
  balance_fen: number;
  points: number;
  user: string;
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
  next: string | null;
};

type Withdraw = {
  amount_fen: number;
  key: string;
};

type Withdrawal = {
  amount_fen: number;
  created_at_ms: number;
  /** What the client hands to the cashier, for the user to confirm. */
  params?: unknown;
  status: TransferStatus;
  withdrawal: string;
};

type WebhookList = {
  after?: string | null;
  endpoint?: string | null;
  limit?: number;
  reason?: string;
};

type Attempt = {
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
  items: Attempt[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Consent = {
  /** Those that the user has just accepted. */
  templates: string[];
};

type WechatFind = {
  open_id: string;
  reason?: string;
};

type Found = {
  user: string;
};

type Wanted = {
  campaign?: string | null;
  invite?: string | null;
};

type Image = {
  /** A `data:` URL. */
  image: string;
};

type WeChatSession = {
  avatar: string;
  expires_at_ms: number;
  has_phone: boolean;
  name: string;
  /** The subscribe message of each type of event that has one. */
  templates: { [name: string]: string };
  token: string;
  user: string;
};

type Scanned = {
  scene: string;
};

type Scene = {
  campaign: string;
};

type SetChat = {
  /** From `wx.getGroupEnterInfo`. */
  encrypted_data: string;
  iv: string;
};

type SetPhone = {
  /** From the `getPhoneNumber` button. */
  code: string;
};

type SetProfile = {
  /** A PNG, JPEG or WebP image in base64. */
  avatar?: string | null;
  name?: string | null;
};

type WechatSignIn = {
  /** From `wx.login`. */
  code: string;
  /** An id that the mini-program keeps for the handset. */
  device?: string | null;
};

type WithdrawalNamed = {
  withdrawal: string;
};

type GiveUp = {
  reason?: string;
  withdrawal: string;
};

type WithdrawalPage = {
  items: Withdrawal[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
};

type Settle = {
  /** Whether the cashier's own statement shows that it reached its user. */
  paid: boolean;
  reason?: string;
  withdrawal: string;
};

type RecentBoost = {
  at_ms: number;
  by: string;
  name: string;
  number: number;
};

type BoardRow = {
  name: string;
  number: number;
};

type QueueBoard = {
  boosts: RecentBoost[];
  next: BoardRow[];
  remaining: number;
  status: CampaignStatus;
  waiting: number;
  winners: BoardRow[];
};

type Formed = {
  at_ms: number;
  leader: string;
  size: number;
};

type GroupBoard = {
  formed: Formed[];
  groups: Summary[];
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

type Personal = {
  at_ms: number;
  campaign: string;
  number: number;
  type: "won";
  under_review?: boolean | null;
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

type Minute = {
  at_ms: number;
  boosts: number;
  joins: number;
  wins: number;
};

type MonitorState = {
  alerts: Alert[];
  /** The state of the `board` topic. */
  board: unknown;
  minutes: Minute[];
  /** Subscriptions to the campaign's other topics, on all nodes. */
  online: number;
  pending_alerts: number;
};

type PacketState = {
  count: number;
  /** Null until it opens. */
  expires_at_ms: number | null;
  grabbed: number;
  grabbed_fen: number;
  greeting: string;
  /** The largest share of a lucky packet, once it is empty. */
  luckiest: Grab | null;
  /** The latest first. */
  recent: Grab[];
  sender: Person;
  split: Split;
  status: PacketStatus;
  total_fen: number;
};

type Kind = "queue" | "group";

type RunningCampaign = {
  campaign: string;
  kind: Kind;
  status: CampaignStatus;
  title: string;
};

type StoreState = {
  campaigns: RunningCampaign[];
};

type TicketEvent = {
  by: string;
  from_rank: number;
  to_rank: number;
  type: "boosted";
};
