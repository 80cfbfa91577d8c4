import type { Schema } from "../../api/schemas";
import { sum } from "../../collections";
import { JobLink } from "../../components/link";
import { Facts, Panel } from "../../components/panel";
import { TeamName } from "../../components/team";
import { amount, bytes, count, duration, gpuHours, type Maybe, plural } from "../../format/numbers";
import { moment } from "../../format/time";

const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

const ifSet = (value: Maybe, format: (value: number) => string) => (value ? format(value) : null);

function topologyOf({ within, within_for, segment }: Schema<"Job">) {
  if (within === null) return null;
  const wish = `${segment === null ? "All its nodes" : `Each ${segment} of its nodes`} in one ${within}`;
  return within_for === null ? wish : `${wish}, or anywhere after a wait of ${duration(within_for)}`;
}

export function Details({ job }: { job: Schema<"Job"> }) {
  const latest = job.runs.at(-1);
  const spread = ifSet(job.nodes, (nodes) => `on ${plural(nodes, "node")}`);
  return (
    <Panel title="Details">
      <Facts
        facts={{
          Team: <TeamName team={job.team} />,
          User: job.user,
          Project: job.project,
          Service: job.service,
          "Known outside as": job.outside,
          GPUs: [count(job.gpus), job.gpu_model, spread].filter(Boolean).join(" "),
          "GPU memory": ifSet(job.gpu_memory, bytes),
          CPUs: ifSet(job.cpus, amount),
          Memory: ifSet(job.memory, bytes),
          Resources: job.resources,
          Topology: topologyOf(job),
          Pool: job.pool,
          Data: job.data,
          Class: job.class,
          Tier: job.tier,
          Priority: ifSet(job.priority, count),
          "Minimum runtime": duration(job.min_runtime),
          "Minimum's end": latest?.end === null && moment(latest.min_runtime_end),
          "Time limit": ifSet(job.time_limit, duration),
          Deadline: ifSet(job.deadline, moment),
          Preemptible: job.preemptible ? "Yes" : "No",
          Resumable: job.resumable ? "Yes" : "No",
          After: job.after.length > 0 && job.after.map((id) => <JobLink key={id} job={{ id }} />),
          Submitted: moment(job.submitted),
          Ended: ifSet(job.ended, moment),
          "Exit code": job.exit_code,
          "GPU-hours allocated": latest && gpuHours(sum(job.runs, (run) => run.allocated)),
          Image: job.image,
          Directory: job.directory && <code>{job.directory}</code>,
        }}
      />
      {job.command && job.command.length > 0 && <pre>{job.command.map(quoted).join(" ")}</pre>}
    </Panel>
  );
}
