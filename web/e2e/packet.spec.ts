import { follow, press, rows, share } from "./support/screen.js";
import { expect, person, sign, test } from "./support/shop.js";

test("a packet is sent, grabbed and withdrawn", async ({ shop }) => {
  const lee = await shop.phone(person("Lee", { leader: true }), "/?view=packets");
  await follow(lee, "Send a packet");
  await press(lee, "Equal shares");
  await lee.getByLabel("Shares").fill("2");
  await lee.getByLabel("Each (¥)").fill("200.01");
  await expect(lee.getByRole("alert")).toHaveText("A share can be at most ¥200.00.");
  await lee.getByLabel("Each (¥)").fill("４。35");
  await press(lee, "Fill the packet");
  await press(lee, "Cancel");
  await lee.reload();
  await press(lee, "Pay ¥8.70");
  await press(lee, "Confirm payment");
  const link = await share(lee, "Share the packet");

  const [amy, bob] = [await shop.phone(person("Amy"), link), await shop.phone(person("Bob"), link)];
  await press(amy, "Open");
  await expect(amy.getByRole("status", { name: "Your share" })).toHaveText("¥4.35");
  await expect(rows(lee, "Opened by")).toHaveText([/Amy.*¥4\.35/]);
  await press(lee, "Open");
  await expect(bob.getByText("Too late: every share has gone")).toBeVisible();

  await follow(amy, "It is in your wallet");
  await press(amy, /^Withdraw$/);
  await amy.getByLabel("Amount (¥)").fill("5");
  await press(amy, "Confirm withdrawal");
  await expect(amy.getByRole("alert")).toHaveText("That is more than your balance.");
  await amy.getByLabel("Amount (¥)").fill("4");
  await press(amy, "Confirm withdrawal");
  await expect(amy.getByText("Paid out")).toBeVisible();
  await expect(amy.getByRole("status", { name: "Balance" })).toHaveText("¥0.35");
  expect(await shop.call("audit", {})).toMatchObject({ balanced: true, totals: { paid_out_fen: 400 } });
});

test("a packet for one chat is refused to another", async ({ shop }) => {
  const lee = await shop.phone(person("Lee", { leader: true, chat: "邻居" }), "/?view=send");
  await lee.getByLabel("Total (¥)").fill("1");
  await lee.getByLabel("Shares").fill("1");
  await lee.getByLabel("Only for this chat group").check();
  await press(lee, "Fill the packet");
  await press(lee, "Confirm payment");
  const link = await share(lee, "Share the packet");
  const amy = await shop.phone(person("Amy", { chat: "work" }), link);
  await expect(amy.getByText("This packet is only for one chat group")).toBeVisible();
  await press(await shop.phone(person("Bob", { chat: "邻居" }), link), "Open");
  await expect(rows(lee, "Opened by")).toHaveText([/Bob.*¥1\.00/]);
});

test("a cashier's own checkout is opened", async ({ shop }) => {
  const [lee, checkout] = [await shop.newPage(), `${shop.site.url}/checkout`];
  await lee.routeWebSocket(/v1\/ws/, (socket) => {
    const params = `"params":${JSON.stringify({ url: checkout })}`;
    socket.connectToServer().onMessage((frame) => socket.send(String(frame).replace(/"params":{.*?}/, params)));
  });
  await lee.goto(`/?view=send#token=${sign(person("Lee", { leader: true }))}`);
  await lee.getByLabel("Total (¥)").fill("1");
  await lee.getByLabel("Shares").fill("1");
  await press(lee, "Fill the packet");
  await expect(lee).toHaveURL(checkout);
  await lee.goBack();
  await expect(lee.getByText("This packet has not been paid for yet")).toBeVisible();
});
