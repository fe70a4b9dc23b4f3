import { scan } from "./support/qr.js";
import { called, follow, press, rank, rows, share } from "./support/screen.js";
import { expect, person, sign, STORE, test } from "./support/shop.js";

test("a shopper joins, a friend boosts from the link, the board changes, and the shopper wins", async ({ shop }) => {
  await shop.openQueue({ helper_points: 5 }, ["Bob", "Cat"]);
  const board = await shop.board();
  await expect(rows(board, "Next up")).toHaveText(["1B*", "2C*"]);

  const amy = await shop.phone(person("Amy"), await scan(board.getByRole("img", { name: "QR code to join" })));
  await expect(amy.getByText("Each friend's boost moves you up 2 places")).toBeVisible();
  await press(amy, "Join the queue");
  await expect(rank(amy)).toHaveText("3");
  const link = await share(amy, "Ask friends for a boost");
  expect(link).toMatch(new RegExp(`^${shop.relay.url}/\\?invite=[\\w-]{1,32}$`));

  shop.site.token = sign(person("Lee"));
  const lee = await shop.newPage();
  await lee.goto(link);
  await press(lee, "Boost my friend");
  await expect(lee.getByText("Boosted!")).toBeVisible();
  expect([lee.url(), ...shop.site.returnAddresses]).toEqual([link, link]);

  await expect(rank(amy)).toHaveText("1");
  await expect(amy.getByText("L* moved you up 2 places")).toBeVisible();
  await expect(rows(board, "Next up")).toHaveText(["3A*", "1B*", "2C*"]);
  await expect(rows(board, "Boosts")).toHaveText(["L* boosted3"]);

  await shop.release();
  await expect(called(board)).toHaveText("3A*");
  await expect(amy.getByText("You won! No. 3")).toBeVisible();
  const code = await scan(amy.getByRole("img", { name: "QR code to redeem" }));
  await expect(amy.getByRole("code")).toHaveText(code);
  await shop.call("reward.redeem", { code, key: "till", store: STORE });
  await expect(amy.getByText("Used", { exact: true })).toBeVisible();

  await follow(lee, "Rewards");
  await press(lee, "Points");
  await expect(lee.getByRole("status", { name: "Your points" })).toHaveText("5");
});

test("an invite says why it cannot be used", async ({ shop }) => {
  await shop.openQueue();
  const { invite } = await shop.call("queue.join", { campaign: "tea", as: "amy" });
  const address = `/?invite=${String(invite)}`;
  await shop.call("queue.boost", { invite: String(invite), as: "lee" });
  await expect((await shop.phone(person("Amy"), address)).getByText("This is your own invite")).toBeVisible();
  const lee = await shop.phone(person("Lee"), address);
  await expect(lee.getByText("You have already boosted this friend")).toBeVisible();
  await shop.release();
  await lee.reload();
  await expect(lee.getByText("no longer in the queue")).toBeVisible();
  await lee.goto("/?invite=made-up");
  await expect(lee.getByText("This invite is not valid")).toBeVisible();
});

test("the page follows a pause, leaving, joining again and the end", async ({ shop }) => {
  await shop.openQueue({ consolation: { kind: "amount_off", amount_fen: 500 } });
  const amy = await shop.phone(person("Amy"), "/?campaign=tea");
  await shop.call("campaign.pause", { campaign: "tea" });
  await expect(amy.getByText("Paused for now")).toBeVisible();
  await shop.call("campaign.resume", { campaign: "tea" });
  await press(amy, "Join the queue");
  await press(amy, "Leave the queue");
  await press(amy, "Yes, leave");
  await press(amy, "Join again");
  await expect(amy.getByText("No. 2")).toBeVisible();
  await shop.call("campaign.end", { campaign: "tea" });
  await expect(amy.getByText("Your turn did not come this time")).toBeVisible();
  await expect(amy.getByRole("heading", { name: "¥5 off" })).toBeVisible();
});
