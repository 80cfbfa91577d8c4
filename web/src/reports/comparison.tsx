import { Bar } from "../charts/bar";
import { distinct, largest } from "../collections";
import { Panel, Sentences } from "../components/panel";
import { figure, Table } from "../components/table";
import { TeamInTree } from "../components/team";
import { count, duration, percent, plural, ratio } from "../format/numbers";

type Distribution = Record<"mean" | "p50" | "p90" | "p99", number> | null;

interface Figures {
  finished: number;
  wait: Distribution;
  delay: Distribution;
  stops: number;
  held_gpu_hours: number;
  lost_gpu_hours: number | null;
  guaranteed_jobs: number;
  guaranteed_jobs_late: number;
}

interface Replayed extends Figures {
  strategy: "real" | "share" | "share-unsaved" | "fifo" | "fifo-static" | "sjf-static";
  occupancy: number;
  notes: string[];
  teams: Record<string, Figures>;
}

/** What `allot simulate --compare --json` prints. */
export type Compared = Partial<Record<Replayed["strategy"], Replayed>>;

/** Where some jobs do not say whether they save, allot is replayed with both extremes. */
const strategiesOf = (compared: Compared): Record<Replayed["strategy"], string> => ({
  real: "What happened",
  share: compared["share-unsaved"] ? "allot, if all save" : "allot",
  "share-unsaved": "allot, if none saves",
  fifo: "One queue",
  "fifo-static": "Private nodes",
  "sjf-static": "Private nodes, shortest first",
});

const lostPart = (replay: Figures) => ratio(replay.lost_gpu_hours, replay.held_gpu_hours);

/** It leads with the extreme that assumes nothing of the jobs. */
function conclusionOf({ share, "share-unsaved": unsaved, real, fifo }: Compared): string {
  const own = unsaved ?? share;
  if (!own?.delay) return "No job was started.";
  const delayOf = (replay: Replayed) => duration(replay.delay?.mean);
  const others = [real && `${delayOf(real)} as it happened`, fifo && `${delayOf(fifo)} in one queue`].filter(Boolean);
  return [
    `${unsaved ? "If no job saves unless it says so" : "Here"}, allot's mean delay is ${delayOf(own)}`,
    others.length > 0 ? `, against ${others.join(" and ")}. ` : ". ",
    `It loses ${percent(lostPart(own))} of the GPU time allocated`,
    own.guaranteed_jobs > 0
      ? `, and is late for ${count(own.guaranteed_jobs_late)} of ${plural(own.guaranteed_jobs, "job")} within a guarantee.`
      : ".",
    unsaved && share ? ` If all save, the mean delay is ${delayOf(share)}.` : "",
  ].join("");
}

export function Comparison({ compared }: { compared: Compared }) {
  const replays = Object.values(compared);
  const strategies = strategiesOf(compared);
  const scale = largest(replays, ({ delay }) => delay?.mean);
  const teams = new Set(replays.flatMap((replay) => Object.keys(replay.teams)));
  const delayBar = ({ strategy, delay }: Replayed) => (
    <Bar parts={[[delay?.mean ?? 0, strategy.startsWith("share") ? "guaranteed" : "pale"]]} scale={scale} />
  );
  return (
    <>
      <Panel
        title="The same jobs, scheduled in other ways"
        note="A job's delay is its wait and the time that stops cost it"
      >
        <p class="lead">{conclusionOf(compared)}</p>
        <Table<Replayed>
          label="Strategies"
          rows={replays}
          keyOf={({ strategy }) => strategy}
          columns={[
            { title: "Strategy", cell: ({ strategy }) => strategies[strategy] },
            { title: "Delay", kind: "bar", cell: (row) => row.delay && delayBar(row) },
            figure("Mean delay", (row) => row.delay?.mean, duration),
            figure("Mean wait", (row) => row.wait?.mean, duration),
            figure("p90 wait", (row) => row.wait?.p90, duration),
            figure("Occupancy", (row) => row.occupancy, percent),
            figure("Finished", (row) => row.finished, count),
            figure("Stops", (row) => row.stops, count),
            figure("Lost work", lostPart, percent, "Of the GPU time allocated, what stops destroyed"),
            figure(
              "Late guarantees",
              (row) => row.guaranteed_jobs_late,
              count,
              "Jobs within a guarantee that did not start in time",
            ),
          ]}
        />
        <Sentences sentences={distinct(replays.flatMap(({ notes }) => notes))} />
      </Panel>
      <Panel title="Mean delay by team">
        <Table
          label="Mean delay by team"
          rows={[...teams]}
          keyOf={(team) => team}
          fixedOrder
          columns={[
            { title: "Team", cell: (team) => <TeamInTree team={team} among={teams} /> },
            ...replays.map((replay) =>
              figure(strategies[replay.strategy], (team: string) => replay.teams[team]?.delay?.mean, duration),
            ),
          ]}
        />
      </Panel>
    </>
  );
}
