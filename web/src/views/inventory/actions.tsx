import { useCaller } from "../../api/caller";
import { answer, api } from "../../api/client";
import type { Schema } from "../../api/schemas";
import { Action } from "../../components/dialog";
import { ChoiceField, Field } from "../../components/fields";
import type { Entries } from "../../components/form";
import { plural } from "../../format/numbers";
import { withAncestors } from "../../format/teams";

async function state(entries: Entries) {
  const body = {
    ...entries.texts("team", "gpu_model", "gpu_memory", "data", "from"),
    project: entries.text("project") ?? "",
    gpu_hours: entries.number("gpu_hours") ?? 0,
    concurrency: entries.number("concurrency"),
    deadline: entries.text("deadline") ?? "",
  };
  await answer(api.POST("/api/v1/inventory", { body }));
  return `The need of ${body.project} is stated.`;
}

export function StateNeed() {
  const { teams } = useCaller();
  return (
    <Action button="State a need" primary title="State a need" action="State it" send={state}>
      <Field label="Project" name="project" hint="As its jobs name it." required />
      <ChoiceField label="Team" name="team" options={withAncestors(teams)} initial={teams[0]} />
      <Field label="GPU-hours" name="gpu_hours" type="number" min={0} step="any" required />
      <Field label="GPUs at once" name="concurrency" type="number" min={1} placeholder="Any number" />
      <Field label="GPU model" name="gpu_model" placeholder="Any" />
      <Field label="GPU memory" name="gpu_memory" placeholder="Any" hint="Of each GPU, such as 80GiB." />
      <Field label="Start" name="from" type="datetime-local" hint="If it is empty, now." />
      <Field label="Deadline" name="deadline" type="datetime-local" required />
      <Field label="Data label" name="data" placeholder="None" />
    </Action>
  );
}

export function RemoveNeed({ need: { id, project, gpu_hours } }: { need: Schema<"Need"> }) {
  async function remove() {
    await answer(api.DELETE("/api/v1/inventory/{id}", { params: { path: { id } } }));
    return `The need of ${project} is removed.`;
  }
  return (
    <Action button="Remove" title="Remove this need?" action="Remove it" danger send={remove}>
      <p class="wide">
        {project} will no longer ask for its {plural(gpu_hours, "GPU-hour")}. Its jobs are not touched.
      </p>
    </Action>
  );
}
