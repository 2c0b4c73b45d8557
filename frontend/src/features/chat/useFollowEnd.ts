import { useLayoutEffect, useRef } from "react";

const NEAR_END = 80;
const HEADROOM = 90;

/**
 * Keeps a scroller at the end of its growing content, until the reader scrolls away.
 * It stops at the top of an open question or a long answer, which are read from their start.
 * A new `turn` makes it follow again.
 */
export function useFollowEnd(turn: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = scroller.current;
    const content = box?.firstElementChild;
    if (!box || !content) return;
    let following = true;
    let lastTop = box.scrollTop;
    const follow = () => {
      const start = box.querySelector<HTMLElement>(".question.waiting, .answer:last-child");
      if (following)
        box.scrollTop = Math.max(box.scrollTop, start ? start.offsetTop - HEADROOM : box.scrollHeight);
      lastTop = box.scrollTop;
    };
    const onScroll = () => {
      if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END) following = true;
      else if (box.scrollTop < lastTop) following = false;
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
  return scroller;
}
