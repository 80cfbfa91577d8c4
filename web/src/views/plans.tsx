import { answer, api } from "../api/client";
import { useLive } from "../api/loading";
import type { Schema } from "../api/schemas";
import { Key, Stretch } from "../charts/bar";
import type { Trace } from "../charts/plot";
import { TimeChart } from "../charts/time-chart";
import { Name } from "../components/link";
import { Panel } from "../components/panel";
import { Badge, Empty, Loaded, Notice } from "../components/states";
import { figure, Table } from "../components/table";
import { colourOf, TeamName } from "../components/team";
import { count, duration, plural } from "../format/numbers";
import { clause, sentence } from "../format/terms";
import { clock, fromNow, moment, now } from "../format/time";
import { jobColumns } from "../reports/named-jobs";
import { View } from "../shell/view";

type Job = Schema<"PlannedJob">;

async function load() {
  const [plans, { services }, { reservations }] = await Promise.all([
    answer(api.GET("/api/v1/plans")),
    answer(api.GET("/api/v1/services")),
    answer(api.GET("/api/v1/reservations")),
  ]);
  return { pools: plans.pools, outlooks: plans.services, services, reservations };
}

function PoolPlan({ plan }: { plan: Schema<"PoolPlan"> }) {
  const within: [number, number] = [now.value, now.value + plan.horizon];
  const stretch = ({ team, start, end, running }: Job) => (
    <span class="timeline quartered" style={{ "--colour": colourOf(team) }}>
      <Stretch from={start} until={end ?? within[1]} within={within} fill={running ? "guaranteed" : "pale"} />
    </span>
  );
  const quarters = [0, 1, 2, 3].map((quarter) => clock(now.value + (plan.horizon * quarter) / 4));
  const made = plan.made === null ? "" : `, planned ${fromNow(plan.made)}`;
  return (
    <Panel
      title={`Pool ${plan.pool}`}
      note={`${plural(plan.gpus, "GPU")} for the next ${duration(plan.horizon)}${made}`}
      tools={<Badge term={plan.followed ? ["Plan followed", "good"] : ["Served by the queue", "warn"]} />}
    >
      {plan.failure && <Notice tone="warn">{sentence(plan.failure)}</Notice>}
      {plan.jobs.length === 0 ? (
        <Empty title="Nothing is planned" />
      ) : (
        <Table<Job>
          label={`The plan of ${plan.pool}`}
          rows={[...plan.jobs].sort((a, b) => a.start - b.start)}
          keyOf={({ id }) => id}
          pageSize={25}
          fixedOrder
          columns={[
            ...jobColumns((job: Job) => job),
            {
              title: "Start",
              cell: ({ running, start }) => (running ? <span class="muted">Running</span> : clock(start)),
            },
            { title: "Forecast end", cell: ({ end }) => moment(end) },
            { title: "When", kind: "bar", scale: quarters, cell: stretch },
          ]}
        />
      )}
      {plan.jobs.length > 0 && <Key marks={{ guaranteed: "Running", pale: "Planned" }} />}
      {plan.left_out > 0 && (
        <p class="remark muted">The plan has no start for {plural(plan.left_out, "waiting job")}.</p>
      )}
    </Panel>
  );
}

function Forecast({ outlook, service }: { outlook: Schema<"ServiceOutlook">; service?: Schema<"Service"> }) {
  const { name, team, past, ahead } = outlook;
  const before = past.filter(({ time }) => time < (ahead[0]?.time ?? Infinity));
  const later = (of: (step: (typeof ahead)[number]) => number) => [...before.map(() => null), ...ahead.map(of)];
  const traces: Trace[] = [
    { label: "Demand", colour: colourOf(team), shape: "area", values: [...before.map((step) => step.demand), null] },
    { label: "Expected", colour: "--ink", shape: "line", values: later((step) => step.expected) },
    { label: "Prepared for", colour: "--muted", shape: "dashes", values: later((step) => step.high) },
  ];
  const replicas = service && `${count(service.serving)} of ${plural(service.wanted, "replica")} serving`;
  return (
    <Panel title={`Service ${name}`} note={replicas} tools={<TeamName team={team} />}>
      {service?.problem && <Notice tone="warn">{sentence(service.problem)}</Notice>}
      {past.length === 0 ? (
        <Empty title="No demand has been recorded" />
      ) : (
        <TimeChart
          label={`The demand of ${name}`}
          times={[...before, ...ahead].map(({ time }) => time)}
          traces={traces}
          height={180}
        />
      )}
    </Panel>
  );
}

function Reservations({ reservations }: { reservations: Schema<"Reservation">[] }) {
  return (
    <Panel title="Reservations">
      <Table<Schema<"Reservation">>
        label="Reservations"
        rows={reservations}
        keyOf={({ name }) => name}
        columns={[
          {
            title: "Name",
            cell: ({ name }) => (
              <b>
                <Name of={name} />
              </b>
            ),
          },
          { title: "Team", cell: ({ team }) => <TeamName team={team} /> },
          { title: "State", cell: ({ open }) => <Badge term={open ? ["Open", "good"] : ["To come", "plain"]} /> },
          { title: "When", kind: "prose", cell: ({ when }) => clause(when) },
          { title: "While idle", cell: ({ lend }) => (lend ? "Lent to best-effort jobs" : "Kept empty") },
          figure("Nodes", ({ nodes }) => nodes.length),
          { title: "Which", kind: "prose", cell: ({ nodes }) => nodes.join(", ") },
        ]}
      />
    </Panel>
  );
}

export function PlansView() {
  const plans = useLive(load, []);
  return (
    <View title="Plans" summary="What is foreseen: planned pools, the demand of services, and reservations.">
      <Loaded from={plans}>
        {({ pools, outlooks, services, reservations }) => (
          <>
            {pools.length + outlooks.length + reservations.length === 0 && (
              <Empty title="Nothing is planned">The policy has no planned pool, no service and no reservation.</Empty>
            )}
            {pools.map((plan) => (
              <PoolPlan key={plan.pool} plan={plan} />
            ))}
            {outlooks.map((outlook) => (
              <Forecast
                key={outlook.name}
                outlook={outlook}
                service={services.find(({ name }) => name === outlook.name)}
              />
            ))}
            {reservations.length > 0 && <Reservations reservations={reservations} />}
          </>
        )}
      </Loaded>
    </View>
  );
}
