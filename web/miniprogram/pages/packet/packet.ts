import { newKey, type StateOf } from "rallycast-client";

import { client } from "../../lib/client";
import { follow, unfollow } from "../../lib/following";
import { pay } from "../../lib/pay";
import { showError } from "../../lib/words";

const data = { notice: "", packet: "", state: null as StateOf<"packet"> | null, grabbedFen: 0 };

interface Members {
  draft: string;
  show(packet: string): void;
  send(form: WechatMiniprogram.FormSubmit): Promise<void>;
  grab(): void;
}

Page<typeof data, Members>({
  data,
  /** With the amounts, it makes a key under which a second tap gives the same packet. */
  draft: "",

  onLoad({ packet }) {
    this.draft = newKey();
    if (packet) this.show(packet);
  },

  onUnload() {
    unfollow(this);
  },

  show(packet) {
    this.setData({ packet });
    follow(this, `packet:${packet}`, { state: (state) => this.setData({ state }) });
  },

  async send({ detail }) {
    const total_fen = Math.round(Number(detail.value.yuan) * 100);
    const count = Number(detail.value.count);
    const key = `${this.draft}:${total_fen}:${count}`;
    try {
      const { packet, payment } = await client.call("packet.create", { key, total_fen, count, split: "lucky" });
      await pay(payment);
      this.show(packet);
    } catch (error) {
      showError(error);
    }
  },

  grab() {
    client
      .call("packet.grab", { packet: this.data.packet })
      .then(({ amount_fen }) => this.setData({ grabbedFen: amount_fen }), showError);
  },

  onShareAppMessage() {
    return { title: "送你一个红包", path: `/pages/packet/packet?packet=${this.data.packet}` };
  },
});
