import { type ReactNode, useEffect, useRef, useState } from "react";
import "./map.css";

/** A long conversation has many maps, each with megabytes of canvas. Only those in sight exist. */
export function WhileOnScreen({ children }: { children: ReactNode }) {
  const element = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setSeen(entries.at(-1)?.isIntersecting ?? false));
    observer.observe(element.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return <div ref={element}>{seen ? children : <div className="map map-waiting" />}</div>;
}
