import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { followOutput, type Log } from "../../api/output";
import { Panel } from "../../components/panel";
import { Empty, Notice } from "../../components/states";

export function Output({ id }: { id: string }) {
  const [log, setLog] = useState<Log>();
  useEffect(() => {
    const following = new AbortController();
    void followOutput(id, following.signal, setLog);
    return () => following.abort();
  }, [id]);

  // It follows the end, unless the reader has scrolled away from it.
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [log?.text]);
  const note = log?.cut && (
    <>
      A part is left out. <code>allot logs {id}</code> prints it all.
    </>
  );
  return (
    <Panel title="Output" note={note}>
      {log?.error && <Notice tone="bad">{log.error}</Notice>}
      {log?.text === "" && !log.error && <Empty title="It has written nothing" />}
      {log?.text && (
        <pre
          ref={box}
          tabIndex={0}
          role="log"
          aria-live="off"
          aria-label="Output"
          onScroll={({ currentTarget: pre }) =>
            (atEnd.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8)
          }
        >
          {log.text}
        </pre>
      )}
    </Panel>
  );
}
