import { useState } from "preact/hooks";
import { useCaller } from "../api/caller";
import type { Schema } from "../api/schemas";
import { groupedBy } from "../collections";
import { Panel, Sentences } from "../components/panel";
import { Empty } from "../components/states";
import { Pager } from "../components/table";
import { TeamName } from "../components/team";
import { plural } from "../format/numbers";
import { changeInWords } from "../format/policy-keys";
import { withAncestors } from "../format/teams";
import { sentence } from "../format/terms";
import { moment } from "../format/time";

type Event = Schema<"Event">;

const mostNamed = 3;
const versionsAtOnce = 5;

/** The server tells each team by itself. Here a change is told once, with all the teams that it touches. */
function newsIn(events: Event[]) {
  const told = events.flatMap(({ team, details: { changes }, message }) =>
    (Array.isArray(changes) ? changes.map(String) : [message]).map((change) => ({ team: team ?? "", change })),
  );
  const changes = groupedBy(told, ({ change }) => change).map(([change, some]) => ({
    change,
    teams: some.map(({ team }) => team).reverse(),
  }));
  return groupedBy(changes, ({ teams }) => teams.join()).map(([key, same]) => ({
    key,
    teams: same[0]?.teams ?? [],
    sentences: same.map(({ change }) => sentence(changeInWords(change))),
  }));
}

function Version({ events }: { events: Event[] }) {
  const caller = useCaller();
  const own = new Set(withAncestors([...caller.teams, ...caller.manages]));
  const ownFirst = (a: string[], b: string[]) => Number(b.some((t) => own.has(t))) - Number(a.some((t) => own.has(t)));
  // What touches fewer teams is more their own.
  const news = newsIn(events).sort((a, b) => ownFirst(a.teams, b.teams) || a.teams.length - b.teams.length);
  return (
    <article class="announcement">
      <p class="ends muted">
        <span>Version {String(events[0]?.details.version)}</span>
        <span>{moment(events[0]?.time)}</span>
      </p>
      {news.map(({ key, teams, sentences }) => (
        <div key={key}>
          <p class="several">
            {[...teams]
              .sort((a, b) => ownFirst([a], [b]))
              .slice(0, mostNamed)
              .map((team) => (
                <TeamName key={team} team={team} />
              ))}
            {teams.length > mostNamed && (
              <span class="muted" title={teams.join(", ")}>
                and {plural(teams.length - mostNamed, "other team")}
              </span>
            )}
          </p>
          <Sentences sentences={sentences} />
        </div>
      ))}
    </article>
  );
}

/** By the policy's versions, the latest first, as `announcements` are. */
export function Announcements({ announcements }: { announcements: Event[] }) {
  const [offset, setOffset] = useState(0);
  const versions = groupedBy(announcements, ({ details }) => String(details.version));
  return (
    <Panel title="Announced changes">
      {versions.length === 0 && <Empty title="None has been announced" />}
      {versions.slice(offset, offset + versionsAtOnce).map(([version, events]) => (
        <Version key={version} events={events} />
      ))}
      <Pager offset={offset} size={versionsAtOnce} total={versions.length} go={setOffset} />
    </Panel>
  );
}
