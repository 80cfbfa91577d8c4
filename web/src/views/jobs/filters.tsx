import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useCaller } from "../../api/caller";
import { allOr, Menu, Search } from "../../components/controls";
import { Pager } from "../../components/table";
import { knownTeams } from "../../components/team";
import { route, setQuery } from "../../shell/route";

const limit = 50;

/** The part of a list of jobs that the address asks for. The server filters and pages, however long the list is. */
export function useRowsQuery() {
  const { team, user, search, offset } = route.value.query;
  return useMemo(
    () => ({ team, user, search, limit, offset: Math.max(0, Math.floor(Number(offset)) || 0) }),
    [team, user, search, offset],
  );
}

export const filter = (changes: Record<string, string | undefined>) => setQuery({ ...changes, offset: undefined });

export function Filters({ children }: { children?: ComponentChildren }) {
  const { team = "", user, search = "" } = useRowsQuery();
  const me = useCaller().user;
  return (
    <div class="tools filters" role="search">
      <Search label="Search by id, name or user" value={search} search={(text) => filter({ search: text })} />
      <Menu
        label="Team"
        options={allOr("All teams", knownTeams.value)}
        value={team}
        choose={(key) => filter({ team: key })}
      />
      {children}
      <label class="check">
        <input type="checkbox" checked={user === me} onChange={() => filter({ user: user === me ? undefined : me })} />
        Only mine
      </label>
    </div>
  );
}

export function RowsPager({ total }: { total: number }) {
  return <Pager offset={useRowsQuery().offset} size={limit} total={total} go={(offset) => setQuery({ offset })} />;
}
