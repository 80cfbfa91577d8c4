import { type Inputs, useEffect, useState } from "preact/hooks";
import { messageOf } from "../format/errors";
import { changedHereSince, revision } from "./changes";

export interface Loading<Value> {
  /** The latest that came. It stays while the next is on its way, so that nothing jumps. */
  value?: Value;
  error?: string;
  /** The value answers an earlier question. */
  stale?: boolean;
}

/** Loads again when the inputs change, and at a new revision if the last load has ended and is old enough. */
function useReloaded<Value>(load: () => Promise<Value>, inputs: Inputs, leastAgeMs: number): Loading<Value> {
  const [state, setState] = useState<Loading<Value>>({});
  useEffect(() => {
    let wanted = true;
    let busy = false;
    let notBefore = 0;
    let begunAt = 0;
    async function reload() {
      if (busy || (performance.now() < notBefore && !changedHereSince(begunAt))) return;
      busy = true;
      begunAt = revision.peek();
      try {
        const value = await load();
        notBefore = performance.now() + leastAgeMs;
        if (wanted) setState({ value });
      } catch (error) {
        if (wanted) setState(({ value, stale }) => ({ value: stale ? undefined : value, error: messageOf(error) }));
      }
      busy = false;
      if (wanted && revision.peek() !== begunAt) void reload();
    }
    setState(({ value }) => ({ value, stale: true }));
    const unsubscribe = revision.subscribe(() => void reload());
    return () => {
      wanted = false;
      unsubscribe();
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- The rule checks these inputs where they are given.
  }, inputs);
  return state;
}

/** For the present state, which follows every change. */
export function useLive<Value>(load: () => Promise<Value>, inputs: Inputs) {
  return useReloaded(load, inputs, 0);
}

/** For sums over history, which cost the server more and move slowly. */
export function usePeriodic<Value>(load: () => Promise<Value>, inputs: Inputs) {
  return useReloaded(load, inputs, 60_000);
}
