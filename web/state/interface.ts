// How the screen is arranged. None of this is part of a scene.
import { effect, type Signal, signal } from "@preact/signals";

export const isEmbedded = new URLSearchParams(location.search).has("embed");

/** A message across the top of the page. */
export const notice = signal<string>();
export const dialog = signal<"open" | "lessons" | "functions" | "pipeline" | "share" | "help">();
/** The part that a narrow screen shows. */
export const section = signal<"steps" | "diff" | "source" | "run">("diff");
export const sidePanel = signal<"run" | "line">("run");
export const showGraph = signal(false);
export const showRefusals = signal(false);

export const theme = remembered<"light" | "dark" | "system">("theme", "system");
export const wrapLines = remembered("wrap-lines", false);
export const showMangled = remembered("show-mangled", false);
/** The share of the height that the source and the results take, in percent. */
export const dockHeight = remembered("dock-height", 33);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

/** A browser that forbids storage still gets a working page, which forgets its preferences. */
function remembered<Value>(name: string, usual: Value): Signal<Value> {
  const key = `silscope.1.${name}`;
  const value = signal(usual);
  try {
    value.value = JSON.parse(localStorage.getItem(key) ?? "null") ?? usual;
    value.subscribe((chosen) => {
      if (chosen === usual) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(chosen));
    });
  } catch {}
  return value;
}
