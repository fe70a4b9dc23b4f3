import { useState } from "preact/hooks";
import type { RequestOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { go } from "../../shared/route";
import { nowMs } from "../../shared/time";
import type { Campaign } from "../../shared/wire";
import { Form } from "../parts/form";
import { Await, Screen } from "../parts/layout";
import { onlyStore } from "../shop";
import { WORDS } from "../words";
import { DAY_MS } from "../zone";
import { basics, groupSections, queueSections } from "./fields";
import { type Draft, newId, Presets, withBoostKind } from "./presets";

function sectionsFor(draft: Draft, isEdit: boolean) {
  return [basics(isEdit), ...(draft.group ? groupSections(isEdit) : queueSections())];
}

function Create({ draft }: { draft: Draft }) {
  const ifAhead = (atMs?: number | null) => (atMs && atMs > nowMs() ? atMs : undefined);
  const endsAtMs =
    ifAhead(draft.ends_at_ms) ?? (draft.queue?.release.mode === "at_close" ? nowMs() + DAY_MS : undefined);
  return (
    <Form<RequestOf<"campaign.create">>
      sections={sectionsFor(draft, false)}
      initial={withBoostKind({
        ...draft,
        campaign: newId(),
        starts_at_ms: ifAhead(draft.starts_at_ms),
        ends_at_ms: endsAtMs,
      })}
      button={t("创建活动", "Create the campaign")}
      submit={async (spec) => go({ view: "campaigns", id: (await client.call("campaign.create", spec)).campaign })}
    />
  );
}

export function NewCampaign() {
  const store = onlyStore();
  return (
    <Screen title={t("新建活动", "New campaign")}>
      <Presets>{(draft) => <Create draft={{ ...draft, stores: store ? [store] : undefined }} />}</Presets>
    </Screen>
  );
}

export function CopyCampaign({ original }: { original: string }) {
  const loaded = useLoad(() => client.call("campaign.get", { campaign: original }));
  return (
    <Screen title={t("复制活动", "Copy a campaign")}>
      <Await loaded={loaded}>{(campaign) => <Create draft={campaign} />}</Await>
    </Screen>
  );
}

export function EditCampaign(props: { campaign: Campaign }) {
  // The version that the form was filled from, so that someone else's edit since then is not overwritten.
  const [spec] = useState(props.campaign);
  const { campaign, version } = spec;
  return (
    <Form
      sections={sectionsFor(spec, true)}
      initial={withBoostKind(spec)}
      button={WORDS.save}
      submit={async (_, { changes }) => {
        await client.call("campaign.edit", { campaign, version, changes });
        go({ view: "campaigns", id: campaign });
      }}
    />
  );
}
