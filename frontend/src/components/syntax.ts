import { jsonLanguage } from "@codemirror/lang-json";
import { pythonLanguage } from "@codemirror/lang-python";
import { StandardSQL } from "@codemirror/lang-sql";
import type { Language } from "@codemirror/language";
import { classHighlighter, highlightCode } from "@lezer/highlight";

export const grammars = new Map<string, Language>([
  ["json", jsonLanguage],
  ["python", pythonLanguage],
  ["sql", StandardSQL.language],
]);

export interface Token {
  text: string;
  classes: string;
}

export function tokenize(code: string, language: string): Token[] {
  const tree = grammars.get(language)?.parser.parse(code);
  if (!tree) return [{ text: code, classes: "" }];
  const tokens: Token[] = [];
  const add = (text: string, classes = "") => tokens.push({ text, classes });
  highlightCode(code, tree, classHighlighter, add, () => add("\n"));
  return tokens;
}
