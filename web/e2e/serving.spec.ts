import { follow, press, rows } from "./support/screen.js";
import { expect, LOGO, person, type Shop, sign, test } from "./support/shop.js";

const MARKUP = `</script><img src=x onerror="throw 1"><b id=injected>`;
const MAX_FIRST_LOAD_BYTES = 60_000;

test("the shopper's first load is under 60 KB", async ({ shop }) => {
  await shop.openQueue();
  const amy = await shop.phone(person("Amy"), "/?campaign=tea");
  await press(amy, "Join the queue");
  await press(amy, "Ask friends for a boost");
  await expect(amy.getByRole("img", { name: "QR code to share" })).toBeVisible();
  const sizes = await amy.evaluate(() =>
    ["navigation", "resource"]
      .flatMap((type) => performance.getEntriesByType(type) as PerformanceResourceTiming[])
      .map((file) => file.transferSize),
  );
  const bytes = sizes.reduce((sum, size) => sum + size);
  console.log(`first load: ${bytes} bytes`);
  expect(sizes.filter((size) => size > 0).length).toBeGreaterThanOrEqual(3);
  expect(bytes).toBeLessThan(MAX_FIRST_LOAD_BYTES);
});

test("the policy stops an inline script", async ({ shop }) => {
  const amy = await shop.phone(person("Amy"), "/");
  await amy.evaluate(() =>
    document.body.append(Object.assign(document.createElement("script"), { text: "document.body.id = 'ran'" })),
  );
  await expect.poll(() => shop.faults.splice(0)).toEqual([expect.stringContaining("script-src 'self'")]);
  await expect(amy.locator("#ran")).toHaveCount(0);
});

test("pages follow the browser's language until the shopper picks the other", async ({ shop }) => {
  const amy = await shop.phone(person("Amy"), "/?view=wallet", { locale: "zh-CN" });
  await expect(amy.getByRole("heading")).toHaveText("我的钱包");
  await press(amy, "English");
  await expect(amy.getByRole("heading")).toHaveText("Wallet");
  await follow(amy, "Rewards");
  await expect(amy.getByRole("heading")).toHaveText("Your rewards");
  await amy.goBack();
  await expect(amy.getByRole("heading")).toHaveText("Wallet");
});

test("guest sign-in is not in `serve`", async ({ shop }) => {
  for (const path of ["demo", "assets/demo.js"]) expect((await fetch(`${shop.server.url}/${path}`)).status).toBe(404);
  for (const path of ["guest", "board"]) {
    expect((await fetch(`${shop.server.url}/v1/demo/${path}`, { method: "POST" })).status).toBe(401);
  }
});

test("a file that the browser has is not sent again", async ({ shop }) => {
  const address = `${shop.server.url}/assets/shop.js`;
  const tag = (await fetch(address)).headers.get("etag") ?? "";
  expect((await fetch(address, { headers: { "if-none-match": tag } })).status).toBe(304);
  expect((await fetch(address, { headers: { "if-none-match": 'W/"older"' } })).status).toBe(200);
});

test("pages work under a proxy's path", async ({ shop }) => {
  await shop.openQueue();
  const amy = await shop.newPage();
  await amy.route("**/*", async (route) => {
    const [, path] = route.request().url().split("/fun/");
    if (path === undefined) return route.abort();
    return route.continue({ url: `${shop.relay.url}/${path}` });
  });
  await amy.goto(`/fun/?campaign=tea#token=${sign(person("Amy"))}`);
  await press(amy, "Join the queue");
  await press(amy, "Ask friends for a boost");
  await expect(amy.getByLabel("Link")).toHaveValue(/\/fun\/\?invite=/);
});

test("an avatar's host is not told the page's address", async ({ shop }) => {
  const as = { user: "lee", avatar: "http://avatars.test/lee", leader: true };
  const { packet } = await shop.call("packet.create", { as, key: "k", total_fen: 1, count: 1, split: "equal" });
  const amy = await shop.newPage();
  const referrers: (string | undefined)[] = [];
  await amy.route("https://avatars.test/lee", (route) => {
    referrers.push(route.request().headers().referer);
    return route.fulfill({ path: LOGO });
  });
  await amy.goto(`/?packet=${packet}#token=${sign(person("Amy"))}`);
  await expect(amy.locator("main img")).toHaveJSProperty("naturalWidth", 64);
  expect(referrers.map(Boolean)).toEqual([false]);
});

test.describe("with a brand", () => {
  const brand = {
    "brand-name": MARKUP,
    "brand-color": "#ffe000",
    "brand-logo": LOGO,
    "public-url": "https://shop.example/fun",
  };
  test.use({ flags: { of: () => brand } });

  test("pages take its name, logo, colour and address", async ({ shop }) => {
    await shop.openQueue({}, ["amy"]);
    const amy = await shop.phone(person("Amy"), "/?campaign=tea");
    const header = amy.getByRole("banner");
    await expect(header).toContainText(MARKUP);
    await expect(header).toHaveCSS("background-color", "rgb(255, 224, 0)");
    await expect(header).toHaveCSS("color", "rgb(26, 22, 20)");
    await expect(header.locator("img")).toHaveJSProperty("naturalWidth", 64);
    await press(amy, "Ask friends for a boost");
    await expect(amy.getByLabel("Link")).toHaveValue(/^https:\/\/shop\.example\/fun\/\?invite=/);
  });

  test("markup in a nickname, a greeting or a title stays text", async ({ shop }) => {
    await shop.openQueue({ title: MARKUP, rules_text: MARKUP }, [MARKUP]);
    const as = { user: "lee", name: MARKUP, avatar: "javascript:throw 1", leader: true };
    const { packet, payment } = await shop.call("packet.create", {
      as,
      key: "k",
      total_fen: 100,
      count: 2,
      split: "lucky",
      greeting: MARKUP,
    });
    await shop.call("sandbox.pay", { payment: payment.id });
    const [phone, board] = [await shop.phone({ sub: "amy", name: MARKUP }, `/?packet=${packet}`), await shop.board()];
    await press(phone, "Open");
    await expect(phone.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
    await expect(phone.getByText(`A packet from ${MARKUP}`)).toBeVisible();
    await expect(rows(phone, "Opened by")).toContainText([MARKUP]);
    await expect(board.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
    await expect(rows(board, "Next up")).toHaveText(["1<*"]);
    for (const page of [phone, board]) await expect(page.locator("#injected, main img")).toHaveCount(0);
  });
});

/** What a script on the merchant's own site gets for a call with a good token, and for one with a bad token. */
async function callFromSite(shop: Shop): Promise<(number | string)[]> {
  const page = await shop.newPage();
  await page.goto(shop.site.url);
  const call = ({ url, token }: { url: string; token: string }) =>
    fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    }).then(
      ({ status }) => status,
      () => "blocked",
    );
  const url = `${shop.server.url}/v1/ping`;
  return [
    await page.evaluate(call, { url, token: sign(person("Amy")) }),
    await page.evaluate(call, { url, token: "bad" }),
  ];
}

for (const [allowed, origins, outcome] of [
  ["its origin", (own: string) => `https://shop.example,${own}/`, [200, 401]],
  ["any origin", () => "*", [200, 401]],
  ["another origin", () => "https://shop.example", ["blocked", "blocked"]],
] as const) {
  test.describe(`with CORS for ${allowed}`, () => {
    test.use({ flags: { of: (site) => ({ "cors-origin": origins(site.url) }) } });
    test(`the merchant's site gets ${outcome.join(" and ")}`, async ({ shop }) => {
      expect(await callFromSite(shop)).toEqual(outcome);
    });
  });
}
