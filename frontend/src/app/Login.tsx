import { useState } from "react";
import { token, tokenRefused } from "../api/http";
import { Button } from "../components/Button";
import { Banner } from "../components/Feedback";
import { Markdown } from "../components/Markdown";
import { useStore } from "../store";
import logo from "./logo.svg";
import { Preferences } from "./Preferences";
import { useText } from "./text";

/** Takes a token or a whole login link. */
function logIn(given: string) {
  const inLink = /#token=([^&\s]+)/.exec(given)?.[1];
  const secret = inLink ? decodeURIComponent(inLink) : given.trim();
  // Anything else cannot be a token, and cannot be put in a header.
  const possible = /^[ -~]+$/.test(secret);
  tokenRefused.set(!possible);
  token.set(possible ? secret : "");
}

export function takeTokenFromLink() {
  const { hash } = location;
  if (!hash.startsWith("#token=")) return;
  // The token must not stay in the address bar or the history.
  history.replaceState(null, "", "#/");
  logIn(hash);
}

export function Login() {
  const t = useText();
  const refused = useStore(tokenRefused);
  const [text, setText] = useState("");
  return (
    <main className="login">
      <img src={logo} alt="" width={44} height={44} />
      <h1>Signoff</h1>
      <p className="muted">{t.tagline}</p>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          logIn(text);
        }}
      >
        {refused && <Banner tone="danger">{t.refused}</Banner>}
        <label className="field">
          <span>{t.token}</span>
          <input
            type="password"
            autoComplete="current-password"
            required
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
        </label>
        <Button type="submit" variant="primary">
          {t.logIn}
        </Button>
        <Markdown text={t.tokenHint} />
      </form>
      <div className="row">
        <Preferences />
      </div>
    </main>
  );
}
