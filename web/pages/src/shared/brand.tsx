import { type ComponentChild, render } from "preact";

import { config } from "./config";
import { locale, t } from "./language";

type Rgb = number[];

export const brandName = config.name ?? t("门店活动", "Store offers");

function mix(color: Rgb, grey: number, share: number): Rgb {
  return color.map((part) => Math.round(part + (grey - part) * share));
}

/** The WCAG contrast ratio. */
function contrastWithWhite(color: Rgb): number {
  const [red = 0, green = 0, blue = 0] = color.map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05);
}

/** Shades that stay readable whatever the merchant's colour is. */
function palette(): Record<string, Rgb> {
  const brand = [1, 3, 5].map((at) => parseInt(config.color.slice(at, at + 2), 16));
  let ink = brand;
  while (contrastWithWhite(ink) < 5) ink = mix(ink, 0, 0.1);
  return {
    brand,
    "on-brand": contrastWithWhite(brand) >= 3 ? [255, 255, 255] : [26, 22, 20],
    "brand-ink": ink,
    "brand-soft": mix(brand, 255, 0.9),
    "brand-night": mix(brand, 12, 0.92),
  };
}

/** Starts a page in the merchant's name and colour. */
export function mount(page: ComponentChild): void {
  const shades = palette();
  for (const name of Object.keys(shades)) {
    document.documentElement.style.setProperty(`--${name}`, `rgb(${String(shades[name])})`);
  }
  document.documentElement.lang = locale;
  document.title = brandName;
  if (config.has_logo) {
    document.head.appendChild(Object.assign(document.createElement("link"), { rel: "icon", href: "assets/logo" }));
  }
  render(page, document.getElementById("app") ?? document.body);
}

export function Brand() {
  return (
    <div class="brand">
      {config.has_logo && <img src="assets/logo" alt="" />}
      <b class="clip">{brandName}</b>
    </div>
  );
}
