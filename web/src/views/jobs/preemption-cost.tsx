import type { Schema } from "../../api/schemas";
import { Facts, Panel } from "../../components/panel";
import { Badge, Notice } from "../../components/states";
import { duration } from "../../format/numbers";
import { sentence } from "../../format/terms";
import { fromNow, moment } from "../../format/time";

type Job = Schema<"Job">;

function savingOf({ saving, checkpoint_every, checkpoint_dir }: Job): string {
  if (saving === "when-stopped") return "When it is told to stop";
  if (saving === "periodically") return `Every ${duration(checkpoint_every)}`;
  if (saving === "not-needed") return "It has no work to lose";
  return checkpoint_dir ? `To ${checkpoint_dir}` : "Not declared";
}

/** The server's own sentence for this names the command's flags. */
function costOf({ saving, grace, max_loss, resumable }: Job, run?: Schema<"Run">): string {
  if (saving === "not-needed") return "Nothing: it serves, and has no work to save.";
  if (saving === "when-stopped") return `Nothing: it has ${duration(grace)} to save, and is then resumed.`;
  const loss = resumable
    ? "All its work since its start or its last save."
    : "All its work, since it is not resumable.";
  if (run?.protected) return `${loss} So it is not preempted until it saves.`;
  return typeof max_loss === "number"
    ? `${loss} Once that is more than ${duration(max_loss)}, it is not preempted until it saves.`
    : `${loss} It may be preempted all the same.`;
}

export function PreemptionCost({ job }: { job: Job }) {
  if (job.ended !== null) return null;
  const run = job.runs.find(({ end }) => end === null);
  const atRisk = run && (job.saving === "never" || job.saving === "periodically") ? run : undefined;
  return (
    <Panel title="What preemption would cost" note={run?.protected && <Badge term={["Protected", "good"]} />}>
      <p class="remark">{costOf(job, run)}</p>
      {run?.save_problem && <Notice tone="warn">{sentence(run.save_problem)}</Notice>}
      {run?.forced_from != null && (
        <Notice tone="warn">From {moment(run.forced_from)}, an administrator's order may stop it all the same.</Notice>
      )}
      <Facts
        facts={{
          Saves: savingOf(job),
          "Last save": atRisk && (atRisk.last_save === null ? "None in this run" : fromNow(atRisk.last_save)),
          "Unsaved work": atRisk && duration(atRisk.unsaved),
          "It may lose": typeof job.max_loss === "number" ? duration(job.max_loss) : "Any amount",
        }}
      />
    </Panel>
  );
}
