import { hasTeams, useCaller } from "../../api/caller";
import { answer, api } from "../../api/client";
import { usePeriodic } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { Meter } from "../../charts/bar";
import { sum } from "../../collections";
import { Name } from "../../components/link";
import { Panel, Stat, Stats } from "../../components/panel";
import { Badge, Empty, Loaded, Notes, Notice } from "../../components/states";
import { figure, Table } from "../../components/table";
import { colourOf, TeamName } from "../../components/team";
import { amount, bytes, count, ratio } from "../../format/numbers";
import { sentence, type Term } from "../../format/terms";
import { date, moment } from "../../format/time";
import { View } from "../../shell/view";
import { RemoveNeed, StateNeed } from "./actions";
import { ImportNeeds } from "./import";

type Need = Schema<"Need">;
type Inventory = Schema<"Inventory">;

const verdicts: Record<Need["verdict"], Term> = {
  fits: ["Fits", "good"],
  met: ["Met", "plain"],
  overdue: ["Overdue", "warn"],
  "no-such-gpus": ["No such GPUs", "bad"],
  "not-cleared": ["Not cleared", "bad"],
  "too-wide": ["Too wide", "bad"],
  "too-late": ["Too late", "bad"],
  "crowded-out": ["Crowded out", "bad"],
};

const gpusInWords = (model: string | null, memory: number | null, ...data: (string | null)[]) =>
  [model, memory && bytes(memory), ...data].filter(Boolean).join(", ");

const verdictOf = ({ verdict, text }: Need) => (
  <>
    <Badge term={verdicts[verdict]} />
    {verdict !== "fits" && verdict !== "met" && <p class="muted">{sentence(text)}</p>}
  </>
);

function Needs({ needs }: Inventory) {
  const used = ({ used_gpu_hours, gpu_hours, team }: Need) => (
    <Meter part={ratio(used_gpu_hours, gpu_hours)} colour={colourOf(team ?? "")} />
  );
  return (
    <Panel title="Needs" note="By deadline">
      <Table<Need>
        label="Needs"
        rows={needs}
        keyOf={({ id }) => id}
        pageSize={50}
        columns={[
          {
            title: "Project",
            cell: ({ project }) => (
              <b>
                <Name of={project} />
              </b>
            ),
          },
          { title: "Team", cell: ({ team }) => team && <TeamName team={team} /> },
          { title: "GPUs", cell: (need) => gpusInWords(need.gpu_model, need.gpu_memory, need.data) || "Any" },
          figure("At once", (need) => need.concurrency),
          figure("GPU-hours", (need) => need.gpu_hours, amount),
          { title: "Used", cell: used },
          { title: "Start", cell: ({ from }) => date(from) },
          { title: "Deadline", cell: ({ deadline }) => date(deadline) },
          { title: "Verdict", kind: "prose", cell: verdictOf },
          needs.some((need) => need.may_remove) && {
            title: "Action",
            kind: "figure",
            cell: (need) => need.may_remove && <RemoveNeed need={need} />,
          },
        ]}
      />
    </Panel>
  );
}

function Capacity({ capacity }: Inventory) {
  return (
    <Panel title="Capacity" note={capacity[0] && `Until ${date(capacity[0].until)}`}>
      <Table<Schema<"InventoryCapacity">>
        label="Capacity"
        rows={capacity}
        keyOf={(_, place) => place}
        columns={[
          { title: "Model", cell: (row) => gpusInWords(row.gpu_model, row.gpu_memory, ...row.data) || "Not named" },
          figure("GPUs", (row) => row.gpus),
          figure("GPU-hours", (row) => row.gpu_hours, amount),
          { title: "Taken by needs", cell: (row) => <Meter part={ratio(row.needed_gpu_hours, row.gpu_hours)} /> },
        ]}
      />
    </Panel>
  );
}

function Unstated({ unstated, needs, as_of }: Inventory) {
  const since = Math.min(...needs.map(({ from }) => from));
  return (
    <Panel title="Used, but stated by no need" note={`From ${moment(since)}, the start of the first need`}>
      {since > as_of ? (
        <Empty title="Nothing is counted yet">What projects use before the first need starts is in the report.</Empty>
      ) : unstated.length === 0 ? (
        <Empty title="Since then, no project has used GPUs without a need">Jobs without a project do not count.</Empty>
      ) : (
        <Table<Inventory["unstated"][number]>
          label="Unstated use"
          rows={unstated}
          keyOf={({ team, project }) => `${team} ${project}`}
          pageSize={10}
          columns={[
            { title: "Project", cell: ({ project }) => <Name of={project} /> },
            { title: "Team", cell: ({ team }) => <TeamName team={team} /> },
            figure("GPU-hours", (row) => row.used_gpu_hours, amount),
          ]}
        />
      )}
    </Panel>
  );
}

function Comparison(inventory: Inventory) {
  const { needs, shortages } = inventory;
  if (needs.length === 0) {
    return (
      <Empty title="No project has stated a need">
        Once projects say how many GPU-hours they need and by when, allot compares that with the cluster.
      </Empty>
    );
  }
  const total = (of: (need: Need) => number) => amount(sum(needs, of));
  const unfit = needs.filter(({ verdict }) => verdicts[verdict][1] === "bad").length;
  const overdue = needs.filter(({ verdict }) => verdict === "overdue").length;
  const troubles = [unfit > 0 && `${count(unfit)} cannot be met`, overdue > 0 && `${count(overdue)} overdue`];
  return (
    <>
      <Stats>
        <Stat label="Needs" value={count(needs.length)} note={troubles.filter(Boolean).join(", ") || "None is short"} />
        <Stat label="Stated" value={total((need) => need.gpu_hours)} note="GPU-hours" />
        <Stat
          label="Still to come"
          value={total((need) => (need.verdict === "overdue" ? 0 : need.left_gpu_hours))}
          note="GPU-hours"
        />
        <Stat
          label="Short"
          value={total((need) => need.short_gpu_hours)}
          note="GPU-hours that miss their deadlines, or have missed them"
        />
      </Stats>
      {shortages.map(({ text }) => (
        <Notice key={text} tone="warn">
          {sentence(text)}
        </Notice>
      ))}
      <Needs {...inventory} />
      <Notes notes={inventory.notes} />
      <div class="halves">
        <Capacity {...inventory} />
        <Unstated {...inventory} />
      </div>
    </>
  );
}

export function InventoryView() {
  const inventory = usePeriodic(() => answer(api.GET("/api/v1/inventory")), []);
  const tools = hasTeams(useCaller()) && (
    <>
      <ImportNeeds />
      <StateNeed />
    </>
  );
  return (
    <View
      title="Inventory"
      summary="What projects need, against what the cluster has and what they have used."
      tools={tools}
    >
      <Loaded from={inventory}>{(value) => <Comparison {...value} />}</Loaded>
    </View>
  );
}
