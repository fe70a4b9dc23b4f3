import { client } from "../shared/connection";
import { useLoad, useTopic } from "../shared/data";
import { t } from "../shared/language";
import { Countdown } from "../shared/time";
import { CAMPAIGN_STATUS, nameOrGuest, placesToFill } from "../shared/wire";
import type { Running } from "./campaigns";

/** The fullest groups of one campaign. */
export function GroupsPanel({ running, rows }: { running: Running; rows: number }) {
  const { data } = useTopic(`board:${running.campaign}`);
  const board = data && "groups" in data ? data : undefined;
  const rules = useLoad(() => client.call("campaign.get", { campaign: running.campaign })).data?.group;
  const [formed] = board?.formed ?? [];
  const note =
    running.status !== "open"
      ? CAMPAIGN_STATUS[running.status]
      : board?.remaining === 0
        ? t("已抢完", "Sold out")
        : formed
          ? t(`${nameOrGuest(formed.leader)} 的团已拼成`, `${nameOrGuest(formed.leader)}'s group has filled`)
          : t("扫码开团", "Scan to start a group");
  return (
    <section class="panel groups" aria-label={t("即将成团", "Groups about to fill")}>
      <h1 class="clip">{running.title}</h1>
      <h2 class="clip">{note}</h2>
      <ol>
        {board?.groups.slice(0, rows).map(({ group, leader, size, filled, expires_at_ms }) => (
          <li key={group}>
            <div class="row">
              <span class="grow clip">{nameOrGuest(leader)}</span>
              <Countdown untilMs={expires_at_ms} />
              <b class="gold">{placesToFill(size - filled, rules)}</b>
            </div>
            <div class="bar">
              <div style={{ width: `${(100 * filled) / size}%` }} />
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}
