import { called, offline, press, rank } from "./support/screen.js";
import { expect, person, type Shop, sign, test } from "./support/shop.js";

/** Amy is third in the queue, and the board is up. */
async function openPages(shop: Shop) {
  await shop.openQueue({}, ["Bob", "Cat"]);
  const [amy, board] = [await shop.phone(person("Amy"), "/?campaign=tea"), await shop.board()];
  await press(amy, "Join the queue");
  await expect(rank(amy)).toHaveText("3");
  await expect(board.getByText("Waiting 3")).toBeVisible();
  return { amy, board };
}

test("the server restarts under open pages", async ({ shop }) => {
  const { amy, board } = await openPages(shop);
  await shop.server.stop();
  for (const page of [amy, board]) await expect(offline(page)).toBeVisible();
  await expect(rank(amy)).toHaveText("3");
  await shop.server.start();
  await shop.release(3);
  await expect(amy.getByRole("code")).toBeVisible();
  await expect(called(board)).toHaveText("3A*");
  for (const page of [amy, board]) await expect(offline(page)).toBeHidden();
});

test("a board whose link falls silent says that it is stale, then catches up", async ({ shop }) => {
  await shop.openQueue({}, ["Bob"]);
  const board = await shop.board();
  await expect(board.getByText("Waiting 1")).toBeVisible();
  shop.relay.mode = "silent";
  shop.relay.lose("all");
  await shop.release();
  await expect(offline(board)).toBeVisible();
  shop.relay.mode = "passing";
  shop.relay.dropAll();
  await expect(called(board)).toHaveText("1B*");
  await expect(offline(board)).toBeHidden();
});

test("when WebSocket is blocked, polling takes over", async ({ shop }) => {
  shop.relay.mode = "blocking_sockets";
  const { amy, board } = await openPages(shop);
  await shop.release();
  await expect(rank(amy)).toHaveText("2");
  await shop.release(2);
  await expect(amy.getByRole("code")).toBeVisible();
  await expect(called(board)).toHaveText("3A*");
  await expect(offline(board)).toBeHidden();
  expect(shop.relay.handshakes).toBeGreaterThan(0);
});

test("a shopper whose token expires signs in again and is back on the same page", async ({ shop }) => {
  await shop.openQueue({}, ["amy"]);
  shop.site.token = sign(person("Amy"));
  const amy = await shop.newPage();
  await amy.goto(`/?campaign=tea#token=${sign(person("Amy"), 10)}`);
  await expect.poll(() => shop.site.returnAddresses).toEqual([`${shop.relay.url}/?campaign=tea`]);
  await shop.release();
  await expect(amy.getByText("You won!")).toBeVisible();
});

for (const [fault, token] of [
  ["no token", undefined],
  ["a forged token", sign(person("Amy"), 60, "not the secret of this server at all")],
] as const) {
  test(`a sign-in that gives ${fault} is not tried for ever`, async ({ shop }) => {
    shop.site.token = token;
    const amy = await shop.newPage();
    await amy.goto("/?view=wallet", { waitUntil: "commit" });
    await expect(amy.getByText("Signing in did not work")).toBeVisible();
    expect(shop.site.returnAddresses).toHaveLength(1);
    shop.site.token = sign(person("Amy"));
    await press(amy, "Sign in again");
    await expect(amy.getByRole("status", { name: "Balance" })).toHaveText("¥0.00");
  });
}
