import type { Schema } from "../../api/schemas";
import { groupedBy, sum } from "../../collections";
import { percent } from "../../format/numbers";
import { entitlements, type Term } from "../../format/terms";

export type Job = Schema<"RunningJob">;
/** What a job has of one GPU: all of it, or a fraction. */
export interface Share {
  job: Job;
  size: number;
}
/** A shared GPU is drawn as that of its first job, the occupant. */
export type Gpu = Schema<"MappedGpu"> & { occupant?: Job; shares: Share[] };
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
  const withJobs = (gpu: Schema<"MappedGpu">): Gpu => ({
    ...gpu,
    occupant: jobs.get(gpu.job),
    shares: (gpu.fractions ?? [{ job: gpu.job, gpus: 1 }]).flatMap((part) => {
      const job = jobs.get(part.job);
      return job ? [{ job, size: part.gpus }] : [];
    }),
  });
  const order = new Intl.Collator("en", { numeric: true });
  return cluster.nodes
    .map((node) => ({ ...node, gpus: node.gpus.map(withJobs) }))
    .sort((a, b) => order.compare(a.name, b.name));
}

export const sizeOf = (shares: Share[]) => sum(shares, ({ size }) => size);

/** Each job on these GPUs, with those that it lies on, and how much it has of them. */
export function byJob(gpus: Gpu[]): [Job, Gpu[], number][] {
  const shares = gpus.flatMap((gpu) => gpu.shares.map((share) => ({ ...share, gpu })));
  return groupedBy(shares, ({ job }) => job).map(([job, own]) => [job, own.map(({ gpu }) => gpu), sizeOf(own)]);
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
