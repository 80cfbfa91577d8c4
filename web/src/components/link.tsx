import { type ComponentChildren, createContext, type CSSProperties } from "preact";
import { useContext } from "preact/hooks";
import { address } from "../shell/route";

/** A replay's file has no other views to link to. */
export const HasViews = createContext(true);

interface Props {
  to: string;
  class?: string;
  title?: string;
  style?: CSSProperties;
  children: ComponentChildren;
}

export function Link({ to, ...rest }: Props) {
  return useContext(HasViews) ? <a href={to} {...rest} /> : <span {...rest} />;
}

/** A name that someone chose, which may be too long for a table's cell. */
export const Name = ({ of }: { of: string | null | undefined }) =>
  of ? (
    <span class="name" title={of}>
      {of}
    </span>
  ) : null;

export function JobLink({ job }: { job: { id: number | string; label?: string; name?: string | null } }) {
  const label = job.label ?? String(job.id);
  return (
    <Link class="job" to={address(`jobs/${label}`)} title={job.name ?? undefined}>
      <b>{label}</b> {job.name}
    </Link>
  );
}
