import { answer, api } from "../../api/client";
import { usePeriodic } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { distinct, groupedBy, sum } from "../../collections";
import { allOr, Download, Menu } from "../../components/controls";
import { Panel, Stat, Stats } from "../../components/panel";
import { Empty, Loaded, Notes } from "../../components/states";
import { amount, moneyIn } from "../../format/numbers";
import { date, moment, monthName } from "../../format/time";
import { billKinds, BillTable, topsOf } from "../../reports/bill-table";
import { address, route, setQuery } from "../../shell/route";
import { View } from "../../shell/view";
import { Statement } from "./statement";

function Summary({ bill }: { bill: Schema<"Bill"> }) {
  const money = moneyIn(bill.currency, bill.decimals);
  const kinds = groupedBy([...topsOf(bill).flatMap((team) => team.kinds), ...bill.cluster], ({ kind }) => kind);
  return (
    <Stats>
      <Stat
        label={bill.closed === null ? "Total so far" : "Total"}
        value={money(bill.cost)}
        note={bill.closed === null ? `Open, as of ${moment(bill.until)}` : `Closed on ${date(bill.closed)}`}
      />
      {kinds.map(([kind, sums]) => (
        <Stat
          key={kind}
          label={billKinds[kind]}
          value={money(sum(sums, ({ cost }) => cost))}
          note={`${amount(sum(sums, ({ gpu_hours }) => gpu_hours))} GPU-hours`}
        />
      ))}
      {bill.lost_gpu_hours > 0 && (
        <Stat
          label="Lost work"
          value={amount(bill.lost_gpu_hours)}
          unit="GPU-hours"
          note="Billed, but destroyed by stops"
        />
      )}
    </Stats>
  );
}

/** The whole bill names the teams that the caller may see. */
async function load(month: string, team?: string) {
  const billOf = (query: { team?: string }) =>
    answer(api.GET("/api/v1/bills/{month}", { params: { path: { month }, query } }));
  const whole = await billOf({});
  return { teams: whole.teams.map((one) => one.team), bill: team ? await billOf({ team }) : whole };
}

function Month({ month, months }: { month: string; months: string[] }) {
  const { team } = route.value.query;
  const bills = usePeriodic(() => load(month, team), [month, team]);
  const file = (format: "csv" | "focus", lines?: true) => () =>
    api.GET("/api/v1/bills/{month}/download", {
      params: { path: { month }, query: { format, lines, team } },
      parseAs: "blob",
    });
  const teams = distinct([...(bills.value?.teams ?? []), ...(team ? [team] : [])]);
  return (
    <>
      <div class="section-head">
        <div class="tools">
          <Menu
            label="Month"
            options={months.map((one) => [one, monthName(one)] as const)}
            value={month}
            choose={(key) => setQuery({ month: key })}
          />
          <Menu
            label="Team"
            options={allOr("All teams", teams)}
            value={team ?? ""}
            choose={(key) => setQuery({ team: key })}
          />
        </div>
        <div class="tools">
          <Download ask={file("csv")}>Summary CSV</Download>
          <Download ask={file("csv", true)}>Statement CSV</Download>
          <Download ask={file("focus")}>FOCUS CSV</Download>
        </div>
      </div>
      <Loaded from={bills}>
        {({ bill }) => (
          <>
            <Summary bill={bill} />
            <Notes notes={bill.notes} />
            {bill.teams.length + bill.cluster.length > 0 && (
              <>
                <Panel title="Cost by team" note="Choose a team for its own statement">
                  <BillTable bill={bill} statementOf={(one) => address("bills", { month, team: one })} />
                </Panel>
                <Statement key={`${month} ${team ?? ""}`} bill={bill} month={month} team={team} />
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function NoBill({ month, latest }: { month: string; latest: string }) {
  return (
    <Empty title={`There is no bill for ${/^\d{4}-(0[1-9]|1[0-2])$/.test(month) ? monthName(month) : `“${month}”`}`}>
      The latest is for <a href={address("bills", { month: latest })}>{monthName(latest)}</a>.
    </Empty>
  );
}

function Months({ months }: { months: string[] }) {
  const [latest] = months;
  if (!latest) {
    return (
      <Empty title="There are no bills">
        They begin once the policy has prices, such as <code>{"prices: {default: 2.37}"}</code>.
      </Empty>
    );
  }
  const month = route.value.query.month ?? latest;
  return months.includes(month) ? <Month month={month} months={months} /> : <NoBill month={month} latest={latest} />;
}

export function BillsView() {
  const list = usePeriodic(() => answer(api.GET("/api/v1/bills")), []);
  return (
    <View title="Bills" summary="What each team owes for a month, down to the run.">
      <Loaded from={list}>{({ bills }) => <Months months={bills.map(({ month }) => month)} />}</Loaded>
    </View>
  );
}
