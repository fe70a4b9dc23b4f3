import { newKey, type StateOf } from "rallycast-client";

import { client } from "../../lib/client";
import { follow, unfollow } from "../../lib/following";
import { pay } from "../../lib/pay";
import { showError } from "../../lib/words";
import { GROUP_CAMPAIGN as campaign } from "../../settings";

const data = { notice: "", group: "", state: null as StateOf<"group"> | null };

interface Members {
  key: string;
  show(group: string): void;
  takeSeat(): Promise<void>;
}

Page<typeof data, Members>({
  data,
  /** One for the page, so that a second tap does not open a second group. */
  key: "",

  onLoad({ group }) {
    this.key = newKey();
    if (group) this.show(group);
  },

  onUnload() {
    unfollow(this);
  },

  show(group) {
    if (group === this.data.group) return;
    this.setData({ group });
    follow(this, `group:${group}`, { state: (state) => this.setData({ state }) });
  },

  async takeSeat() {
    const { group } = this.data;
    try {
      const seat = await (group
        ? client.call("group.join", { group })
        : client.call("group.open", { campaign, key: this.key }));
      this.show(seat.group);
      if (seat.status === "held" && seat.payment) await pay(seat.payment);
    } catch (error) {
      showError(error);
    }
  },

  onShareAppMessage() {
    return { title: "一起拼团吧", path: `/pages/group/group?group=${this.data.group}` };
  },
});
