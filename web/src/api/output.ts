import { messageOf } from "../format/errors";
import { pause, untilVisible } from "./changes";
import { answer, api, NoAnswer } from "./client";

/** Of a longer log, only the start and so many bytes of the end are read. */
const bytesOfEnd = 8 * 2 ** 20;
const shownOfStart = 32 * 1024;
const shownOfEnd = 224 * 1024;
const gap = "\n[…]\n";

/** As a terminal would leave it: no colour codes, and only the last state of each progress bar. */
function settled(output: string): string {
  // eslint-disable-next-line no-control-regex -- Such a code begins with the escape character.
  const lines = output.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n");
  const text = lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
  // What comes next is to replace the last line.
  return output.endsWith("\r") ? `${text}\r` : text;
}

/** What follows the offset, which counts from the end if it is negative. */
async function read(id: string, query: { offset: number; wait?: number }, signal: AbortSignal) {
  const call = api.GET("/api/v1/jobs/{id}/logs", { params: { path: { id }, query }, parseAs: "arrayBuffer", signal });
  const { ok, headers } = (await call).response;
  const added = ok && headers.get("Content-Length") === "0" ? new ArrayBuffer(0) : await answer(call);
  const hasEnded = !["waiting", "running", "stopping"].includes(headers.get("Allot-Job-State") ?? "");
  return { added, next: Number(headers.get("Allot-Next-Offset")), over: hasEnded && added.byteLength === 0 };
}

export interface Log {
  text: string;
  /** Its middle is left out. */
  cut: boolean;
  error?: string;
}

/** Progress bars are settled first, so that they push out no earlier lines. */
function extended(log: Log, added: string): Log {
  const text = settled(log.text + added);
  if (text.length <= shownOfStart + gap.length + shownOfEnd) return { text, cut: log.cut };
  return { text: text.slice(0, shownOfStart) + gap + text.slice(-shownOfEnd), cut: true };
}

/** Reads a job's output, and then what is added, until the job has ended. */
export async function followOutput(id: string, signal: AbortSignal, show: (log: Log) => void) {
  const decoder = new TextDecoder();
  let log: Log = { text: "", cut: false };
  let size: number | undefined;
  for (let offset = 0; ;) {
    try {
      const isFirst = size === undefined;
      size ??= (await read(id, { offset: -1 }, signal)).next;
      const { added, next, over } = await read(id, { offset, wait: isFirst ? undefined : 25 }, signal);
      log = extended(log, decoder.decode(added, { stream: true }));
      offset = Math.max(next, size - bytesOfEnd);
      if (offset > next) log = extended({ ...log, cut: true }, gap);
      show(log);
      if (over) return;
      if (offset >= size) await pause(500);
    } catch (error) {
      if (signal.aborted) return;
      show({ ...log, error: messageOf(error) });
      // The next read does not wait, so that the notice goes as soon as the server is back.
      size = undefined;
      await pause(error instanceof NoAnswer ? 1000 : 15_000);
    }
    await untilVisible();
  }
}
