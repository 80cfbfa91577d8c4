import type { Schema } from "../../api/schemas";
import { percent } from "../../format/numbers";
import { entitlements, type Term } from "../../format/terms";

export type Job = Schema<"RunningJob">;
export type Gpu = Schema<"MappedGpu"> & { occupant?: Job };
export type Node = Omit<Schema<"MappedNode">, "gpus"> & { gpus: Gpu[] };

export const nodeStates: Record<Node["state"], Term> = {
  up: ["Up", "good"],
  draining: ["Draining", "warn"],
  drained: ["Drained", "warn"],
  maintenance: ["Maintenance", "warn"],
  failed: ["Failed", "bad"],
};

/** The nodes in their natural order, each GPU with the job that it is allocated to. */
export function nodesOf(cluster: { nodes: Schema<"MappedNode">[]; jobs: Job[] }): Node[] {
  const jobs = new Map<number | null, Job>(cluster.jobs.map((job) => [job.id, job]));
  const order = new Intl.Collator("en", { numeric: true });
  return cluster.nodes
    .map((node) => ({ ...node, gpus: node.gpus.map((gpu) => ({ ...gpu, occupant: jobs.get(gpu.job) })) }))
    .sort((a, b) => order.compare(a.name, b.name));
}

export const entitlementOf = (job: Job) => (job.stopping ? "Stopping" : entitlements[job.standing]);

export const countOf = (gpus: Gpu[], test: (gpu: Gpu) => boolean | null) => gpus.filter(test).length;

/** Of those that have a reading. Null if none has. */
export function meanActivity(gpus: Gpu[]): number | null {
  const readings = gpus.flatMap(({ activity }) => activity ?? []);
  return readings.length > 0 ? readings.reduce((a, b) => a + b) / readings.length : null;
}

export function activityInWords(gpus: Gpu[]): string {
  if (gpus.every(({ idle }) => idle)) return "idle";
  const activity = meanActivity(gpus);
  return activity === null ? "activity unknown" : `${percent(activity)} active`;
}
