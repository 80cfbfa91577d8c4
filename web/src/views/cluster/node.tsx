import { Meter } from "../../charts/bar";
import { Dialog } from "../../components/dialog";
import { JobLink, Name } from "../../components/link";
import { Facts } from "../../components/panel";
import { Badge, Empty } from "../../components/states";
import { figure, Table } from "../../components/table";
import { colourOf, TeamName } from "../../components/team";
import { bytes } from "../../format/numbers";
import { type Gpu, type Node, nodeStates, entitlementOf } from "./gpus";
import { outageOf } from "./outages";

const gpuStates = { free: "Free", held: "Allocated", foreign: "Used outside allot", out: "Out of service" };

export function GpuActivity({ gpu: { activity, idle, occupant } }: { gpu: Gpu }) {
  if (idle) return <Badge term={["Idle", "warn"]} />;
  return (
    <Meter
      part={activity}
      colour={occupant && colourOf(occupant.team)}
      text={activity === null ? "No reading" : undefined}
    />
  );
}

/** A shared GPU has a row for each of its jobs. */
const rowsOf = (gpu: Gpu): Gpu[] =>
  gpu.fractions
    ? gpu.shares.map(({ job, size }) => ({ ...gpu, occupant: job, fractions: [{ job: job.id, gpus: size }] }))
    : [gpu];

export function NodeDialog({ node, close }: { node: Node; close: () => void }) {
  const use = ({ occupant, fractions, state, cause }: Gpu) =>
    occupant ? (
      <>
        <JobLink job={occupant} /> {fractions && <span class="muted">{fractions[0]?.gpus} of a shared GPU</span>}
      </>
    ) : (
      <span class="muted">{[gpuStates[state], cause].filter(Boolean).join(": ")}</span>
    );
  const domains = Object.entries(node.domains).filter(([level]) => level !== "rack");
  return (
    <Dialog title={node.name} wide close={close}>
      <Facts
        facts={{
          State: <Badge term={nodeStates[node.state]} />,
          Pool: node.pool,
          Model: node.model,
          "GPU memory": node.gpu_memory && bytes(node.gpu_memory),
          Rack: node.rack,
          Domains: domains.length > 0 && domains.map(([level, name]) => `${level} ${name}`).join(", "),
          Resources: node.resources,
          Reservation: node.reservation,
          Outage: outageOf(node),
        }}
      />
      {node.gpus.length === 0 ? (
        <Empty title="It has no GPUs" />
      ) : (
        <Table<Gpu>
          label="GPUs"
          rows={node.gpus.flatMap(rowsOf)}
          keyOf={(_, place) => place}
          fixedOrder
          columns={[
            { title: "Job", cell: use },
            { title: "Team", cell: ({ occupant }) => occupant && <TeamName team={occupant.team} /> },
            { title: "User", cell: ({ occupant }) => <Name of={occupant?.user} /> },
            {
              title: "Entitlement",
              cell: ({ occupant }) => occupant && entitlementOf(occupant),
            },
            { title: "Activity", cell: (gpu) => gpu.occupant && <GpuActivity gpu={gpu} /> },
            figure("Memory", (gpu) => gpu.memory_used, bytes),
          ]}
        />
      )}
    </Dialog>
  );
}
