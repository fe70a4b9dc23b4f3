import { client } from "../shared/connection";
import { useLoad, useTopic } from "../shared/data";
import { GroupOffer } from "./group/offer";
import { Pending } from "./parts";
import { Queue } from "./queue/queue";
import { useViewOf } from "./track";

export function CampaignPage({ id }: { id: string }) {
  const board = useTopic(`board:${id}`);
  const campaign = useLoad(() => client.call("campaign.get", { campaign: id }));
  useViewOf(id);
  if (!board.data || !campaign.data) return <Pending error={board.error ?? campaign.error} />;
  // The board's status is live, and the campaign's is as old as the page.
  const current = { ...campaign.data, status: board.data.status };
  if ("waiting" in board.data) return <Queue campaign={current} board={board.data} />;
  return current.group ? <GroupOffer campaign={current} rules={current.group} board={board.data} /> : null;
}
