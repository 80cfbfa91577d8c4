import type { Schema } from "../api/schemas";

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** The words with which the server's clauses begin, when they do not begin with a name. */
const opening = new RegExp(
  `^(${[
    "a an the this that these there it its they their you your no not nothing only one all some each any another",
    "job jobs team node pool run request reservation service need needs text with without for from until in on at",
    "under after before since while when if give ask choose say name write",
  ]
    .join(" ")
    .replaceAll(" ", "|")}) `,
);

/** The server's clause with a capital, unless it may begin with a name: `lin` is not "Lin". */
export const clause = (text: string) => (opening.test(text) ? capital(text) : text);

export const sentence = (text: string) => clause(text) + (/[.?!]$/.test(text) ? "" : ".");

export type Tone = "plain" | "good" | "busy" | "warn" | "bad";

/** A state in words, and how it is coloured. */
export type Term = readonly [words: string, tone: Tone];

export const jobStates: Record<Schema<"JobState">, Term> = {
  waiting: ["Waiting", "warn"],
  running: ["Running", "busy"],
  stopping: ["Stopping", "warn"],
  finished: ["Finished", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
  stopped: ["Stopped", "plain"],
};

export const onHold: Term = ["On hold", "plain"];

export const stateOf = (job: Pick<Schema<"Job">, "state" | "on_hold">) =>
  job.state === "waiting" && job.on_hold ? onHold : jobStates[job.state];

export const outcomes: Record<Schema<"Outcome">, Term> = {
  running: ["Running", "busy"],
  finished: ["Exited", "plain"],
  preempted: ["Preempted", "warn"],
  reclaimed: ["Reclaimed", "warn"],
  reserved: ["Node reserved", "warn"],
  limit: ["Over a limit", "warn"],
  budget: ["Budget spent", "warn"],
  drained: ["Node drained", "warn"],
  idle: ["Idle", "bad"],
  "time-limit": ["Time limit", "bad"],
  "node-failed": ["Node failed", "bad"],
  cancelled: ["Cancelled", "plain"],
  drilled: ["Drill", "plain"],
  scaled: ["Scaled down", "plain"],
  refused: ["Did not begin", "warn"],
};

export const reasons: Record<NonNullable<Schema<"Reason">>, Term> = {
  "on-hold": onHold,
  dependencies: ["After other jobs", "plain"],
  "array-full": ["Array is full", "plain"],
  "budget-spent": ["Budget spent", "bad"],
  "needs-guarantee": ["Needs a guarantee", "bad"],
  "at-limit": ["At a limit", "bad"],
  "victims-stopping": ["About to start", "good"],
  "minimum-runtimes": ["Minimum runtimes", "busy"],
  "held-for-another": ["Earmarked", "plain"],
  "nodes-closed": ["Nodes closed", "warn"],
  "capacity-taken": ["Capacity taken", "warn"],
  "no-room": ["No room", "plain"],
  "no-domain": ["Too scattered", "plain"],
  "no-suitable-nodes": ["No suitable nodes", "bad"],
  planned: ["Planned", "busy"],
  "not-ready": ["Not ready", "plain"],
  "unsaved-work": ["Unsaved work", "warn"],
  "not-lent": ["Not lent", "plain"],
};

export const entitlements: Record<Schema<"RunningJob">["standing"], string> = {
  guaranteed: "Within guarantee",
  borrowed: "Borrowing",
  "best-effort": "Best-effort",
};
