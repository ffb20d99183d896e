// The user's own work, kept in this browser. Each draft has a key of its own, so nothing that is
// opened later can overwrite it.
import type { Scene } from "../../pkg/silscope";

const PREFIX = "silscope.draft.";

export interface Draft {
  id: string;
  title: string;
  saved: number;
}

/** What each draft held when this tab last read or wrote it. */
const known = new Map<string, string>();

/** The text of a `.silscope` file, which may hold more fields than these. */
export function serialize(scene: Scene, extra: object = {}): string {
  return JSON.stringify({ silscope: 1, ...extra, scene });
}

/** The latest first. */
export function listDrafts(): Draft[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map(describe).sort((one, other) => other.saved - one.saved);
  } catch {
    return [];
  }
}

function describe(key: string): Draft {
  const draft = { id: key.slice(PREFIX.length), title: "Draft", saved: 0 };
  try {
    const { title, saved } = JSON.parse(localStorage.getItem(key) ?? "");
    return { ...draft, title: String(title), saved: Number(saved) };
  } catch {
    return draft;
  }
}

export function readDraft(id: string): string | undefined {
  const text = localStorage.getItem(PREFIX + id) ?? undefined;
  if (text !== undefined) known.set(id, text);
  return text;
}

/**
 * Returns the id under which the scene is now kept: a new one if another tab has changed that
 * draft meanwhile. Throws if the browser has no room.
 */
export function writeDraft(id: string | undefined, scene: Scene, title: string): string {
  const isOurs = id !== undefined && localStorage.getItem(PREFIX + id) === known.get(id);
  const target = isOurs ? id : crypto.getRandomValues(new Uint32Array(2)).join("-");
  const text = serialize(scene, { title, saved: Date.now() });
  localStorage.setItem(PREFIX + target, text);
  known.set(target, text);
  return target;
}

export function deleteDraft(id: string): void {
  localStorage.removeItem(PREFIX + id);
}
