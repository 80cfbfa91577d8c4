import { useCaller } from "../api/caller";
import { connected } from "../api/changes";
import { session } from "../api/client";
import { logOut } from "../api/session";
import { Icon, type IconName, Logo } from "../components/icon";
import { attempt } from "../components/toast";
import { capital } from "../format/terms";
import { clock, now, zone } from "../format/time";
import { ThemeSwitch } from "./theme";

const groups: Record<string, IconName[]> = {
  Now: ["cluster", "teams", "line", "jobs"],
  Ahead: ["requests", "inventory", "plans"],
  Accounts: ["report", "bills", "policy"],
};

export function Sidebar({ current, toDecide }: { current: string; toDecide: number }) {
  const caller = useCaller();
  const role = caller.role === "member" && caller.manages.length > 0 ? "manager" : caller.role;
  return (
    <aside class="sidebar">
      <a class="brand" href="#/">
        <Logo /> allot
      </a>
      <nav aria-label="Views">
        {Object.entries(groups).map(([group, views]) => (
          <div key={group}>
            <p>{group}</p>
            {views.map((view) => (
              <a key={view} href={`#/${view}`} aria-current={view === current ? "page" : undefined}>
                <Icon name={view} />
                {view === "line" ? "Queue" : capital(view)}
                {view === "requests" && toDecide > 0 && (
                  <span class="count">
                    {toDecide}
                    <span class="unseen"> to decide</span>
                  </span>
                )}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <p class={connected.value ? "pulse good" : "pulse bad"}>
        {connected.value ? "Live" : "No answer"} · {clock(now.value)} {zone.value}
      </p>
      <div class="caller">
        <p>
          <strong title={caller.user}>{caller.user}</strong>
          {capital(role)}
        </p>
        <ThemeSwitch />
        {session.value?.expires != null && (
          <button type="button" class="quiet square" aria-label="Log out" onClick={() => void attempt(logOut)}>
            <Icon name="leave" />
          </button>
        )}
      </div>
    </aside>
  );
}
