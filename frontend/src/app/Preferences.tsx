import { Languages, Moon, Sun } from "lucide-react";
import { IconButton } from "../components/Button";
import { language } from "../i18n";
import { theme, useTheme } from "../styles/theme";
import { useText } from "./text";

export function Preferences() {
  const t = useText();
  const dark = useTheme() === "dark";
  return (
    <>
      <IconButton
        small
        icon={Languages}
        label={t.otherLanguage}
        onClick={() => language.set(language.get() === "en" ? "zh" : "en")}
      />
      <IconButton
        small
        icon={dark ? Sun : Moon}
        label={dark ? t.light : t.dark}
        onClick={() => theme.set(dark ? "light" : "dark")}
      />
    </>
  );
}
