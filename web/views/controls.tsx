// The small parts that every view is built from.
import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dialog, notice } from "../state/interface";
import { messageOf } from "../workers/client";

const ICONS = {
  left: "M10 3 5 8l5 5",
  right: "m6 3 5 5-5 5",
  up: "m3 10 5-5 5 5",
  down: "m3 6 5 5 5-5",
  close: "m4 4 8 8M12 4l-8 8",
  search: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.7-1.3L14 14",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  theme: "M13.5 9.6A5.8 5.8 0 1 1 6.4 2.5a4.7 4.7 0 0 0 7.1 7.1Z",
  help: "M5.5 5.8a2.5 2.5 0 1 1 3.7 2.2C8.4 8.4 8 9 8 9.8M8 12.6v.1",
  wrap: "M2 4h12M2 8h9.5a2.25 2.25 0 0 1 0 4.5H8m1.5-1.7L7.8 12.5l1.7 1.7M2 12.5h3",
};

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface ButtonProps {
  onClick: () => void;
  children?: ComponentChildren;
  icon?: keyof typeof ICONS;
  /** The name of a button that shows only an icon, or a longer one for the pointer. */
  label?: string;
  class?: string;
  pressed?: boolean;
  disabled?: boolean;
}

export function Button({ children, icon, label, pressed, ...rest }: ButtonProps): JSX.Element {
  const name = children ? undefined : label;
  return (
    <button type="button" title={label} aria-label={name} aria-pressed={pressed} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface ChoiceProps<Value> {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of buttons, of which one is on. */
export function Choice<const Value>({
  label,
  options,
  value,
  onChange,
}: ChoiceProps<Value>): JSX.Element {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <Button key={text} pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </Button>
      ))}
    </fieldset>
  );
}

interface CopyProps {
  text: () => string | Promise<string>;
  children: string;
  class?: string;
  disabled?: boolean;
}

export function CopyButton({ text, children, ...rest }: CopyProps): JSX.Element {
  const outcome = useSignal<string>();
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(await text());
      outcome.value = "Copied";
    } catch {
      outcome.value = "Could not copy";
    }
    setTimeout(() => {
      outcome.value = undefined;
    }, 1500);
  }
  return (
    <Button {...rest} onClick={copy}>
      <span aria-live="polite">{outcome.value ?? children}</span>
    </Button>
  );
}

export function closeDialog(): void {
  dialog.value = undefined;
}

export function Dialog(props: { title: string; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const shown = element.current;
    shown?.showModal();
    shown?.setAttribute("closedby", "any");
    return () => {
      shown?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={element} aria-labelledby="dialog-title" onCancel={closeDialog}>
      <header>
        <h2 id="dialog-title">{props.title}</h2>
        <Button icon="close" label="Close" class="quiet" onClick={closeDialog} />
      </header>
      {props.children}
    </dialog>
  );
}

export interface Size {
  width: number;
  height: number;
}

export function useSize(element: RefObject<Element | null>): Size {
  const size = useSignal<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const watched = element.current;
    if (!watched) return;
    const measure = (): void => {
      size.value = { width: watched.clientWidth, height: watched.clientHeight };
    };
    const observer = new ResizeObserver(measure);
    observer.observe(watched);
    measure();
    return () => observer.disconnect();
  }, [element, size]);
  return size.value;
}

export async function saveFile(make: () => Promise<[string, BlobPart]>): Promise<void> {
  try {
    const [name, contents] = await make();
    const anchor = document.createElement("a");
    anchor.href = URL.createObjectURL(new Blob([contents]));
    anchor.download = name;
    anchor.click();
    URL.revokeObjectURL(anchor.href);
  } catch (thrown) {
    notice.value = messageOf(thrown);
  }
}

/** "1 line", "2,000 lines". */
export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}
