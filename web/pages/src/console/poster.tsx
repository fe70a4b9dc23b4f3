import { publicLink, type Query } from "../shared/address";
import { Brand } from "../shared/brand";
import { t } from "../shared/language";
import { QrCode } from "../shared/qr";
import { Button } from "./parts/layout";

interface Props {
  /** The shopper's page that it leads to. */
  query: Query;
  title: string;
  promise?: string;
  details: (string | null | undefined)[];
}

export function Poster({ query, title, promise, details }: Props) {
  const link = publicLink(query);
  return (
    <>
      <div class="actions">
        <Button look="primary" act={() => print()}>
          {t("打印", "Print")}
        </Button>
        <a href={link}>{link}</a>
      </div>
      {/^https?:\/\/(localhost|127\.|\[::1\])/.test(link) && (
        <p class="notice">
          {t(
            "顾客的手机打不开这个地址。打印前请为服务器设置 ",
            "Shoppers’ phones cannot open this address. Before you print, give the server a ",
          )}
          <code>--public-url</code>
        </p>
      )}
      <article class="poster">
        <Brand />
        <h2>{title}</h2>
        {promise && <strong>{promise}</strong>}
        <QrCode text={link} label={t("活动二维码", "QR code to join")} />
        <b>{t("扫码参加", "Scan to join")}</b>
        <p>{details.filter(Boolean).join(" · ")}</p>
      </article>
    </>
  );
}
