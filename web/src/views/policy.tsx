import { useCaller } from "../api/caller";
import { allPages, answer, api } from "../api/client";
import { useLive } from "../api/loading";
import type { Schema } from "../api/schemas";
import { Action } from "../components/dialog";
import { Field } from "../components/fields";
import type { Entries } from "../components/form";
import { Facts, Panel } from "../components/panel";
import { Badge, Loaded } from "../components/states";
import { Table } from "../components/table";
import { TeamInTree } from "../components/team";
import { duration } from "../format/numbers";
import { date, fromNow } from "../format/time";
import { View } from "../shell/view";
import { Announcements } from "./announcements";
import { Cards, isGranted, loadRequests } from "./requests/requests";

async function load() {
  const [words, policy, review, requests, pages] = await Promise.all([
    answer(api.GET("/api/v1/policy/words")),
    answer(api.GET("/api/v1/policy")),
    answer(api.GET("/api/v1/review")),
    loadRequests({ open: true }),
    allPages((after) => api.GET("/api/v1/policy/announcements", { params: { query: { after } } })),
  ]);
  const announcements = pages.flatMap((page) => page.announcements).reverse();
  return { words, policy, review, exceptions: requests.filter(isGranted), announcements };
}

async function markReviewed(entries: Entries) {
  await answer(api.POST("/api/v1/review", { body: entries.texts("note") }));
  return "The review is recorded.";
}

function Review({ review: { every, last, by, due, is_due } }: { review: Schema<"ReviewReminder"> }) {
  const tools = useCaller().role === "administrator" && every !== null && (
    <Action
      button="Mark as reviewed"
      primary={is_due}
      title="Mark the policy as reviewed"
      action="Record it"
      send={markReviewed}
    >
      <Field label="Note" name="note" hint="For the audit log." wide />
    </Action>
  );
  return (
    <Panel title="Review" note={is_due && <Badge term={["Due", "warn"]} />} tools={tools}>
      <Facts
        facts={{
          Last: `${date(last)}, by ${by}`,
          Every: every === null ? "The policy sets no interval" : duration(every),
          Due: due !== null && `${date(due)}, ${fromNow(due)}`,
        }}
      />
      <p class="remark muted">
        <code>allot review</code> proposes changes from the evidence, and <code>allot whatif</code> tries your own.
      </p>
    </Panel>
  );
}

function Policy({
  words: { sections, teams },
  policy,
  review,
  exceptions,
  announcements,
}: Awaited<ReturnType<typeof load>>) {
  const names = new Set(teams.map(({ team }) => team));
  return (
    <div class="beside">
      <div class="stack">
        <Panel title="For everyone">
          {sections.map(({ title, sentences }) => (
            <div key={title} class="rule">
              <h3>{title}</h3>
              <p>{sentences.join(" ")}</p>
            </div>
          ))}
        </Panel>
        <Panel title="For each team">
          <Table
            label="Each team's rules"
            rows={teams}
            keyOf={({ team }) => team}
            columns={[
              { title: "Team", cell: ({ team }) => <TeamInTree team={team} among={names} /> },
              { title: "Rules", kind: "prose", cell: ({ sentences }) => sentences.join(" ") },
            ]}
          />
        </Panel>
        <Cards title="Exceptions that have been granted" requests={exceptions} />
        <details class="panel">
          <summary>The file, as it was written</summary>
          <pre tabIndex={0}>{policy.text}</pre>
        </details>
      </div>
      <div class="stack">
        <Review review={review} />
        <Announcements announcements={announcements} />
      </div>
    </div>
  );
}

export function PolicyView() {
  const loading = useLive(load, []);
  const policy = loading.value?.policy;
  const summary = policy
    ? `Version ${policy.version}, applied by ${policy.user} on ${date(policy.applied)}.`
    : "In plain words.";
  return (
    <View title="Policy" summary={summary}>
      <Loaded from={loading}>{(value) => <Policy {...value} />}</Loaded>
    </View>
  );
}
