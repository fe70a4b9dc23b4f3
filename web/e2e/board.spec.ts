import { called, press, rows } from "./support/screen.js";
import { expect, LANDSCAPE, test } from "./support/shop.js";

test("a board stays paired from one day's campaign to the next, until it is revoked", async ({ shop }) => {
  const board = await shop.board();
  await expect(board.getByText("No offer is running just now")).toBeVisible();
  expect(board.url()).toBe(`${shop.relay.url}/board`);

  await shop.openQueue({ queue: { quota: 1, release: { mode: "manual" } } }, ["Bob"]);
  await expect(rows(board, "Next up")).toHaveText(["1B*"]);
  await shop.release();
  await expect(board.getByText("Ended")).toBeVisible();
  await expect(called(board)).toHaveText("1B*");

  await shop.openQueue({ campaign: "tomorrow", title: "Free coffee" }, ["Cat"]);
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Free coffee");
  await board.reload();
  await expect(rows(board, "Next up")).toHaveText(["1C*"]);

  await shop.call("board.revoke", { board: (await shop.pairBoard()).board });
  await expect(board.getByText("This screen is not paired")).toBeVisible();
});

test("a call chimes and is spoken, but one from before the page opened is not", async ({ shop }) => {
  await shop.openQueue({}, ["Bob", "Cat"]);
  await shop.release();
  const board = await shop.newPage({ viewport: LANDSCAPE });
  const heard: string[] = [];
  await board.exposeFunction("hear", (sound: string) => heard.push(sound));
  await board.addInitScript(`
    speechSynthesis.speak = (utterance) => hear(utterance.text);
    Object.defineProperty(AudioContext.prototype, "state", { value: "running" });
    AudioContext.prototype.resume = async () => {};
    OscillatorNode.prototype.start = () => hear("note");
    OscillatorNode.prototype.stop = () => {};
  `);
  await shop.board("?sound=voice", board);
  await expect(called(board)).toHaveText("1B*");
  await shop.release();
  await expect.poll(() => heard).toEqual(["note", "note", "Number 2, please."]);
  await board.mouse.move(5, 5);
  await press(board, "Sound: voice");
  await expect(board.getByRole("button", { name: "Sound: off" })).toBeVisible();
});

test("a board does not grow as campaigns and calls go by", async ({ shop }) => {
  const board = await shop.board();
  const devTools = await board.context().newCDPSession(board);
  const names = Array.from({ length: 12 }, (_, index) => `Shopper ${index}`);
  const runDays = async (first: number, count: number) => {
    for (let day = first; day < first + count; day++) {
      await shop.openQueue({ campaign: `day-${day}`, title: `Day ${day}` }, names);
      await expect(board.getByRole("heading", { name: `Day ${day}` })).toBeVisible();
      for (let call = 0; call < 6; call++) await shop.release(1, `day-${day}`);
      await shop.call("campaign.end", { campaign: `day-${day}` });
      await expect(board.getByText("Ended")).toBeVisible();
    }
    await devTools.send("HeapProfiler.collectGarbage");
    return devTools.send("Memory.getDOMCounters");
  };
  const early = await runDays(0, 2);
  // More days than a socket has subscriptions.
  const late = await runDays(2, 34);
  expect(late.nodes).toBeLessThan(early.nodes * 2);
  expect(late.jsEventListeners).toBeLessThan(early.jsEventListeners * 2);
});
