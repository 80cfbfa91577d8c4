import type { Schema } from "../../api/schemas";
import { JobLink } from "../../components/link";
import { Sentences } from "../../components/panel";
import { figure, Table } from "../../components/table";
import { TeamName } from "../../components/team";
import { count, duration, inGpus } from "../../format/numbers";
import { sentence } from "../../format/terms";
import { atMost, fromNow, moment, noLaterThan, now } from "../../format/time";

const grounds: Record<Schema<"JobAhead">["because"], string> = {
  guarantee: "It is within its guarantee",
  express: "It is express",
  tier: "Its tier is higher",
  share: "Its team is further behind its fair share",
  priority: "Its priority is higher",
  deadline: "Its deadline is earlier",
  user: "Its user has fewer GPUs",
  age: "It is older",
  "own-team": "It comes first in the same team",
  service: "It is a replica of a service",
};

function changeInWords({ min_runtime, time_limit, gpus, tier, checkpoints }: Schema<"Advice">["change"]): string {
  if (typeof min_runtime === "number") return `With a minimum runtime of ${duration(min_runtime)}`;
  if (typeof time_limit === "number") return `With a time limit of ${duration(time_limit)}`;
  if (typeof gpus === "number") return `With ${inGpus(gpus)}`;
  if (checkpoints) return "If it saved a checkpoint when told to stop, and said so,";
  return typeof tier === "string" ? `As a ${tier} job` : "As a preemptible job";
}

const adviceInWords = ({ change, starts_now }: Schema<"Advice">) =>
  `${changeInWords(change)} it would ${starts_now ? "start now" : "be express"}.`;

function estimateInWords(estimate: Schema<"Estimate"> | undefined): string {
  if (!estimate) return "There is no estimate of its start.";
  const { start, bound } = estimate;
  if (!bound) return `It probably starts at ${moment(start)} (${fromNow(start)}).`;
  const within = start > now.value ? `within ${atMost(start - now.value)}` : "any moment";
  return `It starts by ${noLaterThan(start)} (${within}), unless a later job or an outage comes between.`;
}

type Explained = Pick<Schema<"Why">, "jobs_ahead" | "ahead" | "estimate" | "advice">;

/** Why a job waits, or why one would that has not been submitted. */
export function Explanation({ cause, why }: { cause: string; why: Explained }) {
  const { jobs_ahead = 0, ahead = [], estimate, advice = [] } = why;
  const next = jobs_ahead > ahead.length ? ", beginning with these" : "";
  const queue =
    jobs_ahead > 0 ? [`${count(jobs_ahead)} ${jobs_ahead === 1 ? "job is" : "jobs are"} ahead of it${next}.`] : [];
  return (
    <>
      <p class="lead">{sentence(cause)}</p>
      <Sentences sentences={[estimateInWords(estimate), ...advice.map(adviceInWords), ...queue]} />
      {ahead.length > 0 && (
        <Table<Schema<"JobAhead">>
          label="Jobs ahead"
          rows={ahead}
          keyOf={({ id }) => id}
          fixedOrder
          columns={[
            { title: "Job", cell: (job) => <JobLink job={job} /> },
            { title: "Team", cell: ({ team }) => <TeamName team={team} /> },
            figure("GPUs", (job) => job.gpus),
            { title: "Ahead because", kind: "prose", cell: ({ because }) => grounds[because] },
          ]}
        />
      )}
    </>
  );
}
