import "./board.css";

import { parseQuery } from "../shared/address";
import { mount } from "../shared/brand";
import { connect, useStatus } from "../shared/connection";
import { t } from "../shared/language";
import { resetClock } from "../shared/time";
import { claimsOf, takeToken } from "../shared/token";
import { Board, Message } from "./board";

/** Shorter than a phone's, so that a room is not shown old numbers for long. */
const TIMING = { heartbeatMs: 5000, silenceMs: 5000, maxBackoffMs: 10_000 };
const CLOCK_RESET_MS = 300_000;

function Unpaired() {
  return (
    <div class="board">
      <Message
        icon="info"
        title={t("此屏幕尚未配对", "This screen is not paired")}
        text={t("请店员在此打开新的配对链接", "Ask the staff to open a new pairing link here")}
      />
    </div>
  );
}

function Paired({ store }: { store: string }) {
  return /signed_out|closed/.test(useStatus()) ? <Unpaired /> : <Board store={store} />;
}

const token = takeToken("board");
const store = token && (parseQuery(location.search).store ?? claimsOf(token).stores?.[0]);
if (token && store) connect(token, TIMING);
mount(store ? <Paired store={store} /> : <Unpaired />);
setInterval(() => void resetClock().catch(() => undefined), CLOCK_RESET_MS);
