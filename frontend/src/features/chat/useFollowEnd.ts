import { useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";

const NEAR_END = 80;
const HEADROOM = 90;

/**
 * Keeps a scroller at the end of its growing content, until the reader scrolls away.
 * It stops at the top of an open question or a long answer, which are read from their start.
 * A new `turn` makes it follow again.
 */
export function useFollowEnd(turn: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    const box = scroller.current;
    const content = box?.firstElementChild;
    if (!box || !content) return;
    following.current = true;
    let lastTop = box.scrollTop;
    const follow = () => {
      const start = box.querySelector<HTMLElement>(".question.waiting, .answer:last-child");
      if (following.current)
        box.scrollTop = Math.max(box.scrollTop, start ? start.offsetTop - HEADROOM : box.scrollHeight);
      lastTop = box.scrollTop;
    };
    const onScroll = () => {
      if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END) following.current = true;
      else if (box.scrollTop < lastTop) following.current = false;
      lastTop = box.scrollTop;
    };
    const observer = new ResizeObserver(follow);
    observer.observe(content);
    box.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", onScroll);
    };
  }, [turn]);

  /** Adds content at the top, and leaves what is being read where it is. */
  const prepend = (add: () => void) => {
    const box = scroller.current as HTMLElement;
    const fromEnd = box.scrollHeight - box.scrollTop;
    following.current = false;
    flushSync(add);
    box.scrollTop = box.scrollHeight - fromEnd;
  };
  return { scroller, prepend };
}
