import { whyLoggedOut } from "../api/client";
import { logIn } from "../api/session";
import { Field } from "../components/fields";
import { Form } from "../components/form";
import { Logo } from "../components/icon";
import { Notice } from "../components/states";
import { sentence } from "../format/terms";

export function Login() {
  return (
    <main class="login">
      <div class="panel">
        <h1>
          <Logo /> allot
        </h1>
        <p class="muted">See who has the GPUs, and why.</p>
        {whyLoggedOut.value && <Notice tone="bad">{sentence(whyLoggedOut.value)}</Notice>}
        <Form action="Log in" send={(entries) => logIn(entries.text("token") ?? "")}>
          <Field label="Token" name="token" type="password" autocomplete="current-password" required wide />
        </Form>
        <p class="muted">
          In a terminal, <code>allot page</code> gives a link that logs you in, and <code>allot token create</code>{" "}
          makes a token.
        </p>
      </div>
    </main>
  );
}
