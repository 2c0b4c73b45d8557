import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";
import { grammars } from "./syntax";

interface EditorProps {
  /** Read once; the editor owns the text from then on. */
  initial: string;
  onChange(text: string): void;
  label: string;
  language: string;
}

// Left to Chromium, this would keep the old text's colour in a style attribute, which the CSP forbids.
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, isComposing, data }, view) {
    if (inputType !== "insertText" || isComposing || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** A code editor. It is large, so import it with `lazy`. Tab moves the focus on, as everywhere else. */
export default function Editor({ initial, onChange, label, language }: EditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const text = useRef(initial);
  const changed = useEffectEvent(onChange);
  useEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: text.current,
      extensions: [
        EditorView.cspNonce.of(document.querySelector<HTMLElement>("meta[property=csp-nonce]")?.nonce ?? ""),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        typeOverSelection,
        EditorView.lineWrapping,
        EditorView.updateListener.of((update) => {
          if (!update.docChanged) return;
          text.current = update.state.doc.toString();
          changed(text.current);
        }),
        lineNumbers(),
        history(),
        bracketMatching(),
        highlightSpecialChars(),
        indentUnit.of("    "),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        syntaxHighlighting(classHighlighter),
        grammars.get(language.toLowerCase()) ?? [],
      ],
    });
    return () => view.destroy();
  }, [label, language]);
  return <div ref={parent} className="editor" />;
}
