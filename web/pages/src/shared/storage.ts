// Frames of one origin share their storage, so each of the demo's phones has a name to keep them apart.
// They do share the language.
// A browser that forbids storage still works, but asks for a sign-in at each visit.

const ownFrame = window.parent === window ? "" : window.name;
const nameFor = (key: string, frame = ownFrame) => `rallycast.${key === "language" ? "" : frame}${key}`;
const unsaved = new Map<string, string>();

export function recall(key: string): string | undefined {
  try {
    return unsaved.get(key) ?? localStorage.getItem(nameFor(key)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string, frame?: string): void {
  try {
    localStorage.setItem(nameFor(key, frame), value);
  } catch {
    unsaved.set(key, value);
  }
}
