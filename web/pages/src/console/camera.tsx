import { useEffect, useRef, useState } from "preact/hooks";

import { t } from "../shared/language";

declare const BarcodeDetector: new (options: { formats: string[] }) => {
  detect(source: HTMLVideoElement): Promise<{ rawValue: string }[]>;
};

const LOOK_EVERY_MS = 150;

/** A page that is not on HTTPS has no `mediaDevices`. */
export const canScan = "BarcodeDetector" in window && "mediaDevices" in navigator;

/** The camera is on for as long as this is shown. */
export function Camera({ found }: { found: (code: string) => void }) {
  const screen = useRef<HTMLVideoElement>(null);
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    let isShown = true;
    const scan = async (video: HTMLVideoElement) => {
      const detector = new BarcodeDetector({ formats: ["qr_code"] });
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
      try {
        video.srcObject = stream;
        while (isShown) {
          const [code] = video.readyState < video.HAVE_CURRENT_DATA ? [] : await detector.detect(video);
          if (code) return code.rawValue;
          await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
        }
        return undefined;
      } finally {
        for (const track of stream.getTracks()) track.stop();
      }
    };
    if (screen.current)
      scan(screen.current).then(
        (code) => isShown && code && found(code),
        () => setFailed(true),
      );
    return () => (isShown = false);
  }, []);
  if (!hasFailed) return <video ref={screen} autoplay muted playsInline />;
  return (
    <p class="notice bad" role="alert">
      {t("无法使用相机。请允许访问，或手动输入。", "The camera cannot be used. Allow it, or type the code.")}
    </p>
  );
}
