import { Fragment, type ReactNode, useEffect, useState } from "react";
import { CopyButton } from "./Button";
import type { Token } from "./syntax";

const COLOURED = /^(sql|python|json)$/;
const MOST_COLOURED = 50_000;
const INVISIBLE = /([\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff])/;

/** Characters that hide or reorder text are spelled out, so that what is read is what is signed. */
export function reveal(text: string): ReactNode {
  return text
    .split(INVISIBLE)
    .map((part, index) =>
      index % 2 ? <mark key={index}>U+{part.charCodeAt(0).toString(16).toUpperCase()}</mark> : part,
    );
}

export function Code({ code, language = "" }: { code: string; language?: string }) {
  const [coloured, setColoured] = useState<{ code: string; tokens: Token[] }>();
  useEffect(() => {
    if (!COLOURED.test(language) || code.length > MOST_COLOURED) return;
    // Colour is a nicety: if its chunk does not load, the plain text stays.
    import("./syntax").then(
      ({ tokenize }) => setColoured({ code, tokens: tokenize(code, language) }),
      () => {},
    );
  }, [code, language]);
  const tokens = coloured?.code === code ? coloured.tokens : [{ text: code, classes: "" }];
  return (
    <div className="code">
      <pre tabIndex={0}>
        <code>
          {tokens.map(({ text, classes }, index) =>
            classes ? (
              <span key={index} className={classes}>
                {reveal(text)}
              </span>
            ) : (
              <Fragment key={index}>{reveal(text)}</Fragment>
            ),
          )}
        </code>
      </pre>
      <CopyButton text={code} />
    </div>
  );
}

export function Json({ value }: { value: unknown }) {
  return <Code code={JSON.stringify(value, null, 2) ?? "null"} language="json" />;
}
