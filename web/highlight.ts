// Colours one line of code, in the listings and in the editor.
import type { Language } from "../pkg/silscope";

export type TokenKind =
  | "comment"
  | "string"
  | "value"
  | "symbol"
  | "type"
  | "attribute"
  | "number"
  | "opcode"
  | "label"
  | "word"
  | "plain";

export interface Token {
  kind: TokenKind;
  text: string;
}

/** The rest of a line longer than this stays plain. */
const LONGEST_LINE = 4000;
const STRING = /"(?:[^"\\]|\\.)*"?/y;
const NUMBER = /-?\d[\w.]*/y;
const WORD = /[\p{L}_][\p{L}\d_.]*/uy;

const IR_RULES: [TokenKind, RegExp][] = [
  ["comment", /\/\/.*|;.*/y],
  ["string", STRING],
  ["value", /%[\w.$]+/y],
  ["symbol", /@(?:"[^"]*"?|[\w$.]+)/y],
  ["attribute", /\[[^\]%]*\]|#[\w.!]+/y],
  ["label", /bb\d+\b|^\w+(?=[(:])/y],
  ["number", NUMBER],
  ["word", WORD],
];

const WGSL_RULES: [TokenKind, RegExp][] = [
  ["comment", /\/\/.*/y],
  ["attribute", /@\w+/y],
  ["opcode", /(?:fn|let|var|const|struct|if|else|loop|switch|case|default|return)\b/y],
  ["opcode", /(?:break|continue|continuing)\b/y],
  ["type", /(?:[iuf]32|bool|vec[234]|array|atomic|ptr)\b/y],
  ["symbol", /\w+(?=\()/y],
  ["number", NUMBER],
  ["word", /\w+/y],
];

export function tokenize(line: string, language: Language): Token[] {
  const rules = language === "wgsl" ? WGSL_RULES : IR_RULES;
  const opcodeAt = language === "wgsl" ? -1 : opcodeOffset(line);
  const tokens: Token[] = [];
  for (let at = 0; at < line.length; ) {
    const token: Token =
      at > LONGEST_LINE ? { kind: "plain", text: line.slice(at) } : tokenAt(line, at, rules);
    if (at === opcodeAt && token.kind === "word") token.kind = "opcode";
    at += token.text.length;
    const last = tokens.at(-1);
    if (last?.kind === "plain" && token.kind === "plain") last.text += token.text;
    else tokens.push(token);
  }
  return tokens;
}

/** After the results, if there are any. */
function opcodeOffset(line: string): number {
  return /^\s*(?:[%(][^="]*= *)?/.exec(line)?.[0].length ?? 0;
}

function tokenAt(line: string, at: number, rules: [TokenKind, RegExp][]): Token {
  if (line[at] === "$") return { kind: "type", text: line.slice(at, typeEnd(line, at)) };
  for (const [kind, rule] of rules) {
    rule.lastIndex = at;
    const text = rule.exec(line)?.[0];
    if (text) return { kind, text };
  }
  return { kind: "plain", text: line.charAt(at) };
}

/** A SIL type runs up to the first mark outside its brackets that cannot be part of it. */
function typeEnd(line: string, start: number): number {
  const ending = /,| \(?%| (?:to|in|with|on) | \{$| +\/\//y;
  let depth = 0;
  for (let at = start; at < line.length; at++) {
    const mark = line.charAt(at);
    ending.lastIndex = at;
    if (depth === 0 && ending.test(line)) return at;
    if ("(<[{".includes(mark)) depth++;
    else if (")>]}".includes(mark) && line[at - 1] !== "-" && --depth < 0) return at;
  }
  return line.length;
}
