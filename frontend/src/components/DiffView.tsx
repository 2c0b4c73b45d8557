import { type ChangeObject, diffArrays, diffLines } from "diff";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { useCommonText } from "./text";

type Change = Pick<ChangeObject<string>, "value" | "added" | "removed">;

const CONTEXT_LINES = 2;
// Diffing is quadratic at worst. Past this time the two texts are shown as wholly replaced.
const BUDGET = { timeout: 150 };
const WORDS = /\p{Script=Han}|[\p{L}\p{N}_]+|\s+|./gu;

const replaced = (before: string, after: string): Change[] => [
  { value: before, removed: true, added: false },
  { value: after, removed: false, added: true },
];

function changedWords(before: string, after: string): Change[] {
  const changes = diffArrays(before.match(WORDS) ?? [], after.match(WORDS) ?? [], BUDGET);
  return changes?.map((change) => ({ ...change, value: change.value.join("") })) ?? replaced(before, after);
}

/** One side of a change, with the words that differ from the other side marked. */
function side(words: Change[], added: boolean): ReactNode {
  return words.map((word, index) => {
    if (!word.added && !word.removed) return word.value;
    return word.added === added ? <mark key={index}>{word.value}</mark> : null;
  });
}

function Unchanged({ text }: { text: string }) {
  const t = useCommonText();
  const lines = text.replace(/\n$/, "").split("\n");
  const hidden = lines.length - 2 * CONTEXT_LINES;
  if (hidden < 2) return <div>{text}</div>;
  return (
    <>
      <div>{lines.slice(0, CONTEXT_LINES).join("\n")}</div>
      <div className="diff-gap">{t.unchanged(hidden)}</div>
      <div>{lines.slice(-CONTEXT_LINES).join("\n")}</div>
    </>
  );
}

function drawChanges(before: string, after: string): ReactNode {
  const changes = diffLines(`${before}\n`, `${after}\n`, BUDGET) ?? replaced(before, after);
  return changes.map((change, index) => {
    if (!change.added && !change.removed) return <Unchanged key={index} text={change.value} />;
    const Tag = change.added ? "ins" : "del";
    const [old, fresh] = change.added ? [changes[index - 1], change] : [change, changes[index + 1]];
    const words = old?.removed && fresh?.added && changedWords(old.value, fresh.value);
    return <Tag key={index}>{words ? side(words, change.added) : change.value}</Tag>;
  });
}

/** The lines that differ between two texts, with the changed words marked. */
export function DiffView({ before, after, code }: { before: string; after: string; code?: boolean }) {
  const t = useCommonText();
  const settled = useDeferredValue(after);
  const changes = useMemo(() => drawChanges(before, settled), [before, settled]);
  if (before === settled) return <p className="muted small">{t.noChanges}</p>;
  return (
    <div className={`diff ${code ? "diff-code" : ""}`} tabIndex={0}>
      {changes}
    </div>
  );
}
