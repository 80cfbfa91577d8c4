import { useLayoutEffect, useRef } from "preact/hooks";

/** A table is whole, or lacks its minor columns, or has each row folded into a few lines. */
const layouts = ["whole", "trimmed", "folded"];

function fit(box: HTMLElement) {
  // A page that got shorter during the trials would lose its place.
  box.style.minHeight = `${box.offsetHeight}px`;
  for (const layout of layouts) {
    box.dataset.layout = layout;
    if (box.scrollWidth <= box.clientWidth) break;
  }
  box.style.minHeight = "";
}

/** Gives a table's box the first layout that needs no scrolling sideways. That depends on its text, so CSS cannot. */
export function useFitting() {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (box.current) fit(box.current);
  });
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    // An observer must not resize what it observes within the same frame.
    const resizing = new ResizeObserver(() => requestAnimationFrame(() => fit(element)));
    resizing.observe(element);
    return () => resizing.disconnect();
  }, []);
  return box;
}
