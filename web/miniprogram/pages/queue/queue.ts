import type { StateOf } from "rallycast-client";

import { client } from "../../lib/client";
import { follow, unfollow } from "../../lib/following";
import { showError } from "../../lib/words";
import { QUEUE_CAMPAIGN as campaign } from "../../settings";

const data = { notice: "", ticket: null as StateOf<"ticket"> | null, remaining: 0, invite: "" };

interface Members {
  loadInvite(): Promise<void>;
  join(): void;
}

Page<typeof data, Members>({
  data,

  onLoad() {
    follow(this, `board:${campaign}`, { state: ({ remaining }) => this.setData({ remaining }) });
    follow(this, `ticket:${campaign}`, {
      state: (ticket) => {
        if (ticket.number !== (this.data.ticket?.number ?? null)) this.loadInvite().catch(showError);
        this.setData({ ticket });
      },
      event: ({ by, to_rank }) => void wx.showToast({ title: `${by} 帮你升到第 ${to_rank} 位`, icon: "none" }),
    });
  },

  onUnload() {
    unfollow(this);
  },

  /** Each ticket has an invite of its own. */
  async loadInvite() {
    this.setData({ invite: "" });
    const { invite } = await client.call("queue.status", { campaign });
    this.setData({ invite: invite ?? "" });
  },

  join() {
    client.call("queue.join", { campaign }).catch(showError);
  },

  onShareAppMessage() {
    const { invite } = this.data;
    return invite ? { title: "帮我往前排一排", path: `/pages/boost/boost?invite=${invite}` } : {};
  },
});
