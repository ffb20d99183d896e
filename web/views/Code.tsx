import type { JSX } from "preact";
import type { Language } from "../../pkg/silscope";
import { type Token, tokenize } from "../highlight";

interface Props {
  /** Every second piece is marked as changed. */
  pieces: string[];
  language: Language;
  /** Names to pick out wherever they appear. */
  names?: string[];
}

/** One line of code, in colour. */
export function Code({ pieces, language, names }: Props): JSX.Element {
  const tokens = tokenize(pieces.join(""), language);
  const draw = ({ kind, text }: Token): JSX.Element | string => {
    const isNamed = names?.includes(text);
    if (!isNamed && (kind === "plain" || kind === "word")) return text;
    const opcode = kind === "opcode" && language === "sil" ? text : undefined;
    return (
      <span class={`t-${kind}${isNamed ? " named" : ""}`} data-opcode={opcode}>
        {text}
      </span>
    );
  };
  return (
    <code>
      {pieces.map((piece, index) => {
        const drawn = take(tokens, piece.length).map(draw);
        return index % 2 && piece ? <mark>{drawn}</mark> : drawn;
      })}
    </code>
  );
}

/** Removes so many characters from the front of the tokens, cutting one in two if need be. */
function take(tokens: Token[], length: number): Token[] {
  const taken: Token[] = [];
  for (let left = length, first = tokens[0]; left > 0 && first; first = tokens[0]) {
    taken.push({ kind: first.kind, text: first.text.slice(0, left) });
    if (first.text.length <= left) tokens.shift();
    else tokens[0] = { kind: first.kind, text: first.text.slice(left) };
    left -= first.text.length;
  }
  return taken;
}
