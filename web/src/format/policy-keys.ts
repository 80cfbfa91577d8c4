const keys: Partial<Record<string, string>> = {
  "contract.min_runtime": "minimum runtime",
  "contract.max_min_runtime": "longest minimum runtime",
  "contract.reclaim_after": "age at which a borrowing run may be preempted",
  "contract.grace": "time to stop",
  "contract.max_loss": "work that a preemption may destroy",
  "contract.look_ahead": "assumed length of a job that cannot save",
  "contract.move_runs": "leave to move runs for a job within guarantee",
  "fair_share.window": "fair-share window",
  "lend.gpus": "lent part of the guarantee",
  "lend.only_stoppable": "rule of lending only to runs that lose no work",
  "per_user.limit": "limit for each user",
  "per_user.fair_share": "fair share among users",
  max_priority: "highest priority",
  "prices.currency": "currency",
  "prices.default": "price of a GPU-hour",
  "prices.charged": "price of a charged GPU-hour",
  "prices.best_effort": "price of a best-effort GPU-hour",
  "prices.reserved": "price of a reserved GPU-hour",
  "prices.over_budget": "price of a GPU-hour over budget",
  "prices.unused_guarantee": "price of an unused GPU-hour of guarantee",
  "prices.monthly_cost": "monthly cost",
  "replicas.min": "least number of replicas",
  "replicas.max": "greatest number of replicas",
  warm_up: "warm-up time",
  per_replica: "demand that a replica meets",
  gpu_model: "GPU model",
  gpu_memory: "GPU memory",
};

const ofClasses: Partial<Record<string, string>> = {
  min_runtime: "minimum runtime",
  time_limit: "time limit",
  idle_timeout: "idle timeout",
  preemptible: "preemptibility",
  resumable: "resumability",
  checkpoints: "assumption of checkpoints",
};

function wordsFor(key: string): string | undefined {
  const [, jobClass, setting = ""] = /^classes\.(\w+)\.(\w+)$/.exec(key) ?? [];
  return jobClass ? `${ofClasses[setting] ?? setting} of ${jobClass} jobs` : keys[key];
}

/** An announced change names the policy's keys, as those who edit the file know them. Its readers here do not. */
export function changeInWords(change: string): string {
  const told = change.replace(/(?<=^|\b(?:its|the|with) |; )[a-z_.]+(?= )/g, (key) => wordsFor(key) ?? key);
  return /^(?!its |the )[\w.]+ goes /.test(change) ? `the ${told}` : told;
}
