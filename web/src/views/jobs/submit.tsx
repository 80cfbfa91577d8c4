import { useRef, useState } from "preact/hooks";
import { hasTeams, useCaller } from "../../api/caller";
import { answer, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { ChoiceField, CodeField, DurationField, Field, TickField } from "../../components/fields";
import { Entries, Form, refusalIn } from "../../components/form";
import { Icon } from "../../components/icon";
import { Panel } from "../../components/panel";
import { Empty, Notice } from "../../components/states";
import { announce } from "../../components/toast";
import { moment, now } from "../../format/time";
import { address } from "../../shell/route";
import { View } from "../../shell/view";
import { Explanation } from "./why";

const classes = ["training", "batch", "interactive", "serving"] as const;

export function SubmitLink() {
  if (!hasTeams(useCaller())) return null;
  return (
    <a class="button primary" href="#/submit">
      <Icon name="add" /> Submit a job
    </a>
  );
}

const submissionOf = (entries: Entries): Schema<"Submission"> => ({
  ...entries.texts("team", "name", "project", "tier", "min_runtime", "time_limit", "deadline"),
  ...entries.texts("gpu_model", "gpu_memory", "cpus", "memory", "data", "directory", "image"),
  ...entries.texts("checkpoint_dir", "max_loss", "within", "within_for"),
  // Unticked, it leaves the matter to the job's class in the policy.
  checkpoints: entries.text("checkpoints") === undefined ? undefined : true,
  command: ["sh", "-c", entries.text("command") ?? ""],
  gpus: entries.number("gpus") ?? 0,
  nodes: entries.number("nodes"),
  segment: entries.number("segment"),
  priority: entries.number("priority"),
  class: classes.find((name) => name === entries.text("class")),
});

/** A dry run's answer, or its refusal. */
type Tried = Schema<"DryRun"> | string;

function Trial({ trial }: { trial?: Tried }) {
  if (!trial)
    return <Empty title="Not checked yet">“Check” tries the job against the queue, and submits nothing.</Empty>;
  if (typeof trial === "string") return <Notice tone="bad">{trial}</Notice>;
  if (trial.starts_now) return <Notice tone="good">It would start now.</Notice>;
  return <Explanation cause={trial.text?.split("\n")[0] ?? "It would wait"} why={trial} />;
}

function Fields() {
  const { teams } = useCaller();
  const tiers = useLive(() => answer(api.GET("/api/v1/policy/words")), []).value?.tiers ?? ["normal"];
  const backend = useLive(() => answer(api.GET("/api/v1/backend")), []).value?.name;
  return (
    <>
      <CodeField label="Command" name="command" placeholder="python3 train.py" hint="A shell runs it." />
      {backend === "kubernetes" && <Field label="Image" name="image" wide />}
      <ChoiceField label="Team" name="team" options={teams} />
      <Field label="GPUs" name="gpus" type="number" min={0} step="any" defaultValue="1" required />
      <Field label="Name" name="name" />
      <Field label="Project" name="project" />
      <DurationField
        end={(seconds) => `If it started now, it would keep its GPUs until ${moment(now.value + seconds)}.`}
        label="Minimum runtime"
        name="min_runtime"
        placeholder="The policy's"
        hint="Such as 15m. A short one may start sooner."
      />
      <DurationField
        end={(seconds) => `If it started now, it would be ended on ${moment(now.value + seconds)}.`}
        label="Time limit"
        name="time_limit"
        placeholder="The policy's"
        hint="Such as 12h, for all its runs together."
      />
      <TickField
        label="It saves a checkpoint when told to stop, and resumes from it"
        name="checkpoints"
        hint="It may then start sooner. Leave this off unless it does: it would be preempted, and lose its work."
      />
      <details class="wide">
        <summary>More options</summary>
        <div class="fields">
          <ChoiceField label="Class" name="class" options={classes} />
          <ChoiceField label="Tier" name="tier" options={tiers} initial="normal" />
          <Field label="GPU model" name="gpu_model" placeholder="Any" hint="Or choices, the best first: H100|A100" />
          <Field label="GPU memory" name="gpu_memory" placeholder="Any" hint="Of each GPU, such as 80GiB." />
          <Field label="CPUs" name="cpus" hint="For the whole job." />
          <Field label="Memory" name="memory" hint="For the whole job, such as 64GiB." />
          <Field label="Data label" name="data" placeholder="None" />
          <Field label="Nodes" name="nodes" type="number" min={1} placeholder="As few as fit" />
          <Field label="Within one" name="within" placeholder="Anywhere" hint="A level of the network, such as rack." />
          <DurationField
            label="Wait for that"
            name="within_for"
            placeholder="For ever"
            hint="Such as 30m. Then it takes any place."
          />
          <Field
            label="Segment"
            name="segment"
            type="number"
            min={1}
            placeholder="The whole job"
            hint="So many at a time lie together."
          />
          <Field
            label="Priority"
            name="priority"
            type="number"
            placeholder="0"
            hint="It counts only inside the team."
          />
          <Field label="Deadline" name="deadline" type="datetime-local" />
          <Field
            label="Checkpoint folder"
            name="checkpoint_dir"
            placeholder="None"
            hint="Each new file there counts as a save."
          />
          <DurationField
            label="Work it may lose"
            name="max_loss"
            placeholder="The policy's"
            hint="To one preemption, such as 1h, or unlimited. More may start it sooner."
          />
          <Field label="Directory" name="directory" placeholder="Your home" wide />
        </div>
      </details>
    </>
  );
}

export function SubmitView() {
  const [trial, setTrial] = useState<Tried>();
  // After a lost answer, the same form is the same job. An edit makes it another.
  const key = useRef<string>(null);
  // The answer to a check counts only while nothing has been edited or checked since.
  const latestCheck = useRef(0);
  function forget() {
    key.current = null;
    latestCheck.current += 1;
    setTrial(undefined);
  }
  async function submit(entries: Entries) {
    key.current ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
    const params = { header: { "Idempotency-Key": key.current } };
    const job = await answer(api.POST("/api/v1/jobs", { params, body: submissionOf(entries) }));
    if (!("label" in job)) return;
    announce(`Job ${job.label} is submitted.`);
    location.hash = address(`jobs/${job.label}`);
  }
  function check(form: HTMLFormElement | null) {
    if (!form?.reportValidity()) return;
    const own = (latestCheck.current += 1);
    answer(api.POST("/api/v1/jobs", { body: { ...submissionOf(new Entries(form)), dry_run: true } })).then(
      (tried) => own === latestCheck.current && "starts_now" in tried && setTrial(tried),
      (error: unknown) => own === latestCheck.current && setTrial(refusalIn(form, error)),
    );
  }
  const checkButton = (
    <button type="button" onClick={(event) => check(event.currentTarget.form)}>
      Check
    </button>
  );
  return (
    <View title="Submit a job" above={<a href="#/jobs">Jobs</a>}>
      {hasTeams(useCaller()) ? (
        <div class="halves">
          <Panel title="The job">
            <Form action="Submit" send={submit} onEdit={forget} otherActions={checkButton}>
              <Fields />
            </Form>
          </Panel>
          <Panel title="When would it start?">
            <div aria-live="polite">
              <Trial trial={trial} />
            </div>
          </Panel>
        </div>
      ) : (
        <Empty title="You cannot submit jobs">That takes a member of a team, and the policy names those.</Empty>
      )}
    </View>
  );
}
