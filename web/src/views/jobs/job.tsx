import { isInCharge, mayChange, mayReadOutput, useCaller } from "../../api/caller";
import { answer, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { Action } from "../../components/dialog";
import { Panel } from "../../components/panel";
import { Badge, Empty, Loaded, Notice } from "../../components/states";
import { figure, Table } from "../../components/table";
import { attempt } from "../../components/toast";
import { bytes, duration } from "../../format/numbers";
import { reasons, sentence, stateOf } from "../../format/terms";
import { View } from "../../shell/view";
import { type Gpu, type Node, nodesOf } from "../cluster/gpus";
import { GpuActivity } from "../cluster/node";
import { Ask } from "../requests/ask";
import { Mentions } from "../requests/card";
import { Details } from "./details";
import { Output } from "./log";
import { PreemptionCost } from "./preemption-cost";
import { Runs } from "./runs";
import { Explanation } from "./why";

type Job = Schema<"Job">;

async function load(id: string) {
  const params = { path: { id } };
  const job = await answer(api.GET("/api/v1/jobs/{id}", { params }));
  const why = job.state === "waiting" ? await answer(api.GET("/api/v1/jobs/{id}/why", { params })) : undefined;
  return { job, why };
}

function GpusNow({ job }: { job: Job }) {
  const cluster = useLive(() => answer(api.GET("/api/v1/cluster")), []);
  const own = (cluster.value ? nodesOf(cluster.value) : []).flatMap((node) =>
    node.gpus.filter((gpu) => gpu.shares.some((share) => share.job.id === job.id)).map((gpu) => ({ node, gpu })),
  );
  if (own.length === 0) return null;
  return (
    <Panel title="Its GPUs now">
      {own.every(({ gpu }) => gpu.activity === null) ? (
        <Empty title="Their activity is unknown">The back end gives no readings of them.</Empty>
      ) : (
        <Table<{ node: Node; gpu: Gpu }>
          label="Its GPUs"
          rows={own}
          keyOf={(_, place) => place}
          pageSize={8}
          fixedOrder
          columns={[
            { title: "Node", cell: ({ node }) => node.name },
            { title: "Model", cell: ({ node }) => node.model },
            { title: "Activity", cell: ({ gpu }) => <GpuActivity gpu={gpu} /> },
            figure("Memory used", ({ gpu }) => gpu.memory_used, bytes),
            figure("Of", ({ node }) => node.gpu_memory, bytes),
          ]}
        />
      )}
    </Panel>
  );
}

function Actions({ job }: { job: Job }) {
  const params = { path: { id: job.label } };
  const [verb, done] = job.on_hold ? (["release", "back in the queue"] as const) : (["hold", "on hold"] as const);
  const isInChargeOfIt = isInCharge(useCaller(), job.team);
  const mayToggle = job.state === "waiting" && (job.held_by === null || isInChargeOfIt);
  const toggleHold = () => answer(api.POST(`/api/v1/jobs/{id}/${verb}`, { params, body: {} }));
  async function cancel() {
    await answer(api.POST("/api/v1/jobs/{id}/cancel", { params, body: {} }));
    return `Job ${job.label} is cancelled.`;
  }
  return (
    <>
      {mayToggle && (
        <button type="button" onClick={() => void attempt(toggleHold, `Job ${job.label} is ${done}.`)}>
          {job.on_hold ? "Release" : "Hold"}
        </button>
      )}
      <Action button="Cancel job" title={`Cancel job ${job.label}?`} action="Cancel it" danger send={cancel}>
        <p class="wide">
          {job.state === "waiting"
            ? "It leaves the queue."
            : `It is told to stop, and has ${duration(job.grace)} to do so.`}{" "}
          It cannot be resumed.
        </p>
      </Action>
    </>
  );
}

function Waits({ job, why }: { job: Job; why: Schema<"Why"> }) {
  return (
    <Panel
      title="Why it waits"
      note={job.reason && <Badge term={reasons[job.reason]} />}
      tools={<Ask team={job.team} gpus={Math.ceil(job.gpus)} />}
    >
      <Mentions mentions={why.exceptions} />
      {job.held_by && <Notice>{job.held_by} put it on hold. Only a manager or an administrator can release it.</Notice>}
      <Explanation cause={`It waits because ${job.message ?? "it has not had its turn"}`} why={why} />
    </Panel>
  );
}

export function JobView({ id }: { id: string }) {
  const caller = useCaller();
  const loading = useLive(() => load(id), [id]);
  const shown = loading.value?.job;
  return (
    <View
      title={shown?.name ? `${id} ${shown.name}` : `Job ${id}`}
      above={<a href="#/jobs">Jobs</a>}
      beside={shown && <Badge term={stateOf(shown)} />}
      tools={shown?.ended === null && mayChange(caller, shown) && <Actions job={shown} />}
    >
      <Loaded from={loading}>
        {({ job, why }) => (
          <div class="beside">
            <div class="stack">
              {why ? <Waits job={job} why={why} /> : job.message && <Notice>{sentence(job.message)}</Notice>}
              {job.runs.length > 0 ? <Runs job={job} /> : !why && <Empty title="It never ran" />}
              {job.runs.at(-1)?.end === null && <GpusNow job={job} />}
              {job.runs.length > 0 && mayReadOutput(caller, job) && <Output id={job.label} />}
            </div>
            <div class="stack">
              <PreemptionCost job={job} />
              <Details job={job} />
            </div>
          </div>
        )}
      </Loaded>
    </View>
  );
}
