import { follow, press, rows, share } from "./support/screen.js";
import { expect, person, test } from "./support/shop.js";

test("a group fills, and its members get their pickup codes", async ({ shop }) => {
  await shop.openGroupBuy();
  const board = await shop.board();
  const amy = await shop.phone(person("Amy"), "/?campaign=peaches");
  await press(amy, "Start a group · ¥9.90");
  await press(amy, "Confirm payment");
  await expect(amy.getByText("2 to go")).toBeVisible();
  await expect(amy.getByText(/Time left 5\d:\d\d$/)).toBeVisible();
  await expect(rows(board, "Groups about to fill")).toHaveText([/^A\*.*2 to go$/]);

  const bob = await shop.phone(person("Bob"), await share(amy, "Invite friends"));
  await press(bob, "Join this group");
  await press(bob, "Cancel");
  await expect(amy.getByText("Paying", { exact: true })).toBeVisible();
  await bob.reload();
  await press(bob, "Pay ¥9.90");
  await press(bob, "Confirm payment");

  const cat = await shop.phone(person("Cat"), "/?campaign=peaches");
  await follow(cat, "1 to go");
  await press(cat, "Join this group");
  await press(cat, "Confirm payment");
  for (const member of [amy, bob, cat]) {
    await expect(member.getByText("The group is complete!")).toBeVisible();
    await expect(member.getByRole("code")).toHaveText(/^\w{4}-\w{4}-\w{4}$/);
  }
  await expect(board.getByText("A*'s group has filled")).toBeVisible();
});

test("a member of a group that fails is told of the refund", async ({ shop }) => {
  await shop.openGroupBuy();
  const amy = await shop.phone(person("Amy"), "/?campaign=peaches");
  await press(amy, "Start a group");
  await press(amy, "Confirm payment");
  await expect(amy.getByText("2 to go")).toBeVisible();
  await shop.call("campaign.end", { campaign: "peaches" });
  await expect(amy.getByText("¥9.90 has been refunded")).toBeVisible();
  await expect(amy.getByText("This group did not fill")).toBeVisible();
  await follow(amy, "See other groups");
  await expect(amy.getByText("This offer has ended")).toBeVisible();
});
