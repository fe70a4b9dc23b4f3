import { useState } from "preact/hooks";

import { parseQuery } from "../shared/address";
import { locale, t } from "../shared/language";
import { recall, remember } from "../shared/storage";

const MODES = ["off", "chime", "voice"] as const;
const LABELS = {
  off: t("声音：关", "Sound: off"),
  chime: t("声音：提示音", "Sound: chime"),
  voice: t("声音：语音叫号", "Sound: voice"),
};
const NOTES_HZ = [784, 587];
const NOTE_GAP_S = 0.35;
const NOTE_S = 1.2;
/** A fast queue would otherwise ring without a break. */
const MIN_GAP_MS = 2000;
const MAX_NUMBERS_SPOKEN = 3;

const asked = parseQuery(location.search).sound ?? recall("sound");
let mode = MODES.find((known) => known === asked) ?? "chime";
let lastCallMs = -Infinity;
const audio = "AudioContext" in window ? new AudioContext() : undefined;

/** A browser stays silent until somebody has touched the page. */
const isLocked = () => mode !== "off" && audio?.state === "suspended";

function chime() {
  // Notes that are scheduled while it is locked would pile up, and all sound at once later.
  if (audio?.state !== "running") return;
  NOTES_HZ.forEach((hertz, index) => {
    const startS = audio.currentTime + index * NOTE_GAP_S;
    const [tone, volume] = [audio.createOscillator(), audio.createGain()];
    tone.frequency.value = hertz;
    volume.gain.setValueAtTime(0.4, startS);
    volume.gain.exponentialRampToValueAtTime(0.001, startS + NOTE_S);
    tone.connect(volume);
    volume.connect(audio.destination);
    tone.onended = () => volume.disconnect();
    tone.start(startS);
    tone.stop(startS + NOTE_S);
  });
}

function speak(text: string) {
  if (!("speechSynthesis" in window)) return;
  // The newest call replaces a backlog.
  if (speechSynthesis.pending) speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { lang: locale }));
}

export function announce(numbers: number[]): void {
  if (mode === "off") return;
  if (performance.now() - lastCallMs >= MIN_GAP_MS) {
    lastCallMs = performance.now();
    chime();
  }
  const spoken = numbers.slice(-MAX_NUMBERS_SPOKEN);
  if (mode === "voice")
    speak(t(`请 ${spoken.join(" 号、")} 号顾客领取奖励`, `Number ${spoken.join(", number ")}, please.`));
}

export function SoundButton() {
  const [, refresh] = useState({});
  const press = async () => {
    if (!isLocked()) mode = MODES[(MODES.indexOf(mode) + 1) % MODES.length] ?? "off";
    remember("sound", mode);
    refresh({});
    await audio?.resume();
    if (mode !== "off") chime();
    refresh({});
  };
  return <button onClick={() => void press()}>{isLocked() ? t("点此开启声音", "Turn on sound") : LABELS[mode]}</button>;
}
