import { Meter } from "../../charts/bar";
import { Dialog } from "../../parts/dialog";
import { JobLink, Name } from "../../parts/link";
import { Facts } from "../../parts/panel";
import { Badge, Empty } from "../../parts/states";
import { figure, Table } from "../../parts/table";
import { colourOf, TeamName } from "../../parts/team";
import { bytes } from "../../words/numbers";
import { type Gpu, type Node, nodeStates, standingOf } from "./gpus";
import { outageOf } from "./outages";

const unheld = { free: "Free", held: "Held", foreign: "Used outside allot", out: "Out of service" };

export function GpuActivity({ gpu: { activity, idle, holder } }: { gpu: Gpu }) {
  if (idle) return <Badge term={["Idle", "warn"]} />;
  return (
    <Meter
      part={activity}
      colour={holder && colourOf(holder.team)}
      text={activity === null ? "No reading" : undefined}
    />
  );
}

export function NodeDialog({ node, close }: { node: Node; close: () => void }) {
  const use = ({ holder, state, cause }: Gpu) =>
    holder ? <JobLink job={holder} /> : <span class="muted">{[unheld[state], cause].filter(Boolean).join(": ")}</span>;
  return (
    <Dialog title={node.name} wide close={close}>
      <Facts
        facts={{
          State: <Badge term={nodeStates[node.state]} />,
          Pool: node.pool,
          Model: node.model,
          "GPU memory": node.gpu_memory && bytes(node.gpu_memory),
          Rack: node.rack,
          Reservation: node.reservation,
          Outage: outageOf(node),
        }}
      />
      {node.gpus.length === 0 ? (
        <Empty title="It has no GPUs" />
      ) : (
        <Table<Gpu>
          label="GPUs"
          rows={node.gpus}
          keyOf={(_, place) => place}
          fixedOrder
          columns={[
            { title: "Job", cell: use },
            { title: "Team", cell: ({ holder }) => holder && <TeamName team={holder.team} /> },
            { title: "User", cell: ({ holder }) => <Name of={holder?.user} /> },
            {
              title: "Standing",
              cell: ({ holder }) => holder && standingOf(holder),
            },
            { title: "Activity", cell: (gpu) => gpu.holder && <GpuActivity gpu={gpu} /> },
            figure("Memory", (gpu) => gpu.memory_used, bytes),
          ]}
        />
      )}
    </Dialog>
  );
}
